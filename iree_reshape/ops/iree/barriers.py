"""Builds the compute barriers that a plan adds. IREE drops them once it has formed its dispatches."""

from collections.abc import Sequence

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.packages import HAS_IREE
from iree_reshape.ops.builder import Builder
from iree_reshape.ops.catalog import COMPUTE_START
from iree_reshape.ops.family import creates
from iree_reshape.ops.upstream.reshapes import CAST


@creates(Kind.BARRIER)
def _create(node: Node, values: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    if not HAS_IREE:
        # Stock MLIR needs no barrier, and has none. A cast to the same type does nothing.
        return build.create(CAST, result, values)
    return build.create(COMPUTE_START, result, [*values, *build.dynamic_sizes(node.results[0].shape)])
