"""Sweeps a block from the bottom, so that a slice or a lookup goes as high as it can in one stage."""

from collections.abc import Iterator

from iree_reshape.core.graph import Graph, Node, readers
from iree_reshape.core.nest import MOVES_DATA, Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.planning.slices.lookups import ALL_ROWS, LookupMover
from iree_reshape.planning.slices.narrowing import OTHER_USERS, narrow
from iree_reshape.planning.slices.pieces import read_the_pieces
from iree_reshape.planning.stuck import is_boundary, why_wall
from iree_reshape.targets.backends import Target


def bubble_up_slices(graph: Graph, target: Target) -> None:
    if any(node.traits.kind is Kind.SLICE or node.lookup for node in graph.nodes):
        lookups = LookupMover(graph, target)
        for node in graph.nodes[::-1]:
            _shrink(graph, node, lookups)


def stuck_slices(graph: Graph, target: Target) -> Iterator[Stuck]:
    """Each slice or lookup of a computed tensor, and why it went no higher."""
    yield from (stuck for _, stuck in _stuck_below_nodes(graph, target))
    for node in filter(_is_slice, graph.nodes):
        source = node.inputs[0].source
        if source.wall and not source.uniform and not is_boundary(source.wall):
            yield Stuck(node.op, source.wall.op, why_wall(source.wall))


def wasteful_slices(graph: Graph, target: Target) -> Iterator[Stuck]:
    """Only those above which an op computes elements that nothing reads."""
    for node, stuck in _stuck_below_nodes(graph, target):
        computes = node.traits.kind not in (*MOVES_DATA, Kind.SCATTER, Kind.OPAQUE)
        if computes and stuck.refusal not in (OTHER_USERS, ALL_ROWS):
            yield stuck


def _stuck_below_nodes(graph: Graph, target: Target) -> Iterator[tuple[Node, Stuck]]:
    lookups = LookupMover(graph, target)
    for node in list(graph.nodes):
        uses = [use for result in node.results for use in readers(result)]
        takers = [use.user for use in uses if _is_slice(use.node) or lookups.is_lookup(use)]
        with graph.journal.trial():
            refusal = _shrink(graph, node, lookups) if takers else None
        yield from ((node, Stuck(taker.op, node.op, refusal)) for taker in takers if taker and refusal)


def _is_slice(node: Node | None) -> bool:
    return node is not None and node.traits.kind is Kind.SLICE


def _shrink(graph: Graph, node: Node, lookups: LookupMover) -> Refusal | None:
    uses = [use for result in node.results for use in readers(result)]
    if slices := [use.node for use in uses if use.node and _is_slice(use.node)]:
        read_the_pieces(graph, node, slices)
    uses = [use for result in node.results for use in readers(result)]
    if node.dead or not uses:
        return None
    if any(map(lookups.is_lookup, uses)):
        return lookups.move_above(node)
    if not any(_is_slice(use.node) for use in uses):
        return None
    refusals = (node.pinned, *(use.node.why_kept() for use in uses if use.node and _is_slice(use.node)))
    if refusal := next(filter(None, refusals), None):
        return refusal
    if _is_slice(node):
        return node.why_kept() or Refusal("a reshape stands between the two slices")
    return narrow(graph, node)
