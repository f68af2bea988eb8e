"""IREE also divides the unused lanes of a vector, and a zero there ends the process. So no divisor stays 0.

    %q = divsi %a, %b   =>   %q = divsi %a, (maxui %b, 1)

That changes only a division by zero, which is undefined.
"""

from collections.abc import Sequence

from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.values import defining_op, with_parents
from iree_reshape.ops.arith import DIVISIONS
from iree_reshape.ops.building.spelling import apply, before, number
from iree_reshape.ops.catalog import CONSTANT, GENERIC

_AT_LEAST = "arith.maxui"
_WITH_OWN_BODY = (GENERIC, "linalg.map", "linalg.reduce")


def avoid_zero_divisors(ops: Sequence[ir.Operation]) -> int:
    inner = ((x, op) for op in ops if op.name in _WITH_OWN_BODY for x in nested_ops(op))
    divisions = [x for x, op in inner if x.name in DIVISIONS and _may_be_zero_in_a_lane(x.operands[1], op)]
    for division in divisions:
        divisor = division.operands[1]
        with before(division):
            division.operands[1] = apply(_AT_LEAST, divisor.type, divisor, number(1, divisor.type))
    return len(divisions)


def _may_be_zero_in_a_lane(divisor: ir.Value, loops: ir.Operation) -> bool:
    if not isinstance(divisor.type, ir.IntegerType | ir.IndexType):
        return False
    if isinstance(maker := divisor.owner, ir.Block):
        return loops in with_parents(maker.owner.operation)
    op = maker.operation
    is_guarded = op.name == _AT_LEAST and _constant(op.operands[1])
    return loops in with_parents(op.parent) and op.name != CONSTANT and not is_guarded


def _constant(value: ir.Value) -> int | None:
    maker = defining_op(value)
    return maker.attributes["value"].value if maker and maker.name == CONSTANT else None
