"""Ops that read or write at computed indices, or that find indices."""

from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.folding import known_sizes
from iree_reshape.frontends.onnx.graph import Unsupported, Value, arange, constant, emit, lowers, op, product
from iree_reshape.frontends.onnx.lowerings.control import loop
from iree_reshape.frontends.onnx.lowerings.element_types import (
    convert,
    from_ordered,
    is_narrow,
    ordered,
    stored_as,
    widen,
)
from iree_reshape.frontends.onnx.lowerings.shapes import move_axis


def _from_front(indices: Value, size: Value) -> Value:
    indices = indices.to(np.int64)
    return op.Where(indices < 0, indices + size, indices)


def _row_numbers(coordinates: list[Value], sizes: list[Value]) -> Value:
    numbers = constant(0)
    for coordinate, size in zip(coordinates, sizes, strict=False):
        numbers = numbers * size + _from_front(coordinate, size)
    return numbers


def _rows(x: Value, count: int) -> Value:
    """With its first dims merged."""
    return x.reshape(product(x.dims(0, count)), *x.dims(count))


@lowers("Gather")
def gather(x: Value, indices: Value, *, axis: int = 0) -> Value:
    if is_narrow(x.dtype) and not x.is_float:
        return convert(x.to(stored_as(x.dtype)).at(indices, axis), x.dtype)
    return emit("Gather", x, indices, axis=x.axis(axis))


@lowers("GatherElements")
def gather_elements(x: Value, indices: Value, *, axis: int = 0) -> Value:
    return emit("GatherElements", x, indices.to(np.int64), axis=x.axis(axis))


