"""Brings a root and its epilogue to one shape, by merging the loops of the finer one.

A *root* is an op with a reduction. Its *epilogue* is the elementwise ops that read it, and those
that read them in turn.
"""

from collections import Counter
from itertools import pairwise
from typing import Literal

from iree_reshape.core.graph import Graph, Node, Port, Tensor, readers
from iree_reshape.core.merging import Seam, unit_loops, why_not_merge
from iree_reshape.core.policy import Move, Policy, consult
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import merge_loops
from iree_reshape.core.size import ONE, Shape, cuts_of
from iree_reshape.ops.traits import is_elementwise

Roots = dict[Node | None, Node]


def find_roots(graph: Graph) -> Roots:
    """The root that each root or epilogue op can fuse with: its last, since the others must have finished."""
    roots: Roots = {}
    for node in graph.nodes:
        if node.has_reduction:
            roots[node] = node
        elif port := _port_to_root(node, roots):
            roots[node] = roots[port.source.node]
    return roots


def joins_epilogue(port: Port, roots: Roots) -> bool:
    return port.source.node in roots and port.node is not None and is_elementwise(port.node)


def _port_to_root(node: Node, roots: Roots) -> Port | None:
    feeding = [port for port in node.inputs if joins_epilogue(port, roots)]
    return max(feeding, key=lambda port: roots[port.source.node].position, default=None)


def sink_expands(graph: Graph, policy: Policy) -> None:
    roots = find_roots(graph)
    for node in graph.nodes:
        port = _port_to_root(node, roots)
        if port and not port.is_direct:
            Fit(node, port, port.source.shape, "down", policy).apply(port)
            node.cause = node.cause or (port.source.node and port.source.node.cause) or None


def lift_collapses(graph: Graph, policy: Policy) -> None:
    """Above a root, and above the elementwise ops that an epilogue also reads."""
    roots = find_roots(graph)
    fusing = {node for node in roots if node and is_elementwise(node)}
    for node in reversed(graph.nodes):
        uses = [use for result in node.results for use in readers(result)]
        if not uses or any(use.node not in fusing or use.source is not uses[0].source for use in uses):
            continue
        if any(port.is_direct and joins_epilogue(port, roots) for port in node.inputs):
            continue
        if all(use.shape == uses[0].shape for use in uses) and (node in roots or is_elementwise(node)):
            Fit(node, uses[0].source, uses[0].shape, "up", policy).apply(uses[0])
            if is_elementwise(node):
                fusing.add(node)


class Fit:
    """The drops and merges that bring one tensor of a node as near to a coarser shape as they can."""

    def __init__(
        self, node: Node, tensor: Port | Tensor, goal: Shape, direction: Literal["up", "down"], policy: Policy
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
                refusal = units.get(loop) or consult(policy, Move(node, loop, "merge", direction))
                if not refusal and loop in units:
                    present[cuts[dim]] -= 1
                    self.dropped.append(loop)
                    continue
                self.refusals += filter(None, [refusal])
            kept.append(dim)
        for left, right in pairwise(kept):
            if cuts[right] not in wanted:
                seam = Seam(node, tensor.dims[left], tensor.dims[right])
                if refusal := why_not_merge(seam, policy, direction, self.dropped):
                    self.refusals.append(refusal)
                elif seam.outer not in self.dropped and seam.inner not in self.dropped:
                    self.inner_of[seam.outer] = seam.inner

    def apply(self, port: Port) -> None:
        if self.dropped or self.inner_of:
            merge_loops(self.node, self.inner_of, self.dropped)
            self.node.cause = port.link or (port.node and port.node.cause) or None
