"""tensor.concat."""

from iree_reshape.bridge.build import Builder
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Loop, Nest, Span
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.family import OpFamily, register_op

CONCAT = "tensor.concat"


@register_op(CONCAT)
class Concat(OpFamily):
    own_attributes = frozenset({"dim"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        joined, pieces = op.attributes["dim"].value, [sizes.shape(piece) for piece in op.operands]
        shape = list(pieces[0])
        shape[joined] = sizes.sum(piece[joined] for piece in pieces)
        dims = tuple(range(len(shape)))
        window = Loop(span=Span.WINDOW) if len(pieces) > 1 else Loop(fixed=Refusal("it has only one piece"))
        loops = [window if dim == joined else Loop() for dim in dims]
        return Nest(loops, dict.fromkeys(range(len(pieces)), dims), [dims], [tuple(shape)])

    def rebuild(self, node: Node, build: Builder) -> None:
        attributes = node.op.attributes
        attributes["dim"] = i64(node.new_number(attributes["dim"].value))
