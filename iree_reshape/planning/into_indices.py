"""Trades a transpose of a scatter's updates for a change to its far smaller indices.

    %t = transpose %u : 2xNx128 -> Nx2x128        %j[p, n] = (%i[n], p)
    scatter %t at %i : N into ?x2x128        =>   scatter %u at %j : 2xNx2 into ?x2x128

Slice dims that the transpose mixes with the batch become batch dims, picked by new index entries.
"""

from collections.abc import Iterator

from iree_reshape.core.edits import redirect, set_loops
from iree_reshape.core.expr import Choice, Expr, Input
from iree_reshape.core.graph import Element, Graph, Node, Operand, Tensor, readers
from iree_reshape.core.nest import Dims, Kind, Loop
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.size import Shape, Size
from iree_reshape.core.traits import is_transpose
from iree_reshape.planning.new_ops import add_generic
from iree_reshape.planning.splits import spread_splits
from iree_reshape.planning.transposes import input_order, pinned_transposes, read_through, stuck_transposes


def bring_scatters_to_transposes(graph: Graph) -> None:
    """A collapse between a transpose and a scatter goes below the scatter."""

    def refuse(move: Move) -> Refusal | None:
        return None if _transpose_of_updates(move.node) else Refusal("it is no scatter of a transpose")

    spread_splits(graph, refuse)


def fold_into_indices(graph: Graph) -> None:
    for node in list(graph.nodes):
        transpose = _transpose_of_updates(node)
        if transpose and node.inputs[0].is_direct and not _why_not_into_indices(node, transpose):
            _reindex(graph, node, transpose)


def stuck_transposes_and_scatters(graph: Graph, into_indices: bool) -> Iterator[Stuck]:
    yield from pinned_transposes(graph)
    for reader, stuck in stuck_transposes(graph):
        scatter, refusal = reader.node, None
        if scatter and reader.number == 0 and (transpose := _transpose_of_updates(scatter)):
            if not into_indices:
                refusal = Refusal("a scatter has no maps to fold a transpose into", "into-indices")
            elif reader.is_direct:
                refusal = _why_not_into_indices(scatter, transpose)
        yield stuck._replace(refusal=refusal or stuck.refusal)


def _transpose_of_updates(node: Node) -> Node | None:
    producer = node.inputs[0].source.node if node.kind is Kind.SCATTER else None
    return producer if producer and is_transpose(producer) else None


def _loops(scatter: Node, role: str) -> Dims:
    return tuple(number for number, loop in enumerate(scatter.loops) if loop.role == role)


def _new_batch(scatter: Node, transpose: Node) -> Dims:
    """The scatter's loops in the order of the transpose's input, less the slice dims that stay last."""
    order = list(input_order(transpose))
    while len(order) > len(_loops(scatter, "batch")) and order[-1] == len(order) - 1:
        order.pop()
    return tuple(order)


def _why_not_into_indices(scatter: Node, transpose: Node) -> Refusal | None:
    batch, (updates, indices, *_) = _new_batch(scatter, transpose), scatter.inputs
    if _loops(scatter, "slice") and len(batch) == len(updates.dims):
        return Refusal("the transpose moves the last dim, so the indices would outgrow the updates")
    if any(not x.node or x.node.kind is not Kind.SCATTER or x.number != 0 for x in readers(updates.source)):
        return Refusal("the transpose has another user, so its copy would remain")
    if indices.source.element.kind == "signed":
        return Refusal("its indices are signed or unsigned integers, which arith can't compute")
    old = tuple(loop for loop in batch if loop in _loops(scatter, "batch"))
    if old != _loops(scatter, "batch") and scatter.traits.ordered:
        return Refusal("its indices may repeat, so the order of its updates matters")
    return next(filter(None, map(scatter.why_fixed, batch)), None)


def _reindex(graph: Graph, scatter: Node, transpose: Node) -> None:
    updates, indices, *masks, destination = scatter.inputs
    batch, old_batch = _new_batch(scatter, transpose), _loops(scatter, "batch")
    promoted = [loop for loop in sorted(batch) if loop not in old_batch]
    read_through(graph, transpose, updates)
    shape, old_dims = updates.shape[: len(batch)], tuple(map(batch.index, old_batch))
    redirect(
        graph, indices, _new_indices(graph, scatter, shape, old_dims, [*map(batch.index, promoted)]).view
    )
    for mask in masks:
        redirect(graph, mask, add_generic(graph, scatter, [(mask.view, old_dims)], shape).view)

    # Each promoted loop becomes two: a batch loop in the updates, and an indexed one in the destination.
    loops = [Loop("batch") if number in promoted else loop for number, loop in enumerate(scatter.loops)]
    indexed = {loop: len(loops) + place for place, loop in enumerate(promoted)}
    loops += [scatter.loops[_loops(scatter, "indexed")[0]]] * len(promoted) + [Loop("depth")]
    table = tuple(indexed.get(loop, loop) for loop in destination.dims)
    dims: dict[Operand | Tensor, Dims] = {destination: table, scatter.results[0]: table}
    set_loops(graph, scatter, loops, dims | {indices: (*batch, len(loops) - 1)} | dict.fromkeys(masks, batch))


def _new_indices(
    graph: Graph, scatter: Node, batch: Shape, old_dims: Dims, promoted_dims: list[int]
) -> Tensor:
    """For each point of the new batch: the old index's entries, then its place along each promoted dim."""
    old, old_depth = scatter.inputs[1], len(_loops(scatter, "indexed"))
    element, depth = old.source.element, old_depth + len(promoted_dims)
    if element.kind != "index" and not all(_fits(batch[dim], element) for dim in promoted_dims):
        element = Element("signless", 64, name="i64")
    has_depth_dim = len(old.dims) > len(old_dims)
    entries: list[list[Expr]] = [[Size(i)] if has_depth_dim else [] for i in range(old_depth)]
    inputs = [(old.view, [*old_dims, *entry]) for entry in entries]
    body = Choice(
        len(batch), tuple(map(Size, range(1, depth))), (*map(Input, range(old_depth)), *promoted_dims)
    )
    return add_generic(graph, scatter, inputs, (*batch, Size(depth)), body, element)


def _fits(size: Size, element: Element) -> bool:
    return element.bits >= 64 or (size.static is not None and size.static <= 2 ** (element.bits - 1))
