"""A function's parameters, and the `--input=` strings that supply them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from iree_reshape.check.snapshot.elements import Array, ElementType, ValueType, parse_element, show_shape
from iree_reshape.check.snapshot.program import CALLS, Op, Program
from iree_reshape.support.errors import UsageError


@dataclass(frozen=True)
class Given:
    """A supplied argument. Without values, only its shape is fixed and the values are drawn."""

    shape: tuple[int, ...]
    values: Array | None = None


def parameter_types(program: Program, function: Op) -> list[ValueType]:
    """The argument types, with each buffer view as the tensor that it is imported as."""
    return [
        _imported_type(program, function, value, frozenset()) or program.types[value]
        for value in function.body.arguments
    ]


def _imported_type(program: Program, function: Op, value: int, callers: frozenset[Op]) -> ValueType | None:
    if not program.types[value].text.startswith("!hal.buffer") or function in callers:
        return None
    for op in function.walk():
        if op.name == "hal.tensor.import" and op.operands[0] == value:
            return op.attributes["target_encoding"]
        if op.name in CALLS and value in op.operands:
            callee = program.functions.get(op.attributes["callee"])
            inner = callee.body.arguments[op.operands.index(value)] if callee else -1
            if callee and (found := _imported_type(program, callee, inner, callers | {function})):
                return found
    return None


def bind_inputs(
    name: str, types: Sequence[ValueType], inputs: Sequence[str], may_be_fewer: bool = False
) -> dict[int, Given]:
    """The supplied arguments by position. Fences and other handles take no input."""
    positions = [i for i, type_ in enumerate(types) if not type_.is_handle or "hal.buffer" in type_.text]
    supplied = list(_load_arrays(inputs))
    if len(supplied) > len(positions) or (len(supplied) < len(positions) and not may_be_fewer):
        raise UsageError(f"@{name} takes {len(positions)} argument(s), but --input gives {len(supplied)}")
    given = {}
    for position, (text, array) in zip(positions, supplied, strict=False):
        type_ = types[position]
        if type_.known_element is None:
            continue  # Unused, or reported as unsupported when the function is checked.
        try:
            with np.errstate(all="ignore"):
                argument = _parse(text, type_) if array is None else Given(array.shape, convert(array, type_))
            if not type_.admits(argument.shape):
                raise ValueError(f"it is {show_shape(argument.shape)}")
        except (ValueError, OverflowError, OSError) as error:
            raise UsageError(
                f"--input={text} does not fit argument {position} of @{name}, a {type_.text}: {error}"
            ) from None
        given[position] = argument
    return given


def _load_arrays(inputs: Sequence[str]) -> Iterator[tuple[str, Array | None]]:
    """As in iree-run-module: @ reads a file's first array, + its next one, and * all the rest."""
    unread: dict[str, list[Array]] = {}
    for text in inputs:
        prefix, path = text[:1], text[1:]
        if prefix not in ("@", "+", "*") or re.fullmatch(r"\+[\d.e+-]+", text):
            yield text, None
            continue
        if prefix == "@" or path not in unread:
            unread[path] = _read_npy(text, Path(path))
        if prefix != "*" and not unread[path]:
            raise UsageError(f"--input={text}: the file has no more arrays")
        for _ in range(len(unread[path]) if prefix == "*" else 1):
            yield text, unread[path].pop(0)


def _read_npy(text: str, path: Path) -> list[Array]:
    arrays = []
    try:
        with path.open("rb") as file:
            while file.peek(1):
                arrays.append(np.lib.format.read_array(file, allow_pickle=False))
    except OSError as error:
        raise UsageError(f"--input={text}: {error.strerror or error}") from None
    except (ValueError, EOFError, MemoryError) as error:
        raise UsageError(f"--input={text} is not a .npy file of numbers: {error}") from None
    return arrays


def convert(array: Array, type_: ValueType) -> Array:
    """`array` as the evaluator holds a `type_`. It never rounds or wraps."""
    element = type_.element
    if array.dtype.kind == "V" and array.dtype.itemsize == element.dtype.itemsize and not array.dtype.names:
        return array.view(element.dtype)  # How NumPy saves bf16 and f8.
    if element.kind == "int" and array.dtype.kind in "iub":
        low, high = -(2 ** (element.bits - 1)), 2**element.bits
        if array.size and not (low <= int(array.min()) and int(array.max()) < high):
            raise ValueError(f"its values don't fit in {element.name}")
    elif array.dtype.newbyteorder("=") != element.dtype:
        raise ValueError(f"its elements are {array.dtype}")
    return element.cast(array)


def _parse(text: str, type_: ValueType) -> Given:
    head, has_values, contents = text.partition("=")
    typed = re.fullmatch(r"((?:\d+x)*)(complex<\w+>|[a-z]\w*)", head.strip())
    if not has_values and (typed is None or head in ("true", "false", "inf", "nan")):
        return Given((), _parse_numbers(text, (), type_))
    if typed is None:
        raise ValueError("write it like 2x8xf32, 2xi32=1,2, @file.npy or 5")
    element, shape = parse_element(typed[2]), tuple(map(int, typed[1].split("x")[:-1]))
    if element is None and not shape:
        raise ValueError(f"'{typed[2]}' is no type; inputs go by their position, and not by name")
    if element is None or not _interchangeable(element, type_.element):
        raise ValueError(f"its elements are {typed[2]}")
    if not has_values:
        return Given(shape)
    if not contents.startswith("@"):
        return Given(shape, _parse_numbers(contents, shape, type_))
    raw = np.fromfile(contents[1:], np.uint8)
    if raw.size != -(-math.prod(shape) * type_.stored.bits // 8):
        raise ValueError(f"the file has {raw.size} bytes")
    return Given(shape, type_.from_bytes(raw, shape))


def _interchangeable(given: ElementType, wanted: ElementType) -> bool:
    if given.kind == wanted.kind == "int":
        return given.bits == wanted.bits or (wanted.name == "index" and given.bits == 32)
    return given == wanted


def _parse_numbers(text: str, shape: tuple[int, ...], type_: ValueType) -> Array:
    element, words = type_.element, re.findall(r"[^\s,\[\]]+", text)
    read = {"int": int, "float": float, "complex": complex}[element.kind]
    try:
        numbers = [read({"true": "1", "false": "0"}.get(word, word)) for word in words]
    except ValueError:
        raise ValueError(f"expected {element.name} values, or a form like 2x8xf32 or @file.npy") from None
    if len(numbers) not in (1, math.prod(shape)):
        raise ValueError(f"it has {len(numbers)} values for {math.prod(shape)} element(s)")
    values = convert(np.array(numbers), type_) if element.kind == "int" and numbers else element.cast(numbers)
    return np.broadcast_to(values[0], shape) if len(numbers) == 1 else values.reshape(shape)
