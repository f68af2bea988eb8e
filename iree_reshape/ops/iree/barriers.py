"""Builds the compute barriers that a plan adds. IREE drops them once it has formed its dispatches."""

from collections.abc import Sequence

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.builder import Builder
from iree_reshape.ops.catalog import COMPUTE_START
from iree_reshape.ops.family import creates


@creates(Kind.BARRIER)
def _create(node: Node, values: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    return build.create(COMPUTE_START, result, [*values, *build.dynamic_sizes(node.results[0].shape)])
