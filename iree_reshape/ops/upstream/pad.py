"""tensor.pad."""

from collections.abc import Sequence

from iree_reshape.core.expr import Expr
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Kind, Loop, Nest, Traits
from iree_reshape.core.size import ZERO
from iree_reshape.mlir.attributes import attributes_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of, has_uses
from iree_reshape.ops.builder import Builder
from iree_reshape.ops.expressions import ExprBuilder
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
        if node.old_indices is not None:
            _renew_arguments(op, node.old_indices, len(node.loops), build)
        lists = tuple(loop.low for loop in node.loops), tuple(loop.high for loop in node.loops)
        operands, attributes = build.mixed_lists([op.operands[0]], dict(zip(_LISTS, lists, strict=True)))
        pad = build.create(op.name, op.result.type, operands, attributes_of(op) | attributes, regions=1)
        body_of(op).append_to(pad.regions[0])
        return pad


def _renew_arguments(pad: ir.Operation, old_indices: Sequence[Expr], rank: int, build: Builder) -> None:
    """The body's arguments are indices into the result."""
    body = body_of(pad)
    old = list(body.arguments)
    new = [body.add_argument(build.index_type, pad.location) for _ in range(rank)]
    exprs = ExprBuilder(build, body.operations[0].operation, new.__getitem__)
    for argument, index in zip(old, old_indices, strict=True):
        if has_uses(argument):
            argument.replace_all_uses_with(exprs.index(index))
    for _ in old:
        body.erase_argument(0)
