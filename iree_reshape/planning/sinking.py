"""Brings a root and its epilogue to one shape, by merging the loops of the one with more dims.

%0 = matmul : 12x5                  %0 = matmul : 12x5
%1 = expand_shape %0 : 3x4x5   =>   %1 = generic(%0) : 12x5
%2 = generic(%1) : 3x4x5            %2 = expand_shape %1 : 3x4x5
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from iree_reshape.core.edits import merge_loops, touch
from iree_reshape.core.graph import Graph, Node, Operand, Tensor, readers
from iree_reshape.core.policy import Move, Policy, consult
from iree_reshape.core.refusal import Handle, Refusal, Stuck
from iree_reshape.core.size import ONE, Shape, cuts_of
from iree_reshape.core.traits import is_elementwise
from iree_reshape.planning.merges import LoopPair, why_not_merge
from iree_reshape.planning.stuck import stuck_between_nodes
from iree_reshape.planning.unit_dims import unit_loops
from iree_reshape.targets.fusion import Epilogues, is_root


def sink_expands(graph: Graph, policy: Policy) -> None:
    epilogues = Epilogues(graph)
    for node in graph.nodes:
        edge = epilogues.edge_to_root(node)
        if edge and not edge.is_direct:
            _Merges(node, edge, edge.source.shape, "down", policy).apply(graph, edge)


def lift_collapses(graph: Graph, policy: Policy) -> None:
    """Above a root, and above the elementwise ops that an epilogue also reads."""
    epilogues = Epilogues(graph)
    fusing = {node for node in epilogues.roots if node and not is_root(node)}
    for node in reversed(graph.nodes):
        uses = [use for result in node.results for use in readers(result)]
        if not uses or any(use.node not in fusing or use.source is not uses[0].source for use in uses):
            continue
        if any(edge.is_direct and epilogues.continues(edge) for edge in node.inputs):
            continue
        if all(x.shape == uses[0].shape for x in uses) and (node in epilogues.roots or is_elementwise(node)):
            _Merges(node, uses[0].source, uses[0].shape, "up", policy).apply(graph, uses[0])
            if is_elementwise(node):
                fusing.add(node)


def stuck_above_epilogues(graph: Graph, policy: Policy) -> Iterator[Stuck]:
    epilogues = Epilogues(graph)

    def blockers(edge: Operand) -> Iterator[tuple[Handle, Refusal]]:
        producer, consumer = edge.source.node, edge.node
        assert producer is not None and consumer is not None
        if not epilogues.continues(edge):
            no_epilogue = Refusal("it is not the elementwise epilogue of a matmul or a reduction")
            yield consumer.op, consumer.pinned or no_epilogue
            return
        down = _Merges(consumer, edge, edge.source.shape, "down", policy)
        up = _Merges(producer, edge.source, edge.shape, "up", policy)
        refusals = [(way.node.op, refusal) for way in (down, up) for refusal in way.refusals]
        if not up.refusals and len(readers(edge.source)) > 1:
            refusals.append((producer.op, Refusal("its result has another user")))
        yield from refusals or [(consumer.op, Refusal("moving it would block a fusion that is possible now"))]

    return stuck_between_nodes(graph, blockers)


class _Merges:
    """The drops and merges that bring one tensor of a node as near to a shape of fewer dims as they can."""

    def __init__(
        self,
        node: Node,
        tensor: Operand | Tensor,
        goal: Shape,
        direction: Literal["up", "down"],
        policy: Policy,
    ) -> None:
        self.node = node
        self.refusals: list[Refusal] = []
        self._dropped: list[int] = []
        self._inner_of: dict[int, int] = {}
        cuts, wanted = cuts_of(tensor.shape), Counter(cuts_of(goal))
        present, units = Counter(cuts), unit_loops(node)
        kept = []
        for dim, loop in enumerate(tensor.dims):
            if tensor.shape[dim] == ONE and present[cuts[dim]] > max(wanted[cuts[dim]], 1):
                refusal = units.get(loop) or consult(policy, Move(node, loop, "merge", direction))
                if not refusal and loop in units:
                    present[cuts[dim]] -= 1
                    self._dropped.append(loop)
                    continue
                self.refusals += filter(None, [refusal])
            kept.append(dim)
        for left, right in pairwise(kept):
            if cuts[right] not in wanted:
                pair = LoopPair(node, tensor.dims[left], tensor.dims[right])
                if refusal := why_not_merge(pair, policy, direction, self._dropped):
                    self.refusals.append(refusal)
                elif pair.outer not in self._dropped and pair.inner not in self._dropped:
                    self._inner_of[pair.outer] = pair.inner

    def apply(self, graph: Graph, edge: Operand) -> None:
        if self._dropped or self._inner_of:
            merge_loops(graph, self.node, self._inner_of, self._dropped)
            neighbour = edge.source.node if edge.node is self.node else edge.node
            touch(graph, self.node, edge.reshape or (neighbour.cause if neighbour else None))
