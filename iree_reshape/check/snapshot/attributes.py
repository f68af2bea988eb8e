"""Turns attributes into plain data. Their text is the one interface that every IREE release shares."""

import ast
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from iree_reshape.check.snapshot.affine import parse_affine_maps
from iree_reshape.check.snapshot.elements import Array, ElementType, ValueType, parse_type
from iree_reshape.mlir.bindings import ir
from iree_reshape.support.diagnostics import unescape
from iree_reshape.support.symbols import symbol_name

_DYNAMIC = -(2**63)
_NUMBER = re.compile(r"true|false|0x[0-9A-Fa-f]+|[-+]?[\d.]+(?:[eE][-+]?\d+)?")
_STRING = r'"((?:[^"\\]|\\.)*)"'
_PARAMETER = re.compile(rf"#\w+\.parameter\.named<(?:{_STRING}::)?{_STRING}")
_RESOURCE_HEADER_BYTES = 4  # A blob starts with its alignment.


@dataclass(frozen=True)
class External:
    """A constant whose data is not in the file: a parameter or an elided resource."""

    name: str

    @property
    def parameter(self) -> tuple[str, str] | None:
        """Its scope and its key."""
        found = _PARAMETER.match(self.name)
        return (unescape(found[1] or ""), unescape(found[2])) if found else None


@lru_cache(maxsize=8192)
def parse_attribute(text: str) -> Any:
    """Numbers, lists, maps, names and types as Python data; anything else stays text."""
    if text.startswith("affine_map<"):
        return parse_affine_maps(text)[0]
    if text.startswith("[affine_map<"):
        return parse_affine_maps(text)
    if text.startswith("array<i"):
        entries = [int(entry) for entry in re.findall(r"-?\d+", text.partition(":")[2])]
        return [None if entry == _DYNAMIC else entry for entry in entries]
    if re.fullmatch(r"\[[-\[\]\d, ]*\]", untyped := text.replace(" : index", "")):
        return ast.literal_eval(untyped)
    if integer := re.fullmatch(r"(-?\d+)( : \w+)?", text):
        return int(integer[1])
    if text in ("true", "false"):
        return text == "true"
    if text.startswith(("@", '"')):
        return symbol_name(text)
    return parse_type(text) if text.startswith(("tensor<", "!")) else text


def parse_assumptions(text: str) -> list[list[dict[str, int]]]:
    """For each operand of util.assume.int, its alternatives, each with some of umin, umax and udiv."""
    return [
        [
            {key: int(bound) for key, bound in re.findall(r"(\w+) = (\d+)", alternative)}
            for alternative in re.findall(r"<(.*?)>", operand)
        ]
        for operand in re.findall(r"\[([^\[\]]*)\]", text)
    ]


def read_constant(op: ir.Operation, name: str, type_: ValueType) -> Any:
    """The array in attribute `name`, an External, or the attribute's text if it is neither."""
    try:
        attribute = op.attributes[name]
    except TypeError:  # The bindings have no class for dense complex elements.
        printed = op.get_asm(print_generic_op_form=True, use_local_scope=True)
        text = printed[printed.index(f"{name} = ") + len(name) + 3 :]
    else:
        if isinstance(attribute, ir.DenseElementsAttr) and not attribute.is_splat:
            try:
                return type_.element.cast(np.array(memoryview(attribute)))
            except (BufferError, ValueError, TypeError):
                pass  # The buffer protocol lacks bf16, i4 and the like.
        text = str(attribute)
    if type_.known_element is None or None in (type_.shape or ()):
        return text
    return _parse_constant(text, type_, op)


def _resource_digits(op: ir.Operation) -> str:
    """The bindings give no access to a resource, but print it after an op that stands on its own."""
    printed = op.clone(False).operation.get_asm(print_generic_op_form=True)
    blob = re.search(r'"0x([0-9A-Fa-f]*)"[\s}]*#-}\s*$', printed)
    return blob[1][2 * _RESOURCE_HEADER_BYTES :] if blob else ""


def _parse_constant(text: str, type_: ValueType, op: ir.Operation) -> Any:
    element, shape = type_.element, type_.shape_with(())
    if text.startswith("dense_resource<"):
        if not (digits := _resource_digits(op)):
            # A context numbers a name that it already has, as when it parses a second module.
            return External(re.sub(r"(?<=__elided__)_\d+", "", text))
        values = _from_hex(digits, element)
    elif text.startswith('dense<"0x'):
        values = _from_hex(text.split('"')[1][2:], element)
    elif text.startswith("dense<"):
        values = _from_literals(text[len("dense<") : text.index(">")], element)
    elif text.startswith("[") or _NUMBER.match(text):
        values = _from_literals(re.sub(r" : \w+", "", text), element)
    else:
        # Without its type, which may lose unit dims.
        return External(text.rpartition(" : ")[0]) if ".parameter.named<" in text else text
    if values.size == 1:
        return np.broadcast_to(values.reshape(()), shape)
    return values.reshape(shape) if values.size == math.prod(shape) else text[:40]


def _from_hex(digits: str, element: ElementType) -> Array:
    raw = np.frombuffer(bytes.fromhex(digits), np.uint8)
    if element.part is not None:
        return element.from_bytes(raw, raw.size * 8 // element.bits)
    # Attributes give each element whole bytes, however narrow it is.
    return element.cast(raw[: raw.size - raw.size % element.dtype.itemsize].view(element.dtype))


def _from_literals(text: str, element: ElementType) -> Array:
    if element.part is not None:
        parts = _from_literals(text, element.part)
        return element.from_parts(parts[0::2], parts[1::2])
    words = _NUMBER.findall(text)
    if element.kind == "int":
        numbers = [int(word == "true") if word.isalpha() else int(word) % 2**64 for word in words]
        return element.cast(np.array(numbers, np.uint64))
    values = element.cast([0.0 if word.startswith("0x") else float(word) for word in words])
    for position, word in enumerate(words):
        if word.startswith("0x"):
            values.view(f"u{element.dtype.itemsize}")[position] = int(word, 16)
    return values
