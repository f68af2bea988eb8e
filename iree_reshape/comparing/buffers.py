"""Converts between the evaluator's arrays and the runtime's buffers."""

import numpy as np

from iree_reshape.check.elements import Array, ValueType, parse_type
from iree_reshape.comparing.runner import Buffer, Value
from iree_reshape.support.errors import UsageError

_SMALL_FLOATS = ("E4M3FN", "E4M3FNUZ", "E5M2", "E5M2FNUZ", "E8M0FNU")
_INTEGER_BITS = (4, 8, 16, 32, 64)
_HAL_ELEMENTS = {
    "i1": "BOOL_8",
    "bf16": "BFLOAT_16",
    "complex<f32>": "COMPLEX_64",
    "complex<f64>": "COMPLEX_128",
    **{f"f{bits}": f"FLOAT_{bits}" for bits in (16, 32, 64)},
    **{f"f8{form}": f"FLOAT_8_{form.replace('FN', '_FN')}" for form in _SMALL_FLOATS},
    **{f"{sign}i{bits}": f"{sign.upper()}INT_{bits}" for sign in ("", "s", "u") for bits in _INTEGER_BITS},
}
_ELEMENTS = {hal: name for name, hal in _HAL_ELEMENTS.items()}

PLACEHOLDER = Buffer((), "INT_8", np.zeros(1, np.uint8))


def to_bytes(array: Array, type_: ValueType) -> Array:
    return np.array(type_.stored.to_bytes(array))


def to_value(array: Array, type_: ValueType) -> Value:
    if type_.shape is None:
        return float(array) if type_.holds("float") else int(array)
    if type_.element.name not in _HAL_ELEMENTS:
        raise UsageError(f"--compare can't pass a {type_.text} to IREE's runtime")
    return Buffer(array.shape, _HAL_ELEMENTS[type_.element.name], to_bytes(array, type_))


def to_array(value: Value) -> Array:
    """Elements of a type that is not listed are compared as their bytes."""
    if not isinstance(value, Buffer):
        return np.asarray(value)
    if value.element not in _ELEMENTS:
        return value.data
    return parse_type(f"tensor<{_ELEMENTS[value.element]}>").from_bytes(value.data, value.shape)
