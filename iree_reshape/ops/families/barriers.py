"""Builds barriers. IREE drops a compute barrier once it has formed its dispatches."""

from collections.abc import Sequence

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.packages import HAS_IREE
from iree_reshape.mlir.values import defining_op, users
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.spelling import apply, before, dynamic_dims
from iree_reshape.ops.catalog import BARRIER, COMPUTE_START, MARKERS
from iree_reshape.ops.families.reshapes import CAST, KINDS
from iree_reshape.ops.family import creates

_TIE_SHAPE = "flow.tensor.tie_shape"


@creates(Kind.BARRIER)
def _create(node: Node, values: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    if not HAS_IREE:
        # Stock MLIR needs no barrier, and has none. A cast to the same type does nothing.
        return build.create(CAST, result, values)
    return build.create(COMPUTE_START, result, [*values, *build.dynamic_sizes(node.results[0].shape)])


def add_use(value: ir.Value, user: ir.Operation) -> bool:
    """Adds one that IREE does not remove. Stock MLIR has no op for that."""
    if HAS_IREE:
        with before(user):
            apply(BARRIER, value.type, value)
    return HAS_IREE


def pass_through_barrier(value: ir.Value, user: ir.Operation) -> bool:
    """IREE then computes all of `value` before `user` starts."""
    if not HAS_IREE:
        return False
    with before(user):
        sizes, hidden = dynamic_dims(value), apply(BARRIER, value.type, value)
        tied = apply(_TIE_SHAPE, value.type, hidden, *sizes) if sizes else hidden
    user.operands[list(user.operands).index(value)] = tied
    return True


def is_unguarded(value: object, user: ir.Operation) -> bool:
    """It is an operand of `user`, with no barrier on it yet."""
    if not isinstance(value, ir.Value) or value not in list(user.operands):
        return False
    return not comes_from_barrier(value) and all(x.name != BARRIER for x in users(value))


def comes_from_barrier(value: ir.Value) -> bool:
    op = defining_op(value)
    is_view = op is not None and op.name.startswith((*MARKERS, *KINDS))
    return op is not None and (comes_from_barrier(op.operands[0]) if is_view else op.name == BARRIER)


def is_unused(op: ir.Operation) -> bool:
    """It only gives a tensor another name or shape, which nothing reads. IREE removes it."""
    return op.name.startswith((*MARKERS, *KINDS)) and all(is_unused(y) for x in op.results for y in users(x))
