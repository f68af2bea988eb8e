"""Keeps a body that reads loop indices right when its loops change."""

from collections.abc import Callable

from iree_reshape.bridge.blocks import body_of
from iree_reshape.bridge.build import Builder
from iree_reshape.core.graph import Node
from iree_reshape.core.size import ZERO, product
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir


def old_index(
    node: Node, loop: int, new_index: Callable[[int], ir.Value], build: Builder, before: ir.Operation
) -> ir.Value:
    """The index of a loop that `node` had, from the indices of those that it has now."""
    group = next((group for group in node.groups or () if loop in group.old), None)
    if group is None:
        return build.size(ZERO)
    index = new_index(group.new[0])
    for inner in group.new[1:]:
        scaled = build.arithmetic("muli", index, build.size(node.extents(inner)[0]), before=before)
        index = build.arithmetic("addi", scaled, new_index(inner), before=before)
    place = group.old.index(loop)
    if inside := group.old_sizes[place + 1 :]:
        index = build.arithmetic("divui", index, build.size(product(inside)), before=before)
    if place:
        index = build.arithmetic("remui", index, build.size(group.old_sizes[place]), before=before)
    return index


def remap_index_ops(node: Node, name: str, build: Builder) -> None:
    """For `linalg.index` and its like, which always stand directly in their op's body."""
    if node.groups is None:
        return
    for op in [op.operation for op in body_of(node.op).operations if op.operation.name == name]:

        def new_index(loop: int, op: ir.Operation = op) -> ir.Value:
            return build.create(name, build.index_type, attributes={"dim": i64(loop)}, before=op).result

        op.result.replace_all_uses_with(old_index(node, op.attributes["dim"].value, new_index, build, op))
        op.erase()
