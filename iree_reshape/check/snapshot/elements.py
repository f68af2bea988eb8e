"""MLIR's types, and how NumPy arrays hold their values."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, Literal

import ml_dtypes
import numpy as np

from iree_reshape.check.failures import Undecidable

Array = Any  # An ndarray or a NumPy scalar; the dtype is only known at run time.

_FLOATS = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "f8E5M2": "float8_e5m2",
    "f8E4M3": "float8_e4m3",
    "f8E3M4": "float8_e3m4",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}


@dataclass(frozen=True)
class ElementType:
    """An element type. Narrow integers are held sign-extended, and complex<f16> as complex64."""

    name: str
    kind: Literal["int", "float", "complex"]
    bits: int
    dtype: np.dtype
    part: "ElementType | None" = None

    def cast(self, values: Array) -> Array:
        """Rounds or wraps `values` to this type."""
        values = np.asarray(values)
        if self.part is not None and self.part.bits < 32:
            return self.from_parts(values.real, values.imag)
        if self.bits == 1:
            return low_bit(values)
        values = values.astype(self.dtype, copy=False)
        spare_bits = self.dtype.itemsize * 8 - self.bits
        if self.kind == "int" and spare_bits:
            return (values << spare_bits) >> spare_bits
        return values

    @property
    def unrounded(self) -> "ElementType":
        """A float in double precision."""
        return parse_element({"float": "f64", "complex": "complex<f64>"}.get(self.kind, "")) or self

    def has(self, number: float) -> bool:
        """Some narrow floats have no zero, or no infinity."""
        return bool(self.cast(number) == number)

    def from_parts(self, real: Array, imaginary: Array) -> Array:
        assert self.part is not None
        values = np.empty(np.broadcast_shapes(np.shape(real), np.shape(imaginary)), self.dtype)
        values.real, values.imag = self.part.cast(real), self.part.cast(imaginary)
        return values

    def signed(self, values: Array) -> Array:
        return -values.astype(np.int64) if self.bits == 1 else values.astype(np.int64)

    def unsigned(self, values: Array) -> Array:
        return values.astype(np.uint64) & np.uint64(2**self.bits - 1)

    def to_bytes(self, values: Array) -> Array:
        """The little-endian memory image, with `bits` bits for each element."""
        flat = np.ascontiguousarray(self.cast(values)).reshape(-1)
        if self.part is not None:
            return self.part.to_bytes(self.part.cast(np.stack([flat.real, flat.imag], axis=-1)))
        raw = flat.view(np.uint8)
        if self.bits == self.dtype.itemsize * 8:
            return raw
        bits = np.unpackbits(raw.reshape(-1, self.dtype.itemsize), axis=1, bitorder="little")
        return np.packbits(bits[:, : self.bits], bitorder="little")

    def from_bytes(self, raw: Array, count: int) -> Array:
        if self.part is not None:
            parts = self.part.from_bytes(raw, 2 * count)
            return self.from_parts(parts[0::2], parts[1::2])
        if self.bits == self.dtype.itemsize * 8:
            return raw.view(self.dtype)
        bits = np.zeros((count, self.dtype.itemsize * 8), np.uint8)
        bits[:, : self.bits] = np.unpackbits(raw, count=count * self.bits, bitorder="little").reshape(
            count, self.bits
        )
        return self.cast(np.packbits(bits, bitorder="little").view(self.dtype))


@dataclass(frozen=True)
class ValueType:
    """A tensor (it has a shape), a scalar (it has only an element), or an opaque handle."""

    text: str
    shape: tuple[int | None, ...] | None
    known_element: ElementType | None

    @property
    def element(self) -> ElementType:
        if self.known_element is None:
            raise Undecidable(f"unsupported type {self.text}")
        return self.known_element

    @property
    def is_handle(self) -> bool:
        return self.text.startswith("!")

    @property
    def has_encoding(self) -> bool:
        return self.shape is not None and "," in self.text

    @property
    def stored(self) -> ElementType:
        """The element as it lies in a buffer. IREE packs types of 2 or 4 bits, and i1 if an encoding says
        so. Any other fills whole bytes."""
        element = self.element
        is_packed = element.bits in (2, 4) or "#iree_encoding.packed_storage" in self.text
        return element if is_packed or element.part else replace(element, bits=8 * element.dtype.itemsize)

    def from_bytes(self, raw: Array, shape: Sequence[int]) -> Array:
        values = self.stored.from_bytes(raw, math.prod(shape))
        return self.element.cast(values.view(np.uint8) if values.dtype == bool else values).reshape(shape)

    def holds(self, kind: str) -> bool:
        return self.known_element is not None and self.known_element.kind == kind

    def admits(self, shape: Sequence[int]) -> bool:
        declared = self.shape or ()
        return declared == shape or (
            len(declared) == len(shape)
            and all(want is None or want == have for want, have in zip(declared, shape, strict=True))
        )

    def shape_with(self, dynamic_sizes: Sequence[Any]) -> tuple[Any, ...]:
        return fill_in(self.shape or (), dynamic_sizes)


def fill_in(static: Sequence[int | None], dynamic: Sequence[Any]) -> tuple[Any, ...]:
    """Replaces each None with the next dynamic entry."""
    remaining = iter(dynamic)
    return tuple(next(remaining) if entry is None else entry for entry in static)


def show_shape(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape)) or "a single element"


def low_bit(values: Array) -> Array:
    """What IREE reads of an integer that stands for an i1, such as an i8 mask."""
    return values if values.dtype == bool else (values.astype(np.int64) & 1).astype(bool)


def widen(values: Array) -> Array:
    """Floats in double precision and in C order, so that no result depends on a layout."""
    return np.asarray(values, np.complex128 if values.dtype.kind == "c" else np.float64, order="C")


@cache
def parse_element(name: str) -> ElementType | None:
    if name in _FLOATS:
        dtype = np.dtype(getattr(ml_dtypes, _FLOATS[name], _FLOATS[name]))
        return ElementType(name, "float", ml_dtypes.finfo(dtype).bits, dtype)
    if name.startswith("complex<"):
        part = parse_element(name[len("complex<") : -1])
        if part is None or part.kind != "float":
            return None
        return ElementType(name, "complex", 2 * part.bits, np.dtype("c16" if part.bits == 64 else "c8"), part)
    integer = re.fullmatch(r"([su]?)i(\d+)", "i64" if name == "index" else name)
    if integer is None or not 1 <= (bits := int(integer[2])) <= 64:
        return None
    width = next(width for width in (1, 2, 4, 8) if bits <= 8 * width)
    return ElementType(
        name, "int", bits, np.dtype("?" if bits == 1 else f"{integer[1].strip('s') or 'i'}{width}")
    )


@lru_cache(maxsize=4096)
def parse_type(text: str) -> ValueType:
    # An encoding only chooses a layout, so it does not change the values.
    tensor = re.match(r"tensor<((?:(?:\d+|\?)x)*)(complex<\w+>|\w+)[,>]", text)
    if tensor is None:
        return ValueType(text, None, parse_element(text))
    shape = tuple(None if size == "?" else int(size) for size in tensor[1].split("x")[:-1])
    return ValueType(text, shape, parse_element(tensor[2]))
