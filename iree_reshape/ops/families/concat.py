"""tensor.concat."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.family import OpFamily, register_op

_TRAITS = Traits(Kind.CONCAT, sliceable=True, transposable=True)
_CONCATENATED = Loop(extents=Extents.WINDOW)
_ONE_PIECE = Loop(fixed=Refusal("it has only one piece"))


@register_op("tensor.concat")
class ConcatFamily(OpFamily):
    own_attributes = frozenset({"dim"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        joined, pieces = op.attributes["dim"].value, [sizes.shape(piece) for piece in op.operands]
        shape = list(pieces[0])
        shape[joined] = sizes.sum(piece[joined] for piece in pieces)
        dims = tuple(range(len(shape)))
        window = _CONCATENATED if len(pieces) > 1 else _ONE_PIECE
        loops = [window if dim == joined else Loop() for dim in dims]
        return Nest(loops, dict.fromkeys(range(len(pieces)), dims), [dims], [tuple(shape)], traits=_TRAITS)

    def rebuild(self, node: Node, build: Builder) -> None:
        attributes = node.op.attributes
        attributes["dim"] = i64(node.new_number(attributes["dim"].value))
