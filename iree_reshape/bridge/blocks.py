"""Finds the blocks that the passes work in."""

from collections.abc import Iterator

from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import ops_in, reachable_blocks
from iree_reshape.ops.catalog import CONTAINERS, MODULE


def rewritable_blocks(module: ir.Module) -> Iterator[ir.Block]:
    """Each block comes before those nested in it, and may be rewritten before they are listed."""
    pending = [module.operation]
    while pending:
        for region in pending.pop().regions:
            for block in reachable_blocks(region):
                yield block
                pending += [op for op in reversed(ops_in(block)) if op.name.startswith(CONTAINERS)]


def computing_blocks(module: ir.Module) -> Iterator[ir.Block]:
    """All but a module's own, which has no order for planning to rely on."""
    return (block for block in rewritable_blocks(module) if block.owner.operation.name != MODULE)


def computing_ops(module: ir.Module) -> list[ir.Operation]:
    return [op for block in computing_blocks(module) for op in ops_in(block)]
