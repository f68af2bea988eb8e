"""arith, math, complex and affine. Each works alike on one scalar and on an array of them."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, evaluates
from iree_reshape.check.failures import BadData, Undecidable, Violation
from iree_reshape.check.snapshot.elements import Array, ElementType, fill_in, show_shape, widen
from iree_reshape.check.snapshot.program import CONSTANTS, Op

# Takes the first operand's element type, then the operands. The caller rounds or wraps the result.
Formula = Callable[..., Array]
FORMULAS: dict[str, Formula] = {}


def _define(
    dialect: str, view: Callable[[ElementType, Array], Array], **functions: Callable[..., Array]
) -> None:
    def formula(function: Callable[..., Array]) -> Formula:
        return lambda element, *operands: function(*(view(element, operand) for operand in operands))

    FORMULAS.update({f"{dialect}.{name}": formula(function) for name, function in functions.items()})


def _as_is(_: ElementType, values: Array) -> Array:
    return values


def _wide(_: ElementType, values: Array) -> Array:
    return widen(values)


def _ordering_zeros(choose: Callable[..., Array], prefer_negative: bool) -> Callable[..., Array]:
    """NumPy's choice between 0.0 and -0.0 depends on the operands' order and layout."""

    def chosen(left: Array, right: Array) -> Array:
        tied = np.where(np.signbit(left) == prefer_negative, left, right)
        return np.where(left == right, tied, choose(left, right))

    return chosen


def truncating_divide(left: Array, right: Array) -> Array:
    return (left - np.fmod(left, right)) // right


def ceiling_divide(left: Array, right: Array) -> Array:
    return left // right + (left % right != 0)


def _from_libm(function: Callable[[float], float]) -> Callable[[Array], Array]:
    # NumPy has no erf; frompyfunc at least keeps the loop over the elements in C.
    return lambda values: np.asarray(np.frompyfunc(function, 1, 1)(values), np.float64)


def _count_ones(values: Array) -> Array:
    raw = np.array(values, np.uint64, order="C")[..., None].view(np.uint8)
    return np.unpackbits(raw, axis=-1).sum(axis=-1, dtype=np.int64)


def _leading_zeros(element: ElementType, values: Array) -> Array:
    smeared = element.unsigned(values)
    for shift in (1, 2, 4, 8, 16, 32):
        smeared = smeared | smeared >> np.uint64(shift)
    return element.bits - _count_ones(smeared)


def _complex_product(left: Array, right: Array) -> Array:
    # By parts: NumPy's own product fuses the multiply and add on some layouts only.
    real = left.real * right.real - left.imag * right.imag
    product = np.array(real, np.complex128)
    product.imag = left.real * right.imag + left.imag * right.real
    return product


def _to_integer(values: Array) -> Array:
    # Out of range is poison; any answer will do as long as every layout gives the same.
    bounded = np.clip(np.nan_to_num(values), -(2.0**63), 2.0**64 - 2048)
    return np.where(bounded >= 2.0**63, bounded - 2.0**64, bounded).astype(np.int64)


# fmt: off
_define(
    "arith", _as_is,
    addf=np.add, subf=np.subtract, mulf=np.multiply, divf=np.divide, negf=np.negative,
    andi=np.bitwise_and, ori=np.bitwise_or, xori=np.bitwise_xor, select=np.where,
)
_define(
    "arith", _wide,
    remf=np.fmod, extf=np.asarray, truncf=np.asarray, convertf=np.asarray,
    fptosi=_to_integer, fptoui=_to_integer,
    maximumf=_ordering_zeros(np.maximum, False), minimumf=_ordering_zeros(np.minimum, True),
    maxnumf=_ordering_zeros(np.fmax, False), minnumf=_ordering_zeros(np.fmin, True),
)
_SIGNED: dict[str, Any] = {
    "divsi": truncating_divide, "remsi": np.fmod, "floordivsi": np.floor_divide, "ceildivsi": ceiling_divide,
    "maxsi": np.maximum, "minsi": np.minimum, "shrsi": np.right_shift,
    "addi": np.add, "subi": np.subtract, "muli": np.multiply,
}
_UNSIGNED: dict[str, Any] = {
    "divui": np.floor_divide, "remui": np.remainder, "ceildivui": ceiling_divide,
    "maxui": np.maximum, "minui": np.minimum, "shrui": np.right_shift, "shli": np.left_shift,
}
INTEGER_FUNCTIONS: dict[str, Any] = {**_SIGNED, **_UNSIGNED}
_define(
    "arith", ElementType.signed, **_SIGNED,
    extsi=np.asarray, trunci=np.asarray, index_cast=np.asarray, sitofp=np.asarray,
)
_define(
    "arith", ElementType.unsigned, **_UNSIGNED, extui=np.asarray, index_castui=np.asarray, uitofp=np.asarray
)
_define(
    "math", _wide,
    absf=np.abs, ceil=np.ceil, floor=np.floor, trunc=np.trunc, roundeven=np.rint, copysign=np.copysign,
    round=lambda x: np.trunc(x) + np.copysign(np.abs(x - np.trunc(x)) >= 0.5, x),
    sqrt=np.sqrt, rsqrt=lambda x: 1 / np.sqrt(x), cbrt=np.cbrt, powf=np.power, fpowi=np.power,
    exp=np.exp, exp2=np.exp2, expm1=np.expm1, log=np.log, log2=np.log2, log10=np.log10, log1p=np.log1p,
    sin=np.sin, cos=np.cos, tan=np.tan, asin=np.arcsin, acos=np.arccos, atan=np.arctan, atan2=np.arctan2,
    sinh=np.sinh, cosh=np.cosh, tanh=np.tanh, asinh=np.arcsinh, acosh=np.arccosh, atanh=np.arctanh,
    erf=_from_libm(math.erf), erfc=_from_libm(math.erfc), fma=lambda x, y, z: x * y + z, clampf=np.clip,
    isnan=np.isnan, isinf=np.isinf, isfinite=np.isfinite,
)
_define(
    "math", ElementType.signed,
    absi=np.abs, ipowi=lambda x, y: np.where((y < 0) & (np.abs(x) != 1), 0, np.power(x, np.abs(y))),
)
_define("math", ElementType.unsigned, ctpop=_count_ones)
_define(
    "complex", _wide,
    add=np.add, sub=np.subtract, mul=_complex_product, div=np.divide, neg=np.negative, conj=np.conj,
    re=np.real, im=np.imag, abs=np.abs, angle=np.angle, eq=np.equal, neq=np.not_equal, pow=np.power,
    exp=np.exp, expm1=np.expm1, log=np.log, log1p=np.log1p, sqrt=np.sqrt, rsqrt=lambda z: 1 / np.sqrt(z),
    sin=np.sin, cos=np.cos, tan=np.tan, tanh=np.tanh,
)
# fmt: on
FORMULAS["math.ctlz"] = _leading_zeros
FORMULAS["math.cttz"] = lambda element, x: _count_ones(
    element.unsigned(~element.signed(x) & (element.signed(x) - 1))
)

DIVISIONS = {f"arith.{name}" for name in INTEGER_FUNCTIONS if "div" in name or "rem" in name}
_ORDERINGS = (operator.lt, operator.le, operator.gt, operator.ge)
INTEGER_PREDICATES = (operator.eq, operator.ne, *_ORDERINGS, *_ORDERINGS)
_FIRST_UNSIGNED_PREDICATE = 6
_ORDERED_PREDICATES: tuple[Callable[[Array, Array], Array], ...] = (
    lambda x, y: (x < y) & False,
    operator.eq,
    operator.gt,
    operator.ge,
    operator.lt,
    operator.le,
    lambda x, y: (x < y) | (x > y),
    lambda x, y: (x == x) & (y == y),
)


def _require_one_shape(machine: Machine, op: Op, operands: list[Array]) -> None:
    if machine.types[op.results[0]].shape is None:
        return
    tensors = zip(op.operands, operands, strict=True)
    shapes = {array.shape for value, array in tensors if machine.types[value].shape is not None}
    if len(shapes) > 1:
        raise Violation(f"the operands' shapes differ: {' and '.join(map(show_shape, sorted(shapes)))}")


@evaluates(*FORMULAS)
def _formula(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    _require_one_shape(machine, op, operands)
    if op.attributes.get("roundingmode"):
        raise Undecidable(f"unsupported rounding mode in {op.name}")
    if op.name in DIVISIONS and machine.anywhere(operands[1] == 0):
        raise BadData("division by zero", op.operands[1:], "zero")
    result = FORMULAS[op.name](machine.element(op.operands[0]), *operands)
    return [machine.element(op.results[0]).cast(result)]


@evaluates(*CONSTANTS)
def _constant(machine: Machine, op: Op, _: list[Array]) -> list[Array]:
    return [machine.constant(op.attributes["value"], machine.types[op.results[0]])]


@evaluates("arith.cmpi")
def _compare_integers(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    _require_one_shape(machine, op, operands)
    predicate, element = op.attributes["predicate"], machine.element(op.operands[0])
    view = element.unsigned if predicate >= _FIRST_UNSIGNED_PREDICATE else element.signed
    return [INTEGER_PREDICATES[predicate](*map(view, operands))]


@evaluates("arith.cmpf")
def _compare_floats(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    _require_one_shape(machine, op, operands)
    predicate, (left, right) = op.attributes["predicate"], map(widen, operands)
    if predicate < len(_ORDERED_PREDICATES):
        return [_ORDERED_PREDICATES[predicate](left, right)]
    # ueq, ugt, uge, ult, ule, une, uno and true negate one, ole, olt, oge, ogt, oeq, ord and false.
    return [~_ORDERED_PREDICATES[(6, 5, 4, 3, 2, 1, 7, 0)[predicate - 8]](left, right)]


@evaluates("arith.bitcast", "complex.bitcast", "tensor.bitcast")
def _bitcast(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    source, target = (machine.types[value].element for value in (*op.operands, *op.results))
    return [target.from_bytes(source.to_bytes(operands[0]), operands[0].size).reshape(operands[0].shape)]


@evaluates("complex.create")
def _create_complex(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    return [machine.element(op.results[0]).from_parts(*operands)]


@evaluates("affine.apply", "affine.min", "affine.max")
def _affine(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    choose = np.minimum if op.name == "affine.min" else np.maximum
    return [np.asarray(functools.reduce(choose, op.attributes["map"].evaluate(operands)), np.int64)]


def delinearize(op: Op, operands: Sequence[Any]) -> list[Any]:
    """Also used on symbolic sizes, so it keeps to Python's operators."""
    rest, basis = operands[0], fill_in(op.attributes["static_basis"], operands[1:])
    digits: list[Any] = []
    for size in basis[::-1][: len(op.results) - 1]:  # The outermost bound is optional and unused.
        digits.insert(0, rest % size)
        rest = rest // size
    return [rest, *digits]


def linearize(op: Op, operands: Sequence[Any]) -> Any:
    digits, dynamic_basis = op.segments(operands)
    basis = fill_in(op.attributes["static_basis"], dynamic_basis)
    total = digits[0] if digits else 0
    for digit, size in zip(digits[1:], basis[len(basis) - len(digits) + 1 :], strict=True):
        total = total * size + digit
    return total


@evaluates("affine.delinearize_index")
def _delinearize(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    if any(machine.anywhere(size <= 0) for size in operands[1:]):
        raise Violation("the basis is not positive")
    return delinearize(op, operands)


@evaluates("affine.linearize_index")
def _linearize(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    return [np.asarray(linearize(op, operands), np.int64)]
