"""Scalar ops on terms. Integer ops on indices and sizes are computed; any other op stays a name."""

import operator
from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple, cast

from iree_reshape.check.proof.conditions import all_of, at_least, case, choose, equal, negation
from iree_reshape.check.proof.indices import IsNatural, floor, join_digits, mod, never_negative
from iree_reshape.check.proof.overflow import fits, in_range, wrapped
from iree_reshape.check.proof.sources import constant, value_of, value_range
from iree_reshape.check.proof.terms import Form, Term, by_age, integer, make, remembered
from iree_reshape.check.snapshot.elements import ElementType, parse_element

_COMBINERS = "addf mulf maximumf minimumf maxnumf minnumf addi muli andi ori xori maxsi minsi maxui minui"
COMMUTATIVE = {*(f"arith.{name}" for name in _COMBINERS.split()), "complex.add", "complex.mul"}
"""These may also fold a reduction in any order."""

BOOLEAN = cast(ElementType, parse_element("i1"))
INDEX = cast(ElementType, parse_element("index"))

_ODD = ("arith.mulf", "arith.extf", "arith.truncf")  # Negating an operand negates the result exactly.
_FIRST_UNSIGNED_PREDICATE = 6
_MODULAR = ("addi", "subi", "muli", "shli", "trunci", "index_cast")  # No high bit reaches a lower one.
_MAX_FACTORS = 64


class Operation(NamedTuple):
    name: str
    operands: tuple[ElementType, ...]
    result: ElementType
    attributes: tuple[tuple[str, Any], ...] = ()

    @property
    def flags(self) -> dict[str, Any]:
        return {name: value for name, value in self.attributes if name != "predicate"}

    def __repr__(self) -> str:
        return self.name


def arithmetic(name: str, element: ElementType, *operands: Term) -> Term:
    """An op whose operands and result have one type."""
    return apply(Operation(name, (element,) * len(operands), element), operands)


def select(condition: Term, then: Term, otherwise: Term, element: ElementType) -> Term:
    return apply(
        Operation("arith.select", (BOOLEAN, element, element), element), (condition, then, otherwise)
    )


def low_bit(value: Term, element: ElementType) -> Term:
    """What IREE reads of an integer mask."""
    return value if element.bits == 1 else apply(Operation("arith.trunci", (element,), BOOLEAN), (value,))


def convert_float(value: Term, source: ElementType, target: ElementType) -> Term:
    name = "arith.extf" if source.bits < target.bits else "arith.truncf"
    return value if source == target else apply(Operation(name, (source,), target), (value,))


@remembered
def apply(operation: Operation, operands: tuple[Term, ...]) -> Term:
    """No identity holds for an op with a flag, which may make its result poison or round it otherwise."""
    simpler = compute_integer(operation, operands)
    if simpler := simpler or (None if operation.flags else _simplified(operation, operands)):
        return simpler
    operands = by_age(operands) if operation.name in COMMUTATIVE else operands
    return make(Form.APPLY, operation, operands, value_range(operation.result))


def _simplified(operation: Operation, operands: tuple[Term, ...]) -> Term | None:
    name = operation.name
    if name == "arith.select" and (operands[0].is_index or operation.result.name == "index"):
        return choose(operands[0], operands[1], operands[2])
    if name == "arith.select" and operands[1] is operands[2]:
        return operands[1]
    if name in ("arith.mulf", "arith.divf") and _is_one(operands[1]):
        return operands[0]
    if name == "arith.mulf" and _is_one(operands[0]):
        return operands[1]
    if name == "arith.subf":
        negated = arithmetic("arith.negf", operation.result, operands[1])
        return apply(operation._replace(name="arith.addf"), (operands[0], negated))
    if name == "arith.extf" and operands[0].kind is Form.CONSTANT:
        return constant(float(value_of(operands[0])), operation.result)
    if name == "arith.trunci" and operands[0].kind is Form.APPLY:
        inner = operands[0].label
        if (inner.name, inner.operands, inner.flags) == ("arith.extui", (operation.result,), operation.flags):
            return operands[0].args[0]
    if name == "arith.negf" and _is_negation(operands[0]):
        return operands[0].args[0]
    is_odd = name in _ODD and operation.result.bits >= 16  # A narrow float may have no sign.
    for position, operand in enumerate(operands):
        if is_odd and _is_negation(operand):
            positive = apply(operation, (*operands[:position], *operand.args, *operands[position + 1 :]))
            return arithmetic("arith.negf", operation.result, positive)
    return None


def _is_one(term: Term) -> bool:
    return term.kind is Form.CONSTANT and value_of(term) == 1


