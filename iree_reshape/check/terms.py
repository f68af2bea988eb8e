"""Integer expressions over unknown sizes, and a search for small values that satisfy conditions on them."""

import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.elements import Array

_LARGEST_SEARCHED = 1024  # Beyond it, only multiples of the program's own constants are tried.
_SEARCH_STEPS = 400
_CHOICES = 4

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
    """Unknowns, and conditions on them in three strengths."""

    def __init__(self) -> None:
        self.terms: list[Term] = []  # Each comes after its operands.
        self.interned: dict[Any, Term] = {}
        self.unknowns: list[Term] = []
        self.required: list[Size] = []
        self.guarded: list[Size] = []  # Required only if some branch runs.
        self.preferred: list[Size] = []

    def unknown(self) -> Term:
        self.unknowns.append(Term(self))
        return self.unknowns[-1]

    def substitute(self, unknown: Term, value: Size, sizes: Sequence[Size]) -> list[Size]:
        replaced: dict[Size, Size] = {unknown: value}
        for term in _closure(size for size in sizes if isinstance(size, Term) and unknown in size.unknowns):
            if term is not unknown and unknown in term.unknowns:
                replaced[term] = apply(term.function, *(replaced.get(part, part) for part in term.operands))
        return [replaced.get(size, size) for size in sizes]


def _closure(roots: Iterable[Size]) -> list[Term]:
    """The terms under `roots`, operands first."""
    reached: set[Term] = set()
    pending = list(roots)
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term not in reached:
            reached.add(term)
            pending += term.operands
    return sorted(reached, key=operator.attrgetter("number"))


def _compute(terms: Iterable[Term], values: dict[Any, Any]) -> None:
    for term in terms:
        if term.function is not None:
            result = term.function(*(values.get(part, part) for part in term.operands))
            values[term] = np.asarray(result, np.int64)


class Solver:
    """Finds values for a system's unknowns: small, distinct, and above 1 where that is possible."""

    def __init__(self, system: System, required: Sequence[Size]) -> None:
        self.definitions: list[Size] = list(system.unknowns)
        self.required, self.preferred = _open(required), _open(system.preferred)
        # `n = p * q` needs no search: n is replaced everywhere.
        while definition := next(filter(None, map(_as_definition, self.required)), None):
            self.definitions = system.substitute(*definition, self.definitions)
            self.required = _open(system.substitute(*definition, self.required))
            self.preferred = _open(system.substitute(*definition, self.preferred))
        parts = [part for term in _closure(self.required) for part in term.operands]
        large = {part for part in parts if isinstance(part, int) and _LARGEST_SEARCHED // 8 < part < 2**31}
        multiples = [
            constant * factor + extra for constant in large for factor in range(1, 7) for extra in (0, 1)
        ]
        self.domain = np.union1d(np.arange(_LARGEST_SEARCHED + 1), np.array(multiples, np.int64))
        self.groups = self._independent_groups()
        self.reachable: dict[Term, list[Size]] = {}

    def solve(
        self, random: np.random.Generator, avoid: Collection[int], multiple: int = 1
    ) -> list[int] | None:
        """The value of each unknown. Multiples of `multiple` that are not in `avoid` come first."""
        values: dict[Any, Any] = {}
        with np.errstate(all="ignore"):
            for group in self.groups:
                taken = {*avoid, *map(int, values.values())}
                found = self._solve_group(_Search(group, self.domain, random, taken, multiple))
                if found is None:
                    return None
                values.update(found)
            _compute(_closure(self.definitions), values)
        return [int(values.get(size, size)) for size in self.definitions]

    def _solve_group(self, search: "_Search") -> dict[Term, int] | None:
        group = search.unknowns
        if group[0] in self.reachable and (found := search.run(self.reachable[group[0]])):
            return found
        required, preferred = (
            [condition for condition in conditions if condition.unknowns <= set(group)]
            for conditions in (self.required, self.preferred)
        )
        found = search.run(required + preferred)
        if found is not None:
            self.reachable[group[0]] = required + preferred
            return found
        found = search.run(required)
        for wish in preferred if found is not None else ():
            if better := search.run([*required, wish]):
                found, required = better, [*required, wish]
        self.reachable[group[0]] = required
        return found

    def _independent_groups(self) -> list[list[Term]]:
        """Unknowns that share conditions, each as soon as possible after one that it is tied to."""
        free = [term for term in _closure(self.definitions) if term.function is None]
        ties = sorted({condition.unknowns: None for condition in self.required + self.preferred}, key=len)
        groups = []
        while free:
            group = [free.pop(0)]
            while tie := next((t for t in ties if not t.isdisjoint(group) and not t.isdisjoint(free)), None):
                group += [unknown for unknown in free if unknown in tie]
                free = [unknown for unknown in free if unknown not in tie]
            groups.append(group)
        return groups


def _open(conditions: Iterable[Size]) -> list[Size]:
    """The conditions that depend on unknowns. One that is plainly false is left for the run to report."""
    return list(dict.fromkeys(c for c in conditions if isinstance(c, Term) and c is not OPAQUE))


def _as_definition(condition: Term) -> tuple[Term, Size] | None:
    if condition.function is operator.eq:
        for unknown, value in (condition.operands, condition.operands[::-1]):
            is_unknown = isinstance(unknown, Term) and unknown.function is None
            if is_unknown and not (isinstance(value, Term) and unknown in value.unknowns):
                return unknown, value
    return None


class _Search:
    """Backtracking over some unknowns. Each step tests all values of one unknown at once."""

    def __init__(
        self, unknowns: list[Term], domain: Array, random: np.random.Generator, taken: set[int], multiple: int
    ) -> None:
        self.unknowns, self.domain, self.random = unknowns, domain, random
        self.taken, self.multiple = taken, multiple
        self.steps_left = 0

    def run(self, conditions: list[Term]) -> dict[Term, int] | None:
        levels = []
        for count, unknown in enumerate(self.unknowns, 1):
            known = set(self.unknowns[:count])
            due = [c for c in conditions if unknown in c.unknowns and c.unknowns <= known]
            levels.append((unknown, due, _closure(due)))
        # Few values for each unknown at first, so that one bad early choice can't use up the steps.
        for width in (3, 12, self.domain.size):
            self.steps_left = _SEARCH_STEPS
            found = self._extend(levels, {}, width)
            if found is not None:
                return found
        return None

    def _extend(self, levels: list[Any], chosen: dict[Term, int], width: int) -> dict[Term, int] | None:
        if not levels:
            return chosen
        self.steps_left -= 1
        unknown, conditions, terms = levels[0]
        values: dict[Any, Any] = {**chosen, unknown: self.domain}
        _compute(terms, values)
        allowed = np.ones(self.domain.size, bool)
        for condition in conditions:
            allowed &= values[condition] != 0
        for value in self._by_preference(self.domain[allowed], {*self.taken, *chosen.values()}, width):
            if self.steps_left <= 0:
                break
            found = self._extend(levels[1:], {**chosen, unknown: value}, width)
            if found is not None:
                return found
        return None

    def _by_preference(self, allowed: Array, taken: set[int], width: int) -> list[int]:
        values = allowed[: width + 16 * self.multiple].tolist()
        if not values:
            return []
        # Being distinct is worth a few more elements, but not a much larger tensor.
        nearby = [value for value in values if 2 <= value <= max(4 * values[0], 9) * self.multiple]
        best = [value for value in nearby if value not in taken and value % self.multiple == 0][:_CHOICES]
        best = best or nearby[:_CHOICES]
        self.random.shuffle(best)
        return list(dict.fromkeys(best + values))[:width]
