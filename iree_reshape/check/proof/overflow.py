"""Where 64-bit arithmetic may wrap. Terms compute with whole numbers, which is right modulo 2^64.

So a sum or a product needs no wrap until a shift, a division or a comparison sees its high bits. Sizes have
no bound in terms, and wrapping all their arithmetic would hide it from the simplifier. So it is taken not to
overflow, unless it could even when sizes and their products are below 2^32.
"""

from math import prod
from typing import NamedTuple

from iree_reshape.check.proof.indices import mod
from iree_reshape.check.proof.terms import Bound, Form, Term, integer, remembered

DATA = "data"
"""Ends the name of a symbol that is no size, such as an i64 argument."""

_SIZE, _LIMIT = 2**32, 2**63


class _Magnitude(NamedTuple):
    bound: Bound
    has_size: bool = False


def wrapped(value: Term, bits: int) -> Term:
    """An i1 is 0 or 1, and any other integer is signed."""
    half = 0 if bits == 1 else 2 ** (bits - 1)
    return mod(value + half, integer(2**bits)) - half


def fits(value: Term, bits: int = 64, data_is_small: bool = False) -> bool:
    """With `data_is_small`, integer data counts as a size. That tells an address from a hash."""
    if bits < 64:
        half = 0 if bits == 1 else 2 ** (bits - 1)
        return -half <= value.low and value.high < max(half, 2)
    if value.kind in (Form.READ, Form.APPLY, Form.SYMBOL) or -_LIMIT <= value.low <= value.high < _LIMIT:
        return True
    if value.kind is Form.CASE:
        return _branches_fit(value, data_is_small)
    return _magnitude(value, data_is_small).bound < _LIMIT


@remembered
def _branches_fit(case: Term, data_is_small: bool) -> bool:
    return all(fits(branch, 64, data_is_small) for branch in case.args[1:])


def in_range(value: Term) -> Term:
    """What an op sees of a 64-bit value."""
    return value if fits(value) else wrapped(value, 64)


@remembered
def _magnitude(term: Term, data_is_small: bool) -> _Magnitude:
    known, kind = _Magnitude(max(-term.low, term.high)), term.kind
    if known.bound <= _SIZE or term.number is not None:
        return known
    if kind is Form.SUM:
        parts = [_product([_magnitude(x, data_is_small) for x in each], n) for each, n in term.products]
        estimate = _Magnitude(sum(part.bound for part in parts), any(part.has_size for part in parts))
    elif kind is Form.FLOOR:
        bound, has_size = _magnitude(term.args[0], data_is_small)
        estimate = _Magnitude(bound // max(term.args[1].low, 1) + 1, has_size)
    elif kind is Form.CASE:
        estimate = max(_magnitude(branch, data_is_small) for branch in term.args[1:])
    elif kind in (Form.VARIABLE, Form.MOD):  # It is below its extent, or its divisor.
        estimate = _magnitude(term.args[-1], data_is_small)
    elif kind is Form.SYMBOL and term.scopes and known.bound < _LIMIT:  # The position of a static loop.
        estimate = known
    elif data_is_small or (kind is Form.SYMBOL and term.label[0][-1] != DATA):
        estimate = _Magnitude(max(_SIZE, term.low), has_size=True)
    else:
        estimate = _Magnitude(_LIMIT)
    return min(known, estimate)


def _product(factors: list[_Magnitude], coefficient: int) -> _Magnitude:
    sizes = sum(factor.has_size for factor in factors)
    bound = abs(coefficient) * prod(factor.bound for factor in factors)
    return _Magnitude(bound // _SIZE ** max(sizes - 1, 0) + 1, sizes > 0)