@lowers("GatherND")
def gather_nd(x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    batches = [arange(indices.size(axis)).along(axis, indices.rank - 1) for axis in range(batch_dims)]
    coordinates = batches + [indices.at(index, -1) for index in range(indices.static_size(-1))]
    return _rows(x, len(coordinates)).at(_row_numbers(coordinates, x.dims()))


@lowers("ScatterND")
def scatter_nd(x: Value, indices: Value, updates: Value, *, reduction: str = "none") -> Value:
    coordinates = [indices.at(index, -1) for index in range(indices.static_size(-1))]
    numbers = op.Expand(_row_numbers(coordinates, x.dims()), indices.dims(0, -1))
    return _scatter_rows(x, len(coordinates), numbers, updates, reduction)


@lowers("Scatter ScatterElements")
def scatter_elements(
    op_type: str, x: Value, indices: Value, updates: Value, *, axis: int = 0, reduction: str = "none"
) -> Value:
    coordinates = [arange(size).along(dim, x.rank) for dim, size in enumerate(indices.dims())]
    coordinates[axis] = indices
    return _scatter_rows(x, x.rank, _row_numbers(coordinates, x.dims()), updates, reduction)


def _scatter_rows(x: Value, depth: int, numbers: Value, updates: Value, reduction: str) -> Value:
    if reduction == "mean":
        wide, ones = widen(updates), op.Expand(constant(1, widen(x).dtype), op.Shape(updates))
        totals = _scatter_rows(widen(x), depth, numbers, wide, "add")
        counts = _scatter_rows(op.Expand(constant(1, wide.dtype), op.Shape(x)), depth, numbers, ones, "add")
        return ((totals if x.is_float else totals - totals % counts) / counts).to(x.dtype)
    if reduction not in ("none", "add", "mul", "max", "min"):
        raise Unsupported(f"the reduction {reduction!r} is not supported")
    if 0 in updates.shape:
        return x
    is_ordered = reduction in ("max", "min") or x.dtype.kind == "b"
    rows, updates = (ordered(t) if is_ordered else t for t in (_rows(x, depth), _rows(updates, numbers.rank)))
    # IREE scatters in place, even into the caller's argument. A spare row makes it copy.
    copy = op.Pad(rows, [0, 1], None, [0])
    copy = emit("ScatterND", copy, numbers.reshape(op.Size(numbers), 1), updates, reduction=reduction)
    rows = copy.slice(0, 0, rows.size(0))
    return (from_ordered(rows, x.dtype) if is_ordered else rows).reshape(*x.dims())


@lowers("TensorScatter")
def tensor_scatter(
    cache: Value,
    update: Value,
    write_indices: Value | None = None,
    *,
    axis: int = -2,
    mode: str = "linear",
) -> Value:
    positions = arange(update.size(axis)).along(axis, cache.rank)
    positions = positions + write_indices.along(0, cache.rank) if write_indices else positions
    positions = positions % cache.size(axis) if mode == "circular" else positions
    return op.ScatterElements(cache, op.Expand(positions, op.Shape(update)), update, axis=axis)


@lowers("OneHot")
def one_hot(indices: Value, depth: Value, values: Value, *, axis: int = -1) -> Value:
    depth = depth.to(np.int64).reshape()
    classes = arange(depth).along(axis, indices.rank + 1)
    return op.Where(
        op.Equal(op.Unsqueeze(_from_front(indices, depth), [axis]), classes), values.at(1), values.at(0)
    )


@lowers("ReverseSequence")
def reverse_sequence(x: Value, lengths: Value, *, batch_axis: int = 1, time_axis: int = 0) -> Value:
    times, lengths = arange(x.size(time_axis)).along(time_axis, x.rank), lengths.along(batch_axis, x.rank)
    sources = op.Where(times < lengths, lengths - 1 - times, times)
    return op.GatherElements(x, op.Expand(sources, op.Shape(x)), axis=time_axis)


@lowers("TopK")
def top_k(x: Value, k: Value, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Value, Value]:
    shape: list[Any] = list(x.shape)
    shape[axis] = known_sizes(k).item()
    values, indices = emit(
        "TopK", ordered(x), k.reshape(1), result_shape=shape, axis=x.axis(axis), largest=largest
    )
    indices.shape = values.shape
    return from_ordered(values, x.dtype), indices


@lowers("NonZero")
def non_zero(x: Value) -> Value:
    positions = _true_positions(x.to(bool).reshape(op.Size(x)))
    coordinates = [positions / product(x.dims(axis + 1)) % size for axis, size in enumerate(x.dims())]
    return op.Concat(*(op.Unsqueeze(coordinate, [0]) for coordinate in coordinates or [positions]), axis=0)


@lowers("Compress")
def compress(x: Value, condition: Value, *, axis: int | None = None) -> Value:
    return (x.reshape(op.Size(x)) if axis is None else x).at(_true_positions(condition), axis or 0)


def _true_positions(mask: Value) -> Value:
    """Each true element writes its position to its own slot, and the others to a spare one."""
    if mask.value is not None:
        return constant(np.flatnonzero(mask.value), np.int64)
    counts, positions = mask.to(np.int64), arange(mask.size(0))
    slots = op.ScatterElements(op.Expand(0, [mask.size(0) + 1]), op.CumSum(counts, 0) * counts, positions)
    return slots.slice(0, 1, op.ReduceSum(counts, keepdims=0) + 1)


@lowers("NonMaxSuppression")
def non_max_suppression(
    boxes: Value,
    scores: Value,
    max_output_boxes_per_class: Value | None = None,
    iou_threshold: Value | None = None,
    score_threshold: Value | None = None,
    *,
    center_point_box: int = 0,
) -> Value:
    """Each step takes the best box that is left, of every image and class at once."""
    if not max_output_boxes_per_class:
        raise Unsupported("with no max_output_boxes_per_class it selects nothing")
    if not (boxes.is_static and scores.is_static):
        # IREE builds that form slowly, and into a module that crashes.
        raise Unsupported("its boxes and scores must have static shapes")
    first, second = op.Split(boxes, axis=2, num_outputs=2)
    corners = (first - second / 2, first + second / 2) if center_point_box else (first, second)
    low, high = op.Min(*corners), op.Max(*corners)
    numbers = arange(scores.size(2))

    def area(low: Value, high: Value) -> Value:
        return op.Relu(high - low).at(0, -1) * op.Relu(high - low).at(1, -1)

    def step(turn: Value, is_left: Value, turns: Value) -> list[Value]:
        best = op.ArgMax(op.Where(is_left, scores, -np.inf), axis=2)
        is_best = op.Equal(numbers, best) & is_left
        own = [op.Unsqueeze(op.GatherND(corner, best, batch_dims=1), [2]) for corner in (low, high)]
        others = [op.Unsqueeze(corner, [1]) for corner in (low, high)]
        shared = area(op.Max(own[0], others[0]), op.Min(own[1], others[1]))
        overlaps = shared / (area(*own) + area(*others) - shared) > (
            iou_threshold.reshape() if iou_threshold else 0
        )
        is_left = is_left & ~op.Equal(numbers, best) & ~overlaps
        return [op.ReduceMax(is_left, keepdims=0), is_left, op.Where(is_best, turn, turns)]

    is_left = widen(scores) > (score_threshold.reshape() if score_threshold else -np.inf)
    count = op.Min(max_output_boxes_per_class.reshape(), scores.size(2))
    # A box that is never taken has the last turn, which is dropped.
    _, turns = loop(count, constant(True), [is_left, op.Expand(count, op.Shape(scores))], step)
    blank = op.Expand(-1, [*scores.dims(0, 2), count + 1])
    taken = op.ScatterElements(blank, turns, op.Expand(numbers, op.Shape(turns)), axis=2).slice(2, 0, count)
    places = move_axis(op.NonZero(taken >= 0), 0, 1)
    return op.Concat(places.slice(1, 0, 2), op.Unsqueeze(op.GatherND(taken, places), [1]), axis=1)
