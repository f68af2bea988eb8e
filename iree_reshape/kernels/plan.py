"""Chooses the kernel of each group in a block, from the top, so that each knows how its inputs lie."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from iree_reshape.core.graph import Tensor
from iree_reshape.core.nest import Dims
from iree_reshape.core.refusal import Handle
from iree_reshape.kernels.choosing.choose import choose
from iree_reshape.kernels.choosing.schedules import Kernel
from iree_reshape.kernels.formula.group import Buffer, Group
from iree_reshape.kernels.formula.index import Index, Role, linearize
from iree_reshape.kernels.formula.terms import KernelTerm, find, rewrite
from iree_reshape.kernels.grouping.groups import Formed
from iree_reshape.targets.vector_units import VectorUnit


class Launch(NamedTuple):
    formed: Formed
    kernels: list[Kernel]
    operands: list[Handle]
    """What the numbers stand for: a `Tensor` for a buffer; a value of the IR, or a constant, for a scalar."""


def plan_launches(
    groups: list[Formed], is_private: Callable[[Tensor], bool], unit: VectorUnit
) -> Iterator[Launch]:
    """A tensor `is_private` if only kernels read it, and it is a kernel's result or a weight to pack."""
    read_flat = {tensor for formed in groups for tensor in formed.read_flat}
    orders: dict[Tensor, Dims] = {}
    summed = dict(item for formed in groups for part in formed.parts for item in _summed_dims(part))

    def is_ours(tensor: Tensor) -> bool:
        return is_private(tensor) and not (tensor.node and tensor in read_flat)

    for formed in groups:
        numbers: dict[Handle, int] = {}
        parts = [_numbered(part, numbers, orders, summed, is_ours) for part in formed.parts]
        largest = max(parts, key=lambda part: part.typical(part.sizes) * bool(part.find("load")))
        kernel, chosen = choose(largest, unit)
        kernels = [kernel if part is largest else choose(part, unit, chosen)[0] for part in parts]
        operands = list(numbers)
        orders |= {operands[number]: order for number, order in chosen}
        yield Launch(formed, kernels, operands)


def _summed_dims(group: Group) -> Iterator[tuple[Tensor, Dims]]:
    """For the activation that a contraction multiplies with a weight."""
    loads = find("load", *group.find("reduce")) if group.kind == "contraction" else []
    if any(x.data.node is None for x in loads):
        for load in loads:
            dims = (
                dim
                for dim, x in enumerate(load.indices)
                if {loop.role for loop in x.loops} == {Role.REDUCTION}
            )
            yield load.data, tuple(dims)


def _numbered(
    group: Group,
    numbers: dict[Handle, int],
    orders: dict[Tensor, Dims],
    summed: dict[Tensor, Dims],
    is_ours: Callable[[Tensor], bool],
) -> Group:
    """With numbers in place of tensors, so that it equals the group of a like layer."""

    def change(term: KernelTerm) -> KernelTerm:
        if term.op not in ("load", "store", "argument"):
            return term
        tensor, number = term.data, numbers.setdefault(term.data, len(numbers))
        if term.op == "argument":
            return term.with_(data=number)
        shape = tuple(map(Index.of, tensor.shape))
        if term.op == "store":
            return term.with_(data=Buffer(number, is_ours(tensor), shape, summed_dims=summed.get(tensor, ())))
        order = orders.get(tensor, range(len(shape)))
        is_flat = len(term.indices) == 1
        index = (
            term.indices[0]
            if is_flat
            else linearize([term.indices[x] for x in order], [shape[x] for x in order])
        )
        is_weight = tensor.node is None and is_ours(tensor)
        return term.with_(indices=[index], data=Buffer(number, True, shape) if is_weight else Buffer(number))

    return replace(group, stores=rewrite(group.stores, change))
