"""Finds the variables in which addresses are linear, and solves such addresses for them.

In `(k // 8) * 64 + k % 8`, the digits of k are `k // 8` and `k % 8`.
"""

from collections.abc import Callable, Iterable, Mapping
from math import prod

from iree_reshape.check.proof.conditions import all_of, not_empty, within
from iree_reshape.check.proof.indices import (
    IsNatural,
    exact_quotient,
    floor,
    mod,
    never_negative,
    split,
    strides,
)
from iree_reshape.check.proof.tensors import indices_of, substitute
from iree_reshape.check.proof.terms import (
    Form,
    Term,
    by_age,
    collect,
    integer,
    product,
    remembered,
    subterms,
)

_TYPICAL_SIZE = 1009


@remembered
def estimate(size: Term) -> int:
    """Orders strides, and so only steers guesses."""
    if size.kind is not Form.SUM:
        return _TYPICAL_SIZE
    return sum(count * prod(map(estimate, factors)) for factors, count in size.products)


def _division(term: Term) -> list[tuple[Term, Term]]:
    """If it divides a variable: that variable, with the divisor."""
    if term.kind is Form.FLOOR or term.kind is Form.MOD:
        value, divisor = term.args
        if value.kind is Form.FLOOR:
            value, divisor = value.args[0], value.args[1] * divisor
        if value.kind is Form.VARIABLE and not divisor.variables:
            return [(value, divisor)]
    return []


def digits_of(index: Term, terms: Iterable[Term], is_natural: IsNatural = never_negative) -> list[Term]:
    """New variables, the slowest first, whose extents multiply out to that of `index`. Or just `index`."""
    divisions = collect(terms, lambda arg: arg.variables, _division)
    divisors = {by for divided, by in divisions if divided is index}
    shape, below = [index.extent], integer(1)
    for divisor in sorted(by_age(divisors), key=estimate):
        step, rest = exact_quotient(divisor, below), exact_quotient(index.extent, divisor)
        if step and rest and divisor is not index.extent and is_natural(divisor):
            shape[:1], below = [rest, step], divisor
    return indices_of(shape, index.label) if len(shape) > 1 else [index]


def extents(indices: Iterable[Term]) -> list[Term]:
    return [index.extent for index in indices]


def _divide(value: Term, stride: Term) -> tuple[Term, Term]:
    return floor(value, stride), mod(value, stride)


def _divide_around_offset(value: Term, stride: Term) -> tuple[Term, Term]:
    """A dynamic offset has no known range. It most likely belongs to a faster dim."""
    quotient, rest = split(value, stride)
    has_offset = strides(rest).get((), integer(0)).number is None or not rest.is_index
    return (quotient, rest) if has_offset else _divide(value, stride)


def solutions(equations: list[tuple[Term, Term]]) -> list[dict[Term, Term]]:
    """Guesses values for the variables on the left sides. The first equation that gives one wins."""
    found = []
    for divide in (split, _divide_around_offset, _divide):
        values: dict[Term, Term] = {}
        for address, wanted in equations * 2:  # One may be linear only once others are solved.
            if not address.variables <= values.keys():
                values |= _solve_linear(address, wanted, values, divide)
        if divide is not split or are_valid(values).number == 1:
            found.append(values)
    return sorted(found, key=lambda values: -len(values))


def _solve_linear(
    address: Term, wanted: Term, known: Mapping[Term, Term], divide: Callable[[Term, Term], tuple[Term, Term]]
) -> dict[Term, Term]:
    unsolved: dict[Term, Term] = {}
    for moving, stride in strides(address).items():
        part = product(moving)
        if part.variables <= known.keys():
            wanted -= substitute(part, known) * stride
        elif part.kind is Form.VARIABLE:
            unsolved[part] = stride
        else:
            return {}
    if all(estimate(stride) < 0 for stride in unsolved.values()):
        wanted, unsolved = -wanted, {index: -stride for index, stride in unsolved.items()}
    solved = {}
    for index, stride in sorted(unsolved.items(), key=lambda pair: -estimate(pair[1])):
        solved[index], wanted = divide(wanted, stride)
    return {} if wanted.number != 0 or are_valid(solved).number == 0 else solved


def are_valid(values: Mapping[Term, Term]) -> Term:
    """The condition for substituting them: no divisor is below 1, and each is in its variable's range."""
    divisions = (term for term in subterms(values.values()) if term.kind in (Form.FLOOR, Form.MOD))
    divisors = [division.args[1] for division in by_age(divisions)]
    return all_of([not_empty(divisors), within([*values.values()], extents(values))])
