"""Moves expands up and collapses down, by splitting the loops of the ops in their way.

    %0 = generic(%a) : 12x5             %0 = expand_shape %a : 3x4x5
    %1 = expand_shape %0 : 3x4x5   =>   %1 = generic(%0) : 3x4x5

Each end of an edge offers the other the cuts that it lacks, and a node that accepts one offers it to all
its neighbours. A node accepts each cut at most once and has a bounded rank, so this always ends.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from iree_reshape.core.edits import rescale, split_loops, split_sizes, touch
from iree_reshape.core.graph import Graph, Node, Operand, Reshape, Tensor, readers
from iree_reshape.core.nest import Extents
from iree_reshape.core.policy import Move, Policy, consult
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.size import Shape, Size, cuts_of, locate_cut, missing_cuts, remembered
from iree_reshape.planning.stuck import (
    has_reshape_between_ops,
    is_boundary,
    reshape_at,
    walled_reshapes,
    why_wall,
)
from iree_reshape.targets.fusion import Fusion, fusion, reductions_beside

MAX_LOOPS = 16
# A split that has blocked this many more fusions than it enabled is not followed to its end.
_HOPELESS = -8

NO_GAIN = Refusal("moving it would block as many fusions as it enables")
_HARMLESS = Refusal("the ops on its two sides would not fuse without it either")
_ONLY_UNITS = Refusal("it only adds or removes unit dims, which are not spread; fold-unit-dims removes them")
_CROSSED = Refusal("its dims are already split in a way that crosses this one")
_PARTIAL_GROUP = Refusal("its offset or size on that dim is not known to cover whole groups of the split")
_INSIDE_ELEMENT = Refusal("the split would fall inside one element")


class Offer(NamedTuple):
    """`cut` crosses an edge: up to the edge's source, or down to its operand."""

    edge: Operand
    cut: Size
    up: bool

    @property
    def receiver(self) -> Operand | Tensor:
        """The end of the edge that would get the cut."""
        return self.edge.source if self.up else self.edge


class Split(NamedTuple):
    """`loop` is cut so that `inner` iterations lie inside the cut."""

    node: Node
    loop: int
    inner: Size


def first_offers(edge: Operand) -> list[Offer]:
    if edge.reshape is None or edge.source.uniform or edge.only_size:
        return []
    return [Offer(edge, cut, True) for cut in missing_cuts(edge.shape, edge.source.shape)] + [
        Offer(edge, cut, False) for cut in missing_cuts(edge.source.shape, edge.shape)
    ]


def spread_splits(graph: Graph, policy: Policy, only_to_fuse: bool = False) -> None:
    """Later reshapes go first, and each goes as far as it can before the next starts.

    With `only_to_fuse`, a split is kept only if it enables more fusions than it blocks.
    """
    splitter = Splitter(graph, policy)
    edges = [(edge.reshape.position, edge) for edge in graph.operands() if edge.reshape]
    for _, edge in sorted(edges, key=lambda pair: -pair[0]):
        for offer in first_offers(edge):
            if not only_to_fuse:
                splitter.spread(offer)
            elif fusion(edge) is Fusion.EXPECTED:
                splitter.spread_if_it_pays(offer)
    splitter.apply()


def stuck_splits(graph: Graph, policy: Policy, only_to_fuse: bool = False) -> Iterator[Stuck]:
    """Why each expand went no higher, and each collapse no lower."""
    yield from walled_reshapes(graph)
    splitter = Splitter(graph, policy)
    for edge in graph.operands():
        offers = first_offers(edge)
        for offer in offers:
            reshape, node, wall = reshape_at(edge, offer.up), offer.receiver.node, offer.receiver.wall
            verdict = splitter.judge(offer)
            if wall and not is_boundary(wall):
                yield Stuck(reshape, wall.op, why_wall(wall))
            elif node and isinstance(verdict, Refusal):
                yield Stuck(reshape, node.op, verdict)
            elif verdict and only_to_fuse and has_reshape_between_ops(edge):
                yield Stuck(reshape, reshape, NO_GAIN if fusion(edge) is Fusion.EXPECTED else _HARMLESS)
        if not offers and has_reshape_between_ops(edge):
            yield Stuck(reshape_at(edge), reshape_at(edge), _ONLY_UNITS)


