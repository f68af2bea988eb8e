"""A search for small values of unknown sizes that satisfy the conditions on them."""

import math
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.elements import Array
from iree_reshape.check.sizes.terms import OPAQUE, Size, System, Term, closure

_LARGEST_SEARCHED = 1024  # Beyond it, only values near the program's own constants are tried.
LARGEST = math.inf  # An aim: as large as the other unknowns allow.
_SEARCH_STEPS = 400
_CHOICES = 4


def _compute(terms: Iterable[Term], values: dict[Any, Any]) -> None:
    for term in terms:
        if term.function is not None:
            result = term.function(*(values.get(part, part) for part in term.operands))
            values[term] = np.asarray(result, np.int64)


class Solver:
    """Finds values for a system's unknowns: small, distinct, and above 1 where that is possible."""

    def __init__(self, system: System, required: Sequence[Size], preferred: Sequence[Size]) -> None:
        self.definitions: list[Size] = list(system.unknowns)
        self.required, self.preferred = _open(required), _open(preferred)
        # `n = p * q` needs no search: n is replaced everywhere.
        while definition := next(filter(None, map(_as_definition, self.required)), None):
            self.definitions = system.substitute(*definition, self.definitions)
            self.required = _open(system.substitute(*definition, self.required))
            self.preferred = _open(system.substitute(*definition, self.preferred))
        parts = [part for term in closure(self.required) for part in term.operands]
        large = {part for part in parts if isinstance(part, int) and _LARGEST_SEARCHED // 8 < part < 2**31}
        multiples = [
            constant * factor + extra for constant in large for factor in range(1, 7) for extra in (0, 1)
        ]
        below = [constant - distance for constant in large for distance in range(_LARGEST_SEARCHED // 8)]
        self.domain = np.union1d(np.arange(_LARGEST_SEARCHED + 1), np.array(multiples + below, np.int64))
        self.groups = self._independent_groups()
        self.reachable: dict[frozenset[Term], list[Size]] = {}  # For each group, the conditions last met.

    def solve(
        self,
        random: np.random.Generator,
        avoid: Collection[int],
        multiple: int = 1,
        aims: Mapping[Term, float] = {},
    ) -> list[int] | None:
        """The value of each unknown. Multiples of `multiple` that are not in `avoid` come first.

        An unknown in `aims` gets the least value from its aim up, or else the nearest one below it.
        """
        nearby = [
            np.arange(aim, aim + _LARGEST_SEARCHED, dtype=np.int64) for aim in aims.values() if aim != LARGEST
        ]
        domain = np.unique(np.concatenate([self.domain, *nearby]))
        values: dict[Any, Any] = {}
        with np.errstate(all="ignore"):
            for group in self.groups:
                taken = {*avoid, *map(int, values.values())}
                found = self._solve_group(_Search(group, domain, random, taken, multiple, aims))
                if found is None:
                    return None
                values.update(found)
            _compute(closure(self.definitions), values)
        return [int(values[size]) if isinstance(size, Term) else size for size in self.definitions]

    def _solve_group(self, search: "_Search") -> dict[Term, int] | None:
        group = frozenset(search.unknowns)
        if group in self.reachable and (found := search.run(self.reachable[group])):
            return found
        required, preferred = (
            [condition for condition in conditions if condition.unknowns <= group]
            for conditions in (self.required, self.preferred)
        )
        found = search.run(required + preferred)
        if found is not None:
            self.reachable[group] = required + preferred
            return found
        found = search.run(required)
        for wish in preferred if found is not None else ():
            if better := search.run([*required, wish]):
                found, required = better, [*required, wish]
        self.reachable[group] = required
        return found

    def _independent_groups(self) -> list[list[Term]]:
        """Groups that share no condition. In each, unknowns of one condition are close together."""
        free = [term for term in closure(self.definitions) if term.function is None]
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
        self,
        unknowns: list[Term],
        domain: Array,
        random: np.random.Generator,
        taken: set[int],
        multiple: int,
        aims: Mapping[Term, float],
    ) -> None:
        # The others adapt to an unknown with an aim, so it comes first; LARGEST adapts to them.
        self.unknowns = sorted(unknowns, key=lambda u: (aims.get(u) == LARGEST, u not in aims))
        self.domain, self.random, self.aims = domain, random, aims
        self.taken, self.multiple = taken, multiple
        self.steps_left = 0

    def run(self, conditions: list[Term]) -> dict[Term, int] | None:
        levels = []
        for count, unknown in enumerate(self.unknowns, 1):
            known = set(self.unknowns[:count])
            due = [c for c in conditions if unknown in c.unknowns and c.unknowns <= known]
            levels.append((unknown, due, closure(due)))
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
        if unknown in self.aims:
            below, above = np.split(self.domain[allowed], [np.sum(self.domain[allowed] < self.aims[unknown])])
            candidates = np.concatenate([above, below[::-1]])[:width].tolist()
        else:
            candidates = self._by_preference(self.domain[allowed], {*self.taken, *chosen.values()}, width)
        for value in candidates:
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
