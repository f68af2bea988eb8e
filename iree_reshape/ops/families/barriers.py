"""Builds barriers. IREE drops a compute barrier once it has formed its dispatches."""

from collections.abc import Sequence

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.packages import HAS_IREE
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.mlir.values import create, defining_op
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.catalog import COMPUTE_START, CONSTANT, DIM, MARKERS
from iree_reshape.ops.families.reshapes import CAST, KINDS
from iree_reshape.ops.family import creates

_BARRIER, _TIE_SHAPE = "util.optimization_barrier", "flow.tensor.tie_shape"


@creates(Kind.BARRIER)
def _create(node: Node, values: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    if not HAS_IREE:
        # Stock MLIR needs no barrier, and has none. A cast to the same type does nothing.
        return build.create(CAST, result, values)
    return build.create(COMPUTE_START, result, [*values, *build.dynamic_sizes(node.results[0].shape)])


def add_use(value: ir.Value, before: ir.Operation) -> bool:
    """Adds one that IREE does not remove. Stock MLIR has no op for that."""
    if HAS_IREE:
        create(_BARRIER, before, {}, value.type, [value])
    return HAS_IREE


def pass_through_barrier(value: ir.Value, user: ir.Operation) -> bool:
    """IREE then computes all of `value` before `user` starts."""
    if not HAS_IREE:
        return False
    index, shape = ir.IndexType.get(), shaped_type(value).shape
    dims = (ir.IntegerAttr.get(index, dim) for dim, size in enumerate(shape) if size == DYNAMIC)
    numbers = (create(CONSTANT, user, {"value": dim}, index).result for dim in dims)
    sizes = [create(DIM, user, {}, index, [value, number]).result for number in numbers]
    hidden = create(_BARRIER, user, {}, value.type, [value]).result
    tied = create(_TIE_SHAPE, user, {}, value.type, [hidden, *sizes]).result if sizes else hidden
    user.operands[list(user.operands).index(value)] = tied
    return True


def is_unguarded(value: object, user: ir.Operation) -> bool:
    """It is an operand of `user`, with no barrier on it yet."""
    if not isinstance(value, ir.Value) or value not in list(user.operands):
        return False
    return not comes_from_barrier(value) and all(use.owner.operation.name != _BARRIER for use in value.uses)


def comes_from_barrier(value: ir.Value) -> bool:
    op = defining_op(value)
    is_view = op is not None and op.name.startswith((*MARKERS, *KINDS))
    return op is not None and (comes_from_barrier(op.operands[0]) if is_view else op.name == _BARRIER)


def is_unused(op: ir.Operation) -> bool:
    """It only gives a tensor another name or shape, which nothing reads. IREE removes it."""
    users = (use.owner.operation for result in op.results for use in result.uses)
    return op.name.startswith((*MARKERS, *KINDS)) and all(map(is_unused, users))