class Splitter:
    """Gathers the cuts that each node accepts, and makes them all at the end."""

    def __init__(self, graph: Graph, policy: Policy) -> None:
        self._graph = graph
        self._policy = policy
        self._cuts: dict[Node, dict[int, list[Size]]] = defaultdict(lambda: defaultdict(list))
        self._causes: dict[Node, list[Reshape | None]] = defaultdict(list)
        self._given_up: set[Split] = set()
        self._past_window: set[Split] = set()
        self._readers_without: dict[tuple[Tensor, Size], set[Operand]] = {}
        self._offered_to_reductions: set[tuple[Tensor, Shape, Size]] = set()
        # Each of an op's operands brings an offer, so a wide concat must not be scanned for each.
        self._extents = cache(lambda node, loop: tuple(dict.fromkeys(node.extents(loop))))
        self._why_fixed = cache(Node.why_fixed)

    def spread(self, start: Offer) -> None:
        offers = deque([start])
        while offers:
            if isinstance(split := self.judge(offers.popleft()), Split):
                offers += self._accept(split, start)

    def spread_if_it_pays(self, start: Offer) -> None:
        offers, accepted, gain = deque([start]), [], 0
        with self._graph.journal.trial() as trial:
            while offers and gain > _HOPELESS:
                offer = offers.popleft()
                verdict = self.judge(offer)
                if isinstance(verdict, Split):
                    accepted.append(verdict)
                    offers += self._accept(verdict, start)
                elif offer is not start:
                    offers += self._offers_to_reductions(offer)
                    gain += _gain_where_it_stops(offer, verdict)
            if gain > 0:
                trial.keep()
            else:
                self._given_up.update(accepted)

    def apply(self) -> None:
        # A slice of exactly one group loses that dim, and can then take the larger cut too.
        for node, loop, _ in self._past_window:
            self._graph.is_unfinished |= node.window_length(loop) in self._cuts[node][loop]
        for node, causes in self._causes.items():
            if causes:
                split_loops(self._graph, node, self._cuts[node])
                touch(self._graph, node, causes[0])

    def judge(self, offer: Offer) -> Split | Refusal | None:
        """None if the receiver is a wall, or has that cut already."""
        receiver = offer.receiver
        node, place = receiver.node, locate_cut(receiver.shape, offer.cut)
        if node is None or place is None:
            return None if node is None or offer.cut in cuts_of(receiver.shape) else _CROSSED
        dim, inner = place
        loop = receiver.dims[dim]
        cut = rescale(inner, node.loops[loop].extents, receiver.shape[dim], self._extents(node, loop)[0])
        if cut is None:
            return _INSIDE_ELEMENT
        if cut in self._cuts[node][loop]:
            return None
        split = Split(node, loop, cut)
        if split in self._given_up:
            return NO_GAIN
        move = Move(node, loop, "split", "up" if offer.up else "down", self._has_other_users(offer))
        refusal = self._why_fixed(node, loop) or self._why_not_fitting(split) or consult(self._policy, move)
        return refusal or split

    def _accept(self, split: Split, start: Offer) -> list[Offer]:
        self._graph.journal.append(self._cuts[split.node][split.loop], split.inner)
        self._graph.journal.append(self._causes[split.node], start.edge.reshape)
        return _onward_offers(split, self._extents(split.node, split.loop)[0])

    def _offers_to_reductions(self, offer: Offer) -> list[Offer]:
        """A cut that can go no higher is offered to the reductions that read the same tensor."""
        key = offer.edge.source, offer.edge.shape, offer.cut
        if not offer.up or offer.edge.source.uniform or key in self._offered_to_reductions:
            return []
        self._offered_to_reductions.add(key)
        return [Offer(use, offer.cut, False) for use in reductions_beside(offer.edge)]

    def _has_other_users(self, offer: Offer) -> bool:
        """Whether the source has readers that neither have the cut nor have offered it."""
        if not offer.up:
            return False
        source, key = offer.edge.source, (offer.edge.source, offer.cut)
        if key not in self._readers_without:
            self._readers_without[key] = {x for x in readers(source) if offer.cut not in cuts_of(x.shape)}
        self._readers_without[key].discard(offer.edge)
        return bool(self._readers_without[key])

    def _why_not_fitting(self, split: Split) -> Refusal | None:
        node, loop, cut = split
        described, earlier = node.loops[loop], self._cuts[node]
        offsets, cuts = (described.low, described.high), (*earlier[loop], cut)
        needed = _dynamic_parts(described.extents, offsets, self._extents(node, loop), cuts)
        if isinstance(needed, Refusal):
            self._past_window.update([split] if needed is _PARTIAL_GROUP and node.window else [])
            return needed
        if not all(self._graph.sizes.has(size, node.position) for size in needed):
            return Refusal("a size of the split is not known until after it")
        if len(node.loops) + sum(map(len, earlier.values())) >= MAX_LOOPS:
            return Refusal(f"it would have more than {MAX_LOOPS} loops")
        return None


@remembered
def _dynamic_parts(extents: Extents, offsets: Shape, sizes: Shape, cuts: Shape) -> list[Size] | Refusal:
    """Those that a loop's offsets and dims have once the last of `cuts` is added to the others."""
    cut = cuts[-1]
    if not all(other.divides(cut) or cut.divides(other) for other in cuts):
        return _CROSSED
    parts = [offset.over(cut) for offset in offsets]
    for size in sizes:
        if rescale(cut, extents, sizes[0], size) is None:
            return _INSIDE_ELEMENT
        parts += split_sizes(extents, sizes[0], size, cuts) or [None]
    return _PARTIAL_GROUP if None in parts else [x for x in parts if x and x.static is None]


def _gain_where_it_stops(offer: Offer, refusal: Refusal | None) -> int:
    """1 where the cut removes a reshape between two ops that fuse, and -1 where it puts one there."""
    if fusion(offer.edge) is not Fusion.EXPECTED:
        return 0
    return 1 if offer.cut in cuts_of(offer.receiver.shape) else -1 if refusal else 0


def _onward_offers(split: Split, loop_size: Size) -> list[Offer]:
    node, loop, cut = split
    offers = []
    for tensor in node.tensors():
        for dim, follows in enumerate(tensor.dims):
            if follows == loop:
                inner = rescale(cut, node.loops[loop].extents, loop_size, tensor.shape[dim])
                assert inner is not None, "an accepted cut fits every dim"
                flat = inner.times(cuts_of(tensor.shape)[dim + 1])
                if isinstance(tensor, Operand):
                    offers.append(Offer(tensor, flat, True))
                else:
                    offers += [Offer(use, flat, False) for use in tensor.uses]
    return offers
