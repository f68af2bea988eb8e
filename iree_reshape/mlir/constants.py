"""The elements of dense constants, as NumPy arrays."""

import io
from math import prod

import numpy as np

from iree_reshape.mlir.attributes import is_resource
from iree_reshape.mlir.bindings import ir
from iree_reshape.support.errors import InputError

_RESOURCE_SECTION = 5
_IS_ALIGNED = 0x80
_MAGIC_BYTES = 4


def bits_of(constant: ir.Attribute) -> np.ndarray:
    """Flat, and as unsigned integers of the element's width, which is one of whole bytes or `i1`."""
    type_ = ir.RankedTensorType(constant.type)  # type: ignore[attr-defined]
    dtype, count = _dtype(type_.element_type), prod(type_.shape)
    if is_resource(constant):
        blob = _resource_section(constant)
        if len(blob) < count * dtype.itemsize:
            raise InputError("a weight has no data: was the file printed with its resources elided?")
        array = np.frombuffer(blob[len(blob) - count * dtype.itemsize :], dtype)
    elif str(type_.element_type) == "bf16":
        # The bindings give no buffer of this type. A list of numbers is printed as in Python, but for NaN.
        text = str(constant).removeprefix("dense<").rpartition("> :")[0]
        if text.startswith('"'):
            array = np.frombuffer(bytes.fromhex(text[3:-1]), dtype)
        else:
            words = text.replace("[", "").replace("]", "").split(",")
            array = np.array([int(x, 16) if "x" in x else _nearest_bf16(float(x)) for x in words], dtype)
    else:
        array = np.array(constant).ravel()
    return np.ascontiguousarray(np.broadcast_to(array, count)).view(f"u{dtype.itemsize}")


def numbers_of(bits: np.ndarray, element: ir.Type) -> np.ndarray:
    return (
        (bits.astype(np.uint32) << 16).view(np.float32)
        if str(element) == "bf16"
        else bits.view(_dtype(element))
    )


def _nearest_bf16(number: float) -> int:
    return (int(np.float32(number).view(np.uint32)) + 0x8000) >> 16


def _dtype(element: ir.Type) -> np.dtype:
    """A `bf16` stays in its bits, which spares every build the second that ml_dtypes takes to import."""
    name = str(element)
    special = {"bf16": np.uint16, "i1": np.bool_}
    return np.dtype(special.get(name) or f"{name[0]}{int(name[1:]) // 8}")


def _resource_section(constant: ir.Attribute) -> memoryview:
    """The bindings can't read a resource. In the bytecode of an op that has one, it ends its section."""
    with ir.Location.unknown():
        holder, file = ir.Module.create(), io.BytesIO()
    holder.operation.attributes["iree_reshape.constant"] = constant
    holder.operation.write_bytecode(file)
    data = file.getbuffer()

    def number(at: int) -> tuple[int, int]:
        """Its length in bytes is one more than the zeros that it ends in."""
        length = (data[at] & -data[at]).bit_length()
        return int.from_bytes(data[at : at + length], "little") >> length, at + length

    at = number(_MAGIC_BYTES)[1]
    at += bytes(data[at : at + 256]).index(0) + 1  # Past the version, and the producer's name.
    while at < len(data):
        kind, (length, at) = data[at], number(at + 1)
        if kind & _IS_ALIGNED:
            alignment, at = number(at)
            at += -at % alignment
        if kind & ~_IS_ALIGNED == _RESOURCE_SECTION:
            return data[at : at + length]
        at += length
    return data[:0]
