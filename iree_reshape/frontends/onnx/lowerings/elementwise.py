"""Elementwise ops."""

import math
from functools import partial, reduce
from typing import Any

import numpy as np

from iree_reshape.frontends.functions import FUNCTIONS, power, wide_remainder
from iree_reshape.frontends.onnx.graph import Unsupported, Value, constant, emit, lowers, op
from iree_reshape.frontends.onnx.lowerings.broadcasting import broadcast
from iree_reshape.frontends.onnx.lowerings.element_types import from_ordered, ordered, widen, widened


def _elementwise(op_type: str, *inputs: Value, **attributes: Any) -> Value:
    operands, shape = broadcast(inputs)
    return emit(op_type, *operands, result_shape=shape, **attributes)


@lowers(
    "Add And BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Ceil Floor IsNaN Mul Not Or Reciprocal "
    "Round Sqrt Sub Where Xor"
)
def exact(op_type: str, *inputs: Value) -> Value:
    return _elementwise(op_type, *inputs)


@lowers("Equal")
def equal(a: Value, b: Value) -> Value:
    """IREE takes `x == x` for true, even of a NaN."""
    may_be_same = a.is_float and a.value is None and b.value is None
    return (a <= b) & (a >= b) if may_be_same else _elementwise("Equal", a, b)


@lowers("Neg")
def neg(x: Value) -> Value:
    """IREE negates an integer as a float, which has fewer digits."""
    return emit("Neg", x) if x.is_float else 0 - x


@lowers("Exp Log Sigmoid")
@widened
def exponential(op_type: str, x: Value) -> Value:
    return emit(op_type, x)


@lowers("Acos Asin Atan Erf Tanh")
def in_f32(op_type: str, x: Value) -> Value:
    """IREE has no f64 form of these."""
    return emit(op_type, x.to(np.float32)).to(x.dtype)


class _ByTorchNames:
    def eq(self, a: Value, b: Value) -> Value:
        return op.Equal(a, b)

    def pow(self, x: Value, y: Value) -> Value:
        return _elementwise("Pow", x, y)

    def __getattr__(self, name: str) -> Any:
        op_type = name.capitalize()
        return partial(in_f32, op_type) if name in FUNCTIONS else getattr(op, op_type)


@lowers("Acosh Asinh Cos Sin Tan")
@widened
def precisely(op_type: str, x: Value) -> Value:
    return FUNCTIONS[op_type.lower()](_ByTorchNames(), x)


@lowers("Cosh Sinh")
@widened
def hyperbolic(op_type: str, x: Value) -> Value:
    """From the functions of half of `x`, since exp(x) overflows before the result does."""
    up, down = op.Expm1(x / 2), op.Expm1(-x / 2)
    return (up - down) / 2 * (up + down + 2) if op_type == "Sinh" else (up - down) / 2 * (up - down) + 1


@lowers("Atanh")
@widened
def atanh(x: Value) -> Value:
    return (op.Log1p(x) - op.Log1p(-x)) / 2


@lowers("Less LessOrEqual Greater GreaterOrEqual")
def compare(op_type: str, a: Value, b: Value) -> Value:
    return _elementwise(op_type, ordered(a), ordered(b))


@lowers("Max Min")
def extreme(op_type: str, *inputs: Value) -> Value:
    def of_two(a: Value, b: Value) -> Value:
        if not a.is_float:
            return _elementwise(op_type, a, b)
        # IREE's drops a NaN.
        (a, b), _ = broadcast([a, b])
        return op.Where((a < b if op_type == "Max" else a > b) | op.IsNaN(b), b, a)

    return from_ordered(reduce(of_two, map(ordered, inputs)), inputs[0].dtype)


@lowers("Sum")
def sum_(*inputs: Value) -> Value:
    return reduce(op.Add, inputs)


@lowers("Mean")
@widened
def mean(*inputs: Value) -> Value:
    return op.Sum(*inputs) / len(inputs)


@lowers("Abs")
def abs_(x: Value) -> Value:
    return x if x.dtype.kind == "u" else emit("Abs", x)


@lowers("Sign")
def sign(x: Value) -> Value:
    return op.Where(x > 0, 1, op.Where(x < 0, -1, x))


@lowers("Div")
def div(a: Value, b: Value) -> Value:
    if not a.is_float and b.rank and b.value is None:
        # IREE also divides the unused lanes of a vector, by zero, which traps.
        b = op.Where(op.Equal(b, 0), 1, b)
    if a.dtype != np.uint64:
        return _elementwise("Div", ordered(a), ordered(b)).to(a.dtype)
    # Half of `a` fits a signed division, which leaves the last bit of the quotient to find.
    halves = op.BitShift(a, 1, direction="RIGHT").to(np.int64) / b.to(np.int64)
    even = op.Where(b >= 2**63, 0, halves.to(a.dtype) * 2)
    return even + (a - even * b >= b).to(a.dtype)


