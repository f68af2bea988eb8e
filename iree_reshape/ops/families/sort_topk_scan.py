"""iree_linalg_ext.sort, topk and scan. Each works along one dim, and on every line along it by itself."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Loop, Nest, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.family import OpFamily, register_op

_TRAITS = Traits(sliceable=True, transposable=True)
_ALONG = {
    "iree_linalg_ext.sort": Loop("along", fixed=Refusal("it sorts along that dim")),
    "iree_linalg_ext.topk": Loop("along", fixed=Refusal("it selects along that dim"), extents=Extents.WINDOW),
    "iree_linalg_ext.scan": Loop("along", fixed=Refusal("it accumulates along that dim")),
}


@register_op(*_ALONG)
class AlongOneDim(OpFamily):
    own_attributes = frozenset({"dimension"})
    optional_attributes = frozenset({"inclusive", "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        along, every = op.attributes["dimension"].value, tuple(range(shaped_type(op.operands[0]).rank))
        if along not in every:  # A scan's verifier misses that.
            return Refusal("it works along a dim that its operand does not have")
        # A scan's accumulator lacks the dim.
        across = every[:along] + every[along + 1 :]
        dims = [every if shaped_type(value).rank == len(every) else across for value in op.operands]
        loops = [_ALONG[op.name] if dim == along else Loop() for dim in every]
        inits = list(op.operands)[-len(op.results) :]
        return Nest(
            loops, dict(enumerate(dims)), dims[-len(inits) :], list(map(sizes.shape, inits)), traits=_TRAITS
        )

    def rebuild(self, node: Node, build: Builder) -> None:
        attributes = node.op.attributes
        attributes["dimension"] = i64(node.new_number(attributes["dimension"].value))
