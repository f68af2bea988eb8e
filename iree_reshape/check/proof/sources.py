"""The leaves of terms: constants, and reads of tensors about which nothing more is known."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from hashlib import sha256
from math import inf
from typing import Any, NamedTuple

import numpy as np

from iree_reshape.check.proof.terms import Bound, Form, Term, integer, make
from iree_reshape.check.snapshot.elements import Array, ElementType


@dataclass(eq=False)
class DataSource:
    """An argument, a global, a parameter, a carried value, a dense constant or a cut point."""

    name: str
    bit: int = 0  # A dense constant has none: a rewrite may replace it by a rearranged copy.
    scopes: int = 0
    table: Array | None = field(default=None, repr=False)  # A dense constant's elements, flat.

    def __repr__(self) -> str:
        return self.name


class Sources:
    """Those of both programs. The lowest bit is left for the padding."""

    def __init__(self) -> None:
        self._named: dict[Hashable, DataSource] = {}
        self._bit = 1

    def new(self, name: str, scopes: int = 0) -> DataSource:
        self._bit <<= 1
        return DataSource(name, self._bit, scopes)

    def named(self, name: str, detail: Hashable = None, scopes: int = 0) -> DataSource:
        if (name, detail) not in self._named:
            self._named[name, detail] = self.new(name, scopes)
        return self._named[name, detail]

    def table(self, values: Array) -> DataSource:
        flat = np.ascontiguousarray(values).reshape(-1)
        key = (flat.dtype, sha256(flat.view(np.uint8).data).digest())
        return self._named.setdefault(key, DataSource("a dense constant", table=flat))


class Output(NamedTuple):
    """One of the tensors of a source."""

    source: DataSource
    element: ElementType
    key: Any = None


def read(output: Output, *addresses: Term) -> Term:
    source = output.source
    if source.table is not None and (at := addresses[0].number) is not None and 0 <= at < source.table.size:
        return constant(source.table[at], output.element)
    return make(Form.READ, output, addresses, value_range(output.element), source.bit, source.scopes)


def constant(value: Any, element: ElementType) -> Term:
    """An integer is held as its signed value, and an i1 as 0 or 1."""
    array = element.cast(value)
    if element.kind == "int":
        return integer(int(array if element.bits == 1 else element.signed(array)))
    return make(Form.CONSTANT, (element, np.array(array).tobytes()))


def value_of(term: Term) -> Array:
    element, raw = term.label
    return np.frombuffer(raw, element.dtype)[0]


def undefined(element: ElementType) -> Term:
    return make(Form.UNDEFINED, element, (), value_range(element))


def value_range(element: ElementType) -> tuple[Bound, Bound]:
    """That of 64 bits counts as unbounded."""
    if element.kind != "int" or element.bits == 64:
        return -inf, inf
    if element.name.startswith("ui"):
        return -inf, inf  # No arithmetic takes these, and NumPy holds them unsigned.
    return (0, 1) if element.bits == 1 else (-(2 ** (element.bits - 1)), 2 ** (element.bits - 1) - 1)
