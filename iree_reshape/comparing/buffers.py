"""Converts between the evaluator's arrays and the runtime's buffers."""

import numpy as np

from iree_reshape.check.snapshot.elements import Array, ValueType, parse_type
from iree_reshape.running.module import HostTensor, Value
from iree_reshape.support.elements import ELEMENTS
from iree_reshape.support.errors import UsageError

_ELEMENTS = {names.hal: name for name, names in ELEMENTS.items()}

PLACEHOLDER = HostTensor((), "INT_8", np.zeros(1, np.uint8))


def to_bytes(array: Array, type_: ValueType) -> Array:
    return np.array(type_.stored.to_bytes(array))


def to_value(array: Array, type_: ValueType) -> Value:
    if type_.shape is None:
        return float(array) if type_.holds("float") else int(array)
    if type_.element.name not in ELEMENTS:
        raise UsageError(f"a {type_.text} can't be passed to IREE's runtime")
    return HostTensor(array.shape, ELEMENTS[type_.element.name].hal, to_bytes(array, type_))


def to_array(value: Value) -> Array:
    """Elements of a type that is not listed are compared as their bytes."""
    if not isinstance(value, HostTensor):
        return np.asarray(value)
    if value.element not in _ELEMENTS:
        return value.data
    return parse_type(f"tensor<{_ELEMENTS[value.element]}>").from_bytes(value.data, value.shape)
