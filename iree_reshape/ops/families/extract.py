"""tensor.extract, which reads one element. It is a wall, but its indices can change."""

from collections.abc import Sequence

from iree_reshape.core.expr import Expr
from iree_reshape.mlir.attributes import attributes_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.expressions import ExprBuilder
from iree_reshape.ops.catalog import EXTRACT


def replace_extract(
    old: ir.Operation, tensor: ir.Value, indices: Sequence[Expr], build: Builder
) -> ir.Operation:
    """`indices` are in terms of those of `old`, which is left without uses."""
    exprs = ExprBuilder(build, old, lambda dim: old.operands[dim + 1])
    operands = [tensor, *map(exprs.index, indices)]
    build.location = old.location
    new = build.create(EXTRACT, old.result.type, operands, attributes_of(old), before=old)
    old.result.replace_all_uses_with(new.result)
    return new
