"""Spreads splits along edges: expands move up and collapses move down.

Each end of an edge offers the other the cuts that it lacks. A node accepts each cut at most once
and has a bounded rank, so planning is linear and always ends.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from iree_reshape.core.graph import Graph, Node, Port, Tensor, readers
from iree_reshape.core.policy import Move, Policy, consult
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import factors, rescale, split_loops
from iree_reshape.core.size import Shape, Size, cuts_of, locate_cut, missing_cuts

MAX_LOOPS = 16

_CROSSED = Refusal("its dims are already split in a way that crosses this one")
_INSIDE_ELEMENT = Refusal("the split would fall inside one element")
NO_GAIN = Refusal("moving it would part as many ops that can fuse as it would bring together")

Worth = Callable[[Port], bool]
"""Whether the two ends of an edge gain from having no reshape between them."""


class Offer(NamedTuple):
    """`cut` crosses the edge that ends at `port`: up to its source, or down to its node."""

    port: Port
    cut: Size
    up: bool

    @property
    def end(self) -> Port | Tensor:
        return self.port.source if self.up else self.port


def first_offers(port: Port) -> list[Offer]:
    if port.link is None or port.source.uniform or port.only_size:
        return []
    return [Offer(port, cut, True) for cut in missing_cuts(port.shape, port.source.shape)] + [
        Offer(port, cut, False) for cut in missing_cuts(port.source.shape, port.shape)
    ]


def spread_splits(graph: Graph, policy: Policy, worth: Worth | None = None) -> None:
    """Later reshapes go first, and each goes as far as it can before the next starts.

    With `worth`, a cut moves only if it leaves more worthy edges than it comes to rest on.
    """
    splitter = Splitter(graph, policy)
    ports = [(port.link.position, port) for port in graph.ports() if port.link]
    for _, port in sorted(ports, key=lambda pair: -pair[0]):
        for offer in first_offers(port) if worth is None or worth(port) else ():
            splitter.spread(offer, worth)
    for node, cuts in splitter.accepted.items():
        if any(cuts.values()):
            split_loops(node, cuts)


class Splitter:
    def __init__(self, graph: Graph, policy: Policy) -> None:
        self.accepted: dict[Node, dict[int, list[Size]]] = {}
        self._supply = graph.supply
        self._policy = policy
        self._unconvinced: dict[tuple[Tensor, Size], set[Port]] = {}
        # Each of an op's operands brings an offer, so a wide concat must not be scanned for each.
        self._extents = cache(lambda node, loop: list(dict.fromkeys(node.extents(loop))))
        self._why_fixed = cache(Node.why_fixed)
        self._shared: set[tuple[Tensor, Shape, Size]] = set()
        self._given_up: set[tuple[Node, int, Size]] = set()

    def spread(self, start: Offer, worth: Worth | None) -> None:
        taken: list[tuple[Node, int, Size]] = []
        offers, gain = deque([start]), 0
        while offers:
            offer = offers.popleft()
            node, end = offer.end.node, offer.end
            verdict = self.judge(node, offer) if node else None
            if node and verdict and not isinstance(verdict, Refusal):
                taken.append((node, *verdict))
                self.accepted.setdefault(node, defaultdict(list))[verdict[0]].append(verdict[1])
                offers += _onward_offers(node, *verdict)
            elif worth and offer is not start:
                if offer.up:
                    offers += self._offers_to_reductions(offer)
                if worth(offer.port):
                    gain += 1 if offer.cut in cuts_of(end.shape) else -1 if verdict or not node else 0
        for node, loop, cut in taken:
            if worth and gain <= 0:
                self.accepted[node][loop].remove(cut)
                self._given_up.add((node, loop, cut))
            else:
                node.cause = node.cause or start.port.link

    def _offers_to_reductions(self, offer: Offer) -> list[Offer]:
        """A reduction fuses with the op that normalizes its input only while both read it in one shape."""
        source, shape = offer.port.source, offer.port.shape
        if source.uniform or (source, shape, offer.cut) in self._shared:
            return []
        self._shared.add((source, shape, offer.cut))
        beside = [use for use in readers(source) if use.shape == shape and use is not offer.port]
        return [Offer(use, offer.cut, False) for use in beside if use.node and use.node.has_reduction]

    def judge(self, node: Node, offer: Offer) -> tuple[int, Size] | Refusal | None:
        """The loop to cut and where; None if the node has that cut already."""
        entrance = offer.end
        place = locate_cut(entrance.shape, offer.cut)
        if place is None:
            return None if offer.cut in cuts_of(entrance.shape) else _CROSSED
        dim, inner = place
        loop = entrance.dims[dim]
        cut = rescale(inner, node.loops[loop].span, entrance.shape[dim], self._extents(node, loop)[0])
        if cut is None:
            return _INSIDE_ELEMENT
        earlier = self.accepted.get(node, {})
        if cut in earlier.get(loop, ()):
            return None
        if (node, loop, cut) in self._given_up:
            return NO_GAIN
        move = Move(node, loop, "split", "up" if offer.up else "down", self._has_other_users(offer))
        refusal = (
            self._why_fixed(node, loop)
            or self._misfit(node, loop, cut, earlier)
            or consult(self._policy, move)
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
        described, extents = node.loops[loop], self._extents(node, loop)
        cuts = (*earlier.get(loop, ()), cut)
        if not all(other.divides(cut) or cut.divides(other) for other in cuts):
            return _CROSSED
        needed = [margin.over(cut) for margin in described.margins]
        for extent in extents:
            if rescale(cut, described.span, extents[0], extent) is None:
                return _INSIDE_ELEMENT
            needed += factors(described.span, extents[0], extent, cuts) or [None]
        if None in needed:
            return Refusal("it is not known to cut that dim on whole groups")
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
                inner = rescale(cut, node.loops[loop].span, loop_size, tensor.shape[dim])
                assert inner is not None, "an accepted cut fits every dim"
                flat = inner.times(cuts_of(tensor.shape)[dim + 1])
                if isinstance(tensor, Port):
                    offers.append(Offer(tensor, flat, True))
                else:
                    offers += [Offer(use, flat, False) for use in tensor.uses]
    return offers
