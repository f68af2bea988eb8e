"""iree_linalg_ext.map_store, whose body maps each index of the source to one of the destination."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.expressions import remap_index_arguments
from iree_reshape.ops.family import OpFamily, register_op

_SOURCE = Loop("source")
_DESTINATION = Loop("destination", fixed=Refusal("its body computes the index into that dim"))


# The second name is IREE 3.10's.
@register_op("iree_linalg_ext.map_store", "iree_linalg_ext.map_scatter")
class MapStore(OpFamily):
    """The source's dims are the first loops. A reshape of the source ends here, as index arithmetic."""

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        rank = len(sizes.shape(op.operands[0]))
        loops = [_SOURCE] * rank + [_DESTINATION] * len(sizes.shape(op.operands[1]))
        source, destination = tuple(range(rank)), tuple(range(rank, len(loops)))
        needed, traits = frozenset({_SOURCE.role}), Traits(Kind.MAP_STORE)
        return Nest(loops, {0: source, 1: destination}, [destination], needed_roles=needed, traits=traits)

    def rebuild(self, node: Node, build: Builder) -> None:
        remap_index_arguments(node, node.inputs[0].dims, build)
