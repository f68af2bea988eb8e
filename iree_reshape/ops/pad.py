"""tensor.pad."""

from iree_reshape.bridge.blocks import body_of
from iree_reshape.bridge.build import Builder
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Loop, Nest, Span
from iree_reshape.core.size import ZERO
from iree_reshape.mlir.attributes import attributes_of, i64_array, segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import static_shape
from iree_reshape.ops.family import OpFamily, register_op
from iree_reshape.ops.index_ops import old_index

PAD = "tensor.pad"

_LISTS = ("static_low", "static_high")


@register_op(PAD)
class Pad(OpFamily):
    own_attributes = frozenset({*_LISTS, "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        source, *rest = op.operands
        dynamic = iter(rest)
        margins = list(zip(*(sizes.mixed(op.attributes[name], dynamic) for name in _LISTS), strict=True))
        shape = tuple(
            size if pair == (ZERO, ZERO) else sizes.sum([size, *pair])
            for size, pair in zip(sizes.shape(source), margins, strict=True)
        )
        dims = tuple(range(len(margins)))
        return Nest([Loop(span=Span.WINDOW, margins=pair) for pair in margins], {0: dims}, [dims], [shape])

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        op = node.op
        lists = [
            tuple(loop.margins[side] if loop.margins else ZERO for loop in node.loops) for side in (0, 1)
        ]
        low, high = map(build.dynamic_sizes, lists)
        if node.groups is not None:
            _renew_arguments(node, build)
        attributes = attributes_of(op) | segment_sizes(1, len(low), len(high))
        attributes |= {
            name: i64_array(static_shape(entries)) for name, entries in zip(_LISTS, lists, strict=True)
        }
        pad = build.create(PAD, op.result.type, [op.operands[0], *low, *high], attributes, regions=1)
        body_of(op).append_to(pad.regions[0])
        return pad


def _renew_arguments(node: Node, build: Builder) -> None:
    """The body's arguments are indices into the result."""
    body = body_of(node.op)
    old, first_op = list(body.arguments), body.operations[0].operation
    new = [body.add_argument(build.index_type, node.op.location) for _ in node.loops]
    for loop, argument in enumerate(old):
        if any(True for _ in argument.uses):
            argument.replace_all_uses_with(old_index(node, loop, new.__getitem__, build, first_op))
    for _ in old:
        body.erase_argument(0)
