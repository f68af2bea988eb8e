"""Reductions, scans and normalizations."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.graph import (
    Unsupported,
    Value,
    arange,
    constant,
    emit,
    lowers,
    op,
    product,
    stated_shape,
)
from iree_reshape.frontends.onnx.inference import dtype_of
from iree_reshape.frontends.onnx.lowerings.element_types import from_ordered, lowest, ordered, widen, widened
from iree_reshape.frontends.onnx.lowerings.shapes import pad_with, per_axis


def _reduced_shape(x: Value, axes: Sequence[int], keepdims: int) -> tuple[Any, ...]:
    return tuple(
        1 if axis in axes else dim for axis, dim in enumerate(x.shape) if keepdims or axis not in axes
    )


def _fold_axes(op_type: str, x: Value, axes: Sequence[int], keepdims: int, identity: Value) -> Value:
    if not axes:
        return x
    if 0 in x.shape:
        kept = [
            1 if axis in axes else size for axis, size in enumerate(x.dims()) if keepdims or axis not in axes
        ]
        return op.Expand(identity.to(x.dtype), kept)
    if op_type == "ReduceProd" and not x.is_static:
        raise Unsupported("its input must have a static shape")
    return emit(op_type, x, axes, keepdims=keepdims)


def _sum(x: Value, axes: Sequence[int], keepdims: int = 1) -> Value:
    return _fold_axes("ReduceSum", x, axes, keepdims, constant(0))


def _mean(x: Value, axes: Sequence[int], keepdims: int = 1) -> Value:
    return _sum(x, axes, keepdims) / product([x.size(axis) for axis in axes]).to(x.dtype)


def _max(x: Value, axes: Sequence[int], keepdims: int = 1) -> Value:
    return _fold_axes("ReduceMax", x, axes, keepdims, lowest(x.dtype))


def _log_sum_exp(x: Value, axes: Sequence[int], keepdims: int) -> Value:
    peak = _max(x, axes)
    shift = op.Where(op.IsInf(peak), 0, peak)
    return _sum(op.Log(_sum(op.Exp(x - shift), axes)) + shift, axes, keepdims)


def _real(x: Value) -> Value:
    return x if x.is_float else x.to(np.float64)


_REDUCTIONS: dict[str, Callable[..., Value]] = {
    "ReduceSum": _sum,
    "ReduceMean": _mean,
    "ReduceL1": lambda x, *how: _sum(op.Abs(x), *how),
    "ReduceL2": lambda x, *how: op.Sqrt(_sum(_real(x) * _real(x), *how)),
    "ReduceSumSquare": lambda x, *how: _sum(x * x, *how),
    "ReduceLogSum": lambda x, *how: op.Log(_real(_sum(x, *how))),
    "ReduceLogSumExp": lambda x, *how: _log_sum_exp(_real(x), *how),
    "ReduceProd": partial(_fold_axes, "ReduceProd", identity=constant(1)),
}


@lowers(" ".join([*_REDUCTIONS, "ReduceMax", "ReduceMin"]))
def reduction(
    op_type: str, x: Value, axes: Value | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
) -> Value:
    def over(axes: Sequence[int]) -> Value:
        if op_type in _REDUCTIONS:
            return _REDUCTIONS[op_type](widen(x), axes, keepdims).to(x.dtype)
        least = constant(False) if x.dtype.kind == "b" else lowest(x.dtype)
        most = -least if x.is_float else constant(np.invert(np.asarray(least.value)))
        identity = ordered(least if op_type == "ReduceMax" else most)
        return from_ordered(_fold_axes(op_type, ordered(x), axes, keepdims, identity), x.dtype)

    if axes is None or axes.shape == (0,):
        return over([] if noop_with_empty_axes else range(x.rank))
    if axes.value is not None:
        return over(sorted({x.axis(axis) for axis in axes.value.ravel().tolist()}))
    shape = stated_shape("its axes must be constant")
    choices = itertools.combinations(range(x.rank), axes.static_size(0))
    return _choose(axes, x.rank, {c: over(c) for c in choices if _reduced_shape(x, c, keepdims) == shape})


def _choose(axes: Value, rank: int, results: dict[tuple[int, ...], Value]) -> Value:
    """The result for the axes that are given when the model runs."""
    if not results:
        raise Unsupported("its axes must be constant")
    given = per_axis(op.Expand(1, [op.Size(axes)]), axes.reshape(op.Size(axes)), rank, 0)
    *others, (_, chosen) = results.items()
    for choice, result in others:
        chosen = op.Where(op.ReduceMin(given.at(constant(choice)), keepdims=0) > 0, result, chosen)
    return chosen


@lowers("ArgMax ArgMin")
def arg_extreme(
    op_type: str, x: Value, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0
) -> Value:
    if select_last_index:
        return x.size(axis) - 1 - arg_extreme(op_type, flip(x, axis), axis=axis, keepdims=keepdims)
    if not x.is_float:
        # With dynamic sizes, IREE's can't follow the op that widens an integer.
        best = (op.ReduceMax if op_type == "ArgMax" else op.ReduceMin)(x, [axis])
        places = op.Where(op.Equal(x, best), arange(x.size(axis)).along(axis, x.rank), x.size(axis))
        return op.ReduceMin(places, [axis], keepdims=keepdims)
    return emit(op_type, x, axis=x.axis(axis), keepdims=keepdims)


def flip(x: Value, axis: int) -> Value:
    return x.at(x.size(axis) - 1 - arange(x.size(axis)), axis)


@lowers("CumSum CumProd")
def cumulative(op_type: str, x: Value, axis: Value, *, exclusive: int = 0, reverse: int = 0) -> Value:
    def along(axis: int) -> Value:
        y = flip(widen(x), axis) if reverse else widen(x)
        identity = constant(op_type == "CumProd", y.dtype)
        y = _shifted(y, axis, 1, identity) if exclusive else y
        if op_type == "CumSum":
            y = emit("CumSum", y, axis)
        else:
            for power in range((y.static_size(axis) - 1).bit_length()):
                y = y * _shifted(y, axis, 2**power, identity)
        return (flip(y, axis) if reverse else y).to(x.dtype)

    if axis.value is not None:
        return along(x.axis(axis.value.item()))
    return _choose(axis, x.rank, {(choice,): along(choice) for choice in range(x.rank)})


def _shifted(x: Value, axis: int, distance: int, fill: Value) -> Value:
    zeros = [constant(0)] * (x.rank - axis)
    return pad_with(x, [constant(distance), *zeros[1:]], zeros, fill).slice(axis, 0, x.size(axis))


@lowers("Softmax LogSoftmax")
@widened
def softmax(op_type: str, x: Value, *, axis: int = -1) -> Value:
    return emit(op_type, x, axis=x.axis(axis))


@lowers("Hardmax")
def hardmax(x: Value, *, axis: int = -1) -> Value:
    return op.Equal(op.ArgMax(x, axis=axis), arange(x.size(axis)).along(axis, x.rank)).to(x.dtype)


@lowers("GlobalAveragePool")
def global_average_pool(x: Value) -> Value:
    return op.ReduceMean(x, range(2, x.rank))


@lowers("GlobalMaxPool")
def global_max_pool(x: Value) -> Value:
    return op.ReduceMax(x, range(2, x.rank))


@lowers("GlobalLpPool")
@widened
def global_lp_pool(x: Value, *, p: float = 2) -> Value:
    return op.Pow(_sum(op.Pow(op.Abs(x), p), range(2, x.rank)), 1 / p)


@lowers("LpNormalization")
@widened
def lp_normalization(x: Value, *, axis: int = -1, p: int = 2) -> Value:
    norm = {1: op.ReduceL1, 2: op.ReduceL2}[p](x, [axis])
    return x / op.Where(op.Equal(norm, 0), 1, norm)


def _standardize(x: Value, axes: Sequence[int], epsilon: float) -> tuple[Value, Value, Value]:
    """Also the mean and the inverse deviation. ONNX's function bodies are imprecise beside a large mean."""
    mean = _mean(x, axes)
    centered, scale = _root_mean_square(x - mean, axes, epsilon)
    return centered, mean, scale


