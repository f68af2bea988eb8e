"""Turns the original's demands on its sizes into better symbols, so that most need no solver afterwards.

If it expands `n` into `?x8`, then `n` becomes `8 * m`. If it divides by `n`, then `n` starts at 1.
The new symbols may cover more sizes than the original accepts, but never fewer.
"""

from collections.abc import Hashable, Iterable
from itertools import count

from iree_reshape.check.proof.conditions import at_least, conjuncts, test_of
from iree_reshape.check.proof.indices import never_negative, without_remainders
from iree_reshape.check.proof.tensors import substitute
from iree_reshape.check.proof.terms import Bound, Form, Term, by_age, integer, product, symbol

_MAX_STEPS = 1000


class SizeSymbols:
    """The dynamic sizes and the integer arguments of a function."""

    def __init__(self) -> None:
        self.values: dict[Hashable, Term] = {}
        self._numbers = count()

    def named(self, name: tuple[str, Hashable], low: Bound, high: Bound) -> Term:
        return self.values.setdefault(name, symbol(name, low, high))

    def learn(self, facts: Iterable[Term]) -> bool:
        """Says whether any value changed. Every size that meets the facts is still covered."""
        comparisons = [fact for fact in facts if fact.is_index and not fact.scopes]
        before = dict(self.values)
        for _ in range(_MAX_STEPS):
            parts = dict.fromkeys(part for fact in comparisons for part in conjuncts(fact))
            tests = {test: None for part in parts if (test := test_of(part))}
            steps = (_tightened(test) or self._solved(test, -test in tests) for test in tests)
            if not (step := next(filter(None, steps), None)):
                break
            ((old, new),) = step.items()
            comparisons = [substitute(part, step) for part in parts]
            comparisons += [at_least(new, 0)] if old.low >= 0 else []
            self.values = {name: substitute(value, step) for name, value in self.values.items()}
        return self.values != before

    def _solved(self, test: Term, is_zero: bool) -> dict[Term, Term] | None:
        """One symbol in terms of the others. In `n - 8 * (n // 8) = 0`, the quotient gets a new symbol."""
        if not (is_zero or never_negative(-test)):
            return None
        zero = without_remainders(test)
        choices = []
        for factors, sign in zero.products:
            if len(factors) == 1 and factors[0].kind is Form.SYMBOL and abs(sign) == 1:
                (old,) = factors
                rest = old - zero * sign
                inner = {x for each, _ in rest.products for x in each if old in x.unknowns}
                if all(x.kind is Form.FLOOR for x in inner):
                    choices.append((never_negative(rest), old.serial, old, rest, by_age(inner)))
        if not choices:
            return None
        _, _, old, rest, quotients = max(choices)
        fresh = {
            each: symbol((next(self._numbers), old.label[0][-1]), each.low, each.high) for each in quotients
        }
        parts = (product(fresh.get(x, x) for x in factors) * times for factors, times in rest.products)
        return {old: sum(parts, integer(0))}


def _tightened(test: Term) -> dict[Term, Term] | None:
    """A symbol with a smaller range."""
    offset = dict(test.products).get((), 0)
    if len((test - offset).products) != 1:
        return None
    ((factors, sign),) = (test - offset).products
    for old in factors:
        low, high = old.low, old.high
        if len(factors) == 1:
            low, high = (max(low, -offset), high) if sign > 0 else (low, min(high, offset))
        elif sign > 0 > offset and all(factor.low >= 0 for factor in factors):
            low = max(low, 1)
        if old.kind is Form.SYMBOL and abs(sign) == 1 and (low, high) != (old.low, old.high) and low <= high:
            return {old: symbol(old.label[0], low, high)}
    return None
