"""Removes packs and unpacks that move nothing, undo each other, or can be one copy.

pack(%a) : 1x12 -> 1x3x1x4       =>   expand_shape %a
unpack(pack(%a))                 =>   %a, with or without padding
pack(unpack(%a))                 =>   %a, if the unpack drops no padding
pack(unpack(%a)), other tiles    =>   a transpose of %a, between reshapes
"""

from collections.abc import Iterator

from iree_reshape.core.edits import replace_uses
from iree_reshape.core.graph import Graph, Node, Tensor, View, readers
from iree_reshape.core.nest import PACKS, Kind
from iree_reshape.core.reassociation import why_not_reassociable
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.shuffle import Shuffle
from iree_reshape.core.size import ZERO
from iree_reshape.core.tiling import Tiling, tiling_of
from iree_reshape.core.window import Window
from iree_reshape.planning.new_ops import add_shuffle, add_slice

_REFILLED = Refusal("the unpack may drop the end of a tile, which the pack would fill with other values")
_PADDED = Refusal("one of the two may have padding, and their tiles differ")
_READS_PADDING = Refusal("the unpack can't be shown to leave out all of the pack's padding")
_CROSSED = Refusal("their tiles cross, so no transpose does the work of both")
_SHARED = Refusal("its result has another user, so combining the two would save no copy")
_LATE_SIZE = Refusal("a size that the combined copy needs is not known before it")


def fold_packs(graph: Graph) -> list[Stuck]:
    """Returns those that stay although they read their counterpart, or move nothing."""
    nodes = [node for node in graph.nodes if node.traits.kind in PACKS]
    # Combining a pair first could take away an op that cancels with the next one.
    list(_fold_each(graph, nodes, may_copy=False))
    return list(_fold_each(graph, nodes, may_copy=True))


def stuck_packs(graph: Graph) -> list[Stuck]:
    with graph.journal.trial():
        return fold_packs(graph)


def _fold_each(graph: Graph, nodes: list[Node], may_copy: bool) -> Iterator[Stuck]:
    for node in nodes:
        if node.dead or not readers(node.results[0]):
            continue
        first, outcome, blocker = node.inputs[0].source.node, None, node
        if first and {first.traits.kind, node.traits.kind} == set(PACKS):
            blocker = first
            outcome = _why_kept(first) or _why_kept(node) or _fold_pair(graph, first, node, may_copy)
        if may_copy and not isinstance(outcome, View) and _moves_nothing(node):
            blocker, outcome = node, _why_kept(node) or node.inputs[0].view
        if isinstance(outcome, View):
            replace_uses(graph, node.results[0], outcome)
        elif outcome:
            yield Stuck(node.op, blocker.op, outcome)


def _why_kept(node: Node) -> Refusal | None:
    source = node.inputs[0]
    return node.why_kept() or why_not_reassociable(source.source.shape, source.shape)


def _fold_pair(graph: Graph, first: Node, second: Node, may_copy: bool) -> View | Refusal | None:
    source, one, other = first.inputs[0].view, _shuffle_of(first), _shuffle_of(second)
    if one and other:
        both = one.then(other) or _CROSSED
    elif first.kind is Kind.UNPACK:
        return _REFILLED
    elif not second.inputs[0].is_direct:
        return _PADDED
    else:
        both = _undone_padding(tiling_of(first), tiling_of(second))
    if isinstance(both, Refusal):
        return both
    is_part = why_not_reassociable(source.shape, both.shape) is not None
    if both.moves_nothing and not is_part:
        return source
    if not may_copy:
        return None
    if not both.moves_nothing:
        # One that moves nothing becomes a reshape by itself, and the other keeps its name.
        if _moves_nothing(second):
            return None
        if _has_other_reader(first.results[0], second):
            return _SHARED
    if not all(graph.sizes.has(size, second.position) for size in both.shape):
        return _LATE_SIZE
    if is_part:
        source = add_slice(graph, second, source, [Window(ZERO, size) for size in both.shape])
    return source if both.moves_nothing else add_shuffle(graph, second, source, both, replaces=True)


def _has_other_reader(tensor: Tensor, node: Node) -> bool:
    others = (use for use in reversed(tensor.uses) if use.node is not node and use.source is tensor)
    return any(not use.is_dead and not use.only_size for use in others)


def _moves_nothing(node: Node) -> bool:
    shuffle = _shuffle_of(node)
    return shuffle is not None and shuffle.moves_nothing


def _shuffle_of(node: Node) -> Shuffle | None:
    """None if it may add or drop padding."""
    tiling = tiling_of(node)
    if tiling.covered != tiling.plain or any(size.static == 0 for size in tiling.plain):
        return None
    return tiling.unpacking if node.traits.kind is Kind.UNPACK else tiling.unpacking.inverse()


def _undone_padding(pack: Tiling, unpack: Tiling) -> Shuffle | Refusal:
    """If both pair the same counts with the same tiles, the result is a corner of the source, transposed."""
    if [pack.order.index(dim) for dim in pack.tiled] != [unpack.order.index(dim) for dim in unpack.tiled]:
        return _PADDED
    order = tuple(pack.order[unpack.order.index(dim)] for dim in range(len(unpack.plain)))
    corner = tuple(unpack.plain[order.index(dim)] for dim in range(len(order)))
    for part, whole in zip(corner, pack.plain, strict=True):
        if part != whole and not (part.static and whole.static and part.static < whole.static):
            return _READS_PADDING
    return Shuffle(corner, order)
