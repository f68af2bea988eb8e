"""Convolutions and pools."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.graph import (
    Unsupported,
    Value,
    arange,
    as_tensor,
    constant,
    emit,
    lowers,
    op,
    product,
    site,
)
from iree_reshape.frontends.onnx.lowerings.element_types import lowest, widen, widened
from iree_reshape.frontends.onnx.lowerings.shapes import elements, pad_with


@dataclass
class SlidingWindow:
    """The attributes that these ops share. An empty list stands for the default."""

    kernel_shape: list[int]
    strides: list[int] | None = None
    dilations: list[int] | None = None
    pads: list[int] | None = None
    auto_pad: str = "NOTSET"
    ceil_mode: int = 0

    def __post_init__(self) -> None:
        self.rank = len(self.kernel_shape)
        self.steps, self.gaps = self.strides or [1] * self.rank, self.dilations or [1] * self.rank
        self.spans = [(size - 1) * gap + 1 for size, gap in zip(self.kernel_shape, self.gaps, strict=True)]
        self.stated_pads = self.pads if self.pads and self.auto_pad != "VALID" else [0] * 2 * self.rank

    @staticmethod
    def of_filter(w: Value, kernel_shape: object = None, **attributes: Any) -> "SlidingWindow":
        return SlidingWindow([w.static_size(axis) for axis in range(2, w.rank)], **attributes)

    @property
    def attributes(self) -> dict[str, Any]:
        return {"kernel_shape": self.kernel_shape, "strides": self.steps, "dilations": self.gaps}

    def halves(self, totals: list[Value]) -> tuple[list[Value], list[Value]]:
        """Padding before and after. Integer division rounds a negative total towards zero."""
        small = [total / 2 for total in totals]
        large = [total - half for total, half in zip(totals, small, strict=True)]
        return (small, large) if self.auto_pad == "SAME_UPPER" else (large, small)

    def padding(self, x: Value) -> tuple[list[Value], list[Value]]:
        if not self.auto_pad.startswith("SAME"):
            pads = list(map(as_tensor, self.stated_pads))
            return pads[: self.rank], pads[self.rank :]
        totals = [
            constant(span - 1) if step == 1 else op.Max((size - 1) / step * step + span - size, 0)
            for size, step, span in zip(x.dims(2), self.steps, self.spans, strict=True)
        ]
        return self.halves(totals)

    def padded(self, x: Value, value: Value, beyond: Value | None = None) -> Value:
        """`beyond` fills what a last window of `ceil_mode` takes past the padding."""
        befores, afters = self.padding(x)
        padded = pad_with(x, befores, afters, value)
        if not self.ceil_mode:
            return padded
        ends = []
        for size, after, step, span in zip(padded.dims(2), afters, self.steps, self.spans, strict=True):
            last = (size - span + (step - 1)) / step * step
            # No window starts in the padding.
            ends.append(op.Where(last >= size - after, last - step, last) + span)
        extras = [op.Max(end - size, 0) for end, size in zip(ends, padded.dims(2), strict=True)]
        padded = pad_with(padded, [constant(0)] * self.rank, extras, beyond or value)
        return op.Slice(padded, [0] * self.rank, ends, range(2, x.rank))

    def taps(self, padded: Value, counts: list[Value]) -> list[Value]:
        """For each place in the window, what it sees."""
        views = []
        for place in itertools.product(*map(range, self.kernel_shape)):
            starts = [index * gap for index, gap in zip(place, self.gaps, strict=True)]
            ends = [
                (count - 1) * step + start + 1
                for count, step, start in zip(counts, self.steps, starts, strict=True)
            ]
            views.append(op.Slice(padded, starts, ends, range(-self.rank, 0), self.steps))
        return views


def _convolve(op_type: str, window: SlidingWindow, fill: Value, x: Value, *others: Any, group: int) -> Value:
    befores, afters = window.padding(x)
    pads = [amount.value.item() for amount in befores + afters if amount.value is not None]
    if len(pads) == 2 * window.rank and pads[: window.rank] == pads[window.rank :]:
        return emit(op_type, x, *others, group=group, pads=pads, **window.attributes)
    return emit(op_type, window.padded(x, fill), *others, group=group, **window.attributes)


@lowers("Conv")
def conv(x: Value, w: Value, bias: Value | None = None, *, group: int = 1, **window: Any) -> Value:
    return _convolve(
        "Conv", SlidingWindow.of_filter(w, **window), constant(0, x.dtype), x, w, bias, group=group
    )


@lowers("ConvInteger")
def conv_integer(
    x: Value,
    w: Value,
    x_zero: Value | None = None,
    w_zero: Value | None = None,
    *,
    group: int = 1,
    **window: Any,
) -> Value:
    if x.rank == 3:
        # IREE's takes only images.
        flat: dict[str, Any] = {
            name: [1, *window[name]] for name in ("strides", "dilations") if name in window
        }
        flat |= {"pads": [0, window["pads"][0], 0, window["pads"][1]]} if "pads" in window else {}
        x, w = op.Unsqueeze(x, [2]), op.Unsqueeze(w, [2])
        return op.Squeeze(op.ConvInteger(x, w, x_zero, w_zero, group=group, **window | flat), [2])
    x_zero, w_zero = x_zero.reshape() if x_zero else constant(0, x.dtype), w_zero or constant(0, w.dtype)
    if w_zero.value is not None and np.unique(w_zero.value).size == 1:
        w_zero = constant(w_zero.value.flat[0])
    if w_zero.rank:
        # IREE takes one zero point for all filters. Each filter's own scales the sum of a window.
        ones = op.Expand(constant(1, w.dtype), [group, *w.dims(1)])
        sums, y = (op.ConvInteger(x, filters, x_zero, group=group, **window) for filters in (ones, w))
        return y - sums.at(arange(w.size(0)) / (w.size(0) / group), 1) * widen(w_zero).along(1, x.rank)
    return _convolve(
        "ConvInteger", SlidingWindow.of_filter(w, **window), x_zero, x, w, x_zero, w_zero, group=group
    )


@lowers("ConvTranspose")
def conv_transpose(
    x: Value,
    w: Value,
    bias: Value | None = None,
    *,
    group: int = 1,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
    **attributes: Any,
) -> Value:
    window = SlidingWindow.of_filter(w, **attributes)
    extras, pads = output_padding or [0] * window.rank, list(map(as_tensor, window.stated_pads))
    befores, afters = pads[: window.rank], pads[window.rank :]
    if output_shape or window.auto_pad.startswith("SAME"):
        sizes = list(zip(x.dims(2), window.steps, window.spans, extras, strict=True))
        wanted = output_shape[-window.rank :] if output_shape else [size * step for size, step, *_ in sizes]
        totals = [
            (size - 1) * step + span + extra - end
            for (size, step, span, extra), end in zip(sizes, wanted, strict=True)
        ]
        befores, _ = window.halves([op.Max(total, 0) for total in totals])
        afters = [total - before for total, before in zip(totals, befores, strict=True)]
    afters = [after - extra for after, extra in zip(afters, extras, strict=True)]
    amounts = [amount.value.item() if amount.value is not None else -1 for amount in befores + afters]
    # IREE crops evenly, by less than a window. What is left to crop or to add is done after it.
    even = [
        max(0, min(a, b, span - 1))
        for a, b, span in zip(amounts, amounts[window.rank :], window.spans, strict=False)
    ]
    y = _transposed(x, w, group, window, even)
    y = op.Pad(
        y,
        [done - amount for done, amount in zip(even * 2, befores + afters, strict=True)],
        None,
        range(2, x.rank),
    )
    return y + bias.along(1, x.rank) if bias else y


def _transposed(x: Value, w: Value, group: int, window: SlidingWindow, crops: list[int]) -> Value:
    if group == 1:
        return emit("ConvTranspose", x, w, pads=crops * 2, **window.attributes)
    # IREE's fails with groups. It is a convolution, by the flipped filters, of an input stuffed with zeros.
    for axis, step in enumerate(window.steps, 2):
        stuffed = op.Pad(op.Unsqueeze(x, [axis + 1]), [0, step - 1], None, [axis + 1])
        x = stuffed.reshape(*x.dims(0, axis), x.size(axis) * step, *x.dims(axis + 1))
        x, w = x.slice(axis, 0, x.size(axis) - (step - 1)), w.slice(axis, -1, -(2**31), -1)
    channels, filters, *kernel = w.dims()
    grouped = op.Transpose(w.reshape(group, channels / group, filters, product(kernel)), perm=[0, 2, 1, 3])
    pads = [span - 1 - crop for span, crop in zip(window.spans, crops, strict=True)]
    w = grouped.reshape(filters * group, channels / group, *kernel)
    return op.Conv(x, w, group=group, dilations=window.gaps, pads=pads * 2)


@lowers("MaxPool")
def max_pool(x: Value, *, storage_order: int = 0, **attributes: Any) -> Any:
    window, real = SlidingWindow(**attributes), x if x.is_float else x.to(np.float32)
    padded = window.padded(real, lowest(real.dtype))
    y = _pool("MaxPool", window, padded)
    if site.get().outputs < 2:
        return y.to(x.dtype)
    order = [0, 1, *range(2, x.rank)[:: -1 if storage_order else 1]]
    numbers = op.Transpose(arange(op.Size(x)).reshape(*(x.size(axis) for axis in order)), perm=order)
    places = zip(
        *(window.taps(t, y.dims(2)) for t in (padded, window.padded(numbers, constant(-1)))), strict=True
    )
    indices = constant(-1)
    for seen, number in places:
        indices = op.Where((indices < 0) & op.Equal(seen, y), number, indices)
    return y.to(x.dtype), indices


@lowers("AveragePool")
@widened
def average_pool(x: Value, *, count_include_pad: int = 0, **attributes: Any) -> Value:
    window, zero = SlidingWindow(**attributes), constant(0, x.dtype)
    if count_include_pad and window.ceil_mode and max(window.gaps) > 1:
        raise Unsupported("ONNX and onnxruntime disagree on count_include_pad with ceil_mode and dilations")
    y = _window_means(window, window.padded(x, zero))
    ones = op.Expand(constant(1, x.dtype), [1, 1, *x.dims(2)])
    counted = window.padded(ones, constant(count_include_pad, x.dtype), zero)
    return (
        y
        if counted is ones or (count_include_pad and not window.ceil_mode)
        else y / _window_means(window, counted)
    )


@lowers("LpPool")
@widened
def lp_pool(x: Value, *, p: float = 2, **attributes: Any) -> Value:
    window = SlidingWindow(**attributes)
    means = _window_means(window, window.padded(op.Pow(op.Abs(x), p), constant(0, x.dtype)))
    return op.Pow(means * math.prod(window.kernel_shape), 1 / p)


def _window_means(window: SlidingWindow, padded: Value) -> Value:
    return _pool("AveragePool", window, padded, count_include_pad=1)


def _pool(op_type: str, window: SlidingWindow, padded: Value, **attributes: Any) -> Value:
    # Where one window fits, IREE takes it to be all of the input.
    for axis, (span, step) in enumerate(zip(window.spans, window.steps, strict=True), 2):
        size = padded.shape[axis]
        padded = padded.slice(axis, 0, span) if isinstance(size, int) and size < span + step else padded
    return emit(op_type, padded, **window.attributes | attributes)


@lowers("MaxUnpool")
def max_unpool(x: Value, indices: Value, output_shape: Value | None = None, **attributes: Any) -> Value:
    window = SlidingWindow(**attributes)
    befores, afters = window.padding(x)
    parts = zip(x.dims(2), window.steps, window.spans, befores, afters, strict=True)
    shape = [*x.dims(0, 2), *((size - 1) * step + span - a - b for size, step, span, a, b in parts)]
    if output_shape:
        raise Unsupported("ONNX and onnxruntime disagree on what its output_shape means")
    zeros = op.Expand(constant(0, x.dtype), [product(shape)])
    return op.ScatterElements(zeros, indices.reshape(op.Size(x)), x.reshape(op.Size(x))).reshape(*shape)


@lowers("Col2Im")
def col2im(x: Value, image_shape: Value, block_shape: Value, **attributes: Any) -> Value:
    """A transposed convolution, in which each place of the block has a filter with a single 1."""
    window, sizes = SlidingWindow(block_shape.known("block_shape"), **attributes), elements(image_shape)
    places, (befores, afters) = math.prod(window.kernel_shape), window.padding(x)
    parts = list(zip(sizes, befores, afters, window.spans, window.steps, strict=True))
    counts = [(size + a + b - span) / step + 1 for size, a, b, span, step in parts]
    extras = [((size + a + b - span) % step).known("image_shape") for size, a, b, span, step in parts]
    filters = constant(np.eye(places).reshape(places, 1, *window.kernel_shape), x.dtype)
    planes = x.reshape(x.size(0) * (x.size(1) / places), places, *counts)
    images = op.ConvTranspose(planes, filters, output_padding=extras, **attributes)
    return images.reshape(x.size(0), x.size(1) / places, *sizes)
