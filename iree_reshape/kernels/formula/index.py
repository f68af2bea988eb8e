"""Positions in tensors, as polynomials. A reshape, a transpose or a slice is only arithmetic on these."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Union

from iree_reshape.core.size import Size
from iree_reshape.targets.costs import TYPICAL_DYNAMIC_SIZE


class Role(IntEnum):
    SIZE = 0
    """A dynamic size, by its symbol."""
    PARALLEL = 1
    KEY = 2
    """The loop that an attention normalizes and sums over."""
    REDUCTION = 3
    VALUE = 4
    """Something that the kernel computes as it runs, such as where the current tile starts."""


class Variable(NamedTuple):
    role: Role
    number: int


Product = tuple[Variable, ...]
IndexLike = Union["Index", Variable, Size, int]


@dataclass(frozen=True, slots=True)
class Index:
    """`64 * i + n * j + 3` is three products, each with its factor. They are sorted, so equal ones match."""

    products: tuple[tuple[Product, int], ...] = ()

    @staticmethod
    def of(value: IndexLike) -> "Index":
        if isinstance(value, Index):
            return value
        if isinstance(value, Variable):
            return Index((((value,), 1),))
        if isinstance(value, int):
            return Index((((), value),) if value else ())
        if value.static is not None:
            return Index.of(value.static)
        return Index(((tuple(Variable(Role.SIZE, symbol) for symbol in value.symbols), value.coefficient),))

    @staticmethod
    def _sum(products: Iterable[tuple[Product, int]]) -> "Index":
        factors: dict[Product, int] = defaultdict(int)
        for product, factor in products:
            factors[product] += factor
        return Index(tuple(sorted(item for item in factors.items() if item[1])))

    def __add__(self, other: IndexLike) -> "Index":
        return Index._sum(self.products + Index.of(other).products)

    def __sub__(self, other: IndexLike) -> "Index":
        return self + Index.of(other) * -1

    def __mul__(self, other: IndexLike) -> "Index":
        others = Index.of(other).products
        return Index._sum((tuple(sorted(a + b)), x * y) for a, x in self.products for b, y in others)

    @property
    def constant(self) -> int:
        return self.products[0][1] if self.products and not self.products[0][0] else 0

    @property
    def static(self) -> int | None:
        return None if self.products and self.products[-1][0] else self.constant

    @property
    def variables(self) -> frozenset[Variable]:
        return frozenset(variable for product, _ in self.products for variable in product)

    @property
    def loops(self) -> list[Variable]:
        return sorted(variable for variable in self.variables if variable.role is not Role.SIZE)

    @property
    def typical(self) -> int:
        """A guess at a size or a stride, for comparing costs."""
        return sum(factor * TYPICAL_DYNAMIC_SIZE ** len(product) for product, factor in self.products)

    @property
    def terms(self) -> list[Size]:
        """It is their sum. For an index that depends on no loop."""
        return [Size(factor, tuple(x.number for x in symbols)) for symbols, factor in self.products]

    def stride(self, loop: Variable) -> "Index":
        """How far one step of `loop` moves it."""
        return Index._sum(
            (tuple(x for x in product if x != loop), factor)
            for product, factor in self.products
            if loop in product
        )

    def without(self, loops: Container[Variable]) -> "Index":
        """With those loops at 0."""
        return Index(tuple(item for item in self.products if not any(x in loops for x in item[0])))

    def substitute(self, values: Mapping[Variable, "Index"]) -> "Index":
        products: list[tuple[Product, int]] = []
        for product, factor in self.products:
            kept = tuple(variable for variable in product if variable not in values)
            replaced = (values[variable] for variable in product if variable in values)
            products += product_of(replaced, Index(((kept, factor),))).products
        return Index._sum(products)

    def over(self, divisor: IndexLike) -> "Index | None":
        """The exact quotient by a single product, or None."""
        ((variables, by),) = Index.of(divisor).products
        products = []
        for product, factor in self.products:
            rest = list(product)
            for variable in variables:
                if variable not in rest:
                    return None
                rest.remove(variable)
            if factor % by:
                return None
            products.append((tuple(rest), factor // by))
        return Index._sum(products)

    def ends(self, sizes: Mapping[Variable, "Index"]) -> tuple["Index", "Index"]:
        """Its lowest and highest value, as each loop in `sizes` runs from 0."""
        low = high = self.without(sizes)
        for product, factor in self.products:
            if last := {x: sizes[x] - 1 for x in product if x in sizes}:
                reach = Index(((product, factor),)).substitute(last)
                low, high = (low, high + reach) if factor > 0 else (low + reach, high)
        return low, high


ZERO, ONE = Index.of(0), Index.of(1)


def product_of(sizes: Iterable[IndexLike], total: Index = ONE) -> Index:
    for size in sizes:
        total *= size
    return total


def linearize(indices: Iterable[IndexLike], sizes: Sequence[IndexLike]) -> Index:
    """The row-major position of `indices` in a shape of `sizes`."""
    position = ZERO
    for index, size in zip(indices, sizes, strict=True):
        position = position * size + index
    return position


def is_within(index: Index, size: Index, loops: Mapping[Variable, Index]) -> bool:
    """Whether `0 <= index < size` is sure to hold, wherever `loops` are."""
    low, high = index.ends(loops)
    return all(x.static is not None and x.static >= 0 for x in (low, size - high - 1))
