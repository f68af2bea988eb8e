"""Decides whether a chain of reshapes that has a flow reshape is raised, or written as one flow reshape.

%0 = flow.tensor.reshape %a : 4x8 -> ?x8{%c4}
%1 = expand_shape %0 : ?x2x4                   =>   %2 = expand_shape %a : 4x2x4
%2 = flow.tensor.reshape %1 : 4x2x4
"""

from collections.abc import Iterator

from iree_reshape.core.graph import Graph, Operand, ReshapeKind
from iree_reshape.core.reassociation import reshape_steps, why_not_reassociable
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.planning.stuck import walled_reshapes
from iree_reshape.targets.backends import why_no_expand_or_collapse


def why_flow_reshape(edge: Operand) -> Refusal | None:
    """Why the edge is written as one flow reshape, if it is."""
    if refusal := why_no_expand_or_collapse(edge):
        return refusal
    if edge.reshape is None or ReshapeKind.FLOW not in edge.reshape.chain_kinds:
        return None
    start, goal = edge.source.shape, edge.shape
    if any(wall and wall.in_dispatch for wall in (edge.wall, edge.source.wall)):
        return Refusal("it stands beside a formed dispatch")
    if refusal := why_not_reassociable(start, goal):
        return refusal
    if (
        edge.reshape.chain_kinds in ReshapeKind.FLOW | ReshapeKind.CAST
        and len(reshape_steps(start, goal)) > 1
    ):
        return Refusal("it both splits and merges dims")
    return None


def stuck_opaque_reshapes(graph: Graph) -> Iterator[Stuck]:
    yield from walled_reshapes(graph)
    for edge in graph.operands():
        if edge.reshape and edge.reshape.kind is ReshapeKind.FLOW and (refusal := why_flow_reshape(edge)):
            yield Stuck(edge.reshape.op, edge.reshape.op, refusal)
