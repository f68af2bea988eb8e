"""Evaluates terms that read nothing but dense constants, to compare a constant with a rearranged copy."""

from collections.abc import Iterable, Mapping
from math import prod

import numpy as np

from iree_reshape.check.proof.sources import value_of
from iree_reshape.check.proof.terms import INDEX_KINDS, Form, Term, by_age, subterms
from iree_reshape.check.snapshot.elements import Array

_MAX_POINTS = 2**22
_MAX_INDEX = 2**62  # NumPy's integers wrap, and those of terms don't.


def evaluate(term: Term, values: Mapping[Term, Array]) -> Array:
    """`values` has the unknowns, and any other subterm that is neither arithmetic nor constant."""
    known = dict(values)

    def value(term: Term) -> Array:
        if term not in known:
            known[term] = compute(term)
        return known[term]

    def compute(term: Term) -> Array:
        if term.kind is Form.CONSTANT:
            return value_of(term)
        if term.kind is Form.SUM:
            return sum(count * prod(map(value, factors)) for factors, count in term.products)
        args = [value(arg) for arg in term.args]
        if term.kind is Form.READ:
            found, element = term.label.source.table.take(args[0], mode="clip"), term.label.element
            return found.astype(np.int64) if element.kind == "int" else found
        if term.kind is Form.CASE:
            return np.where(args[0] >= 0, args[1], args[2])
        divisor = np.maximum(args[1], 1)
        return args[0] // divisor if term.kind is Form.FLOOR else args[0] % divisor

    return value(term)


def _is_closed(term: Term) -> bool:
    return all(
        (each.kind is Form.READ and each.label.source.table is not None)
        or each.kind is Form.CONSTANT
        or (
            each.kind in INDEX_KINDS
            and each.kind is not Form.SYMBOL
            and max(-each.low, each.high) < _MAX_INDEX
        )
        for each in subterms([term])
    )


def are_equal_everywhere(left: Term, right: Term, premises: Iterable[Term]) -> bool:
    """By trying every index at which the premises hold. False if there are too many."""
    indices = by_age(left.variables | right.variables)
    shape = [int(index.high) + 1 for index in indices] if _is_closed(left) and _is_closed(right) else None
    if shape is None or prod(shape) > _MAX_POINTS:
        return False
    values = dict(zip(indices, np.indices(shape, np.int64, sparse=True), strict=True))
    first, second = (np.asarray(evaluate(term, values))[..., None] for term in (left, right))
    if first.dtype != second.dtype:
        return False
    differ = (first.view(np.uint8) != second.view(np.uint8)).any(-1)
    for premise in premises:
        if premise.variables <= values.keys() and _is_closed(premise):
            differ = differ & (evaluate(premise, values) >= 1)
    return not differ.any()
