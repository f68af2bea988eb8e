"""Steps between values, ops and blocks, and the plain way to create an op."""

from collections.abc import Mapping, Sequence

from iree_reshape.mlir.bindings import ir


def defining_op(value: ir.Value) -> ir.Operation | None:
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def body_of(op: ir.Operation) -> ir.Block:
    return op.regions[0].blocks[0]


def has_uses(value: ir.Value) -> bool:
    return any(True for _ in value.uses)


def reachable_blocks(region: ir.Region) -> list[ir.Block]:
    """In the others, MLIR lets a value be used before it is defined."""
    blocks = list(region.blocks)
    reached = blocks[:1]
    for block in reached if len(blocks) > 1 else ():
        for successor in block.operations[len(block.operations) - 1].successors:
            reached += [successor] if successor not in reached else []
    return [block for block in blocks if block in reached]


def create(
    name: str,
    before: ir.Operation,
    attributes: Mapping[str, ir.Attribute],
    type_: ir.Type | None = None,
    operands: Sequence[ir.Value] = (),
    regions: int = 0,
    location: ir.Location | None = None,
) -> ir.Operation:
    results, where = [] if type_ is None else [type_], ir.InsertionPoint(before)
    place = location or before.location
    return ir.Operation.create(
        name, results, list(operands), dict(attributes), regions=regions, loc=place, ip=where
    )
