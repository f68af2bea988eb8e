"""iree_linalg_ext.scatter and gather.

The slices (a scatter's updates, a gather's output) are a batch part followed by a slice part.
The table (a scatter's destination, a gather's source) is an indexed part followed by the slice part.
"""

from iree_reshape.bridge.reshapes import before_reshapes
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.nest import Loop, Nest
from iree_reshape.core.refusal import Refusal
from iree_reshape.dialects.linalg_ext import GatherOp, IndexedOp, ScatterOp
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.family import OpFamily, register_op

SCATTER = ScatterOp.OPERATION_NAME
GATHER = GatherOp.OPERATION_NAME

ALIASED = Refusal("its updates would be a view of its destination, which IREE overwrites as it reads")
_INDEXED = Loop("indexed", fixed=Refusal("that dim is picked by its indices"))
_DEPTH = Loop("depth", fixed=Refusal("that dim holds the entries of one index"))


@register_op(SCATTER, GATHER)
class Indexed(OpFamily):
    own_attributes = frozenset({"dimension_map"})
    optional_attributes = frozenset({"operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        view: IndexedOp = ScatterOp(op) if op.name == SCATTER else GatherOp(op)
        loops: list[Loop] = []

        def add(loop: Loop, count: int) -> tuple[int, ...]:
            loops.extend([loop] * count)
            return tuple(range(len(loops) - count, len(loops)))

        aliased = op.name == SCATTER and before_reshapes(op.operands[0]) == before_reshapes(op.operands[-1])
        batch = add(Loop("batch", fixed=ALIASED if aliased else None), view.batch_rank)
        slice_ = add(Loop("slice"), view.slice_rank)
        indexed = add(_INDEXED, len(view.dimension_map))
        # The indices may lose a depth dim of 1, but never their last dim.
        optional_depth = batch and indexed[1:] == () and op.operands[view.INDICES].type.shape[-1] == 1
        depth = add(Loop("depth") if optional_depth else _DEPTH, view.has_depth_dim)
        operands = {
            view.slices_operand: batch + slice_,
            view.INDICES: batch + depth,
            view.table_operand: indexed + slice_,
        }
        if view.mask_operand is not None:
            operands[view.mask_operand] = batch
        operands = dict(sorted(operands.items()))
        return Nest(loops, operands, [operands[len(op.operands) - 1]], needed_roles=frozenset({"batch"}))
