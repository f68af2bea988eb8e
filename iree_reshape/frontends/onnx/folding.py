"""Computes small tensors at once, shapes above all, since IREE needs ranks and gains from static sizes."""

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from iree_reshape.frontends.onnx.sizes import Dynamic

if TYPE_CHECKING:
    from iree_reshape.frontends.onnx.graph import Value

# Larger constants are weights, which keep their types and are IREE's to fold.
_MAX_ELEMENTS = 1024
_MAX_SIZES = 16


def _divide(a: Any, b: Any) -> Any:
    return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b


def _slice(x: Any, start: Any, end: Any, axis: Any, step: Any) -> Any:
    return x[(slice(None),) * axis.item() + (slice(start.item(), end.item(), step.item()),)]


def _equal(a: Any, b: Any) -> bool | None:
    """A size is never negative. That two have one name is not trusted here."""
    numbers = [x for x in (a, b) if isinstance(x, int)]
    return a == b if len(numbers) == 2 else False if any(x < 0 for x in numbers) else None


def _on_sizes(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def apply(a: Any, b: Any) -> Any:
        with suppress(TypeError, ZeroDivisionError):
            return None if a is None or b is None else function(a, b)
        return None

    return np.frompyfunc(apply, 2, 1)


# The result is then broadcast or reshaped, and converted, to the node's type.
_MOVES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["Reshape", "Squeeze", "Unsqueeze", "Expand", "CastLike"], lambda x, *_, **__: x),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Gather": lambda x, indices, axis: np.take(x, indices.astype(np.int64), axis),
    "Slice": _slice,
    "Transpose": lambda x, perm: x.transpose(perm),
}
_ON_SIZES = _MOVES | {
    "Add": _on_sizes(operator.add),
    "Sub": _on_sizes(operator.sub),
    "Mul": _on_sizes(operator.mul),
    "Div": _on_sizes(lambda a, b: a // b if isinstance(a, Dynamic) else None),
    "Equal": _on_sizes(_equal),
    "Where": np.frompyfunc(
        lambda condition, a, b: None if condition is None else a if condition else b, 3, 1
    ),
}
_ON_VALUES: dict[str, Callable[..., Any]] = _MOVES | {
    "Abs": np.abs, "Add": np.add, "And": np.logical_and, "Ceil": np.ceil, "Div": _divide, "Equal": np.equal,
    "Floor": np.floor, "Greater": np.greater, "GreaterOrEqual": np.greater_equal, "Less": np.less,
    "LessOrEqual": np.less_equal, "Max": np.maximum, "Min": np.minimum, "Mul": np.multiply,
    "IsNaN": np.isnan, "Neg": np.negative, "Not": np.logical_not, "Or": np.logical_or,
    "Sqrt": np.sqrt, "Sub": np.subtract,
    "Where": np.where,
    "Range": lambda start, limit, delta: np.arange(start, limit, delta),
    "ReduceProd": lambda x, axes, keepdims: x.prod(tuple(axes)),
    "ReduceSum": lambda x, axes, keepdims: x.sum(tuple(axes)),
}  # fmt: skip


def known_sizes(tensor: "Value") -> np.ndarray:
    """Each element as an int, a `Dynamic` or None."""
    if tensor.value is not None:
        return tensor.value.astype(object)
    shape = [tensor.static_size(axis) for axis in range(tensor.rank)]
    return np.full(shape, None) if tensor.sizes is None else tensor.sizes


def fold(op_type: str, inputs: Sequence["Value | None"], attributes: dict[str, Any], result: "Value") -> None:
    """Sets the result's `value` or `sizes`, if anything is known of it."""
    shape, operands = [dim for dim in result.shape if isinstance(dim, int)], [x for x in inputs if x]
    if not result.is_static or math.prod(shape) > _MAX_ELEMENTS:
        return

    def compute(function: Callable[..., Any], arrays: list[Any], dtype: Any) -> np.ndarray:
        with np.errstate(all="ignore"):
            array = np.asarray(function(*arrays, **attributes)).astype(dtype)
        return np.broadcast_to(array, shape) if op_type == "Expand" else array.reshape(shape)

    if 0 in shape:
        result.value = np.zeros(shape, result.dtype)
    elif op_type in _ON_VALUES and all(x.value is not None for x in operands):
        result.value = compute(_ON_VALUES[op_type], [x.value for x in operands], result.dtype)
    elif op_type == "Shape":
        result.sizes = np.array(operands[0].shape, object)
    elif op_type in _ON_SIZES and all(map(_may_hold_sizes, [*operands, result])):
        steering = operands[1:] if op_type in ("Gather", "Slice") else []
        changes_values = op_type == "CastLike" and np.dtype(bool) in (result.dtype, operands[0].dtype)
        if not changes_values and all(x.value is not None for x in steering):
            result.sizes = compute(_ON_SIZES[op_type], list(map(known_sizes, operands)), object)
    if result.sizes is not None and all(isinstance(size, int) for size in result.sizes.flat):
        result.value, result.sizes = result.sizes.astype(np.int64).astype(result.dtype), None


def _may_hold_sizes(tensor: "Value") -> bool:
    is_short = tensor.is_static and math.prod(map(tensor.static_size, range(tensor.rank))) <= _MAX_SIZES
    return is_short and tensor.dtype.name in ("int64", "int32", "bool")


def moved_elements(
    op_type: str,
    inputs: Sequence["Value | None"],
    attributes: dict[str, Any],
    result: "Value",
    constant: Callable[[Any], "Value"],
) -> np.ndarray | None:
    """The scalars of a short tensor, if the op only moves known ones. IREE would do that on the device."""
    if op_type not in _MOVES or result.value is not None or not _may_hold_sizes(result):
        return None
    count = len(inputs) if op_type == "Concat" else 1
    arrays = []
    for number, x in enumerate(filter(None, inputs)):
        if number >= count:
            array = x.value
        elif x.value is not None:
            array = np.array([constant(element) for element in x.value.flat], object).reshape(x.value.shape)
        else:
            array = x.elements if x.rank else np.array(x, object)
        if array is None or (number < count and x.dtype != result.dtype):
            return None
        arrays.append(array)
    moved, shape = np.asarray(_MOVES[op_type](*arrays, **attributes), object), cast(tuple[int], result.shape)
    return np.broadcast_to(moved, shape) if op_type == "Expand" else moved.reshape(shape)
