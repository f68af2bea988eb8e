"""Steps between values, ops and blocks."""

from collections.abc import Iterator

from iree_reshape.mlir.bindings import ir
from iree_reshape.support.symbols import symbol_name


def defining_op(value: ir.Value) -> ir.Operation | None:
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def body_of(op: ir.Operation) -> ir.Block:
    return op.regions[0].blocks[0]


def ops_in(block: ir.Block) -> list[ir.Operation]:
    return [view.operation for view in block.operations]


def last_op(block: ir.Block) -> ir.Operation:
    return block.operations[len(block.operations) - 1].operation


def users(value: ir.Value) -> list[ir.Operation]:
    """One for each use."""
    return [use.owner.operation for use in value.uses]


def name_of(symbol: ir.Operation) -> str:
    return symbol_name(symbol.attributes["sym_name"])


def has_uses(value: ir.Value) -> bool:
    return any(True for _ in value.uses)


def reachable_blocks(region: ir.Region) -> list[ir.Block]:
    """In the others, MLIR lets a value be used before it is defined."""
    blocks = list(region.blocks)
    reached = blocks[:1]
    for block in reached if len(blocks) > 1 else ():
        for successor in last_op(block).successors:
            reached += [successor] if successor not in reached else []
    return [block for block in blocks if block in reached]


def with_parents(op: ir.Operation | None) -> Iterator[ir.Operation]:
    """From `op` outwards."""
    while op is not None:
        yield op
        op = op.parent


def enclosing(op: ir.Operation | None, names: str | tuple[str, ...]) -> ir.Operation | None:
    """The nearest op whose name starts with one of `names`. It may be `op` itself."""
    return next((x for x in with_parents(op) if x.name.startswith(names)), None)
