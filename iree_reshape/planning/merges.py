"""Merges adjacent loops, in step across the ops that could fuse.

                                %0 = collapse_shape %a : 60
%1 = generic(%a) : 3x4x5   =>   %1 = generic(%0) : 60
                                %2 = expand_shape %1 : 3x4x5
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from iree_reshape.core.edits import merge_loops
from iree_reshape.core.graph import Graph, Node, Operand, Tensor
from iree_reshape.core.nest import Extents
from iree_reshape.core.policy import Move, Policy, consult
from iree_reshape.core.refusal import Handle, Refusal, Stuck
from iree_reshape.core.size import Size, cuts_of
from iree_reshape.planning.stuck import stuck_between_nodes
from iree_reshape.targets.fusion import fusion

_WOULD_PART = Refusal("merging would put a reshape between it and an op that it can fuse with")


class LoopPair(NamedTuple):
    """Two loops that adjacent dims of some operand follow, and that a merge would make one."""

    node: Node
    outer: int
    inner: int


def merge_in_step(graph: Graph, policy: Policy) -> None:
    merges: dict[Node, dict[int, int]] = defaultdict(dict)
    for pair, refusal in _judge_pairs(graph, policy).items():
        if not refusal:
            merges[pair.node][pair.outer] = pair.inner
    for node, inner_of in merges.items():
        merge_loops(graph, node, inner_of)


def stuck_merges(graph: Graph, policy: Policy) -> Iterator[Stuck]:
    verdicts = _judge_pairs(graph, policy)

    def blockers(edge: Operand) -> Iterator[tuple[Handle, Refusal]]:
        for end, other in ((edge, edge.source), (edge.source, edge)):
            for pair, cut in zip(_pairs_of(end), cuts_of(end.shape)[1:], strict=False):
                refusal = verdicts[pair]
                if refusal and cuts_of(end.shape).count(cut) > cuts_of(other.shape).count(cut):
                    yield pair.node.op, refusal

    return stuck_between_nodes(graph, blockers)


def why_not_merge(
    pair: LoopPair, policy: Policy, direction: Literal["up", "down"], dropped: Collection[int] = ()
) -> Refusal | None:
    node, outer, inner = pair
    first, second = node.loops[outer], node.loops[inner]
    if refusal := node.why_fixed(outer) or node.why_fixed(inner):
        return refusal
    if (first.role, first.reduction) != (second.role, second.reduction):
        return Refusal("the loops to merge are of different kinds")
    for tensor in node.tensors():
        padded = [None, *(loop for loop in tensor.dims if loop not in dropped), None]
        if any((left == outer) != (right == inner) for left, right in pairwise(padded)) or outer == inner:
            return Refusal("the loops to merge are not side by side in every operand")
    if first.reduction:
        order = [number for number, loop in enumerate(node.loops) if loop.reduction and number not in dropped]
        if (outer, inner) not in pairwise(order):
            return Refusal("merging would change the order of its reduction")
    if second.extents is Extents.WINDOW and not node.is_whole(inner):
        return Refusal("it covers only a part of the inner dim")
    if any(size.static == 0 for size in node.extents(outer) + node.extents(inner)):
        return Refusal("a loop to merge is empty")
    return consult(policy, Move(node, outer, "merge", direction))


def _pairs_of(tensor: Operand | Tensor) -> list[LoopPair]:
    node = tensor.node
    return [LoopPair(node, outer, inner) for outer, inner in pairwise(tensor.dims)] if node else []


def _judge_pairs(graph: Graph, policy: Policy) -> dict[LoopPair, Refusal | None]:
    """Every pair, and why it stays apart. Where two ops could fuse, both merge a pair or neither does."""
    verdicts = {
        pair: why_not_merge(pair, policy, "down")
        for node in graph.nodes
        for pair in dict.fromkeys(pair for tensor in node.tensors() for pair in _pairs_of(tensor))
    }
    partners: dict[LoopPair, list[LoopPair]] = defaultdict(list)
    for edge in filter(fusion, graph.operands()):
        for above, below in _facing_pairs(edge):
            if above and below:
                partners[above].append(below)
                partners[below].append(above)
            elif pair := above or below:
                verdicts[pair] = verdicts[pair] or _WOULD_PART
    pending = [pair for pair, refusal in verdicts.items() if refusal]
    while pending:
        for partner in partners.get(pending.pop(), ()):
            if not verdicts[partner]:
                verdicts[partner] = _WOULD_PART
                pending.append(partner)
    return verdicts


def _facing_pairs(edge: Operand) -> Iterator[tuple[LoopPair | None, LoopPair | None]]:
    """The pairs that the two ends of an edge have at the same cut. A wall's are None."""
    ends: list[dict[tuple[Size, int], LoopPair | None]] = []
    for end in (edge.source, edge):
        cuts = cuts_of(end.shape)[1:-1]
        pairs = _pairs_of(end)
        # Unit dims repeat a cut.
        ends.append(
            {(cut, cuts[:dim].count(cut)): pairs[dim] if pairs else None for dim, cut in enumerate(cuts)}
        )
    return ((pair, ends[1][place]) for place, pair in ends[0].items() if place in ends[1])