def _root_mean_square(x: Value, axes: Sequence[int], epsilon: float) -> tuple[Value, Value]:
    scale = op.Reciprocal(op.Sqrt(_mean(x * x, axes) + epsilon))
    return x * scale, scale


@lowers("LayerNormalization")
def layer_normalization(
    x: Value,
    scale: Value,
    bias: Value | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> tuple[Value, ...]:
    y, *statistics = _standardize(widen(x), range(x.axis(axis), x.rank), epsilon)
    y = y * scale.to(y.dtype) + bias.to(y.dtype) if bias else y * scale.to(y.dtype)
    return y.to(x.dtype), *(statistic.to(dtype_of(stash_type)) for statistic in statistics)


@lowers("RMSNormalization SimplifiedLayerNormalization")
def rms_normalization(
    op_type: str, x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> tuple[Value, Value]:
    y, inverse = _root_mean_square(widen(x), range(x.axis(axis), x.rank), epsilon)
    return (y * scale.to(y.dtype)).to(scale.dtype), inverse


@lowers("InstanceNormalization")
@widened
def instance_normalization(x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5) -> Value:
    return _standardize(x, range(2, x.rank), epsilon)[0] * scale.along(1, x.rank) + bias.along(1, x.rank)


@lowers("GroupNormalization")
@widened
def group_normalization(
    x: Value, scale: Value, bias: Value, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1
) -> Value:
    groups = x.reshape(x.size(0), num_groups, x.size(1) / num_groups, *x.dims(2))
    # Before opset 21, a group had one scale and one bias.
    scale, bias = (v.reshape(num_groups, v.size(0) / num_groups, *[1] * (x.rank - 2)) for v in (scale, bias))
    return (_standardize(groups, range(2, groups.rank), epsilon)[0] * scale + bias).reshape(*x.dims())


@lowers("BatchNormalization")
@widened
def batch_normalization(
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
    spatial: int = 1,
) -> tuple[Value, ...]:
    def per_channel(vector: Value) -> Value:
        return op.Unsqueeze(vector, range(vector.rank, x.rank - 1))

    scale, bias, mean, variance = (vector.to(x.dtype) for vector in (scale, bias, mean, variance))
    running = []
    if training_mode:
        axes, old = [0, *range(2, x.rank)], (mean, variance)
        mean = _mean(x, axes, 0)
        variance = _mean(op.Pow(x - per_channel(mean), 2), axes, 0)
        running = [a * momentum + b * (1 - momentum) for a, b in zip(old, (mean, variance), strict=True)]
    return (x - per_channel(mean)) * per_channel(scale / op.Sqrt(variance + epsilon)) + per_channel(
        bias
    ), *running


@lowers("LRN")
@widened
def lrn(x: Value, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0) -> Value:
    squares = op.Pad(x * x, [(size - 1) // 2, size // 2], None, [1])
    total = op.Sum(*(squares.slice(1, start, x.size(1) + start) for start in range(size)))
    return x / op.Pow(total * (alpha / size) + bias, beta)
