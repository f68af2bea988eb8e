"""iree_linalg_ext.scatter and gather.

The slices (a scatter's updates, a gather's output) are a batch part followed by a slice part.
The table (a scatter's destination, a gather's source) is an indexed part followed by the slice part.
A slice may be smaller than the table's slice part, where a dynamic size hides that from the verifier.
"""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.attributes import i64_array
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.families.linalg_ext import GatherOp, IndexedOp, ScatterOp
from iree_reshape.ops.family import OpFamily, register_op

_GATHER = Traits(Kind.GATHER, sliceable=True)
_SLICE = Loop("slice", extents=Extents.UNCHECKED)
_INDEXED = Loop("indexed", fixed=Refusal("that dim is picked by its indices"))
_DEPTH = Loop("depth", fixed=Refusal("that dim holds the entries of one index"))


@register_op(ScatterOp.OPERATION_NAME, GatherOp.OPERATION_NAME)
class Indexed(OpFamily):
    own_attributes = frozenset({"dimension_map"})
    optional_attributes = frozenset({"operandSegmentSizes", "unique_indices"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        view: IndexedOp = ScatterOp(op) if op.name == ScatterOp.OPERATION_NAME else GatherOp(op)
        loops: list[Loop] = []

        def add(loop: Loop, count: int) -> tuple[int, ...]:
            loops.extend([loop] * count)
            return tuple(range(len(loops) - count, len(loops)))

        batch = add(Loop("batch"), view.batch_rank)
        slice_ = add(_SLICE, view.slice_rank)
        indexed = add(_INDEXED, len(view.dimension_map))
        # The indices may lose a depth dim of 1, but never their last dim.
        optional_depth = batch and indexed[1:] == () and shaped_type(op.operands[view.INDICES]).shape[-1] == 1
        depth = add(Loop("depth") if optional_depth else _DEPTH, view.has_depth_dim)
        operands = {
            view.slices_operand: batch + slice_,
            view.INDICES: batch + depth,
            view.table_operand: indexed + slice_,
        }
        if view.mask_operand is not None:
            operands[view.mask_operand] = batch
        operands = dict(sorted(operands.items()))
        last = len(op.operands) - 1
        ordered = isinstance(view, ScatterOp) and not view.unique_indices
        traits = Traits(Kind.SCATTER, ordered=ordered) if isinstance(view, ScatterOp) else _GATHER
        return Nest(
            loops, operands, [operands[last]], [sizes.shape(op.operands[last])], frozenset({"batch"}), traits
        )

    def rebuild(self, node: Node, build: Builder) -> None:
        """A plan may turn the first slice dims into indexed ones, which new index entries pick in order."""
        picked = list(node.op.attributes["dimension_map"])
        depth = sum(loop.role == "indexed" for loop in node.loops)
        node.op.attributes["dimension_map"] = i64_array([*picked, *range(len(picked), depth)])
