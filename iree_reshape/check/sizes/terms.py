"""Integer expressions over unknown sizes, and conditions on them."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

Size = Any  # An int, a Term, or OPAQUE.


class Term:
    """An unknown (it has no function), or a function of other terms and ints. Equal terms are one object."""

    def __init__(self, system: "System", function: Any = None, operands: tuple[Size, ...] = ()) -> None:
        self.system, self.function, self.operands = system, function, operands
        self.number = len(system.terms)
        inner = [operand.unknowns for operand in operands if isinstance(operand, Term)]
        self.unknowns: frozenset[Term] = frozenset().union(*inner) if function else frozenset([self])
        system.terms.append(self)

    def __add__(self, other: Size) -> Size:
        return apply(operator.add, self, other)

    def __sub__(self, other: Size) -> Size:
        return apply(operator.sub, self, other)

    def __rsub__(self, other: Size) -> Size:
        return apply(operator.sub, other, self)

    def __mul__(self, other: Size) -> Size:
        return apply(operator.mul, self, other)

    def __floordiv__(self, other: Size) -> Size:
        return apply(np.floor_divide, self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return apply(np.floor_divide, other, self)

    def __mod__(self, other: Size) -> Size:
        return apply(np.remainder, self, other)

    def __rmod__(self, other: Size) -> Size:
        return apply(np.remainder, other, self)

    __radd__, __rmul__ = __add__, __mul__


class _Opaque(Term):
    """A number that depends on data, or on an op without a size rule. Conditions on it are dropped."""

    def __init__(self) -> None:
        self.unknowns = frozenset()


OPAQUE = _Opaque()


def apply(function: Callable[..., Any], *operands: Size) -> Size:
    terms = [operand for operand in operands if isinstance(operand, Term)]
    if not terms:
        with np.errstate(all="ignore"):
            return int(function(*(np.int64((operand + 2**63) % 2**64 - 2**63) for operand in operands)))
    if function is operator.mul and 0 in operands:
        return 0
    if OPAQUE in terms:
        return OPAQUE
    if len(terms) == 1 and (function, 1) in ((operator.mul, operands[0]), (operator.mul, operands[-1])):
        return terms[0]
    if function is operator.eq and operands[0] is operands[1]:
        return 1
    system = terms[0].system
    if (function, operands) not in system.interned:
        system.interned[function, operands] = Term(system, function, operands)
    return system.interned[function, operands]


class System:
    """Unknowns, and what a function demands of them."""

    def __init__(self) -> None:
        self.terms: list[Term] = []  # Each comes after its operands.
        self.interned: dict[Any, Term] = {}
        self.unknowns: list[Term] = []
        self.required: list[Size] = []
        self.guarded: list[Size] = []  # Required only if some branch runs.
        self.preferred: list[Size] = []  # Met where possible.
        self.dynamic_sizes: list[Size] = []
        self.slices: list[tuple[Size, Size]] = []  # A size of a scatter's or gather's slice, and its table's.

    def unknown(self) -> Term:
        self.unknowns.append(Term(self))
        return self.unknowns[-1]

    def substitute(self, unknown: Term, value: Size, sizes: Sequence[Size]) -> list[Size]:
        replaced: dict[Size, Size] = {unknown: value}
        for term in closure(size for size in sizes if isinstance(size, Term) and unknown in size.unknowns):
            if term is not unknown and unknown in term.unknowns:
                replaced[term] = apply(term.function, *(replaced.get(part, part) for part in term.operands))
        return [replaced.get(size, size) for size in sizes]


def closure(roots: Iterable[Size]) -> list[Term]:
    """The terms under `roots`, operands first."""
    reached: set[Term] = set()
    pending = list(roots)
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term not in reached:
            reached.add(term)
            pending += term.operands
    return sorted(reached, key=operator.attrgetter("number"))
