"""tensor.pad."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Kind, Loop, Nest, Traits
from iree_reshape.core.size import ZERO
from iree_reshape.mlir.attributes import attributes_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of
from iree_reshape.ops.builder import Builder
from iree_reshape.ops.expressions import remap_index_arguments
from iree_reshape.ops.family import OpFamily, register_op
from iree_reshape.ops.sizes import Sizes

_LISTS = ("static_low", "static_high")


@register_op("tensor.pad")
class Pad(OpFamily):
    own_attributes = frozenset({*_LISTS, "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        source, *rest = op.operands
        dynamic = iter(rest)
        padding = list(zip(*(sizes.mixed(op.attributes[name], dynamic) for name in _LISTS), strict=True))
        shape = tuple(
            size if pair == (ZERO, ZERO) else sizes.sum([size, *pair])
            for size, pair in zip(sizes.shape(source), padding, strict=True)
        )
        loops = [Loop(extents=Extents.WINDOW, low=low, high=high) for low, high in padding]
        dims = tuple(range(len(loops)))
        return Nest(loops, {0: dims}, [dims], [shape], traits=Traits(Kind.PAD))

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        op = node.op
        remap_index_arguments(node, node.results[0].dims, build)
        lists = tuple(loop.low for loop in node.loops), tuple(loop.high for loop in node.loops)
        operands, attributes = build.mixed_lists([op.operands[0]], dict(zip(_LISTS, lists, strict=True)))
        pad = build.create(op.name, op.result.type, operands, attributes_of(op) | attributes, regions=1)
        body_of(op).append_to(pad.regions[0])
        return pad
