"""Spreads splits along edges: expands move up and collapses move down.

Each end of an edge offers the other the cuts that it lacks. A node accepts each cut at most once
and has a bounded rank, so planning is linear and always ends.
"""

from collections import defaultdict, deque
from typing import NamedTuple

from iree_reshape.core.graph import Graph, Link, Node, Port, Tensor, readers
from iree_reshape.core.policy import Move, Policy, consult
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import factors, rescale, split_loops
from iree_reshape.core.size import Size, cuts_of, locate_cut, missing_cuts

MAX_LOOPS = 16

_CROSSED = Refusal("its dims are already split in a way that crosses this one")
_INSIDE_ELEMENT = Refusal("the split would fall inside one element")


class Offer(NamedTuple):
    """`cut` crosses the edge that ends at `port`: up to its source, or down to its node."""

    port: Port
    cut: Size
    up: bool


def first_offers(port: Port) -> list[Offer]:
    if port.link is None or port.source.uniform or port.only_size:
        return []
    return [Offer(port, cut, True) for cut in missing_cuts(port.shape, port.source.shape)] + [
        Offer(port, cut, False) for cut in missing_cuts(port.source.shape, port.shape)
    ]


def spread_splits(graph: Graph, policy: Policy) -> None:
    """Later reshapes go first, and each goes as far as it can before the next starts."""
    splitter = Splitter(graph, policy)
    ports = [(port.link.position, port) for port in graph.ports() if port.link]
    for _, port in sorted(ports, key=lambda pair: -pair[0]):
        splitter.spread(port)
    for node, cuts in splitter.accepted.items():
        split_loops(node, cuts)


class Splitter:
    def __init__(self, graph: Graph, policy: Policy) -> None:
        self.accepted: dict[Node, dict[int, list[Size]]] = {}
        self._supply = graph.supply
        self._policy = policy
        self._unconvinced: dict[tuple[Tensor, Size], set[Port]] = {}
        self._cause: Link | None = None

    def spread(self, start: Port) -> None:
        offers = deque(first_offers(start))
        while offers:
            offer = offers.popleft()
            node = offer.port.source.node if offer.up else offer.port.node
            if node is None:
                continue
            verdict = self.judge(node, offer)
            if verdict is not None and not isinstance(verdict, Refusal):
                loop, cut = verdict
                self.accepted.setdefault(node, defaultdict(list))[loop].append(cut)
                node.cause = node.cause or start.link
                offers += _onward_offers(node, loop, cut)

    def judge(self, node: Node, offer: Offer) -> tuple[int, Size] | Refusal | None:
        """The loop to cut and where; None if the node has that cut already."""
        entrance = offer.port.source if offer.up else offer.port
        place = locate_cut(entrance.shape, offer.cut)
        if place is None:
            return None if offer.cut in cuts_of(entrance.shape) else _CROSSED
        dim, inner = place
        loop = entrance.dims[dim]
        cut = rescale(inner, node.loops[loop], entrance.shape[dim], node.extents(loop)[0])
        if cut is None:
            return _INSIDE_ELEMENT
        earlier = self.accepted.get(node, {})
        if cut in earlier.get(loop, ()):
            return None
        move = Move(
            node, node.loops[loop], "split", "up" if offer.up else "down", self._has_other_users(offer)
        )
        refusal = (
            node.why_fixed(loop) or self._misfit(node, loop, cut, earlier) or consult(self._policy, move)
        )
        return refusal or (loop, cut)

    def _has_other_users(self, offer: Offer) -> bool:
        if not offer.up:
            return False
        source, key = offer.port.source, (offer.port.source, offer.cut)
        if key not in self._unconvinced:
            self._unconvinced[key] = {use for use in readers(source) if offer.cut not in cuts_of(use.shape)}
        self._unconvinced[key].discard(offer.port)
        return bool(self._unconvinced[key])

    def _misfit(self, node: Node, loop: int, cut: Size, earlier: dict[int, list[Size]]) -> Refusal | None:
        described, extents = node.loops[loop], node.extents(loop)
        cuts = [*earlier.get(loop, ()), cut]
        if not all(other.divides(cut) or cut.divides(other) for other in cuts):
            return _CROSSED
        needed = [margin.over(cut) for margin in described.margins]
        for extent in set(extents):
            if rescale(cut, described, extents[0], extent) is None:
                return _INSIDE_ELEMENT
            needed += factors(described, extents[0], extent, cuts) or [None]
        if None in needed:
            return Refusal("it does not cut that dim on whole groups")
        if not all(size and self._supply.has(size, node.position) for size in needed):
            return Refusal("a size of the split is not known until after it")
        if len(node.loops) + sum(map(len, earlier.values())) >= MAX_LOOPS:
            return Refusal(f"it would have more than {MAX_LOOPS} loops")
        return None


def _onward_offers(node: Node, loop: int, cut: Size) -> list[Offer]:
    offers = []
    loop_size = node.extents(loop)[0]
    for tensor in node.tensors():
        for dim, follows in enumerate(tensor.dims):
            if follows == loop:
                inner = rescale(cut, node.loops[loop], loop_size, tensor.shape[dim])
                assert inner is not None, "an accepted cut fits every dim"
                flat = inner.times(cuts_of(tensor.shape)[dim + 1])
                if isinstance(tensor, Port):
                    offers.append(Offer(tensor, flat, True))
                else:
                    offers += [Offer(use, flat, False) for use in tensor.uses]
    return offers
