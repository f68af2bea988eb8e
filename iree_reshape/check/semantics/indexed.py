"""iree_linalg_ext's scatter, gather and sort."""

import math
from collections.abc import Iterator

import numpy as np

from iree_reshape.check.elements import Array, show_shape
from iree_reshape.check.failures import BadData, Violation
from iree_reshape.check.machine import Machine, evaluates
from iree_reshape.check.program import Op


def _address_rows(
    op: Op, operands: list[Array], table: Array, slices: Array
) -> tuple[Array, Array, Array, Array]:
    """Both tensors as matrices with a row for each slice, the enabled batch rows, and their table rows."""
    indices, masks, dimension_map = operands[1], operands[2:-1], op.attributes["dimension_map"]
    depth = len(dimension_map)
    batch_rank = slices.ndim - (table.ndim - depth)
    batch, slice_shape = slices.shape[:batch_rank], slices.shape[batch_rank:]
    if slice_shape != table.shape[depth:]:
        raise Violation(f"slices of {show_shape(slice_shape)} don't match {show_shape(table.shape)}")
    for tensor in (indices, *masks):
        if tensor.shape[:batch_rank] != batch:
            raise Violation(f"the batch is {show_shape(batch)}, but {show_shape(tensor.shape)} indexes it")
    count, width = math.prod(batch), math.prod(slice_shape)
    if indices.size != count * depth:
        raise Violation(f"indices of {show_shape(indices.shape)} don't have depth {depth}")
    enabled = np.flatnonzero(masks[0]) if masks else np.arange(count)
    points = indices.reshape(count, depth)[enabled].astype(np.int64)
    bounds = [table.shape[dim] for dim in dimension_map]
    outside = ((points < 0) | (points >= bounds)).any(axis=1)
    if outside.any():
        message = f"index {points[outside][0].tolist()} is out of bounds for {show_shape(bounds)}"
        raise BadData(message, op.operands[1:2], bounds=bounds)
    rows = points @ np.array([math.prod(table.shape[dim + 1 : depth]) for dim in dimension_map], np.int64)
    return table.reshape(math.prod(bounds), width), slices.reshape(count, width), enabled, rows


@evaluates("iree_linalg_ext.gather")
def _gather(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    table, result, enabled, rows = _address_rows(op, operands, operands[0], np.array(operands[-1], order="C"))
    result[enabled] = table[rows]
    return [result.reshape(operands[-1].shape)]


@evaluates("iree_linalg_ext.scatter")
def _scatter(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    result, updates, enabled, rows = _address_rows(
        op, operands, np.array(operands[-1], order="C"), operands[0]
    )
    # Round n applies each row's nth update, which keeps the batch's row-major order.
    order = np.argsort(rows, kind="stable")
    rounds = np.arange(rows.size) - np.searchsorted(rows[order], rows[order])
    if rounds.any() and op.attributes.get("unique_indices", True):
        raise BadData("the indices are declared unique, but repeat", op.operands[1:2], "duplicate")
    for number in range(rounds.max(initial=-1) + 1):
        chosen = order[rounds == number]
        machine.charge(rows.size)
        with machine.lanes():
            (combined,) = machine.run_block(op.body, [updates[enabled[chosen]], result[rows[chosen]]])
        result[rows[chosen]] = combined
    return [result.reshape(operands[-1].shape)]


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
    if len({operand.shape for operand in operands}) > 1:
        raise Violation(f"the shapes {', '.join(show_shape(operand.shape) for operand in operands)} differ")
    # Older releases sort their outs in place; newer ones have ins, which come first.
    dim = op.attributes["dimension"]
    keys = [np.moveaxis(operand, dim, -1) for operand in operands[: len(op.results)]]

    def precedes(first: Array, second: Array) -> Array:
        pairs = [np.take_along_axis(key, side, -1) for key in keys for side in (first, second)]
        with machine.lanes():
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
