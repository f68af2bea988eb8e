"""Trades a transpose of a scatter's updates for a change to its far smaller indices.

    %t = transpose %u : 2xNx128 -> Nx2x128        %j[p, n] = (%i[n], p)
    scatter %t at %i : N into ?x2x128        =>   scatter %u at %j : 2xNx2 into ?x2x128

Slice dims that the transpose mixes with the batch become batch dims, picked by new index entries.
"""

from iree_reshape.bridge.build import Builder
from iree_reshape.core.graph import Graph, Node, readers
from iree_reshape.core.nest import Dims
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Shape, Size
from iree_reshape.dialects.linalg_ext import ScatterOp
from iree_reshape.mlir.attributes import i64_array
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.family import OpFamily
from iree_reshape.ops.scatter_gather import ALIASED, SCATTER
from iree_reshape.ops.traits import is_transpose
from iree_reshape.rewrites.copies import read_through
from iree_reshape.rewrites.elementwise import NewElementwise


def fold_into_indices(graph: Graph) -> None:
    for node in graph.nodes:
        transpose = node.inputs[0].source.node if node.name == SCATTER else None
        if (
            transpose
            and is_transpose(transpose)
            and node.inputs[0].is_direct
            and not why_not_into_indices(node)
        ):
            node.family = _Reindexed(ScatterOp(node.op).batch_rank, _new_batch(node))
            read_through(transpose, node.inputs[0])


def why_not_into_indices(scatter: Node) -> Refusal | None:
    view, batch = ScatterOp(scatter.op), _new_batch(scatter)
    if view.slice_rank and len(batch) == len(scatter.inputs[0].dims):
        return Refusal("the transpose moves the last dim, so the indices would outgrow the updates")
    if any(use.op.name != SCATTER or use.index != 0 for use in readers(scatter.inputs[0].source)):
        return Refusal("the transpose has another user, so its copy would stay")
    transpose = scatter.inputs[0].source.node
    if transpose and transpose.inputs[0].source is scatter.inputs[-1].source:
        return ALIASED
    element = scatter.inputs[1].source.value.type.element_type
    if isinstance(element, ir.IntegerType) and not element.is_signless:
        return Refusal("its indices are signed or unsigned integers, which arith can't compute")
    old = [loop for loop in batch if loop < view.batch_rank]
    if old != sorted(old) and not view.unique_indices:
        return Refusal("its indices may repeat, so the order of its updates matters")
    return next(filter(None, map(scatter.why_fixed, batch)), None)


def _new_batch(scatter: Node) -> Dims:
    """The scatter's loops in the order of the transpose's input, less the slice dims that stay last."""
    transpose = scatter.inputs[0].source.node
    assert transpose is not None
    order = [transpose.results[0].dims.index(loop) for loop in transpose.inputs[0].dims]
    while len(order) > ScatterOp(scatter.op).batch_rank and order[-1] == len(order) - 1:
        order.pop()
    return tuple(order)


class _Reindexed(OpFamily):
    """Rebuilds one scatter, whose updates already are the transpose's input."""

    def __init__(self, old_rank: int, batch: Dims) -> None:
        self._old_dims = [batch.index(loop) for loop in range(old_rank)]
        self._promoted_dims = [batch.index(loop) for loop in range(old_rank, len(batch))]

    def rebuild(self, node: Node, build: Builder) -> None:
        op = node.op
        shape = node.inputs[0].shape[: len(self._old_dims) + len(self._promoted_dims)]
        picked = list(op.attributes["dimension_map"])
        depth = len(picked) + len(self._promoted_dims)
        op.operands[1] = self._indices(op.operands[1], shape, len(picked), build)
        op.attributes["dimension_map"] = i64_array([*picked, *range(len(picked), depth)])
        if len(op.operands) == 4:
            mask = op.operands[2]
            new = NewElementwise([(mask, self._old_dims)], shape, mask.type.element_type, build)
            op.operands[2] = new.finish(new.elements[0]).result

    def _indices(self, old: ir.Value, shape: Shape, old_depth: int, build: Builder) -> ir.Value:
        element = old.type.element_type
        if isinstance(element, ir.IntegerType) and not all(
            _fits(shape[d], element) for d in self._promoted_dims
        ):
            element = ir.IntegerType.get_signless(64)
        has_depth_dim = old.type.rank > len(self._old_dims)
        inputs = [
            (old, [*self._old_dims, *[ir.AffineConstantExpr.get(i)] * has_depth_dim])
            for i in range(old_depth)
        ]
        depth = old_depth + len(self._promoted_dims)
        new = NewElementwise(inputs, (*shape, Size(depth)), element, build)

        def convert(value: ir.Value) -> ir.Value:
            cast = "arith.index_cast" if value.type == build.index_type else "arith.extsi"
            return value if value.type == element else new.emit(cast, element, value)

        entries = [convert(value) for value in (*new.elements, *map(new.index, self._promoted_dims))]
        return new.finish(new.choose(len(shape), range(1, depth), entries)).result


def _fits(size: Size, element: ir.IntegerType) -> bool:
    return element.width >= 64 or (size.static is not None and size.static <= 2 ** (element.width - 1))
