"""Constants, and ops that compute shapes or only move elements."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.folding import known_sizes
from iree_reshape.frontends.onnx.graph import (
    Scalar,
    Unsupported,
    Value,
    add_node,
    arange,
    as_tensor,
    constant,
    emit,
    lowers,
    op,
    product,
    stated_shape,
)
from iree_reshape.frontends.onnx.inference import dtype_of
from iree_reshape.frontends.onnx.lowerings.broadcasting import broadcast
from iree_reshape.frontends.onnx.lowerings.element_types import weight, widen
from iree_reshape.frontends.onnx.sizes import Dim, Dynamic

# Exporters write this, or more, for "to the end".
_END = 2**31 - 1


def elements(vector: Value) -> list[Value]:
    return [vector.at(index) for index in range(vector.static_size(0))]


@lowers("Constant")
def constant_(
    *,
    value: Any = None,
    sparse_value: Any = None,
    value_int: Any = None,
    value_ints: Any = None,
    value_float: Any = None,
    value_floats: Any = None,
) -> Value:
    dtypes = [None, None, np.int64, np.int64, np.float32, np.float32]
    values = [value, sparse_value, value_int, value_ints, value_float, value_floats]
    (array,) = (np.asarray(x, dtype) for x, dtype in zip(values, dtypes, strict=True) if x is not None)
    return weight(array)


@lowers("ConstantOfShape")
def constant_of_shape(shape: Value, *, value: np.ndarray | None = None) -> Value:
    return op.Expand(np.float32(0) if value is None else value.reshape(()), shape)


@lowers("Identity")
def identity(x: Any) -> Any:
    return x


@lowers("Shape")
def shape_(x: Value, *, start: int = 0, end: int | None = None) -> Value:
    sizes = constant(x.shape, np.int64) if x.is_static else emit("Shape", x)
    sizes.elements = np.array(x.dims(), object)
    return sizes.slice(0, start, _END if end is None else end)


@lowers("Size")
def size_(x: Value) -> Value:
    return product(x.dims())


@lowers("Range")
def range_(start: Value, limit: Value, delta: Value, *, stash_type: int = 1) -> Value:
    dtype, (start, limit, delta) = start.dtype, (widen(x.reshape()) for x in (start, limit, delta))
    if start.is_float:
        count = op.Ceil((limit - start) / delta).to(np.int64)
    else:
        count = (limit if start.value == 0 else limit - start).to(np.int64)
        count = (
            count
            if delta.value == 1
            else (count + (delta - op.Sign(delta)).to(np.int64)) / delta.to(np.int64)
        )
    # IREE does not stop at zero.
    count = count if count.sizes is not None and count.sizes.item() else op.Max(count, 0)
    steps = emit("Range", 0, count, 1, result_shape=[known_sizes(count).item()]).to(start.dtype)
    steps = steps if delta.value == 1 else steps * delta
    return (steps if start.value == 0 else steps + start).to(dtype)


@lowers("EyeLike")
def eye_like(x: Value, *, dtype: int | None = None, k: int = 0) -> Value:
    return op.Equal(_diagonals(x), k).to(x.dtype if dtype is None else dtype_of(dtype))


@lowers("Trilu")
def trilu(x: Value, k: Value | None = None, *, upper: int = 1) -> Value:
    first = k.reshape() if k else 0
    return op.Where(_diagonals(x) >= first if upper else _diagonals(x) <= first, x, 0)


def _diagonals(x: Value) -> Value:
    return arange(x.size(-1)) - arange(x.size(-2)).along(0, 2)


@lowers("Reshape")
def reshape(x: Value, shape: Value, *, allowzero: int = 0, may_infer: bool = True) -> Value:
    """`may_infer` says that a size which is computed when the model runs may be -1."""
    if not shape.is_static:
        shape = as_tensor(stated_shape("the length of its shape must be static"))
    given = known_sizes(shape).tolist()
    sizes: list[Any] = [x.shape[i] if size == 0 and not allowzero else size for i, size in enumerate(given)]
    count: Any = math.prod(x.shape) if 0 not in x.shape else 0
    if -1 in sizes:
        others = [size for size in sizes if size != -1]
        is_known = None not in others and 0 not in others and (not x.is_static or shape.value is not None)
        sizes[sizes.index(-1)] = count // math.prod(others) if is_known else None
    if x.is_static and all(isinstance(size, int) for size in sizes):
        if math.prod(sizes) != count or any(size < 0 for size in sizes):
            raise Unsupported(f"a tensor of shape {list(x.shape)} can't take the shape {given}")
        if tuple(sizes) == x.shape:
            return x
    if None in given and -1 not in given and may_infer:
        # IREE knows -1 only as a constant.
        wanted = elements(shape)
        if not allowzero:
            wanted[: x.rank] = [
                op.Where(op.Equal(a, 0), b, a) for a, b in zip(wanted, x.dims(), strict=False)
            ]
        rest = op.Size(x) / op.Max(-product(wanted), 1)
        shape = as_tensor(
            [
                a if size is not None else op.Where(a < 0, rest, a)
                for a, size in zip(wanted, given, strict=True)
            ]
        )
        if count == 0:  # IREE would divide by it.
            return op.Expand(constant(0, x.dtype), shape)
    if sum(isinstance(dim, Dynamic) for dim in x.shape) > 1 >= sum(not isinstance(n, int) for n in sizes):
        # IREE would guess that the dynamic sizes are those of the result, one for one.
        copies = [x.size(i) if n == 0 and not allowzero else shape.at(i) for i, n in enumerate(given)]
        x, shape = _collapse_changed_dims(x, sizes), as_tensor(copies)
    return emit("Reshape", x, shape, result_shape=sizes, allowzero=allowzero)


def _collapse_changed_dims(x: Value, sizes: list[Any]) -> Value:
    def shared(a: Sequence[Any], b: Sequence[Any]) -> int:
        return len(list(itertools.takewhile(bool, map(operator.eq, a, b))))

    first = shared(x.shape, sizes)
    end = x.rank - shared(x.shape[first:][::-1], sizes[first:][::-1])
    if end - first < 2:
        return x
    merged: Any = math.prod(x.shape[first:end]) or 0
    result = Value(x.dtype, (*x.shape[:first], merged, *x.shape[end:]))
    return add_node("torch.aten.flatten.using_ints", [x, Scalar.of(first), Scalar.of(end - 1)], [result])[0]


@lowers("Flatten")
def flatten(x: Value, *, axis: int = 1) -> Value:
    return x.reshape(product(x.dims(0, axis)), product(x.dims(axis)))


@lowers("Squeeze")
def squeeze(x: Value, axes: Value | None = None) -> Value:
    if axes is None or axes.shape == (0,):
        if x.is_static:
            return x.reshape(*(x.static_size(axis) for axis in range(x.rank) if x.shape[axis] != 1))
        return x.reshape(*stated_shape("with dynamic sizes it needs axes"))
    if axes.value is None:
        return x.reshape(*stated_shape("its axes must be constant"))
    dropped = sorted(map(x.axis, axes.value.ravel().tolist()))
    if any(x.shape[axis] != 1 for axis in dropped):
        return x.reshape(*(size for axis, size in enumerate(x.dims()) if axis not in dropped))
    return emit("Squeeze", x, dropped)


@lowers("Unsqueeze")
def unsqueeze(x: Value, axes: Value) -> Value:
    if axes.value is None:
        return x.reshape(*stated_shape("its axes must be constant"))
    return emit("Unsqueeze", x, axes.value.ravel()) if axes.value.size else x


@lowers("Transpose")
def transpose(x: Value, *, perm: list[int] | None = None) -> Value:
    order = [x.axis(axis) for axis in perm or range(x.rank)[::-1]]
    return x if order == list(range(x.rank)) else emit("Transpose", x, perm=order)


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = [axis for axis in range(x.rank) if axis != x.axis(source)]
    order.insert(x.axis(destination), source)
    return op.Transpose(x, perm=order)


@lowers("Expand")
def expand(x: Value, shape: Value) -> Value:
    sizes = [1] * (x.rank - shape.static_size(0)) + known_sizes(shape).tolist()
    wanted = [constant(1)] * (x.rank - shape.static_size(0)) + elements(shape)
    x = op.Unsqueeze(x, range(len(sizes) - x.rank))
    for axis, size in enumerate(sizes):
        if x.shape[axis] != 1:
            if size not in (1, x.shape[axis]) and not isinstance(x.shape[axis], int):
                (x, _), _ = broadcast([x, _blank(x, axis, wanted[axis])])
            elif isinstance(size, int) and size not in (1, x.shape[axis]):
                raise Unsupported(f"a size of {x.shape[axis]} can't be expanded to {size}")
            sizes[axis], wanted[axis] = x.shape[axis], x.size(axis)
    return x if tuple(sizes) == x.shape else emit("Expand", x, wanted, result_shape=sizes)


def _blank(x: Value, axis: int, size: Value) -> Value:
    """Stands for the shape that `x` is expanded to, along one axis."""
    return arange(size).along(axis, x.rank)


@lowers("Tile")
def tile(x: Value, repeats: Value) -> Value:
    for axis, count in enumerate(elements(repeats)):
        if count.value != 1:
            before, size, after = x.dims(0, axis), x.size(axis), x.dims(axis + 1)
            x = op.Expand(op.Unsqueeze(x, [axis]), [*before, count, size, *after]).reshape(
                *before, count * size, *after
            )
    return x


@lowers("Concat")
def concat(*parts: Value, axis: int) -> Value:
    parts = tuple(part for part in parts if 0 not in part.shape) or parts
    if len(parts) == 1:
        return parts[0]
    axis = parts[0].axis(axis)
    shape = [
        min(sizes, key=lambda size: isinstance(size, Dynamic))
        for sizes in zip(*(x.shape for x in parts), strict=True)
    ]
    total: Any = sum(part.shape[axis] for part in parts)
    return emit("Concat", *parts, axis=axis, result_shape=[*shape[:axis], total, *shape[axis + 1 :]])


@lowers("Split")
def split(x: Value, split: Value | None = None, *, axis: int = 0, num_outputs: int) -> tuple[Value, ...]:
    if split and split.shape != (0,):
        lengths = elements(split.to(np.int64))
    else:
        lengths = [(x.size(axis) + (num_outputs - 1)) / num_outputs] * num_outputs
    ends = [constant(0), *itertools.accumulate(lengths)]
    return tuple(x.slice(axis, start, end) for start, end in itertools.pairwise(ends))


@lowers("Slice")
def slice_(
    x: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None
) -> Value:
    count = starts.static_size(0)
    axes, steps = axes or as_tensor(range(count)), steps or as_tensor([1] * count)
    starts, ends, axes, steps = (vector.to(np.int64) for vector in (starts, ends, axes, steps))
    if axes.value is None:
        starts, ends, steps = (
            per_axis(v, axes, x.rank, rest) for v, rest in ((starts, 0), (ends, _END), (steps, 1))
        )
        axes = as_tensor(range(x.rank))
    for index, axis in enumerate(axes.known("axes")):
        x = _slice_axis(x, x.axis(axis), *(_element(vector, index) for vector in (starts, ends, steps)))
    return x


def per_axis(values: Value, axes: Value, rank: int, otherwise: float) -> Value:
    """One value for each axis, from values for some."""
    is_named = op.Equal(arange(rank).along(0, 2), axes.to(np.int64) % rank)
    return op.ReduceSum(op.Where(is_named, values - otherwise, 0), [1], keepdims=0) + otherwise


def _element(vector: Value, index: int) -> Value:
    return vector if vector.shape == (1,) else op.Unsqueeze(vector.at(index), [0])


def _slice_axis(x: Value, axis: int, start: Value, end: Value, step: Value) -> Value:
    size, (first, last, stride) = x.shape[axis], (known_sizes(bound).item() for bound in (start, end, step))
    if not isinstance(stride, int) or stride <= 0:
        # IREE slices only forwards.
        count, lowest = x.size(axis), op.Where(step < 0, -1, constant(0))
        start, end = (op.Where(bound < 0, bound + count, bound) for bound in (start, end))
        return x.at(
            op.Range(op.Clip(start, 0, count + lowest), op.Clip(end, lowest, count + lowest), step), axis
        )
    if (
        (first, stride) == (0, 1)
        and isinstance(last, int)
        and last >= (size if isinstance(size, int) else _END)
    ):
        return x
    length: Dim | None = None
    if all(isinstance(number, int) for number in (size, first, last)):
        length = len(range(x.static_size(axis))[first:last:stride])
    elif None not in (first, last):
        length = Dynamic.function_of("slice", size, first, last, stride)
    return emit(
        "Slice", x, start, end, [axis], step, result_shape=[*x.shape[:axis], length, *x.shape[axis + 1 :]]
    )


@lowers("Pad")
def pad(
    x: Value,
    pads: Value,
    value: Value | None = None,
    axes: Value | None = None,
    *,
    mode: str = "constant",
) -> Value:
    value = value.to(x.dtype).reshape() if value and 0 not in value.shape else constant(0, x.dtype)
    befores, afters = op.Split(pads, num_outputs=2)
    if axes and axes.value is not None:
        named = [x.axis(axis) for axis in axes.known("axes")]
        befores, afters = (
            as_tensor([side.at(named.index(axis)) if axis in named else 0 for axis in range(x.rank)])
            for side in (befores, afters)
        )
    elif axes:
        befores, afters = (per_axis(side, axes, x.rank, 0) for side in (befores, afters))
    if mode == "constant" and all(
        side.value is not None and side.value.min() >= 0 for side in (befores, afters)
    ):
        return pad_with(x, elements(befores), elements(afters), value)
    for axis, (before, after) in enumerate(zip(elements(befores), elements(afters), strict=True)):
        if before.value != 0 or after.value != 0:
            x = _pad_axis(x, axis, before, after, value, mode)
    return x


def pad_with(x: Value, befores: list[Value], afters: list[Value], value: Value) -> Value:
    """Pads the last dims, by amounts that are not negative."""
    if all(amount.value == 0 for amount in befores + afters):
        return x
    if x.dtype.kind == "b":
        return pad_with(widen(x), befores, afters, widen(value)).to(bool)
    zeros = [constant(0)] * (x.rank - len(befores))
    befores, afters = zeros + befores, zeros + afters
    shape = [known_sizes(size + (a + b)).item() for size, a, b in zip(x.dims(), befores, afters, strict=True)]
    return emit("Pad", x, befores + afters, value, result_shape=shape)


def _pad_axis(x: Value, axis: int, before: Value, after: Value, value: Value, mode: str) -> Value:
    """Negative amounts crop first."""
    cropped = op.Max(-before, 0)
    kept = x.size(axis) - cropped - op.Max(-after, 0)
    index = arange(x.size(axis) + before + after) - op.Max(before, 0)
    if mode in ("constant", "edge"):
        source = op.Clip(index, 0, kept - 1)
    elif mode == "wrap":
        source = index % kept
    elif mode == "reflect":
        source = kept - 1 - op.Abs(index % op.Max(2 * kept - 2, 1) - (kept - 1))
    else:
        raise Unsupported(f"it has no mode {mode!r}")
    padded = x.at(op.Clip(source + cropped, 0, x.size(axis) - 1), axis)
    return (
        op.Where(((index >= 0) & (index < kept)).along(axis, x.rank), padded, value)
        if mode == "constant"
        else padded
    )


@lowers("DepthToSpace")
def depth_to_space(x: Value, *, blocksize: int, mode: str = "DCR") -> Value:
    batch, channels, height, width = x.dims()
    depth, block = channels / blocksize**2, (blocksize, blocksize)
    split, order = (
        ((*block, depth), [0, 3, 4, 1, 5, 2]) if mode == "DCR" else ((depth, *block), [0, 1, 4, 2, 5, 3])
    )
    blocks = op.Transpose(x.reshape(batch, *split, height, width), perm=order)
    return blocks.reshape(batch, depth, height * blocksize, width * blocksize)


@lowers("SpaceToDepth")
def space_to_depth(x: Value, *, blocksize: int, mode: str = "DCR") -> Value:
    batch, channels, height, width = x.dims()
    rows, columns = height / blocksize, width / blocksize
    blocks = x.reshape(batch, channels, rows, blocksize, columns, blocksize)
    order = [0, 3, 5, 1, 2, 4] if mode == "DCR" else [0, 1, 3, 5, 2, 4]
    return op.Transpose(blocks, perm=order).reshape(batch, channels * blocksize**2, rows, columns)
