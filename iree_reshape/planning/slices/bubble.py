"""Sweeps a block from the bottom, so that a slice or a lookup goes as high as it can in one stage."""

from iree_reshape.core.graph import Graph, Node, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.planning.slices.lookups import LookupMover
from iree_reshape.planning.slices.narrowing import narrow
from iree_reshape.planning.slices.pieces import read_the_piece
from iree_reshape.planning.stuck import is_boundary, why_wall
from iree_reshape.targets.backends import Target


def bubble_up_slices(graph: Graph, target: Target) -> None:
    if any(node.traits.kind is Kind.SLICE or node.lookup for node in graph.nodes):
        lookups = LookupMover(graph, target)
        for node in graph.nodes[::-1]:
            _shrink(graph, node, lookups)


def stuck_slices(graph: Graph, target: Target) -> list[Stuck]:
    """Each slice or lookup of a computed tensor, and why the op above it computes more than that."""
    stuck, lookups = [], LookupMover(graph, target)
    for node in list(graph.nodes):
        takers = [
            x for result in node.results for x in readers(result) if _is_slice(x.node) or lookups.is_lookup(x)
        ]
        with graph.journal.trial():
            refusal = _shrink(graph, node, lookups) if takers else None
        stuck += [
            Stuck(x.wall.host.op if x.wall and x.wall.host else x.op, node.op, refusal)
            for x in takers
            if refusal
        ]
    for node in filter(_is_slice, graph.nodes):
        source = node.inputs[0].source
        if source.wall and not source.uniform and not is_boundary(source.wall):
            stuck.append(Stuck(node.op, source.wall.op, why_wall(source.wall)))
    return stuck


def _is_slice(node: Node | None) -> bool:
    return node is not None and node.traits.kind is Kind.SLICE


def _shrink(graph: Graph, node: Node, lookups: LookupMover) -> Refusal | None:
    uses = [use for result in node.results for use in readers(result)]
    for use in uses:
        if use.node and _is_slice(use.node):
            read_the_piece(graph, use.node)
    uses = [use for result in node.results for use in readers(result)]
    if node.dead or not uses:
        return None
    if any(map(lookups.is_lookup, uses)):
        return lookups.move_above(node)
    if not any(_is_slice(use.node) for use in uses):
        return None
    if _is_slice(node):
        return Refusal("a reshape stands between the two slices")
    return (
        node.pinned
        or next(filter(None, (use.node and use.node.why_stays() for use in uses)), None)
        or narrow(graph, node)
    )
