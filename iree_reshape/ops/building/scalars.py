"""Integer arithmetic that is folded as it is put together, and built only if something needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.attributes import attributes_of, i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops.arith import (
    COMPARE,
    COMPARISONS,
    INTEGER_OPS,
    INTEGER_PREDICATES,
    SELECT,
    comparison_of,
)
from iree_reshape.ops.building import spelling
from iree_reshape.ops.catalog import ASSUME, CONSTANT, DIM


class Constant(NamedTuple):
    number: int
    """Signed, so `true` is -1."""
    type: ir.Type


class Unknown(NamedTuple):
    """An element that only a load from the tensor can give, because of `blocker`."""

    blocker: ir.Operation | None
    refusal: Refusal


@dataclass(eq=False)
class Pending:
    """An op that may be built before `anchor`, the tensor op whose work it does."""

    name: str
    operands: Sequence["Scalar"]
    type: ir.Type
    attributes: Mapping[str, ir.Attribute]
    anchor: ir.Operation
    built: ir.Value | None = None


Scalar: TypeAlias = Constant | Unknown | Pending | ir.Value

ARITHMETIC = frozenset({COMPARE, *INTEGER_OPS})
_SIZES = (DIM, "hal.buffer_view.dim")
_KEEP_SIGN = (ASSUME, *(f"arith.{x}" for x in ("index_cast", "addi", "muli", "divsi", "divui", "floordivsi")))
_MAX_DEPTH = 6


def width(type_: ir.Type) -> int:
    """0 for all but the integers that IREE's host code computes with natively."""
    if isinstance(type_, ir.IndexType):
        return 64
    bits = type_.width if isinstance(type_, ir.IntegerType) and type_.is_signless else 0
    return bits if bits in (1, 32, 64) else 0


def constant(number: int, type_: ir.Type) -> Constant:
    half = 1 << (width(type_) - 1)
    return Constant((number + half) % (2 * half) - half, type_)


def apply(op: ir.Operation, operands: Sequence[Scalar], type_: ir.Type, anchor: ir.Operation) -> Scalar:
    """What the `ARITHMETIC` op `op` gives for other operands."""
    if (folded := fold(op, operands, type_)) is not None:
        return folded
    return first_unknown(operands) or Pending(op.name, operands, type_, attributes_of(op), anchor)


def choose(index: Scalar, options: Sequence[Scalar], anchor: ir.Operation) -> Scalar:
    """`options[index]`. An index that is out of bounds is undefined, so it may give any."""
    if isinstance(index, Constant):
        return options[index.number % len(options)]
    if unknown := first_unknown([index, *options]):
        return unknown
    chosen, boolean = options[0], ir.IntegerType.get_signless(1)
    for number, option in enumerate(options[1:], 1):
        operands = index, Constant(number, _type_of(index))
        is_it = Pending(COMPARE, operands, boolean, {"predicate": i64(INTEGER_PREDICATES["=="])}, anchor)
        chosen = Pending(SELECT, (is_it, option, chosen), _type_of(option), {}, anchor)
    return chosen


def first_unknown(scalars: Sequence[Scalar]) -> Unknown | None:
    return next((scalar for scalar in scalars if isinstance(scalar, Unknown)), None)


def fold(op: ir.Operation, operands: Sequence[Scalar], type_: ir.Type) -> Scalar | None:
    """A constant or one of the operands; None if the op is needed."""
    name, first = op.name, operands[0]
    if name == SELECT:
        if isinstance(first, Constant):
            return operands[1 if first.number else 2]
        return operands[1] if _same(operands[1], operands[2]) else None
    if name == COMPARE:
        outcome = _compare(op.attributes["predicate"].value, *operands)
        return None if outcome is None else constant(outcome, type_)
    constants = [operand for operand in operands if isinstance(operand, Constant)]
    if len(constants) < len(operands):
        is_neutral = constants and constants[0].number == {"arith.addi": 0, "arith.muli": 1}.get(name)
        return operands[isinstance(first, Constant)] if is_neutral else None
    try:
        numbers = (_unsigned(x) if name.endswith("ui") else x.number for x in constants)
        return constant(INTEGER_OPS[name].compute(*numbers), type_)
    except ZeroDivisionError:
        return None


def build(scalar: Scalar, user: ir.Operation) -> ir.Value:
    """It does not recurse, as a chain can be as long as the block."""
    pending = [scalar] if isinstance(scalar, Pending) else []
    while pending:
        top = pending[-1]
        if missing := [x for x in top.operands if isinstance(x, Pending) and x.built is None]:
            pending += missing
        elif pending.pop().built is None:
            operands = [_value(operand, top.anchor) for operand in top.operands]
            with spelling.before(top.anchor):
                top.built = spelling.apply(top.name, top.type, *operands, **top.attributes)
    return _value(scalar, user)


def _value(scalar: Scalar, user: ir.Operation) -> ir.Value:
    if isinstance(scalar, Constant):
        with spelling.before(user):
            return spelling.number(scalar.number, scalar.type)
    built = scalar.built if isinstance(scalar, Pending) else scalar
    assert isinstance(built, ir.Value)
    return built


def _type_of(scalar: Scalar) -> ir.Type:
    assert not isinstance(scalar, Unknown)
    return scalar.type


def _same(first: Scalar, second: Scalar) -> bool:
    if isinstance(first, ir.Value) or isinstance(second, ir.Value):
        return isinstance(first, ir.Value) and isinstance(second, ir.Value) and first == second
    return first == second


def _unsigned(value: Constant) -> int:
    return value.number % (1 << width(value.type))


def _compare(predicate: int, lhs: Scalar, rhs: Scalar) -> bool | None:
    comparison, is_unsigned = comparison_of(predicate)
    test = COMPARISONS[comparison]
    if not isinstance(rhs, Constant):
        return None
    if isinstance(lhs, Constant):
        return bool(test(_unsigned(lhs), _unsigned(rhs)) if is_unsigned else test(lhs.number, rhs.number))
    # Importers test every size for -1. It is decided if all values from 0 up agree.
    if not is_unsigned and rhs.number <= 0 and test(0, rhs.number) == test(1, rhs.number) and _is_size(lhs):
        return bool(test(0, rhs.number))
    return None


def _is_size(scalar: Scalar, depth: int = _MAX_DEPTH) -> bool:
    """It is never negative. A size that is cut to 32 bits may be."""
    if isinstance(scalar, Constant):
        return scalar.number >= 0
    if isinstance(scalar, Unknown) or width(scalar.type) != 64 or not depth:
        return False
    op = scalar if isinstance(scalar, Pending) else defining_op(scalar)
    if op is None or op.name in _SIZES:
        return op is not None
    if isinstance(op, ir.Operation) and op.name == CONSTANT:
        return bool(op.attributes["value"].value >= 0)
    return op.name in _KEEP_SIGN and all(_is_size(operand, depth - 1) for operand in op.operands)
