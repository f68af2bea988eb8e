"""Recognizes what the body of a linalg op computes."""

from typing import NamedTuple

from iree_reshape.core.nest import Inspection
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import ops_in
from iree_reshape.ops.arith import DIVISIONS

_Ops = tuple[ir.Operation, ...]

_MULTIPLY_FOR_ADD = {
    "arith.addf": "arith.mulf",
    "arith.addi": "arith.muli",
    "complex.add": "complex.mul",
    "arith.ori": "arith.andi",
}
_CASTS = {
    f"arith.{name}"
    for name in ("extf", "extsi", "extui", "truncf", "trunci", "sitofp", "uitofp", "fptosi", "fptoui")
} | {"arith.index_cast", "arith.index_castui"}
_CASTS_AND_NEGATIONS = _CASTS | {"arith.negf", "complex.neg"}
_SPECULATABLE = ("arith.", "math.", "complex.", "linalg.index", "linalg.yield")
_MAY_TRAP = DIVISIONS | {"math.ipowi"}


def yields_its_input(body: ir.Block) -> bool:
    ops = body.operations
    return len(ops) == 1 and list(ops[0].operands) == [body.arguments[0]]


def is_cheap(body: ir.Block) -> bool:
    return not any(op.operation.name.startswith("math.") for op in body.operations)


def multiply_adds(body: ir.Block) -> bool:
    """Any value may be cast. The factors and the product may be negated, but the sum may not."""
    return _read_multiply_add(body) is not None


def inspect_body(body: ir.Block) -> Inspection:
    """An op that may trap, or has an effect, would be lost with the body."""
    names = [op.operation.name for op in body.operations]
    speculatable = all(name.startswith(_SPECULATABLE) and name not in _MAY_TRAP for name in names)
    found = _read_multiply_add(body) if speculatable else None
    # A negated product is the product of a negated factor. Any other op would round it.
    if found is None or found.on_sum or any(op.name in _CASTS for op in found.on_product):
        return Inspection()
    factors = (*found.on_lhs, *found.on_product), found.on_rhs
    widens = all(op.name in ("arith.extf", "arith.extsi") for ops in factors for op in ops)
    return Inspection(factors, widens)


class _MultiplyAdd(NamedTuple):
    """The casts and negations in each place, in the order that they run."""

    on_lhs: _Ops
    on_rhs: _Ops
    on_product: _Ops
    on_sum: _Ops


def _read_multiply_add(body: ir.Block) -> _MultiplyAdd | None:
    if len(body.arguments) != 3:
        return None
    *ops, terminator = ops_in(body)
    if len(terminator.operands) != 1:
        return None
    producers = {op.result: op for op in ops if len(op.results) == 1}

    def before(names: set[str], value: ir.Value) -> tuple[ir.Value, _Ops]:
        passed: _Ops = ()
        while (op := producers.get(value)) and op.name in names:
            value, passed = op.operands[0], (op, *passed)
        return value, passed

    lhs, rhs, accumulator = body.arguments
    total, on_sum = before(_CASTS, terminator.operands[0])
    add = producers.get(total)
    if add is None or add.name not in _MULTIPLY_FOR_ADD:
        return None
    # `or` and `and` add and multiply only booleans.
    if add.name == "arith.ori" and str(add.results[0].type) != "i1":
        return None
    term, old = add.operands
    if before(_CASTS, term)[0] == accumulator:
        term, old = old, term
    source, on_old = before(_CASTS, old)
    if source != accumulator:
        return None
    on_sum += on_old
    product, on_product = before(_CASTS_AND_NEGATIONS, term)
    multiply = producers.get(product)
    if multiply is None or multiply.name != _MULTIPLY_FOR_ADD[add.name]:
        return None
    factors = dict(before(_CASTS_AND_NEGATIONS, operand) for operand in multiply.operands)
    return (
        _MultiplyAdd(factors[lhs], factors[rhs], on_product, on_sum) if factors.keys() == {lhs, rhs} else None
    )
