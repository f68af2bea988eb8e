"""linalg.softmax."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.family import OpFamily, register_op

_NORMALIZED = Loop("normalized", reduction=True, fixed=Refusal("it normalizes over that dim"))


@register_op("linalg.softmax")
class Softmax(OpFamily):
    own_attributes = frozenset({"dimension"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        dims = tuple(range(shaped_type(op.result).rank))
        loops = [_NORMALIZED if dim == op.attributes["dimension"].value else Loop() for dim in dims]
        return Nest(
            loops, {0: dims, 1: dims}, [dims], traits=Traits(Kind.SOFTMAX, sliceable=True, transposable=True)
        )

    def rebuild(self, node: Node, build: Builder) -> None:
        attributes = node.op.attributes
        attributes["dimension"] = i64(node.new_number(attributes["dimension"].value))
