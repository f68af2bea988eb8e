"""Quantized ops. Weights stay in their own types, and are widened only where they are read."""

from typing import Any

import ml_dtypes
import numpy as np

from iree_reshape.frontends.onnx.graph import Unsupported, Value, arange, constant, emit, lowers, op, product
from iree_reshape.frontends.onnx.inference import dtype_of
from iree_reshape.frontends.onnx.lowerings.element_types import convert, is_narrow, stored_as, widen

_BYTES = ("int8", "uint8")


def _is_single(parameter: Value) -> bool:
    return all(dim == 1 for dim in parameter.shape)


def _spread(parameter: Value, x: Value, axis: int, block_size: int) -> Value:
    """A scale or a zero point, made to broadcast against `x`."""
    if _is_single(parameter):
        return parameter.reshape()
    if not block_size:
        return parameter.along(axis, x.rank)
    return parameter.at(arange(x.size(axis)) / block_size, axis)


def _affine(op_type: str, x: Value, scale: Value, zero: Value, axis: int) -> Value:
    """IREE's own op, from which it can make integer contractions."""
    if _is_single(scale):
        return emit(op_type, x, scale.reshape(), zero.reshape())
    return emit(op_type, x, scale, op.Expand(zero, op.Shape(scale)), axis=x.axis(axis))


@lowers("QuantizeLinear com.microsoft.QuantizeLinear")
def quantize_linear(
    op_type: str,
    x: Value,
    scale: Value,
    zero: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Value:
    zero = zero or constant(0, dtype_of(output_dtype) if output_dtype else np.uint8)
    if zero.is_float:
        raise Unsupported(f"quantizing to {zero.dtype} is not supported")
    dtype = (
        dtype_of(precision) if precision else np.dtype(np.float32) if is_narrow(scale.dtype) else scale.dtype
    )
    x, scale = x.to(dtype), scale.to(dtype)
    if zero.dtype.name in _BYTES and dtype == np.float32 and not block_size:
        return _affine("QuantizeLinear", x, scale, zero, axis)
    steps = op.Round(widen(x / _spread(scale, x, axis, block_size)))
    limits = ml_dtypes.iinfo(zero.dtype)
    y = op.Clip(steps + _spread(zero.to(steps.dtype), x, axis, block_size), int(limits.min), int(limits.max))
    return convert(y.to(stored_as(zero.dtype)), zero.dtype) if is_narrow(zero.dtype) else y.to(zero.dtype)


@lowers("DequantizeLinear com.microsoft.DequantizeLinear")
def dequantize_linear(
    op_type: str,
    x: Value,
    scale: Value,
    zero: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Value:
    dtype, scale = dtype_of(output_dtype) if output_dtype else scale.dtype, scale.to(np.float32)
    if x.dtype.name in (*_BYTES, "int32") and not block_size:
        return _affine("DequantizeLinear", x, scale, zero or constant(0, x.dtype), axis).to(dtype)
    y = x.to(np.float32) - _spread(zero.to(np.float32), x, axis, block_size) if zero else x.to(np.float32)
    return (y * _spread(scale, x, axis, block_size)).to(dtype)


@lowers("DynamicQuantizeLinear")
def dynamic_quantize_linear(x: Value) -> tuple[Value, Value, Value]:
    """IREE's divides by zero if all of `x` is zero."""
    # Side by side, the ranges of the rows are found in one pass.
    rows = x if x.rank else x.reshape(1)
    lows, highs = (ends(rows, [-1]).reshape(product(x.dims(0, -1))) for ends in (op.ReduceMin, op.ReduceMax))
    low, high = op.Min(op.ReduceMin(lows, keepdims=0), 0), op.Max(op.ReduceMax(highs, keepdims=0), 0)
    scale = op.Where(op.Equal(low, high), 1, (high - low) / 255)
    zero = op.Round(op.Clip(-low / scale, 0, 255))
    return op.Clip(op.Round(x / scale) + zero, 0, 255).to(np.uint8), scale, zero.to(np.uint8)


def _per_row(parameter: Value) -> Value:
    return (
        parameter.along(0, 2) if parameter.rank == 1 and not _is_single(parameter) else _per_column(parameter)
    )


def _per_column(parameter: Value) -> Value:
    return parameter.reshape() if _is_single(parameter) else parameter


@lowers("MatMulInteger")
def matmul_integer(a: Value, b: Value, a_zero: Value | None = None, b_zero: Value | None = None) -> Value:
    a, b = a.to(np.int32), b.to(np.int32)
    return (a - _per_row(a_zero.to(np.int32)) if a_zero else a) @ (
        b - _per_column(b_zero.to(np.int32)) if b_zero else b
    )


def requantize(sums: Value, scale: Value, y_scale: Value, y_zero: Value | None) -> Value:
    return op.QuantizeLinear(sums.to(np.float32) * (scale / y_scale.to(np.float32).reshape()), 1.0, y_zero)


@lowers("QLinearMatMul")
def qlinear_matmul(
    a: Value,
    a_scale: Value,
    a_zero: Value,
    b: Value,
    b_scale: Value,
    b_zero: Value,
    y_scale: Value,
    y_zero: Value,
) -> Value:
    if a.is_float or b.is_float:
        raise Unsupported("only integer factors are supported")
    scale = _per_row(widen(a_scale)) * _per_column(widen(b_scale))
    return requantize(op.MatMulInteger(a, b, a_zero, b_zero), scale, y_scale, y_zero)


@lowers("QLinearConv")
def qlinear_conv(
    x: Value,
    x_scale: Value,
    x_zero: Value,
    w: Value,
    w_scale: Value,
    w_zero: Value,
    y_scale: Value,
    y_zero: Value,
    bias: Value | None = None,
    **attributes: Any,
) -> Value:
    sums = op.ConvInteger(x, w, x_zero, w_zero, **attributes)
    sums = sums + bias.along(1, x.rank) if bias else sums
    return requantize(sums, x_scale.reshape() * w_scale.along(1, x.rank), y_scale, y_zero)