@lowers("Mod")
@widened
def mod(a: Value, b: Value, *, fmod: int = 0) -> Value:
    if a.is_float:
        # With fmod, IREE's leaves no digits for the rest if the quotient is large.
        size, step = op.Abs(widen(a)), op.Abs(widen(b))
        is_wide = a.dtype == np.float64
        rest = wide_remainder(_ByTorchNames(), size, step) if is_wide else _elementwise("Mod", size, step)
        rest = op.Sign(a) * op.Where(size < step, size, rest).to(a.dtype)
    else:
        # The least integer over -1 would trap.
        b = op.Where(op.Equal(b, -1), 1, b) if a.dtype.kind == "i" else b
        rest = a - a / b * b
    return rest if fmod else op.Where((rest < 0) & (b > 0) | (rest > 0) & (b < 0), rest + b, rest)


@lowers("Pow")
def pow_(x: Value, y: Value) -> Value:
    exponent = y.value.item() if y.value is not None and y.value.size == 1 and y.rank <= x.rank else None
    if exponent in (1, 2, 3, 4):
        return reduce(op.Mul, [widen(x)] * int(exponent)).to(x.dtype)
    if x.is_float:
        return _real_power(widen(x), y.to(widen(x).dtype)).to(x.dtype)
    # By squaring, which is exact. Only 0, 1 and -1 have a power of 64 that fits.
    whole, square = y.to(np.int64), x
    count = op.Where(op.Abs(whole) < 64, op.Abs(whole), 64 + op.BitwiseAnd(whole, 1))
    result = op.Where((whole < 0) & (op.Abs(x) > 1), 0, constant(1, x.dtype))
    for bit in range(7):
        result, square = op.Where(op.BitwiseAnd(count, 2**bit) > 0, result * square, result), square * square
    if y.is_float:
        real = _real_power(x.to(np.float32), y.to(np.float32)).to(x.dtype)
        return op.Where(op.Equal(op.Floor(y), y), result, real)
    return result


def _real_power(x: Value, y: Value) -> Value:
    return power(_ByTorchNames(), *broadcast([x, y])[0])


@lowers("BitShift")
def bit_shift(x: Value, count: Value, *, direction: str) -> Value:
    """A shift by the width or more, which IREE leaves undefined, shifts all bits out."""
    width, wide, count = 8 * x.dtype.itemsize, x.to(np.int64), count.to(np.int64)
    is_within = (count >= 0) & (count < width)
    count = op.Where(is_within, count, 63)
    shifted = _elementwise("BitShift", wide, count, direction=direction)
    if direction == "RIGHT" and x.dtype.kind == "i":
        return shifted.to(x.dtype)
    if direction == "RIGHT" and x.dtype == np.uint64:
        shifted = op.BitwiseAnd(shifted, op.BitwiseNot(op.BitShift(-2, 63 - count, direction="LEFT")))
    return op.Where(is_within, shifted, 0).to(x.dtype)


@lowers("IsInf")
def is_inf(x: Value, *, detect_negative: int = 1, detect_positive: int = 1) -> Value:
    # Nothing equals NaN.
    below, above = -math.inf if detect_negative else math.nan, math.inf if detect_positive else math.nan
    return op.Equal(widen(x), below) | op.Equal(widen(x), above)


@lowers("Clip")
def clip(x: Value, min: Value | None = None, max: Value | None = None) -> Value:
    x = op.Max(x, min.to(x.dtype).reshape()) if min else x
    return op.Min(x, max.to(x.dtype).reshape()) if max else x


@lowers("Relu")
def relu(x: Value) -> Value:
    return emit("Relu", x) if x.is_float else op.Max(x, 0)


@lowers("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float = 0.01) -> Value:
    return op.Where(x < 0, x * alpha, x)


@lowers("Gelu")
@widened
def gelu(x: Value, *, approximate: str = "none") -> Value:
    return emit("Gelu", x.to(np.float32), approximate=approximate)


@lowers("Softplus")
@widened
def softplus(x: Value) -> Value:
    """IREE's overflows."""
    return op.Relu(x) + op.Log1p(op.Exp(-op.Abs(x)))


@lowers("Log1p")
@widened
def log1p(x: Value) -> Value:
    """Scales the logarithm by how much of `x` the sum has kept."""
    sum_ = x + 1
    kept = sum_ - 1
    return op.Where(op.Equal(kept, 0), x, op.Log(sum_) * op.Where(op.Equal(kept, x), 1, x / kept))


@lowers("Expm1")
@widened
def expm1(x: Value) -> Value:
    """Near zero, that is its series."""
    near = reduce(lambda rest, n: (rest + 1) * x / n, range(9, 0, -1), 0 * x)
    return op.Where(op.Abs(x) < 0.1, near, op.Exp(x) - 1)


@lowers("Dropout")
def dropout(
    x: Value, ratio: Value | None = None, training_mode: Value | None = None, *, seed: int = 0
) -> tuple[Value, Value]:
    if training_mode and training_mode.known("training_mode") and (not ratio or ratio.known("ratio")):
        raise Unsupported("training mode is not supported")
    return x, op.Expand(True, op.Shape(x))
