"""Symbolic sizes and shapes.

A *cut* is a place where a row-major shape divides its elements, named by how many elements lie
inside it: 2x3x4 has the cuts 24, 12, 4 and 1. A reshape does nothing but add and remove cuts.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from math import gcd
from typing import NamedTuple, TypeVar, cast

# An extent of 0 is this symbol, not the coefficient 0, so that it can't swallow the sizes beside it.
EMPTY_SYMBOL = 0

Pure = TypeVar("Pure", bound=Callable[..., object])


def remembered(function: Pure) -> Pure:
    """Models repeat their layers, so the same few questions about sizes are asked over and over."""
    return cast(Pure, lru_cache(maxsize=4096)(function))


class Size(NamedTuple):
    """A constant times a product of symbols, which are sorted and may repeat."""

    coefficient: int
    symbols: tuple[int, ...] = ()

    @property
    def static(self) -> int | None:
        if not self.symbols:
            return self.coefficient
        return 0 if self.symbols[0] == EMPTY_SYMBOL else None

    @remembered
    def times(self, other: "Size") -> "Size":
        coefficient = self.coefficient * other.coefficient
        return Size(coefficient, tuple(sorted(self.symbols + other.symbols)) if coefficient else ())

    @remembered
    def over(self, divisor: "Size") -> "Size | None":
        """The exact quotient, or None when it isn't whole for every value of the symbols."""
        if self.coefficient == 0:
            return self
        if divisor.coefficient == 0 or self.coefficient % divisor.coefficient:
            return None
        rest = list(self.symbols)
        for symbol in divisor.symbols:
            if symbol not in rest:
                return None
            rest.remove(symbol)
        return Size(self.coefficient // divisor.coefficient, tuple(rest))

    def exactly_over(self, divisor: "Size") -> "Size":
        quotient = self.over(divisor)
        if quotient is None:
            raise ArithmeticError(f"{divisor} does not divide {self}")
        return quotient

    def divides(self, multiple: "Size") -> bool:
        return multiple.over(self) is not None


Shape = tuple[Size, ...]

ZERO = Size(0)
ONE = Size(1)
EMPTY = Size(1, (EMPTY_SYMBOL,))


def extent(size: Size) -> Size:
    """`size` as the size of a dim, rather than as an offset."""
    return EMPTY if size == ZERO else size


def product(sizes: Iterable[Size]) -> Size:
    total = ONE
    for size in sizes:
        total = total.times(size)
    return total


def common_factor(first: Size, second: Size) -> Size:
    rest, shared = list(second.symbols), []
    for symbol in first.symbols:
        if symbol in rest:
            rest.remove(symbol)
            shared.append(symbol)
    return Size(gcd(first.coefficient, second.coefficient), tuple(shared))


@remembered
def cuts_of(shape: Shape) -> Shape:
    """From the whole to 1. Entry `i + 1` is the stride of dim `i`; a unit dim repeats a cut."""
    cuts = [ONE]
    for size in reversed(shape):
        cuts.append(cuts[-1].times(size))
    return tuple(reversed(cuts))


def outermost_first(cuts: Iterable[Size]) -> list[Size]:
    return sorted(cuts, key=lambda cut: (len(cut.symbols), cut.coefficient), reverse=True)


def shape_from_cuts(cuts: Iterable[Size]) -> Shape | None:
    """The inverse of `cuts_of`; None when the cuts cross, as 4 and 3 do in 12."""
    ordered = outermost_first(cuts)
    shape = []
    for outer, inner in pairwise(ordered):
        size = outer.over(inner)
        if size is None:
            return None
        shape.append(size)
    return tuple(shape)


@remembered
def locate_cut(shape: Shape, cut: Size) -> tuple[int, Size] | None:
    """The dim that `cut` falls strictly inside, and the inner size that it would split off."""
    cuts = cuts_of(shape)
    if cut not in cuts:
        for dim in range(len(shape)):
            inner = cut.over(cuts[dim + 1])
            if inner is not None and inner.divides(shape[dim]):
                return dim, inner
    return None


@remembered
def missing_cuts(wanted: Shape, present: Shape) -> Shape:
    """The cuts of `wanted` that `present` lacks. Unit dims add none."""
    known = cuts_of(present)
    return tuple(cut for cut in dict.fromkeys(cuts_of(wanted)) if cut not in known)


def with_size(shape: Shape, dim: int, size: Size) -> Shape:
    return (*shape[:dim], size, *shape[dim + 1 :])


def without_units(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != ONE)
