"""Element types. IREE takes most unsigned integers for signed, sums in f16, and lacks types under 8 bits."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import ml_dtypes
import numpy as np

from iree_reshape.frontends.onnx.graph import Unsupported, Value, constant, emit, lowers, op
from iree_reshape.frontends.onnx.inference import dtype_of

_WIDER_FLOATS = {"float16": np.float32, "bfloat16": np.float32}
_WIDER_INTEGERS = {"uint32": np.int64} | dict.fromkeys(["bool", "int8", "uint8", "int16", "uint16"], np.int32)
_SIGN_BIT = -(2**63)


def is_narrow(dtype: np.dtype) -> bool:
    """One of those that only hold weights, such as int4 or float8."""
    return dtype.isbuiltin != 1 and dtype.name != "bfloat16"


def stored_as(dtype: np.dtype) -> np.dtype:
    """The type that IREE sees. It holds the same bits, but for a narrow integer, which it holds by value."""
    if is_narrow(dtype):
        return np.dtype(np.int8 if dtype.name.startswith("int") else np.uint8)
    return np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" and dtype.itemsize > 1 else dtype


def lowest(dtype: np.dtype) -> Value:
    return constant(-np.inf if "float" in dtype.name else np.iinfo(dtype).min, dtype)


def widen(x: Value) -> Value:
    return x.to((_WIDER_FLOATS | _WIDER_INTEGERS).get(x.dtype.name, x.dtype))


def ordered(x: Value) -> Value:
    """Signed numbers in the same order."""
    if x.dtype == np.uint64:
        return op.BitwiseXor(x.to(np.int64), _SIGN_BIT)
    return x if x.is_float else widen(x)


def from_ordered(x: Value, dtype: np.dtype) -> Value:
    return (op.BitwiseXor(x, _SIGN_BIT) if dtype == np.uint64 else x).to(dtype)


def widened(lowering: Callable[..., Any]) -> Callable[..., Any]:
    """Computes in 32 bits or more what has the type of the first input, and gives results in that type."""

    @wraps(lowering)
    def compute(*inputs: Any, **attributes: Any) -> Any:
        dtype = next(x.dtype for x in inputs if isinstance(x, Value))
        wide = [widen(x) if isinstance(x, Value) and x.dtype == dtype else x for x in inputs]
        results = lowering(*wide, **attributes)
        return tuple(x.to(dtype) for x in results) if isinstance(results, tuple) else results.to(dtype)

    return compute


def convert(x: Value, dtype: Any) -> Value:
    """Between the types that IREE sees. Its Cast lacks int16, which its CastLike has."""
    return emit("CastLike", x, constant(0, dtype))


def weight(array: np.ndarray) -> Value:
    """4-bit integers stay two to a byte."""
    if array.dtype.name not in ("int4", "uint4") or array.size <= 1024 or array.shape[-1] % 2:
        return constant(array)
    nibbles = array.view(np.uint8) & 15
    numbers = unpack_bits(constant(nibbles[..., ::2] | nibbles[..., 1::2] << 4), 4)
    if array.dtype.name == "int4":
        numbers = op.BitwiseXor(numbers, 8).to(np.int8) - 8
    return convert(numbers, array.dtype)


def unpack_bits(packed: Value, bits: int) -> Value:
    """The numbers in each byte, lowest first, along the last dim."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    shifted = emit("BitShift", op.Unsqueeze(packed, [-1]), shifts, direction="RIGHT")
    return op.BitwiseAnd(shifted, 2**bits - 1).reshape(*packed.dims(0, -1), packed.size(-1) * len(shifts))


@lowers("Cast")
def cast(x: Value, *, to: Any, saturate: int = 1, round_mode: str = "up") -> Value:
    dtype = dtype_of(to)
    if dtype == x.dtype:
        return x
    if is_narrow(dtype):
        raise Unsupported(f"a cast to {dtype} is not supported")
    if x.value is not None and x.value.size <= 1024:
        return constant(x.value.astype(np.float32) if is_narrow(x.dtype) else x.value, dtype)
    if is_narrow(x.dtype):
        stored = convert(x, stored_as(x.dtype))
        if not x.is_float:
            return stored.to(dtype)
        numbers = np.arange(2 ** ml_dtypes.finfo(x.dtype).bits, dtype=np.uint8).view(x.dtype)
        return constant(numbers).to(dtype).at(stored.to(np.int64))
    if dtype.kind == "b":
        return ~op.Equal(x, 0)
    if x.dtype.name in ("uint16", "uint32"):
        x = op.BitwiseAnd(convert(x, np.dtype(np.int64)), int(np.iinfo(x.dtype).max))
    elif x.dtype == np.uint64 and "float" in dtype.name:
        high, low = op.BitShift(x, 32, direction="RIGHT"), op.BitwiseAnd(x, 2**32 - 1)
        return (high.to(np.int64).to(np.float64) * 2.0**32 + low.to(np.int64).to(np.float64)).to(dtype)
    elif x.is_float and dtype == np.uint64:
        is_large = widen(x) >= 2.0**63
        return from_ordered(
            op.Where(is_large, (widen(x) - 2.0**63).to(np.int64), x.to(np.int64) + _SIGN_BIT), dtype
        )
    elif x.is_float and dtype.kind in "iu":
        x = (
            convert(x, np.dtype(_WIDER_INTEGERS.get(dtype.name, dtype)))
            if dtype.name in _WIDER_INTEGERS
            else x
        )
    elif x.dtype.name in _WIDER_FLOATS and dtype.name in _WIDER_FLOATS:
        x = widen(x)
    return convert(x, dtype)


@lowers("CastLike")
def cast_like(x: Value, like: Value, *, saturate: int = 1, round_mode: str = "up") -> Value:
    return x.to(like.dtype)
