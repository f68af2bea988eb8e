"""Finds blocks, and the ops that own them and define values."""

from collections.abc import Iterator

from iree_reshape.mlir.bindings import ir

# Every other region is left alone: dispatches are already formed, and unknown ops are opaque.
_CONTAINERS = ("builtin.module", "func.func", "util.func", "util.initializer", "scf.")


def rewritable_blocks(module: ir.Module) -> Iterator[ir.Block]:
    """Each block comes before those nested in it, and may be rewritten before they are listed."""
    pending = [module.operation]
    while pending:
        for region in pending.pop().regions:
            for block in region.blocks:
                yield block
                ops = [op.operation for op in block.operations]
                pending += [op for op in reversed(ops) if op.name.startswith(_CONTAINERS)]


def defining_op(value: ir.Value) -> ir.Operation | None:
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def body_of(op: ir.Operation) -> ir.Block:
    return op.regions[0].blocks[0]
