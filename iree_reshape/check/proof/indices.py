"""Division and remainder of index terms, simplified so that a reshape and its inverse cancel.

    (i * 8 + j) // 8 = i   if j < 8          (k // 8) * 8 + k % 8 = k

Every rule is exact for a positive divisor. What the rules miss is left to the solver.
"""

from collections.abc import Callable, Iterator, Sequence
from math import gcd, inf, isinf

from iree_reshape.check.proof.terms import (
    Bound,
    Form,
    Product,
    Term,
    integer,
    make,
    polynomial,
    product,
    remembered,
)

IsNatural = Callable[[Term], bool]
"""Says whether a term is known not to be negative."""


def linearize(indices: Sequence[Term], shape: Sequence[Term]) -> Term:
    address = integer(0)
    for index, size in zip(indices, shape, strict=True):
        address = address * size + index
    return join_digits(address)


def delinearize(address: Term, shape: Sequence[Term]) -> list[Term]:
    indices: list[Term] = []
    for size in shape[:0:-1]:
        indices.insert(0, mod(address, size))
        address = floor(address, size)
    return [address, *indices] if shape else []


@remembered
def floor(value: Term, divisor: Term) -> Term:
    if divisor.high <= 0:
        return integer(0)  # An index into an empty tensor, which is never used.
    quotient, rest = split(value, divisor)
    if _is_below(rest, divisor):
        return quotient
    if rest.number == -1 or _is_below(rest + divisor, divisor):
        return quotient - 1
    for groups, _, _, smaller in _regroupings(rest, divisor):
        return quotient + floor(groups, smaller)
    offset = dict(rest.products).get((), 0)
    if (inner := rest - offset).kind is Form.FLOOR:
        return quotient + floor(inner.args[0] + inner.args[1] * offset, inner.args[1] * divisor)
    if rest.kind is Form.MOD and (count := exact_quotient(rest.args[1], divisor)):
        return quotient + mod(floor(rest.args[0], divisor), count)
    divisors = (max(divisor.low, 1), divisor.high)
    ends = [_floor_bound(end, by) for end in (rest.low, rest.high) for by in divisors]
    return quotient + make(Form.FLOOR, None, (rest, divisor), (min(ends), max(ends)))


def _floor_bound(end: Bound, divisor: Bound) -> Bound:
    return end if isinf(end) else -(end < 0) if isinf(divisor) else end // divisor


@remembered
def mod(value: Term, divisor: Term) -> Term:
    if divisor.high <= 0:
        return integer(0)
    _, rest = split(value, divisor)
    if divisor.number == 2**64:  # Or the coefficients of a hash would grow with each step.
        rest = polynomial({x: (count + 2**63) % 2**64 - 2**63 if x else count for x, count in rest.products})
    if _is_below(rest, divisor):
        return rest
    if rest.number == -1 or _is_below(rest + divisor, divisor):
        return rest + divisor
    for groups, size, inside, smaller in _regroupings(rest, divisor):
        return mod(groups, smaller) * size + inside
    for inner, scale in _remainders_in(rest):
        if exact_quotient(scale * inner.args[1], divisor):
            return mod(rest + scale * (inner.args[0] - inner), divisor)
    return make(Form.MOD, None, (rest, divisor), (0, divisor.high - 1))


@remembered
def join_digits(value: Term) -> Term:
    """Puts `k % c` together with `(k // c) * c`, or with `(k // c % d) * c`."""
    remainders = list(_remainders_in(value))
    present = set(value.products)
    for digit, scale in remainders:
        whole, size = digit.args
        above = floor(whole, size)
        choices = [(above, None), *((mod(above, other.args[1]), other.args[1]) for other, _ in remainders)]
        for upper, count in choices:
            part = upper * size * scale
            if part.args and present.issuperset(each for each in part.products if each[0]):
                joined = whole if count is None else mod(whole, size * count)
                if _weight(shorter := value - part + (joined - digit) * scale) < _weight(value):
                    return join_digits(shorter)
    return value


@remembered
def _weight(value: Term) -> int:
    """The number of divisions."""
    inner = sum(map(_weight, value.args)) if value.kind in (Form.SUM, Form.FLOOR, Form.MOD) else 0
    return inner + (value.kind in (Form.FLOOR, Form.MOD))


def _remainders_in(value: Term) -> Iterator[tuple[Term, Term]]:
    """Each remainder that is a factor of `value`, with what it is multiplied by."""
    for inner in value.args if value.kind is Form.SUM else (value,):
        if inner.kind is Form.MOD:
            yield inner, _split_by_product(value, (inner,), 1)[0]


@remembered
def without_remainders(value: Term) -> Term:
    """With `k - (k // c) * c` for each `k % c`. More equal sums look alike in this form."""
    for inner, scale in _remainders_in(value):
        whole, size = inner.args
        return without_remainders(value + scale * (whole - floor(whole, size) * size - inner))
    return value


