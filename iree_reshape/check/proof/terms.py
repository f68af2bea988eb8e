"""Terms: the scalar expression of a tensor's element at a symbolic index.

Equal terms are one object, so `is` compares them and a residual stream stays linear in size.
An integer term is a polynomial; any term that is not a sum may be one of its factors.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from functools import cache
from math import inf
from threading import Lock
from typing import Any, TypeVar

from iree_reshape.check.failures import Undecidable

Product = tuple["Term", ...]
Bound = int | float  # Only the infinities are floats.
_Function = TypeVar("_Function", bound=Callable[..., Any])
_T = TypeVar("_T")

_MAX_PRODUCTS = 10_000


class Form(Enum):
    SUM = auto()  # The label pairs products with their coefficients. An integer constant is a sum too.
    VARIABLE = auto()  # An index, from 0 to below its one argument.
    SYMBOL = auto()  # A dynamic size, an integer argument, or the position of an scf.for.
    FLOOR = auto()  # Of a division. The divisor is positive wherever the term is used.
    MOD = auto()
    CASE = auto()  # (p, a, b) is a if p >= 0, and b otherwise.
    CONSTANT = auto()  # One that is no integer.
    READ = auto()  # An element of the source in the label, by its row-major address.
    APPLY = auto()  # A scalar op, about which nothing is known.
    EITHER = auto()  # The forms in which an op whose rounding is open may be computed.
    UNDEFINED = auto()  # What tensor.empty holds.


INDEX_KINDS = (Form.SUM, Form.VARIABLE, Form.SYMBOL, Form.FLOOR, Form.MOD, Form.CASE)


class Term:
    __slots__ = (
        "args",
        "high",
        "is_index",
        "kind",
        "label",
        "low",
        "scopes",
        "serial",
        "sources",
        "unknowns",
    )

    def __init__(self, kind: Form, label: Any, args: tuple["Term", ...], low: Bound, high: Bound) -> None:
        self.kind, self.label, self.args, self.serial = kind, label, args, len(_terms)
        self.low, self.high = low, high
        self.is_index: bool = kind in INDEX_KINDS and all(arg.is_index for arg in args)  # It reads no data.
        self.unknowns: frozenset[Term] = _NOTHING  # Its variables and symbols.
        self.sources = 0  # One bit for each source that it reads.
        self.scopes = 0  # Bits for the loop positions and carried values that it depends on.
        for arg in args:
            if not arg.unknowns <= self.unknowns:
                self.unknowns = _shared(self.unknowns | arg.unknowns)
            self.sources |= arg.sources
            self.scopes |= arg.scopes
        if kind is Form.VARIABLE or kind is Form.SYMBOL:
            self.unknowns |= {self}

    @property
    def variables(self) -> frozenset["Term"]:
        return _variables_among(self.unknowns)

    @property
    def extent(self) -> "Term":
        assert self.kind is Form.VARIABLE
        return self.args[0]

    @property
    def products(self) -> tuple[tuple[Product, int], ...]:
        return self.label if self.kind is Form.SUM else (((self,), 1),)

    @property
    def number(self) -> int | None:
        return int(self.low) if self.kind is Form.SUM and not self.args else None

    def __add__(self, other: "Term | int") -> "Term":
        return _add(self, integer(other))

    def __mul__(self, other: "Term | int") -> "Term":
        return _multiply(self, integer(other))

    def __neg__(self) -> "Term":
        return self * -1

    def __sub__(self, other: "Term | int") -> "Term":
        return self + other * -1

    def __rsub__(self, other: int) -> "Term":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        if self.kind is Form.SUM:
            parts = ("*".join([str(count), *map(repr, factors)]) for factors, count in self.products)
            return f"({' + '.join(parts) or 0})"
        return f"{self.label or self.kind.name.lower()}{list(self.args) or ''}"


_NOTHING: frozenset[Term] = frozenset()
_terms: dict[Hashable, Term] = {}
_caches: list[Any] = []
_lock = Lock()
_term_limit = inf


def remembered(function: _Function) -> _Function:
    """Caches a function of terms until the proof ends."""
    _caches.append(cache(function))
    return _caches[-1]


@contextmanager
def term_table(limit: int) -> Iterator[None]:
    """Terms live, and may be compared, only inside this block. At most `limit` can be made."""
    global _term_limit
    with _lock:
        _term_limit = limit
        try:
            yield
        finally:
            _terms.clear()
            for each in _caches:
                each.cache_clear()


@remembered
def _shared(unknowns: frozenset[Term]) -> frozenset[Term]:
    return unknowns


@remembered
def _variables_among(unknowns: frozenset[Term]) -> frozenset[Term]:
    return frozenset(each for each in unknowns if each.kind is Form.VARIABLE)


def make(
    kind: Form,
    label: Hashable = None,
    args: tuple[Term, ...] = (),
    bounds: tuple[Bound, Bound] = (-inf, inf),
    sources: int = 0,
    scopes: int = 0,
) -> Term:
    """The one term with this kind, label and arguments, which must determine the rest."""
    key = (kind, label, args)
    term = _terms.get(key)
    if term is None:
        if len(_terms) > _term_limit:
            raise Undecidable(f"the proof needs more than {_term_limit:,} terms")
        term = _terms[key] = Term(kind, label, args, *bounds)
        term.sources |= sources
        term.scopes |= scopes
    return term


def integer(value: Term | int) -> Term:
    return value if isinstance(value, Term) else _number(value)


@remembered
def _number(value: int) -> Term:
    return polynomial({(): value})


def variable(name: Hashable, extent: Term) -> Term:
    if extent.number == 1:
        return integer(0)
    return make(Form.VARIABLE, name, (extent,), (0, max(extent.high - 1, 0)))


def symbol(name: Hashable, low: Bound = -inf, high: Bound = inf, scopes: int = 0) -> Term:
    if low == high:
        return integer(int(low))
    return make(Form.SYMBOL, (name, low, high), (), (low, high), scopes=scopes)


def by_age(terms: Iterable[Term]) -> tuple[Term, ...]:
    return tuple(sorted(terms, key=lambda term: term.serial))


def polynomial(coefficients: Mapping[Product, int]) -> Term:
    products = [(factors, count) for factors, count in coefficients.items() if count]
    if len(products) == 1 and products[0][1] == 1 and len(products[0][0]) == 1:
        return products[0][0][0]
    products.sort(key=lambda pair: [factor.serial for factor in pair[0]])
    low: Bound = 0
    high: Bound = 0
    for factors, count in products:
        ends: list[Bound] = [count]
        for factor in factors:
            ends = [_times(a, b) for a in (min(ends), max(ends)) for b in (factor.low, factor.high)]
        low, high = low + min(ends), high + max(ends)
    args = tuple(dict.fromkeys(factor for factors, _ in products for factor in factors))
    return make(Form.SUM, tuple(products), args, (low, high))


def _times(left: Bound, right: Bound) -> Bound:
    """Zero times infinity is zero here."""
    return left * right if left and right else 0


@remembered
def _add(left: Term, right: Term) -> Term:
    total = dict(left.products)
    for factors, count in right.products:
        total[factors] = total.get(factors, 0) + count
    return polynomial(total)


@remembered
def _multiply(left: Term, right: Term) -> Term:
    if len(left.products) * len(right.products) > _MAX_PRODUCTS:
        raise Undecidable("an integer term grows too large")
    total: dict[Product, int] = {}
    for left_factors, left_count in left.products:
        for right_factors, right_count in right.products:
            factors = by_age(left_factors + right_factors)
            total[factors] = total.get(factors, 0) + left_count * right_count
    return polynomial(total)


def product(factors: Iterable[Term | int]) -> Term:
    result = integer(1)
    for factor in factors:
        result *= factor
    return result


def subterms(roots: Iterable[Term]) -> Iterator[Term]:
    """Each once, nearest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for term in found:
        yield term
        new = [arg for arg in dict.fromkeys(term.args) if arg not in seen]
        seen.update(new)
        found += new


def bottom_up(
    root: Term,
    key: Hashable,
    matters: Callable[[Term], object],
    compute: Callable[[Term, Mapping[Term, _T]], _T],
) -> _T:
    """Computes a value for `root` from those of its arguments that matter. They are remembered under `key`.

    It is a loop, as a term is as deep as the model and some Pythons limit recursion whatever the stack.
    """
    done, pending = _results(key), [root]
    while pending:
        if missing := [arg for arg in pending[-1].args if arg not in done and matters(arg)]:
            pending += missing
        elif (term := pending.pop()) not in done:
            done[term] = compute(term, done)
    return done[root]


def collect(
    roots: Iterable[Term], matters: Callable[[Term], object], find: Callable[[Term], Iterable[_T]]
) -> frozenset[_T]:
    """All that `find` gives for the roots and their subterms that matter. It is remembered under `find`."""

    def within(term: Term, done: Mapping[Term, frozenset[_T]]) -> frozenset[_T]:
        return frozenset(find(term)).union(*(done.get(arg, ()) for arg in term.args))

    return frozenset().union(*(bottom_up(root, find, matters, within) for root in roots))


@remembered
def _results(_: Hashable) -> dict[Term, Any]:
    return {}
