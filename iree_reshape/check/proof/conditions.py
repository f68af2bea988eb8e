"""Case distinctions on indices. A condition is a term that is 1 where it holds, and 0 elsewhere."""

from collections.abc import Iterable, Iterator, Sequence
from math import gcd

from iree_reshape.check.proof.indices import exact_quotient, never_negative, without_remainders
from iree_reshape.check.proof.terms import Form, Term, integer, make, polynomial, remembered

PADDING = 1
"""The label of a case whose second branch only fills up a tile. It is also its bit among the sources."""


def case(test: Term, then: Term, otherwise: Term, label: int = 0) -> Term:
    """`then` where test >= 0."""
    if then is otherwise:
        return then
    test = _plain_test(test)
    if never_negative(test):
        return then
    if never_negative(-test - 1):
        return otherwise
    if test.products[-1][1] < 0 and not label:  # So that a test and its opposite are one term.
        test, then, otherwise = -test - 1, otherwise, then
    bounds = (min(then.low, otherwise.low), max(then.high, otherwise.high))
    return make(Form.CASE, label, (test, then, otherwise), bounds, sources=label)


@remembered
def _plain_test(test: Term) -> Term:
    """The same test, without common factors and with `i // c < n` as `i < n * c`."""
    moving = [count for factors, count in test.products if factors]
    if (common := gcd(*moving)) > 1:
        test = polynomial({factors: count // common for factors, count in test.products})
    for factor in test.args if test.kind is Form.SUM else ():
        if factor.low > 0 and (smaller := exact_quotient(test, factor)):
            return _plain_test(smaller)
    varying = [(factors, count) for factors, count in test.products if any(x.variables for x in factors)]
    if len(varying) == 1 and len(varying[0][0]) == 1 and abs(varying[0][1]) == 1:
        (inner,), sign = varying[0]
        if inner.kind is Form.FLOOR:
            (value, divisor), rest = inner.args, test - inner * sign
            return _plain_test(value + rest * divisor if sign > 0 else (rest + 1) * divisor - 1 - value)
    return test


def at_least(value: Term | int, limit: Term | int) -> Term:
    return case(integer(value) - limit, integer(1), integer(0))


def equal(left: Term | int, right: Term | int) -> Term:
    difference = integer(left) - right
    if not without_remainders(difference).products:
        return integer(1)
    return all_of([at_least(difference, 0), at_least(0, difference)])


def within(indices: Sequence[Term], shape: Sequence[Term]) -> Term:
    pairs = zip(indices, shape, strict=True)
    return all_of(each for index, size in pairs for each in (at_least(index, 0), at_least(size - 1, index)))


def not_empty(shape: Iterable[Term]) -> Term:
    return all_of(at_least(size, 1) for size in shape)


@remembered
def choose(condition: Term, then: Term, otherwise: Term, label: int = 0) -> Term:
    if condition.kind is not Form.CASE:
        return case(condition - 1, then, otherwise)
    test, *branches = condition.args
    first, second = (choose(branch, then, otherwise, label) for branch in branches)
    return case(-test - 1, second, first, label) if first is otherwise else case(test, first, second, label)


def all_of(conditions: Iterable[Term]) -> Term:
    result = integer(1)
    for condition in reversed(list(dict.fromkeys(conditions))):
        result = choose(condition, result, integer(0))
    return result


def negation(condition: Term) -> Term:
    return choose(condition, integer(0), integer(1))


def implication(premise: Term, conclusion: Term) -> Term:
    return choose(premise, conclusion, integer(1))


def conjuncts(condition: Term) -> Iterator[Term]:
    """Conditions that together say the same. All but the last are single comparisons."""
    while condition.kind is Form.CASE and 0 in (condition.args[1].number, condition.args[2].number):
        test, then, otherwise = condition.args
        yield at_least(test, 0) if otherwise.number == 0 else at_least(-1, test)
        condition = then if otherwise.number == 0 else otherwise
    if condition.number != 1:
        yield condition


def test_of(comparison: Term) -> Term | None:
    """The p of a condition that says no more than p >= 0."""
    if comparison.kind is not Form.CASE:
        return None
    test, then, otherwise = comparison.args
    return {(1, 0): test, (0, 1): -test - 1}.get((then.number, otherwise.number))  # type: ignore[arg-type]
