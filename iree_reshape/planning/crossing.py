"""Moves transposes across ops that have no maps, such as a softmax, a pad or a concat.

%0 = transpose %x [0, 2, 1]
%1 = softmax dimension(2) %0     =>   %2 = softmax dimension(1) %x
%2 = transpose %1 [0, 2, 1]

Such ops that feed each other are transposed together, on trial. Each edge to the outside gets a transpose,
which may cancel or fold away. The trial is kept if fewer elements are transposed than before, or as many
while concats copy fewer: the transpose of a piece may write it straight to its place.
"""

from math import prod

from iree_reshape.core.edits import permute_loops, redirect, replace_uses, transpose_dims
from iree_reshape.core.graph import Graph, Node, Operand, Tensor, View, is_asked_for_size, readers
from iree_reshape.core.nest import Dims, Kind
from iree_reshape.core.size import Shape
from iree_reshape.core.traits import is_elementwise, is_transpose
from iree_reshape.planning.concats.find import find_concat
from iree_reshape.planning.new_ops import add_concat, add_transpose
from iree_reshape.planning.transposes import fold_into_producer, fold_into_readers, input_order, read_through
from iree_reshape.targets.backends import concat_needs_lowering, is_sub_byte
from iree_reshape.targets.costs import estimate
from iree_reshape.targets.fusion import concatenates_in_place

# Each transpose beside a group tries all of it.
_MAX_GROUP = 64


def cross_with_transposes(graph: Graph, least_kernel: int | None = None) -> None:
    """`least_kernel` is the number of elements from which an op will get a kernel, if any will."""
    for transpose in [node for node in graph.nodes if is_transpose(node)]:
        for edge in [transpose.inputs[0], *readers(transpose.results[0])]:
            is_input = edge.node is transpose
            end = edge.source if is_input else edge
            if transpose.dead or not edge.is_direct or not end.node or not _can_join(end):
                continue
            if is_sub_byte(edge.source.element):
                continue
            order = input_order(transpose)
            inverse = tuple(map(order.index, range(len(order))))
            if group := _group_of(end.node):
                _try(graph, group, inverse if is_input else order, least_kernel)


def _can_join(tensor: Operand | Tensor) -> bool:
    node = tensor.node
    return bool(
        node and node.traits.transposable and not node.why_kept() and len(tensor.dims) == len(node.loops)
    )


def _is_inside(edge: Operand) -> bool:
    return edge.is_direct and _can_join(edge) and _can_join(edge.source)


def _edges_of(node: Node) -> list[Operand]:
    return [*node.inputs, *(use for result in node.results for use in readers(result))]


def _group_of(start: Node) -> list[Node]:
    group = [start]
    for node in group:
        for edge in filter(_is_inside, _edges_of(node)):
            group += [end for end in (edge.node, edge.source.node) if end and end not in group]
            if len(group) > _MAX_GROUP:
                return []
    asked_for_size = any(is_asked_for_size(result) for node in group for result in node.results)
    return [] if asked_for_size else group


def _try(graph: Graph, group: list[Node], order: Dims, least_kernel: int | None) -> None:
    outer = [edge for node in group for edge in _edges_of(node) if not _is_inside(edge)]
    ends = dict.fromkeys(end for edge in outer for end in (edge.node, edge.source.node))
    old = [node for node in ends if node and is_transpose(node)]
    first_new, before = len(graph.nodes), (_transposed(graph, old), _copied(graph, group, least_kernel))
    with graph.journal.trial() as trial:
        _transpose_group(graph, group, order, dict.fromkeys(outer))
        new = graph.nodes[first_new:]
        for transpose in new:
            source = transpose.inputs[0]
            if source.is_direct and source.source.node in old and source.source.node:
                read_through(graph, source.source.node, source)
        for transpose in [*new, *old]:
            if not transpose.dead:
                fold_into_readers(graph, transpose)
            if not transpose.dead:
                fold_into_producer(graph, transpose, elementwise_only=True)
        after = _transposed(graph, [*old, *new]), _copied(graph, group, least_kernel)
        if after < before and all(_stays_compilable(graph, node) for node in group):
            trial.keep()


def _transpose_group(graph: Graph, group: list[Node], order: Dims, outer: dict[Operand, None]) -> None:
    wanted = {edge: edge.view for edge in outer}
    orders: dict[Operand | Tensor, Dims] = {}
    for node in group:
        permute_loops(graph, node, order)
        for tensor in node.tensors():
            orders[tensor] = tuple(sorted(range(len(tensor.dims)), key=tensor.dims.__getitem__))
            transpose_dims(graph, tensor, orders[tensor])
    restored: dict[Tensor, View] = {}
    for edge, view in wanted.items():
        source = view.source
        if source in orders and source.node:
            if source not in restored:
                back = tuple(map(orders[source].index, range(len(source.dims))))
                restored[source] = add_transpose(graph, source.node, source.view, back)
            view = View(restored[source].source, view.shape, view.reshape)
        if edge in orders and edge.node:
            view = add_transpose(graph, edge.node, view, orders[edge])
        redirect(graph, edge, view)


def _stays_compilable(graph: Graph, node: Node) -> bool:
    """A concat that no longer runs along its first dim becomes inserts."""
    if node.kind is not Kind.CONCAT or node.dead or not concat_needs_lowering(node):
        return True
    concat = find_concat(graph, node)
    inserts = add_concat(graph, node, concat.pieces, concat.dim, shape=concat.shape) if concat else None
    if inserts:
        replace_uses(graph, node.results[0], inserts)
    return inserts is not None


def _transposed(graph: Graph, transposes: list[Node]) -> int:
    return sum(_elements(graph, node.results[0].shape) for node in transposes if not node.dead)


def _copied(graph: Graph, group: list[Node], least_kernel: int | None) -> int:
    """The elements of the pieces of concats that their producers can't write to their places."""
    total = 0
    for concat in filter(None, (find_concat(graph, node) for node in group if not node.dead)):
        for piece in concat.pieces:
            producer, count = piece.source.node, _elements(graph, piece.shape)
            if producer is None or producer.kind is Kind.SLICE or len(readers(piece.source)) > 1:
                total += count
            elif not concatenates_in_place(concat.shape, concat.dim):
                has_kernel = least_kernel is not None and count >= least_kernel and is_elementwise(producer)
                total += 0 if has_kernel else count
    return total


def _elements(graph: Graph, shape: Shape) -> int:
    """A dynamic size that is a sum counts as its terms do, so that a concat weighs as much as its pieces."""
    terms = ([estimate(term) for term in graph.sizes.terms(size)] for size in shape)
    return prod(
        sum(each) if min(each, default=0) > 0 else estimate(size)
        for each, size in zip(terms, shape, strict=True)
    )
