"""Removes transposes, by folding them into the ops that read them.

%0 = transpose %a [1, 0]
%1 = generic(%0 by (i, j))   =>   %1 = generic(%a by (j, i))
"""

from collections.abc import Iterator

from iree_reshape.core.edits import permute_loops, redirect, replace_uses, transpose_dims
from iree_reshape.core.graph import Graph, Node, Operand, WallKind, is_asked_for_size, readers
from iree_reshape.core.nest import Dims, Kind
from iree_reshape.core.reassociation import reassociation
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.traits import data_inputs, has_maps, is_elementwise, is_transpose
from iree_reshape.planning.stuck import is_boundary, why_wall

NO_MAPS = Refusal("it has no indexing map to fold a transpose into")


def fold_transposes(graph: Graph) -> None:
    for node in graph.nodes:
        if is_transpose(node):
            fold_into_readers(graph, node)


def fold_into_producers(graph: Graph) -> None:
    for node in graph.nodes:
        if is_transpose(node) and not node.dead:
            fold_into_producer(graph, node)


def order_loops_by_result(graph: Graph) -> None:
    """Gives each elementwise generic the identity as its result's map."""
    for node in graph.nodes:
        order = node.results[0].dims
        is_permuted = len(set(order)) == len(order) and order != tuple(sorted(order))
        if is_permuted and is_elementwise(node) and not node.traits.named:
            permute_loops(graph, node, (*order, *(x for x in range(len(node.loops)) if x not in order)))


def fold_into_readers(graph: Graph, transpose: Node) -> None:
    source, result = transpose.inputs[0], transpose.results[0]
    if source.dims == result.dims:
        replace_uses(graph, result, source.view)
    for reader in readers(result):
        if why_not_folded(reader):
            continue
        if reader.node is None:
            _extract_from_input(graph, transpose, reader)
        elif reader.node.kind is Kind.SLICE:
            _slice_the_input(graph, transpose, reader.node)
        else:
            read_through(graph, transpose, reader)


def fold_into_producer(graph: Graph, transpose: Node, elementwise_only: bool = False) -> None:
    """Has the op above write its result transposed, if that has maps and nothing else reads it."""
    edge, producer = transpose.inputs[0], transpose.inputs[0].source.node
    if not (producer and has_maps(producer) and edge.is_direct and readers(transpose.results[0])):
        return
    result = edge.source
    if producer.added or (elementwise_only and not is_elementwise(producer)) or len(readers(result)) > 1:
        return
    init = producer.inputs[producer.results.index(result) - len(producer.results)]
    if init.source.uniform and not is_asked_for_size(result):
        order = tuple(map(edge.dims.index, transpose.results[0].dims))
        transpose_dims(graph, init, order)
        transpose_dims(graph, result, order)
        replace_uses(graph, transpose.results[0], result.view)


def why_not_folded(reader: Operand) -> Refusal | None:
    """Why an op that reads a transpose can't read the transpose's input instead."""
    node = reader.node
    if wall := reader.wall:
        if wall.kind is not WallKind.EXTRACT:
            return why_wall(wall, NO_MAPS)
        if reassociation(reader.shape, reader.source.shape) is not None:
            return None
    if node is None or not reader.is_direct:
        return Refusal("a reshape stands before it; run bubble-up-expand first")
    if node.kind is Kind.SLICE:
        takers = readers(node.results[0])
        if any(x.node is None or x.node.kind is Kind.SLICE or why_not_folded(x) for x in takers):
            return Refusal("an op that reads the slice has no indexing map to fold a transpose into")
        return None
    if not has_maps(node):
        return node.pinned or NO_MAPS
    return None if reader in data_inputs(node) else Refusal("the transpose is its destination")


def stuck_transposes(graph: Graph) -> Iterator[tuple[Operand, Stuck]]:
    """Each reader of a transpose, with the reason why the transpose stayed for it."""
    for node in graph.nodes:
        for reader in readers(node.results[0]) if is_transpose(node) else ():
            if not is_boundary(reader.wall):
                yield reader, Stuck(node.op, reader.op, why_not_folded(reader) or NO_MAPS)


def pinned_transposes(graph: Graph) -> Iterator[Stuck]:
    return (
        Stuck(node.op, node.op, why)
        for node in graph.nodes
        if node.traits.copies and (why := node.why_kept())
    )


def read_through(graph: Graph, transpose: Node, reader: Operand) -> None:
    """Makes a direct reader of `transpose` read its input, with its own dims in that order."""
    transpose_dims(graph, reader, input_order(transpose))
    redirect(graph, reader, transpose.inputs[0].view)


def input_order(transpose: Node) -> Dims:
    """For each dim of the input, the dim of the result that it becomes."""
    return tuple(map(transpose.results[0].dims.index, transpose.inputs[0].dims))


def _extract_from_input(graph: Graph, transpose: Node, extract: Operand) -> None:
    """`transpose(a)[i, j]` is `a[j, i]`. An expand in between moves to the input."""
    groups = reassociation(extract.shape, extract.source.shape)
    assert groups is not None
    order = tuple(dim for place in input_order(transpose) for dim in groups[place])
    redirect(graph, extract, transpose.inputs[0].view.reshaped(tuple(extract.shape[i] for i in order)), order)


def _slice_the_input(graph: Graph, transpose: Node, slice_: Node) -> None:
    """`transpose(a)[x, y]` is `transpose(a[y, x])`, and the slice's readers fold that into their maps."""
    order, result = input_order(transpose), slice_.results[0]
    kept = tuple(result.dims.index(loop) for loop in order if loop in result.dims)
    for reader in readers(result):
        transpose_dims(graph, reader, kept)
    transpose_dims(graph, result, kept)
    read_through(graph, transpose, slice_.inputs[0])
    # A slice has no maps: its loops are the dims of its source, in their order.
    permute_loops(graph, slice_, order)
