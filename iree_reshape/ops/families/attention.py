"""iree_linalg_ext.attention, and online_attention, which also gives each row's maximum and sum."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Inspection, Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.blocks import BLOCK, build_blocks
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.expressions import remap_index_ops
from iree_reshape.ops.catalog import LINALG_EXT_INDEX, ONLINE_ATTENTION
from iree_reshape.ops.families.linalg_ext import AttentionOp
from iree_reshape.ops.family import OpFamily, register_op
from iree_reshape.ops.maps import maps_attribute, plain_dims

# By whether a loop is in the query, the key, the value and the output.
_LOOPS = {
    (True, True, True, True): Loop("batch"),
    (False, True, True, True): Loop("batch"),
    (True, False, False, True): Loop("m"),
    (True, True, False, False): Loop("k1", reduction=True),
    (False, True, True, False): Loop("k2", reduction=True),
    (False, False, True, True): Loop("n"),
}
_TRAITS = Traits(Kind.ATTENTION, has_maps=True, sliceable=True)
_NO_ROLE = Loop("other", fixed=Refusal("that loop has none of attention's roles"))
_ZEROED_ROWS = "iree_reshape.zeroed_rows"


def note_zeroed_rows(op: ir.Operation) -> None:
    """So that a second run does not do it again."""
    op.attributes[_ZEROED_ROWS] = ir.UnitAttr.get()


@register_op(AttentionOp.OPERATION_NAME, ONLINE_ATTENTION)
class AttentionFamily(OpFamily):
    own_attributes = frozenset({"indexing_maps"})
    optional_attributes = frozenset({"operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        maps = [map_.value for map_ in op.attributes["indexing_maps"]]
        dims = [plain for plain in map(plain_dims, maps) if plain is not None]
        if len(dims) < len(maps):
            return Refusal("its indexing maps are not projected permutations")
        results = dims[-len(op.results) :]
        roles = dims[AttentionOp.QUERY], dims[AttentionOp.KEY], dims[AttentionOp.VALUE], results[0]
        loops = [
            _LOOPS.get((loop in roles[0], loop in roles[1], loop in roles[2], loop in roles[3]), _NO_ROLE)
            for loop in range(maps[0].n_dims)
        ]
        operands = {
            i: dims[i] for i, value in enumerate(op.operands) if isinstance(value.type, ir.ShapedType)
        }
        return Nest(loops, operands, results, needed_roles=frozenset({"k1", "k2", "n"}), traits=_TRAITS)

    def inspect(self, op: ir.Operation) -> Inspection:
        indices = (inner for inner in nested_ops(op) if inner.name == LINALG_EXT_INDEX)
        return Inspection(
            indexed_loops=frozenset(index.attributes["dim"].value for index in indices),
            is_block=BLOCK in op.attributes,
            has_zeroed_rows=_ZEROED_ROWS in op.attributes,
        )

    def rebuild(self, node: Node, build: Builder) -> ir.Operation | None:
        dims = {operand.number: operand.dims for operand in node.inputs}
        maps = (dims.get(index, ()) for index in range(len(node.op.operands)))
        node.op.attributes["indexing_maps"] = maps_attribute(len(node.loops), maps)
        remap_index_ops(node, LINALG_EXT_INDEX, build)
        return build_blocks(node, LINALG_EXT_INDEX, build) if node.blocks else None
