"""Tries each loop along the lanes, with the results laid out to suit it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from iree_reshape.core.nest import Dims
from iree_reshape.kernels.choosing.attention import attention_kernel
from iree_reshape.kernels.choosing.rows import row_kernel
from iree_reshape.kernels.choosing.schedules import Kernel, TopKSchedule
from iree_reshape.kernels.choosing.tiles import tile_kernels
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import ONE, Index, Role, Variable
from iree_reshape.kernels.formula.terms import KernelTerm
from iree_reshape.targets.vector_units import VectorUnit

Orders = tuple[tuple[int, Dims], ...]
"""For results, by their buffers' numbers: the order in which their dims are stored."""

_UNIT_LOOP = -1
_UNWANTED_CYCLES = 3
"""What a later contraction loses for each element, if the dims that it sums over don't lie last."""


@lru_cache(maxsize=1024)
def choose(group: Group, unit: VectorUnit, orders: Orders | None = None) -> tuple[Kernel, Orders]:
    """With `orders`, the layout of the results is given."""
    if group.kind in ("attention", "top-k"):
        group = _with_a_loop(_with_a_loop(group, Role.KEY), Role.REDUCTION).laid_out({})
        is_top_k = group.kind == "top-k"
        return Kernel(group, TopKSchedule(unit.register_bytes // 4)) if is_top_k else attention_kernel(
            group, unit
        ), ()
    return min(_candidates(_with_a_loop(group, Role.PARALLEL), unit, orders), key=lambda x: x[0])[1:]


def _with_a_loop(group: Group, role: Role) -> Group:
    loop = Variable(role, _UNIT_LOOP), ONE
    return group if group.loops_of(role) else replace(group, loops=(*group.loops, loop))


def _candidates(
    group: Group, unit: VectorUnit, given: Orders | None
) -> Iterator[tuple[float, Kernel, Orders]]:
    in_rows = group.kind in ("rows", "running sum")
    for along in reversed(list(group.sizes)):
        if along.role is not Role.PARALLEL and not in_rows:
            continue
        ours = [store for store in group.stores if store.data.is_ours]
        natural = tuple((x.data.number, _order(group, x, along)) for x in ours)
        wanted = tuple(
            (number, _summed_last(order, x)) for x, (number, order) in zip(ours, natural, strict=True)
        )
        for orders in dict.fromkeys([wanted, natural] if given is None else [given]):
            laid_out = group.laid_out(dict(orders))
            # A running sum meets its elements in order, so only its innermost loop can lie along the lanes.
            is_outer = group.kind == "running sum" and along in laid_out.loops_of(Role.REDUCTION)[:-1]
            if along not in laid_out.sizes or is_outer:
                continue
            later = (
                _UNWANTED_CYCLES * group.typical(ours[0].loops) if given is None and orders != wanted else 0
            )
            found = [row_kernel(laid_out, along, unit)] if in_rows else tile_kernels(laid_out, along, unit)
            yield from ((cycles + later, kernel, orders) for cycles, kernel in found)


def _summed_last(order: Dims, store: KernelTerm) -> Dims:
    summed = store.data.summed_dims
    return (*(dim for dim in order if dim not in summed), *summed)


def _order(group: Group, store: KernelTerm, along: Variable) -> Dims:
    """As the largest input lies, then the dims that it lacks, then the one along the lanes.

    So the first convolution puts its channels last, and all that follow keep them there.
    """
    inputs = [x for x in group.find("load") if not x.data.is_ours]
    leader = max(inputs, key=lambda x: (len(x.loops - store.loops), group.typical(x.loops)), default=None)
    places = list(group.sizes)

    def key(dim: int) -> tuple[bool, bool, int, int]:
        index: Index = store.indices[dim]
        if not index.loops:
            return False, False, -(1 << 62), 0
        loop = min(index.loops, key=lambda x: index.stride(x).typical)
        stride = leader.indices[0].stride(loop).typical if leader else 0
        return along in index.loops, not stride, -stride, places.index(loop)

    return tuple(sorted(range(len(store.indices)), key=key))
