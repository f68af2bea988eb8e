"""iree_linalg_ext's sort, topk and scan, which work along one dim."""

from collections.abc import Iterator, Sequence

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, evaluates
from iree_reshape.check.evaluator.rounding import squared
from iree_reshape.check.evaluator.semantics.reductions import ROUNDING_OPS
from iree_reshape.check.failures import Violation
from iree_reshape.check.snapshot.elements import Array, show_shape
from iree_reshape.check.snapshot.program import Op


def _require_equal(*shapes: Sequence[int]) -> None:
    if len(set(shapes)) > 1:
        raise Violation(f"the shapes {', '.join(map(show_shape, shapes))} differ")


def _sorting_network(size: int) -> Iterator[tuple[Array, Array]]:
    """Batcher's merge exchange: rounds of disjoint pairs of positions to put in order."""
    top = 1 << max(size - 1, 1).bit_length() - 1
    for bit in (top >> shift for shift in range(top.bit_length())):
        distance, wanted, span = bit, 0, top
        while True:
            low = np.flatnonzero(np.arange(max(size - distance, 0)) & bit == wanted)
            yield low, low + distance
            if span == bit:
                break
            distance, wanted, span = span - bit, bit, span // 2


@evaluates("iree_linalg_ext.sort")
def _sort(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    _require_equal(*(operand.shape for operand in operands))
    # Older releases sort their outs in place; newer ones have ins, which come first.
    dim = op.attributes["dimension"]
    keys = [np.moveaxis(operand, dim, -1) for operand in operands[: len(op.results)]]

    def precedes(first: Array, second: Array) -> Array:
        pairs = [np.take_along_axis(key, side, -1) for key in keys for side in (first, second)]
        with machine.scalar_body():
            return machine.run_block(op.body, pairs)[0]

    order = np.array(np.broadcast_to(np.arange(keys[0].shape[-1]), keys[0].shape))
    for low, high in _sorting_network(order.shape[-1]):
        machine.charge(order.size * (len(op.body.ops) + len(keys)))
        first, second = order[..., low], order[..., high]
        forward, backward = precedes(first, second), precedes(second, first)
        in_order = np.where(forward == backward, first < second, forward)  # Ties keep their order.
        order[..., low], order[..., high] = (
            np.where(in_order, first, second),
            np.where(in_order, second, first),
        )
    return [np.moveaxis(np.take_along_axis(key, order, -1), -1, dim) for key in keys]


@evaluates("iree_linalg_ext.topk")
def _topk(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    """Each element passes the k slots in turn, which start as the outs. It swaps places with a slot's
    element if the region prefers it. In a tie, the slot takes the lower index."""
    dim = op.attributes["dimension"]
    values, *given, best, best_indices = (np.array(np.moveaxis(operand, dim, -1)) for operand in operands)
    count, slots = values.shape[-1], best.shape[-1]
    indices = (
        given[0] if given else np.tile(np.arange(count, dtype=best_indices.dtype), (*best.shape[:-1], 1))
    )
    _require_equal(values.shape[:-1], best.shape[:-1])
    _require_equal(values.shape, indices.shape)
    _require_equal(best.shape, best_indices.shape)
    machine.charge(values.size * slots * (len(op.body.ops) + 4))
    # In step s, element i meets slot s - i. So all slots work at once, and each sees the elements in order.
    for step in range(count + slots - 1):
        slot = np.arange(max(step - count + 1, 0), min(step + 1, slots))
        new, old = (..., step - slot), (..., slot)
        with machine.scalar_body():
            (wins,) = machine.run_block(op.body, [values[new], best[old]])
            (loses,) = machine.run_block(op.body, [best[old], values[new]])
        index_wins = wins | ((wins == loses) & (indices[new] < best_indices[old]))
        for swaps, moving, kept in (wins, values, best), (index_wins, indices, best_indices):
            moving[new], kept[old] = (
                np.where(swaps, kept[old], moving[new]),
                np.where(swaps, moving[new], kept[old]),
            )
    return [np.moveaxis(result, -1, dim) for result in (best, best_indices)]


@evaluates("iree_linalg_ext.scan")
def _scan(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    """An inclusive scan starts with the first element, and an exclusive one with the accumulator. The
    accumulator ends as the last output, but IREE leaves it as it was if there is only one."""
    (source, output, accumulator), dim = operands, op.attributes["dimension"]
    if not 0 <= dim < source.ndim:  # Its verifier misses that.
        raise Violation(f"a tensor of rank {source.ndim} has no dim {dim}")
    element, terms = machine.element(op.results[0]), np.moveaxis(source, dim, 0)
    _require_equal(source.shape, output.shape)
    _require_equal(terms.shape[1:], accumulator.shape)
    machine.charge(terms.size * len(op.body.ops))
    totals = np.array(
        terms if op.attributes["inclusive"] else np.concatenate([accumulator[None], terms])[:-1]
    )
    with machine.scalar_body():
        for step in range(1, len(totals)):
            (totals[step],) = machine.run_block(op.body, [totals[step - 1], totals[step]])
    if element.kind != "int" and any(inner.name in ROUNDING_OPS for inner in op.walk()):
        largest = np.fmax.accumulate(squared(totals))
        totals = element.cast(machine.rounding.reduced(op.results, element, totals, lambda: largest))
    return [np.moveaxis(totals, 0, dim), totals[-1] if len(totals) > 1 else accumulator]
