"""Checks what a caller passes against a signature. Compiled code trusts the sizes that it gets."""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from iree_reshape.compiling.manifest import Signature
from iree_reshape.frontends.imported import TensorInfo
from iree_reshape.support.errors import UsageError, did_you_mean
from iree_reshape.support.formulas import read_formula


def in_order(inputs: Sequence[TensorInfo], positional: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
    if len(positional) == len(inputs) and not named:
        return list(positional)
    names = [each.name for each in inputs]
    given = dict(zip(names, positional, strict=False))
    if unknown := [name for name in named if name not in names]:
        problem = f"there is no input '{unknown[0]}' ({did_you_mean(unknown[0], names)})"
    elif twice := [name for name in named if name in given]:
        problem = f"the input '{twice[0]}' is given twice"
    elif len(positional) > len(names):
        problem = f"{len(positional)} inputs are given"
    elif missing := [name for name in names if name not in given and name not in named]:
        problem = f"the input '{missing[0]}' is missing"
    else:
        return [*positional, *(named[name] for name in names[len(positional) :])]
    raise UsageError(f"{problem}; the model takes {', '.join(map(str, inputs)) or 'none'}")


def as_array(value: Any, wanted: TensorInfo) -> np.ndarray:
    """An array must have the right type already. Python's numbers and lists have none, and are converted."""
    try:
        array = _from_torch(value) if _is_torch(value) else np.asarray(value)
        if isinstance(value, int | float | complex | list | tuple) and not isinstance(value, np.generic):
            array = _converted(array, wanted.dtype)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(f"expected {wanted}, but its value is no array: {error}") from None
    fits = array.ndim == len(wanted.shape) and all(
        size == other for size, other in zip(wanted.shape, array.shape, strict=True) if isinstance(size, int)
    )
    if not fits or array.dtype != wanted.dtype:
        given = type(value).__name__ if array.dtype.kind in "OUS" else f"{array.dtype}{list(array.shape)}"
        raise UsageError(f"expected {wanted}, but got {given}")
    return array


def check_sizes(signature: Signature, shapes: Sequence[tuple[int, ...]]) -> None:
    """Sizes of one name are equal, and meet the model's conditions."""
    sizes: dict[str, int] = {}
    places: dict[str, str] = {}
    for port, shape in zip(signature.inputs, shapes, strict=True):
        for dim, (name, size) in enumerate(zip(port.shape, shape, strict=True)):
            if isinstance(name, str) and name.isidentifier():
                first = places.setdefault(name, place := f"dim {dim} of '{port.name}' is {size}")
                if sizes.setdefault(name, size) != size:
                    raise UsageError(f"expected one value of {name}, but {first} and {place}")
    for condition in signature.conditions:
        if not _holds(condition, sizes):
            named = (places[name] for name in dict.fromkeys(re.findall(r"\w+", condition)) if name in places)
            raise UsageError(f"expected {condition}, but {' and '.join(named)}")


def _holds(condition: str, sizes: Mapping[str, int]) -> bool:
    try:
        return bool(read_formula(condition)(sizes))
    except ArithmeticError:
        return False


def _converted(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if array.dtype.kind not in "biufc" or (array.dtype.kind == "c" and dtype.kind != "c"):
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    is_whole = array.dtype.kind != "f" or not array.size
    return converted if dtype.kind not in "biu" or (is_whole and (converted == array).all()) else array


def _is_torch(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _from_torch(tensor: Any) -> np.ndarray:
    from iree_reshape.frontends.pytorch.tensors import to_numpy

    return to_numpy(tensor)
