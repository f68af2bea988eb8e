"""What kernels do with whole vectors: functions, the steps of reductions, and moves across lanes."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import log, tau

from iree_reshape.kernels.emitting.code import Register
from iree_reshape.kernels.grouping.bodies import OPS

# Minimax fits. The first is of (exp(x) - 1) / x for |x| <= ln(2) / 2, and the others of erf(x) / x in x * x.
_EXP = (0.999999705, 0.499991461, 0.166676401, 0.0418983908, 0.0082902295)
_ERF_ABOVE = (1.12837915, 0.190408147, 0.0527489233, 0.00376568401, 0.000284883328, 2.0500616e-06)
_ERF_BELOW = (1.0, 0.502077567, 0.114109786, 0.0149693502, 0.00116255017, 3.80914827e-05)
_ERF_IS_ONE = 4.6
_LN2_HIGH = 0.693359375
"""It has so few digits that its multiples are exact."""
_ROUNDER = 1.5 * 2**23 + 126
"""Added to x, it leaves the nearest integer in the low bits, as the exponent field of half its power of 2."""
_DOUBLE_ROUNDER = 1.5 * 2**52


def _polynomial(x: Register, coefficients: Sequence[float]) -> Register:
    total = x.code.fma(x, coefficients[-1], coefficients[-2])
    for coefficient in reversed(coefficients[:-2]):
        total = x.code.fma(total, x, coefficient)
    return total


def exp(x: Register, is_negative: bool = False) -> Register:
    """Of an f32, to 2e-7. A result below 2e-38 is 0."""
    x = x.at_least(-87.3) if is_negative else x.at_least(-87.3).at_most(89.5)
    shifted = x.code.fma(x, 1 / log(2), _ROUNDER)
    power = shifted - _ROUNDER
    rest = x.code.fma(power, _LN2_HIGH - log(2), x.code.fma(power, -_LN2_HIGH, x))
    half_scale = (shifted.cast("bitcast", "i32") << 23).cast("bitcast", "f32")
    return _polynomial(rest, [2 * x for x in (1, *_EXP)]) * half_scale


def erf(x: Register) -> Register:
    """Of an f32, to 4e-7."""
    x = x.at_least(-_ERF_IS_ONE).at_most(_ERF_IS_ONE)
    return (x * _polynomial(x * x, _ERF_ABOVE) / _polynomial(x * x, _ERF_BELOW)).at_least(-1).at_most(1)


def _wave(name: str, x: Register) -> Register:
    """MLIR's sine and cosine take whole turns off in f32, and so are off by 0.01 at 100,000."""
    wide = x.cast("extf", "f64")
    turns = wide * (1 / tau) + _DOUBLE_ROUNDER - _DOUBLE_ROUNDER
    return x.code.apply(OPS[name], (wide - turns * tau).cast("truncf", "f32"))


FUNCTIONS: dict[str, Callable[[Register], Register]] = {
    "exp": exp,
    "erf": erf,
    **{name: partial(_wave, name) for name in ("sin", "cos")},
}
"""These are faster or more precise than MLIR's."""


def combine(combiner: str, total: Register, element: Register) -> Register:
    """One step of a reduction."""
    if combiner == "max":
        return total.at_least(element)
    if combiner in ("maximumf", "minimumf"):
        # LLVM's own takes twice the instructions on x86, to tell 0.0 from -0.0.
        integer = total.type.replace("f", "i")
        best = total.at_least(element) if combiner == "maximumf" else total.at_most(element)
        is_nan = element.is_("unordered", element).cast("extsi", integer)
        return (best.cast("bitcast", integer) | is_nan).cast("bitcast", total.type)
    return total.code.apply(OPS[combiner], total, element)


def combine_all(combiner: str, values: Sequence[Register]) -> Register:
    return reduce(lambda total, element: combine(combiner, total, element), values)


def across_lanes(combiner: str, vector: Register) -> Register:
    code = vector.code
    while vector.lanes > 1:
        half = vector.lanes // 2
        low, high = (code.shuffle(vector, vector, range(first, first + half)) for first in (0, half))
        vector = combine(combiner, low, high)
    return code.lane(vector, 0)


def transpose(rows: Sequence[Register]) -> list[Register]:
    """Of as many vectors as each has lanes. It works within 128 bits first, where shuffles are cheapest."""
    code, size, rows = rows[0].code, len(rows), list(rows)
    part = min(size, 4)
    low = [first + lane // 2 + lane % 2 * size for first in range(0, size, part) for lane in range(part)]
    for _ in range(part.bit_length() - 1):
        pairs = [
            (rows[first + x], rows[first + x + part // 2])
            for first in range(0, size, part)
            for x in range(part // 2)
        ]
        rows = [
            code.shuffle(*pair, [lane + offset for lane in low])
            for pair in pairs
            for offset in (0, part // 2)
        ]
    while part < size:
        low = [lane - part + size if lane & part else lane for lane in range(size)]
        rows = [
            code.shuffle(rows[x & ~part], rows[x | part], [lane + (x & part) for lane in low])
            for x in range(size)
        ]
        part *= 2
    return rows
