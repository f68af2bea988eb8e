"""Ops that read an image between its pixels, as gathers. IREE's own lack several modes."""

import itertools
import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from iree_reshape.frontends.onnx.folding import known_sizes
from iree_reshape.frontends.onnx.graph import Unsupported, Value, arange, constant, lowers, op, product
from iree_reshape.frontends.onnx.lowerings.element_types import widen, widened
from iree_reshape.frontends.onnx.lowerings.shapes import elements, move_axis

Taps = list[tuple[Value, Value]]
"""The indices of the pixels around each position, which may lie outside the image, and their weights."""


def _taps(positions: Value, mode: str, cubic_coefficient: float = -0.75, stretch: float = 1.0) -> Taps:
    def weight(distance: Value, a: float = cubic_coefficient) -> Value:
        if mode == "linear":
            return op.Relu(1 - distance)
        near = (distance * (a + 2) - (a + 3)) * distance * distance + 1
        far = (((distance - 5) * distance + 8) * distance - 4) * a
        return op.Where(distance <= 1, near, op.Where(distance < 2, far, 0))

    if mode not in ("linear", "cubic"):
        raise Unsupported(f"it has no mode {mode!r}")
    radius = math.ceil((1 if mode == "linear" else 2) * stretch)
    pixels = [op.Floor(positions) + offset for offset in range(1 - radius, radius + 1)]
    return [(pixel.to(np.int64), weight(op.Abs(pixel - positions) / stretch)) for pixel in pixels]


def _is_inside(index: Value, size: Value) -> Value:
    return (index >= 0) & (index < size)


def _source_positions(mode: str, size: Value, count: Value, scale: Value, start: Value, end: Value) -> Value:
    """In f32 and in onnxruntime's order, which decide ties between two nearest pixels."""
    steps, size, count = arange(count, np.float32), size.to(np.float32), count.to(np.float32)
    centered = (steps + 0.5) / scale - 0.5
    match mode:
        case "half_pixel":
            return centered
        case "half_pixel_symmetric":
            return centered + size / 2 * (1 - count / (scale * size))
        case "pytorch_half_pixel":
            return op.Where(count > 1, centered, 0)
        case "tf_half_pixel_for_nn":
            return (steps + 0.5) / scale
        case "asymmetric":
            return steps / scale
        case "align_corners":
            return steps * (size - 1) / op.Max(count - 1, 1)
        case "tf_crop_and_resize":
            spread = start * (size - 1) + steps * (end - start) * (size - 1) / (count - 1)
            return op.Where(count > 1, spread, (start + end) * (size - 1) / 2)
    raise Unsupported(f"it has no coordinate_transformation_mode {mode!r}")


def _nearest(mode: str, positions: Value, scale: Value) -> Value:
    below, above = op.Floor(positions), op.Ceil(positions)
    choices = {
        "floor": below,
        "ceil": above,
        "round_prefer_floor": op.Where(positions - below > 0.5, above, below),
        "round_prefer_ceil": op.Where(positions - below < 0.5, below, above),
        "simple": op.Where(scale < 1, above, below),  # As onnxruntime reads opset 10 and older.
    }
    return choices[mode].to(np.int64)


def _scales_and_counts(
    sizes: list[Value], scales: Value | None, counts: Value | None, policy: str
) -> tuple[list[Value], list[Value]]:
    lengths = [size.to(np.float32) for size in sizes]
    if scales:
        factors = elements(scales)
        # A whole factor leaves the size known as a multiple.
        whole = [int(x.value) if x.value is not None and x.value % 1 == 0 else 0 for x in factors]
        parts = zip(sizes, lengths, factors, whole, strict=True)
        return factors, [
            size * n if n else (length * factor).to(np.int64) for size, length, factor, n in parts
        ]
    if not counts:
        raise Unsupported("it has neither scales nor sizes")
    factors = [count.to(np.float32) / length for count, length in zip(elements(counts), lengths, strict=True)]
    if policy == "stretch":
        return factors, elements(counts)
    common = {"not_larger": op.Min, "not_smaller": op.Max}[policy](*factors)
    return [common] * len(sizes), [(length * common + 0.5).to(np.int64) for length in lengths]


@lowers("Resize")
def resize(
    x: Value,
    roi: Value | None = None,
    scales: Value | None = None,
    sizes: Value | None = None,
    *,
    antialias: int = 0,
    axes: Sequence[int] = (),
    coordinate_transformation_mode: str = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
    mode: str = "nearest",
    nearest_mode: str = "round_prefer_floor",
) -> Value:
    """One axis after the other."""
    axes, transformation = list(map(x.axis, axes or range(x.rank))), coordinate_transformation_mode
    scales, crops = (
        None if scales and scales.shape == (0,) else scales,
        transformation == "tf_crop_and_resize",
    )
    if scales and scales.value is None and transformation == "align_corners":
        raise Unsupported("with align_corners its scales must be constant")
    bounds = elements(roi.to(np.float32)) if crops and roi else [constant(0.0)] * 2 * len(axes)
    factors, counts = _scales_and_counts(
        [x.size(axis) for axis in axes], scales, sizes, keep_aspect_ratio_policy
    )
    y = x if mode == "nearest" else widen(x) if x.is_float else x.to(np.float32)
    for axis, scale, count, start, end in zip(
        axes, factors, counts, bounds, bounds[len(axes) :], strict=False
    ):
        size = x.size(axis)
        is_whole = not crops or (start.value, end.value) == (0, 1)
        if is_whole and (
            scale.value == 1 or (axis < 2 and not scales and known_sizes(count).item() == x.shape[axis])
        ):
            continue
        positions = _source_positions(transformation, size, count, scale, start, end)
        if mode == "nearest":
            y = y.at(op.Clip(_nearest(nearest_mode, positions, scale), 0, size - 1), axis)
        else:
            stretch = max(1, 1 / scale.known("with antialias, its scales")) if antialias else 1
            taps = _taps(positions, mode, cubic_coeff_a, stretch)
            taps = [(i, op.Where(_is_inside(i, size), w, 0)) for i, w in taps] if exclude_outside else taps
            total = op.Sum(*(w for _, w in taps)) if exclude_outside or antialias else 1
            y = op.Sum(
                *(
                    y.at(op.Clip(i, 0, size - 1), axis) * (w / total).to(y.dtype).along(axis, x.rank)
                    for i, w in taps
                )
            )
        if crops:
            is_inside = (positions >= 0) & (positions <= (size - 1).to(np.float32))
            y = op.Where(is_inside.along(axis, x.rank), y, extrapolation_value)
    if y.is_float and not x.is_float:
        y = op.Clip(op.Round(y), int(np.iinfo(x.dtype).min), int(np.iinfo(x.dtype).max))
    return y.to(x.dtype)


