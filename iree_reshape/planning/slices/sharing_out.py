"""Makes an elementwise op once for each slice that reads it, so that it fuses with the ops behind them.

%0 = select(%a, %b)              %1 = abs(select(%a[:4], %b[:4]))
%1 = abs(%0[:4])            =>   %2 = exp(select(%a[4:], %b[4:]))
%2 = exp(%0[4:])
"""

from itertools import combinations

from iree_reshape.core.edits import add_clone, redirect, remove
from iree_reshape.core.graph import Graph, Node, Operand, is_asked_for_size, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, product
from iree_reshape.core.traits import data_inputs, is_elementwise
from iree_reshape.core.window import are_disjoint, windows_of
from iree_reshape.planning.slices.narrowing import narrow
from iree_reshape.planning.stuck import why_layout_is_fixed
from iree_reshape.targets.costs import MAX_CHOICES, gather_beats_copies
from iree_reshape.targets.fusion import Epilogues, is_matmul_like


def share_out_among_slices(graph: Graph) -> None:
    if not any(node.kind is Kind.SLICE for node in graph.nodes):
        return
    epilogues = Epilogues(graph)
    # The graph would not know that a clone's body reads a tensor too.
    hosts = {operand.user for operand in graph.wall_operands}

    def share_out(last: Node) -> bool:
        """With the ops that fused into it, which would otherwise need a dispatch in its place."""
        pending = [last]
        for node in pending:
            edges = (x for x in node.inputs if x.is_direct)
            producers = dict.fromkeys(filter(None, (x.source.node for x in edges)))
            pending += [x for x in producers if _is_outside_epilogues(x, epilogues)]
            slices = [] if node in hosts else _shares(graph, node)
            if not slices or not all(_narrow_a_clone(graph, node, slice_) for slice_ in slices):
                return False
            remove(graph, node)
        return True

    for node in graph.nodes[::-1]:
        if not node.dead and _is_outside_epilogues(node, epilogues):
            slices = _shares(graph, node)
            if slices and all(map(_has_taker, slices)):
                with graph.journal.trial() as trial:
                    if share_out(node):
                        trial.keep()


def _shares(graph: Graph, node: Node) -> list[Node]:
    """Its readers, if they are a few slices that take no element twice."""
    if len(node.results) > 1 or is_asked_for_size(node.results[0]):
        return []
    uses = readers(node.results[0])
    slices = [use.node for use in uses if use.node and use.node.kind is Kind.SLICE and use.is_direct]
    if not 1 < len(slices) == len(uses) <= MAX_CHOICES or why_layout_is_fixed(graph, node):
        return []
    are_apart = all(
        any(are_disjoint(a, b, graph.sizes) for a, b in zip(first, second, strict=True))
        for first, second in combinations(map(windows_of, slices), 2)
    )
    return slices if are_apart and all(map(_takes_long_runs, slices)) else []


def _takes_long_runs(slice_: Node) -> bool:
    """Otherwise the op would no longer be vectorized."""
    windows = windows_of(slice_)
    cut = max((dim for dim in range(len(windows)) if not slice_.is_whole(dim)), default=0)
    run = product(window.length for window in windows[cut:] if window.stride == ONE)
    return gather_beats_copies(run, slice_.inputs[0].shape)


def _has_taker(slice_: Node) -> bool:
    """One elementwise op reads it, each element once."""
    uses = readers(slice_.results[0])
    taker = uses[0].node if len(uses) == 1 and uses[0].is_direct else None
    if taker is None or not is_elementwise(taker) or taker.placed:
        return False
    return uses[0] in data_inputs(taker) and not _broadcasts(uses[0], taker)


def _is_outside_epilogues(node: Node, epilogues: Epilogues) -> bool:
    """An elementwise op that joins no root. A matmul takes in none that broadcasts its result."""
    if not is_elementwise(node):
        return False
    edge = epilogues.edge_to_root(node)
    return edge is None or (_broadcasts(edge, node) and is_matmul_like(epilogues.roots[edge.source.node]))


def _broadcasts(operand: Operand, node: Node) -> bool:
    return not set(node.results[0].dims) <= set(operand.dims)


def _narrow_a_clone(graph: Graph, node: Node, slice_: Node) -> bool:
    """Whether the clone then makes just what the slice took."""
    clone = add_clone(graph, node)
    redirect(graph, slice_.inputs[0], clone.results[0].view)
    narrow(graph, clone)
    return not any(use.node and use.node.kind is Kind.SLICE for use in readers(clone.results[0]))
