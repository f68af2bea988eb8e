"""iree_linalg_ext's scatter, gather and map_store."""

import math

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, TableRead, evaluates
from iree_reshape.check.failures import BadData, Violation
from iree_reshape.check.snapshot.elements import Array, low_bit, show_shape
from iree_reshape.check.snapshot.program import Op


def _address_rows(
    machine: Machine, op: Op, operands: list[Array], table: Array, slices: Array
) -> tuple[Array, Array, Array, Array]:
    """Both tensors with their indexed or batch dims flattened into rows, the rows of `slices` that the mask
    enables, and the row of `table` for each of those.

    A slice may be smaller than the table's. It then stands for the leading part, as in IREE.
    """
    indices, masks, dimension_map = operands[1], operands[2:-1], op.attributes["dimension_map"]
    depth = len(dimension_map)
    batch_rank = slices.ndim - (table.ndim - depth)
    batch, slice_shape = slices.shape[:batch_rank], slices.shape[batch_rank:]
    if any(part > whole for part, whole in zip(slice_shape, table.shape[depth:], strict=True)):
        raise Violation(f"slices of {show_shape(slice_shape)} don't fit in {show_shape(table.shape)}")
    for tensor in (indices, *masks):
        if tensor.shape[:batch_rank] != batch:
            raise Violation(f"the batch is {show_shape(batch)}, but {show_shape(tensor.shape)} indexes it")
    count = math.prod(batch)
    if indices.size != count * depth:
        raise Violation(f"indices of {show_shape(indices.shape)} don't have depth {depth}")
    enabled = np.flatnonzero(low_bit(masks[0])) if masks else np.arange(count)
    points = indices.reshape(count, depth)[enabled].astype(np.int64)
    bounds = tuple(table.shape[dim] for dim in dimension_map)
    machine.lookups[op.operands[1]] = TableRead(bounds, not op.attributes.get("unique_indices", True))
    outside = ((points < 0) | (points >= bounds)).any(axis=1)
    if outside.any():
        message = f"index {points[outside][0].tolist()} is out of bounds for {show_shape(bounds)}"
        raise BadData(message, op.operands[1:2], bounds=bounds, highest=points.max(axis=0).tolist())
    rows = points @ np.array([math.prod(table.shape[dim + 1 : depth]) for dim in dimension_map], np.int64)
    table = table.reshape(math.prod(bounds), *table.shape[depth:])[(..., *map(slice, slice_shape))]
    return table, slices.reshape(count, *slice_shape), enabled, rows


@evaluates("iree_linalg_ext.gather")
def _gather(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    result = np.array(operands[-1], order="C")
    table, slices, enabled, rows = _address_rows(machine, op, operands, operands[0], result)
    slices[enabled] = table[rows]
    return [result]


@evaluates("iree_linalg_ext.scatter")
def _scatter(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    result = np.array(operands[-1], order="C")
    table, updates, enabled, rows = _address_rows(machine, op, operands, result, operands[0])
    # Round n applies each row's nth update, which keeps the batch's row-major order.
    order = np.argsort(rows, kind="stable")
    rounds = np.arange(rows.size) - np.searchsorted(rows[order], rows[order])
    if rounds.any() and op.attributes.get("unique_indices", True):
        raise BadData("the indices are declared unique, but repeat", op.operands[1:2], "duplicate")
    for number in range(rounds.max(initial=-1) + 1):
        chosen = order[rounds == number]
        machine.charge(rows.size)
        with machine.scalar_body():
            (combined,) = machine.run_block(op.body, [updates[enabled[chosen]], table[rows[chosen]]])
        table[rows[chosen]] = combined
    return [result]


@evaluates("iree_linalg_ext.map_store")
def _map_store(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    """The region maps each index of the source to one of the result, and to whether it is stored."""
    source, result = operands[0], np.array(operands[1])
    machine.charge(source.size * len(op.body.ops))
    with machine.scalar_body():
        *indices, enabled = machine.run_block(op.body, np.indices(source.shape, np.int64, sparse=True))
    enabled = np.broadcast_to(enabled, source.shape)
    point = tuple(
        machine.checked_index(value, np.broadcast_to(index, source.shape)[enabled], size)
        for value, index, size in zip(op.body.terminator.operands[:-1], indices, result.shape, strict=True)
    )
    result[point] = source[enabled]
    return [result]