def _sample(x: Value, images: Value, taps_by_axis: list[Taps]) -> Value:
    """Weighted sums of the pixels of the numbered images, with the channels last."""
    pixels = move_axis(x, 1, -1).reshape(product([x.size(0), *x.dims(2)]), x.size(1))
    terms = []
    for corner in itertools.product(*taps_by_axis):
        number = images
        for (index, _), size in zip(corner, x.dims(2), strict=True):
            number = number * size + op.Clip(index, 0, size - 1)
        weight = op.Unsqueeze(reduce(op.Mul, (weight for _, weight in corner)), [-1]).to(x.dtype)
        terms.append(op.Where(op.Equal(weight, 0), 0, pixels.at(number) * weight))
    return op.Sum(*terms)


@lowers("GridSample com.microsoft.GridSample")
def grid_sample(
    op_type: str,
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: str = "linear",
    padding_mode: str = "zeros",
) -> Value:
    taps_by_axis = []
    for axis, size in enumerate(x.dims(2)):
        unit = widen(grid).at(-1 - axis, -1) + 1
        length = size.to(unit.dtype)
        positions = unit / 2 * (length - 1) if align_corners else (unit * length - 1) / 2
        if mode == "nearest":
            taps = [(op.Round(positions).to(np.int64), op.Expand(constant(1, unit.dtype), op.Shape(unit)))]
        else:
            taps = _taps(positions, mode.removeprefix("bi"))
        if padding_mode == "zeros":
            taps = [(i, op.Where(_is_inside(i, size), w, 0)) for i, w in taps]
        elif padding_mode == "reflection":
            period = op.Max(2 * (size - align_corners), 1)
            taps = [(op.Min(i % period, period - (1 - align_corners) - i % period), w) for i, w in taps]
        taps_by_axis.append(taps)
    images = arange(x.size(0)).along(0, grid.rank - 1)
    return move_axis(_sample(widen(x) if x.is_float else x.to(np.float32), images, taps_by_axis), -1, 1).to(
        x.dtype
    )


@lowers("AffineGrid")
@widened
def affine_grid(theta: Value, size: Value, *, align_corners: int = 0) -> Value:
    sizes = elements(size)[2:]
    rows = op.Unsqueeze(theta, range(1, len(sizes) + 1))
    grid = rows.at(-1, -1)
    for axis, count in enumerate(sizes):
        steps, length = arange(count, theta.dtype), count.to(theta.dtype)
        unit = 2 * steps / op.Max(length - 1, 1) if align_corners else (2 * steps + 1) / length
        grid = grid + (unit - 1).along(axis + 1, grid.rank) * rows.at(len(sizes) - 1 - axis, -1)
    return grid


@lowers("RoiAlign")
@widened
def roi_align(
    x: Value,
    rois: Value,
    batch_indices: Value,
    *,
    coordinate_transformation_mode: str = "half_pixel",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Value:
    """The samples' dims are the region, the bin's row and column, and the row and column within the bin."""
    if mode != "avg":
        raise Unsupported("only the mode 'avg' is supported")
    is_aligned = coordinate_transformation_mode == "half_pixel"
    corners, taps_by_axis = rois * spatial_scale - 0.5 * is_aligned, []
    for axis, bins in enumerate((output_height, output_width)):
        start, end = (corners.at(corner - axis, 1).along(0, 5) for corner in (1, 3))
        step = (end - start if is_aligned else op.Max(end - start, 1)) / bins
        count = constant(sampling_ratio, x.dtype) if sampling_ratio > 0 else op.Ceil(step)
        most = op.Max(op.ReduceMax(count, keepdims=0), 1).to(np.int64)
        samples, last = arange(most, x.dtype).along(3 + axis, 5), (x.size(2 + axis) - 1).to(x.dtype)
        positions = (
            start
            + arange(bins, x.dtype).along(1 + axis, 5) * step
            + (samples + 0.5) * step / op.Max(count, 1)
        )
        counts = (samples < count) & (positions >= -1) & (positions <= last + 1)
        taps_by_axis.append(
            [(i, op.Where(counts, w / count, 0)) for i, w in _taps(op.Clip(positions, 0, last), "linear")]
        )
    return move_axis(
        op.ReduceSum(_sample(x, batch_indices.along(0, 5), taps_by_axis), [3, 4], keepdims=0), -1, 1
    )
