"""%0 = matmul : 12x5                  %0 = matmul : 12x5
    %1 = expand_shape %0 : 3x4x5   =>   %1 = generic(%0) : 12x5
    %2 = generic(%1) : 3x4x5            %2 = expand_shape %1 : 3x4x5

A *root* is an op with a reduction. Its *epilogue* is the elementwise ops that read it, and those
that read them in turn.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from iree_reshape.bindings import ir
from iree_reshape.bridge.blame import Stuck
from iree_reshape.core.graph import Graph, Node, Port, Tensor, readers
from iree_reshape.core.merging import Seam, unit_loops, why_not_merge
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import merge_loops
from iree_reshape.core.size import ONE, Shape, cuts_of
from iree_reshape.ops.traits import is_elementwise, is_named
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.passes.stuck import stuck_between_nodes


@dataclass(frozen=True)
class SinkReshapes(GraphPass):
    """Move an expand down or a collapse up, where a matmul or a reduction can then fuse with its epilogue."""

    name = "sink-reshapes"
    max_rounds = 8

    def stages(self) -> list[Stage]:
        return [Stage(_sink_expands), Stage(_lift_collapses)]

    def why(self, graph: Graph) -> Iterable[Stuck]:
        rooted = _roots_and_epilogues(graph)

        def blockers(port: Port) -> Iterator[tuple[ir.Operation, Refusal]]:
            producer, consumer = port.source.node, port.node
            assert producer is not None and consumer is not None
            if not _joins_epilogue(port, rooted):
                yield consumer.op, Refusal("it is not the elementwise epilogue of a matmul or a reduction")
                return
            refusals = [
                (consumer.op, why) for why in _Fit(consumer, port, port.source.shape, "down").refusals
            ]
            refusals += [(producer.op, why) for why in _Fit(producer, port.source, port.shape, "up").refusals]
            yield from refusals or [(consumer.op, Refusal("that would part ops that can fuse as they are"))]

        return stuck_between_nodes(graph, blockers)


class _Fit:
    """The drops and merges that bring one tensor of a node as near to a coarser shape as they can."""

    def __init__(
        self, node: Node, tensor: Port | Tensor, goal: Shape, direction: Literal["up", "down"]
    ) -> None:
        self.node = node
        self.dropped: list[int] = []
        self.inner_of: dict[int, int] = {}
        self.refusals: list[Refusal] = []
        cuts, wanted = cuts_of(tensor.shape), Counter(cuts_of(goal))
        present, units = Counter(cuts), unit_loops(node)
        kept = []
        for dim, loop in enumerate(tensor.dims):
            if tensor.shape[dim] == ONE and present[cuts[dim]] > max(wanted[cuts[dim]], 1):
                refusal = units.get(loop) or _keep_named_roots(
                    Move(node, node.loops[loop], "merge", direction)
                )
                if not refusal and loop in units:
                    present[cuts[dim]] -= 1
                    self.dropped.append(loop)
                    continue
                self.refusals += filter(None, [refusal])
            kept.append(dim)
        for left, right in pairwise(kept):
            if cuts[right] not in wanted:
                seam = Seam(node, tensor.dims[left], tensor.dims[right])
                if refusal := why_not_merge(seam, _keep_named_roots, direction, self.dropped):
                    self.refusals.append(refusal)
                elif seam.outer not in self.dropped and seam.inner not in self.dropped:
                    self.inner_of[seam.outer] = seam.inner

    def apply(self, port: Port) -> None:
        if self.dropped or self.inner_of:
            merge_loops(self.node, self.inner_of, self.dropped)
            self.node.cause = port.link or (port.node and port.node.cause) or None


def _sink_expands(graph: Graph) -> None:
    rooted = _roots_and_epilogues(graph)
    for node in graph.nodes:
        feeding = [port for port in node.inputs if _joins_epilogue(port, rooted)]
        # An op fuses with one root only: the last, since the others must have finished by then.
        port = max(feeding, key=lambda port: rooted[port.source.node], default=None)
        if port and not port.is_direct:
            _Fit(node, port, port.source.shape, "down").apply(port)
            node.cause = node.cause or (port.source.node and port.source.node.cause) or None


def _lift_collapses(graph: Graph) -> None:
    """Above a root, and above the elementwise ops that an epilogue also reads."""
    rooted = _roots_and_epilogues(graph)
    fusing = {node for node in rooted if node and is_elementwise(node)}
    for node in reversed(graph.nodes):
        uses = [use for result in node.results for use in readers(result)]
        if not uses or any(use.node not in fusing or use.source is not uses[0].source for use in uses):
            continue
        if node in rooted and is_elementwise(node):
            fused = (port for port in node.inputs if _joins_epilogue(port, rooted))
            if any(port.is_direct for port in fused):
                continue
        if all(use.shape == uses[0].shape for use in uses) and (node in rooted or is_elementwise(node)):
            _Fit(node, uses[0].source, uses[0].shape, "up").apply(uses[0])
            if is_elementwise(node):
                fusing.add(node)


def _roots_and_epilogues(graph: Graph) -> dict[Node | None, int]:
    """Each with the position of its last root."""
    rooted: dict[Node | None, int] = {}
    for node in graph.nodes:
        if node.has_reduction:
            rooted[node] = node.position
        elif roots := [rooted[port.source.node] for port in node.inputs if _joins_epilogue(port, rooted)]:
            rooted[node] = max(roots)
    return rooted


def _joins_epilogue(port: Port, rooted: dict[Node | None, int]) -> bool:
    return port.source.node in rooted and port.node is not None and is_elementwise(port.node)


def _keep_named_roots(move: Move) -> Refusal | None:
    if is_named(move.node) and move.has_reduction:
        return Refusal("it is a named op, which back ends match by name")
    return None
