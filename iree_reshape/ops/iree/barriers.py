"""Builds barriers. IREE drops a compute barrier once it has formed its dispatches."""

from collections.abc import Sequence

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.packages import HAS_IREE
from iree_reshape.ops.builder import Builder
from iree_reshape.ops.catalog import COMPUTE_START, MARKERS
from iree_reshape.ops.family import creates
from iree_reshape.ops.upstream.reshapes import CAST, KINDS


@creates(Kind.BARRIER)
def _create(node: Node, values: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    if not HAS_IREE:
        # Stock MLIR needs no barrier, and has none. A cast to the same type does nothing.
        return build.create(CAST, result, values)
    return build.create(COMPUTE_START, result, [*values, *build.dynamic_sizes(node.results[0].shape)])


def add_use(value: ir.Value, before: ir.Operation) -> bool:
    """Adds one that IREE does not remove. Stock MLIR has no op for that."""
    if HAS_IREE:
        where = ir.InsertionPoint(before)
        ir.Operation.create("util.optimization_barrier", [value.type], [value], loc=before.location, ip=where)
    return HAS_IREE


def is_unused(op: ir.Operation) -> bool:
    """It only gives a tensor another name or shape, which nothing reads. IREE removes it."""
    users = (use.owner.operation for result in op.results for use in result.uses)
    return op.name.startswith((*MARKERS, *KINDS)) and all(map(is_unused, users))