def _regroupings(value: Term, divisor: Term) -> Iterator[tuple[Term, Term, Term, Term]]:
    """(groups, size, inside, divisor / size) with value = groups * size + inside, and inside below size."""
    for stride in strides(value).values():
        size = stride if len(divisor.products) > 1 else _common_factor(stride, divisor)
        if size.number != 1 and size.low >= 0 and (smaller := exact_quotient(divisor, size)):
            groups, inside = split(value, size)
            if _is_below(inside, size):
                yield groups, size, inside, smaller


def strides(value: Term) -> dict[Product, Term]:
    """For each product of factors that hold a variable, what it is multiplied by."""
    found: dict[Product, dict[Product, int]] = {}
    for factors, count in value.products:
        moving = tuple(factor for factor in factors if factor.variables)
        found.setdefault(moving, {})[tuple(factor for factor in factors if not factor.variables)] = count
    return {moving: polynomial(stride) for moving, stride in found.items()}


def _common_factor(left: Term, right: Term) -> Term:
    products = left.products + right.products
    shared = [x for x in dict.fromkeys(products[0][0]) if all(x in factors for factors, _ in products)]
    return product(shared) * gcd(*(count for _, count in products))


@remembered
def split(value: Term, divisor: Term) -> tuple[Term, Term]:
    """(q, r) with value = q * divisor + r, where q takes the parts that the divisor divides."""
    if len(divisor.products) == 1:
        quotient, rest = _split_by_product(value, *divisor.products[0])
        if divisor.number:
            quotient += dict(rest.products).get((), 0) // divisor.number
    else:
        quotient = integer(0)
        for moving, stride in strides(value).items():
            quotient += product(moving) * (exact_quotient(stride, divisor) or 0)
    return quotient, value - quotient * divisor


def _split_by_product(value: Term, divisor: Product, count: int) -> tuple[Term, Term]:
    quotient, rest = {}, {}
    for factors, coefficient in value.products:
        left = list(factors)
        for factor in divisor:
            if factor in left:
                left.remove(factor)
        if coefficient % count == 0 and len(left) + len(divisor) == len(factors):
            quotient[tuple(left)] = coefficient // count
        else:
            rest[factors] = coefficient
    return polynomial(quotient), polynomial(rest)


@remembered
def exact_quotient(value: Term, divisor: Term) -> Term | None:
    """By long division. None if something is left over."""
    if not divisor.products:
        return None
    leading = max(divisor.products, key=lambda pair: (len(pair[0]), [x.serial for x in pair[0]]))
    quotient = integer(0)
    while value.products:
        step, _ = _split_by_product(value, *leading)
        if not step.products:
            return None
        quotient, value = quotient + step, value - step * divisor
    return quotient


@remembered
def _is_below(value: Term, limit: Term) -> bool:
    """`limit` is positive, so none of its factors is 0."""
    if not value.products or (never_negative(value) and never_negative(limit - 1 - value)):
        return True
    (factors, count), *others = limit.products
    if others or value.high < 0 or any(factor.low < 0 for factor in factors):
        return False
    return any(_is_below(value, product(factors[:x] + factors[x + 1 :]) * count) for x in range(len(factors)))


@remembered
def never_negative(value: Term) -> bool:
    """False means only that the ranges of the variables and the symbols don't show it."""
    if value.low >= 0 or value.high < 0:
        return value.low >= 0
    lowest = _extreme(value, False) if value.unknowns != value.variables else None
    return lowest is not None and lowest.low >= 0


@remembered
def _extreme(value: Term, highest: bool) -> Term | None:
    """A bound in terms of the sizes, such as `n * 8 - 1` for `i * 8 + j`."""
    if not value.variables and value.kind not in (Form.SUM, Form.MOD):
        return value
    if value.kind is Form.VARIABLE or value.kind is Form.MOD:
        return value.args[-1] - 1 if highest else integer(0)
    if value.kind is Form.FLOOR and not value.args[1].variables and (end := _extreme(value.args[0], highest)):
        return floor(end, value.args[1])
    if value.kind is not Form.SUM:
        limit = value.high if highest else value.low
        return None if abs(limit) == inf else integer(int(limit))
    total = integer(0)
    for factors, count in value.products:
        ends = [_extreme(factor, highest == (count > 0)) for factor in factors]
        known = [end for end in ends if end is not None]
        is_monotone = len(factors) == 1 or all(factor.low >= 0 for factor in factors)
        if len(known) < len(ends) or not (is_monotone or tuple(known) == factors):
            return None
        if len(factors) > 1 and highest != (count > 0) and tuple(known) != factors:
            known = known if all(end.low >= 0 for end in known) else [integer(0)]
        total += product(known) * count
    return total