def _is_negation(term: Term) -> bool:
    is_plain = term.kind is Form.APPLY and term.label.name == "arith.negf" and not term.label.flags
    return is_plain and term.label.result.bits >= 16


def compute_integer(
    operation: Operation, operands: tuple[Term, ...], is_natural: IsNatural = never_negative
) -> Term | None:
    """None if the op stays a name."""
    if any(element.kind != "int" for element in (*operation.operands, operation.result)):
        return None
    name, source = operation.name.removeprefix("arith."), operation.operands[0]
    flags, bits = operation.flags, operation.result.bits
    if flags and (set(flags) != {"overflowFlags"} or bits == 1):
        return None
    if name in ("extsi", "index_cast") and 1 < source.bits <= bits:
        return operands[0]
    if source.name != "index" and not all(operand.is_index for operand in operands):
        return None
    if source.bits == 1 and name in _LOGIC:
        return _LOGIC[name](*operands)
    if source.bits == 64 and (flags or name not in _MODULAR):
        operands = tuple(map(in_range, operands))
    predicate = dict(operation.attributes).get("predicate", 0)
    if name.endswith("ui") or predicate >= _FIRST_UNSIGNED_PREDICATE:
        values = [x if is_natural(x) else unsigned(x, source.bits) for x in operands]
    else:
        values = [-x if source.bits == 1 else x for x in operands]
    if name == "cmpi":
        return _PREDICATES[predicate](*values)
    result = _exact(name, values, source.bits, is_natural)
    if result is None:
        return None
    if flags:  # They change nothing if it can't overflow.
        is_natural_enough = "nuw" not in flags["overflowFlags"] or all(map(never_negative, [*values, result]))
        return result if is_natural_enough and fits(result, bits) else None
    if fits(result, bits, data_is_small=name in _MODULAR):
        return result
    if bits == 64 and name.endswith("ui"):
        return case(2**63 - 1 - result, result, result - 2**64)
    return wrapped(result, bits)


def unsigned(value: Term, bits: int) -> Term:
    return case(value, value, value + 2**bits)


def _exact(name: str, values: list[Term], bits: int, is_natural: IsNatural) -> Term | None:
    """The result before it wraps. A divisor is not 0: the interpreter requires that."""
    if name == "muli" and prod(sum(len(x) for x, _ in value.products) for value in values) > _MAX_FACTORS:
        return None  # Repeated squaring would make a polynomial explode.
    if name in _TOTAL:
        return _TOTAL[name](*values)
    if len(values) != 2:
        return None
    left, right = values
    if name in ("shli", "shrsi", "shrui") and right.number is not None and 0 <= right.number < bits:
        return left * 2**right.number if name == "shli" else floor(left, integer(2**right.number))
    if name == "andi":
        masks = [(x, y.number + 1) for x, y in (values, values[::-1]) if y.number is not None]
        return next((mod(x, integer(size)) for x, size in masks if size > 0 and size.bit_count() == 1), None)
    divide = _DIVISIONS.get(name[:-2])
    if divide is None or not (name.endswith("ui") or is_natural(right)):
        return None
    if name in ("divsi", "remsi") and not is_natural(left):  # These round towards 0.
        return case(left, divide(left, right), -divide(-left, right))
    return divide(left, right)


def maximum(left: Term, right: Term) -> Term:
    return case(left - right, left, right)


def minimum(left: Term, right: Term) -> Term:
    return case(left - right, right, left)


_Formula = Callable[..., Term]
_TOTAL: dict[str, _Formula] = {
    "addi": lambda left, right: join_digits(left + right),
    "subi": operator.sub,
    "muli": operator.mul,
    **dict.fromkeys(("maxsi", "maxui"), maximum),
    **dict.fromkeys(("minsi", "minui"), minimum),
    **{cast: lambda value: value for cast in ("extsi", "extui", "trunci", "index_cast", "index_castui")},
}
_DIVISIONS: dict[str, _Formula] = {
    "div": floor,
    "floordiv": floor,
    "ceildiv": lambda value, divisor: floor(value + divisor - 1, divisor),
    "rem": mod,
}
_LOGIC: dict[str, _Formula] = {
    "andi": lambda left, right: all_of([left, right]),
    "ori": lambda left, right: choose(left, integer(1), right),
    "xori": lambda left, right: choose(left, negation(right), right),
}
_ORDERINGS: tuple[_Formula, ...] = (
    lambda left, right: at_least(right - 1, left),
    lambda left, right: at_least(right, left),
    lambda left, right: at_least(left - 1, right),
    at_least,
)
_PREDICATES: tuple[_Formula, ...] = (equal, lambda x, y: negation(equal(x, y)), *_ORDERINGS, *_ORDERINGS)
