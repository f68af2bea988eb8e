"""The functions of floats that IREE computes imprecisely, for both front ends.

`ops` has the front end's own ops, by PyTorch's names.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

# The first two have 8 bits, so their multiples are exact in f32 for up to 65,536 turns.
_SHORT_PARTS = (201 / 2**5, 253 / 2**17)
_TURN = (*_SHORT_PARTS, math.tau - sum(_SHORT_PARTS))


def _periodic(name: str, ops: Any, x: Any) -> Any:
    """IREE's take whole turns off with a rounded pi, and lose the digits of a small negative angle."""
    turns = ops.round(x * (1 / math.tau))
    for part in _TURN:
        x = x - turns * part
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


FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    **{name: partial(_periodic, name) for name in ("sin", "cos", "tan")},
    "asinh": _asinh,
    "acosh": _acosh,
}
