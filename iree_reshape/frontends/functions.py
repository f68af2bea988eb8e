"""The functions of floats that IREE computes imprecisely, for both front ends.

`ops` has the front end's own ops, by PyTorch's names.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

# A turn in three parts. The first two have 12 bits, so their product with 12 bits of a count is exact in f32.
_HIGH, _MIDDLE = 3216 / 2**9, 4059 / 2**21
_LOW = math.tau - _HIGH - _MIDDLE


def _periodic(name: str, ops: Any, x: Any) -> Any:
    """IREE's take whole turns off with a rounded pi, and lose the digits of a small negative angle."""
    counts = []
    for step in 2**12, 1:
        counts.append(turns := ops.round(x * (1 / (math.tau * step))) * step)
        x = x - turns * _HIGH - turns * _MIDDLE
    x = x - (counts[0] + counts[1]) * _LOW
    # More is left only beyond 1e8, where one f32 stands for more than a whole turn, and so for any angle.
    x = ops.where(ops.abs(x) > 8, 0, x)
    y = getattr(ops, name)(ops.abs(x))
    return y if name == "cos" else ops.where(x < 0, -y, y)


def _asinh(ops: Any, x: Any) -> Any:
    """IREE's overflows, and cancels below zero."""
    size = ops.abs(x)
    near = ops.log1p(size + size * size / (1 + ops.sqrt(size * size + 1)))
    y = ops.where(size < 1e9, near, ops.log(size) + math.log(2))
    return ops.where(x < 0, -y, y)


def _acosh(ops: Any, x: Any) -> Any:
    """IREE's overflows."""
    near = ops.log1p(x - 1 + ops.sqrt(x - 1) * ops.sqrt(x + 1))
    return ops.where(x < 1e9, near, ops.log(x) + math.log(2))


def has_minus(x: Any) -> Any:
    """Also true of -0.0."""
    return (x < 0) | (1 / x < 0)


def power(ops: Any, x: Any, y: Any) -> Any:
    """IREE's is exp(y log x), whatever the sign."""
    size = ops.where(ops.eq(y, 0) | ops.eq(ops.abs(x), 1), 1, ops.pow(ops.abs(x), y))
    is_whole = ops.eq(ops.floor(y), y)
    signed = ops.where(is_whole & (ops.floor(y / 2) < y / 2) & has_minus(x), -size, size)
    return ops.where((x < 0) & (x > -math.inf) & ~is_whole, math.nan, signed)


def wide_remainder(ops: Any, size: Any, step: Any) -> Any:
    """Of positive f64 numbers, for which IREE has none. Each round mends the rounded quotient of the last."""
    rest = size
    for _ in range(3):
        rest = rest - ops.floor(rest / step) * step
    return ops.where(size < step, size, rest)


FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    **{name: partial(_periodic, name) for name in ("sin", "cos", "tan")},
    "asinh": _asinh,
    "acosh": _acosh,
}
