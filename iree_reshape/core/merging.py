"""Which loops can merge or go, and how merges stay in step along edges."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from iree_reshape.core.graph import Graph, Node, Port, Tensor
from iree_reshape.core.nest import Span
from iree_reshape.core.policy import Move, Policy, consult
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import merge_loops
from iree_reshape.core.size import ONE, Size, cuts_of


class Seam(NamedTuple):
    """The place between two loops of a node, which a merge removes."""

    node: Node
    outer: int
    inner: int


def why_not_merge(
    seam: Seam, policy: Policy, direction: Literal["up", "down"], dropped: Collection[int] = ()
) -> Refusal | None:
    node, outer, inner = seam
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
    if second.span is Span.WINDOW and not node.is_whole(inner):
        return Refusal("it covers only a part of the inner dim")
    if any(size.static == 0 for size in node.extents(outer) + node.extents(inner)):
        return Refusal("a loop to merge is empty")
    return consult(policy, Move(node, outer, "merge", direction))


def unit_loops(node: Node) -> dict[int, Refusal | None]:
    """Each loop of size 1, with the reason why it must stay, if it must."""
    units = {loop for t in node.tensors() for loop, size in zip(t.dims, t.shape, strict=True) if size == ONE}
    verdicts = {
        loop: node.why_fixed(loop)
        for loop in sorted(units)
        if all(size == ONE for size in node.extents(loop))
    }
    for role in node.nest.needed_roles:
        members = [number for number, loop in enumerate(node.loops) if loop.role == role]
        if members and all(verdicts.get(number, True) is None for number in members):
            verdicts[members[-1]] = Refusal(f"it needs one {role} loop")
    return verdicts


def seams_of(node: Node, tensor: Port | Tensor) -> Iterator[Seam]:
    return (Seam(node, outer, inner) for outer, inner in pairwise(tensor.dims))


def blocked_seams(graph: Graph, policy: Policy, binds: Callable[[Port], bool]) -> dict[Seam, Refusal | None]:
    """Every seam, and why it stays. Across an edge that `binds`, seams go together or not at all."""
    verdicts = {
        seam: why_not_merge(seam, policy, "down")
        for node in graph.nodes
        for seam in dict.fromkeys(seam for tensor in node.tensors() for seam in seams_of(node, tensor))
    }
    tied = Refusal("merging would put a reshape between it and an op that it can fuse with")
    partners: dict[Seam, list[Seam]] = defaultdict(list)
    for port in filter(binds, graph.ports()):
        for above, below in _facing_seams(port):
            if above and below:
                partners[above].append(below)
                partners[below].append(above)
            elif seam := above or below:
                verdicts[seam] = verdicts[seam] or tied
    pending = [seam for seam, refusal in verdicts.items() if refusal]
    while pending:
        for partner in partners.get(pending.pop(), ()):
            if not verdicts[partner]:
                verdicts[partner] = tied
                pending.append(partner)
    return verdicts


def _facing_seams(port: Port) -> Iterator[tuple[Seam | None, Seam | None]]:
    """The seams that the two ends of an edge have at the same cut. A wall's are None."""
    ends: list[dict[tuple[Size, int], Seam | None]] = []
    for end in (port.source, port):
        cuts = cuts_of(end.shape)[1:-1]
        seams = list(seams_of(end.node, end)) if end.node else [None] * len(cuts)
        # Unit dims repeat a cut.
        ends.append({(cut, cuts[:dim].count(cut)): seams[dim] for dim, cut in enumerate(cuts)})
    return ((seam, ends[1][place]) for place, seam in ends[0].items() if place in ends[1])


def merge_in_step(graph: Graph, policy: Policy, binds: Callable[[Port], bool]) -> None:
    merges: dict[Node, dict[int, int]] = defaultdict(dict)
    for seam, refusal in blocked_seams(graph, policy, binds).items():
        if not refusal:
            merges[seam.node][seam.outer] = seam.inner
    for node, inner_of in merges.items():
        merge_loops(node, inner_of)
