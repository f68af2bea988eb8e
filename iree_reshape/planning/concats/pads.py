"""Moves a pad above a concat, where it can fuse with the ops that make the pieces.

pad(concat(relu(%a), relu(%b)))   =>   concat(pad(relu(%a)), pad(relu(%b)))
"""

from iree_reshape.core.edits import remove, replace_uses
from iree_reshape.core.graph import Graph, Node, View, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ZERO, with_size
from iree_reshape.planning.concats.find import Concat
from iree_reshape.planning.new_ops import add_concat
from iree_reshape.targets.fusion import concatenates_in_place, needs_dispatch_to_be_inserted


def pad_the_pieces(graph: Graph, concat: Concat) -> bool:
    """If a pad is all that reads the concat. One piece may need a dispatch of its own, as the pad did."""
    uses = readers(concat.node.results[0])
    pad = uses[0].node if len(uses) == 1 and uses[0].is_direct else None
    if pad is None or pad.kind is not Kind.PAD or pad.placed or not pad.traits.constant_padding:
        return False
    if sum(map(needs_dispatch_to_be_inserted, concat.pieces)) > 1 or not (
        padded := _padded(graph, concat, pad)
    ):
        return False
    replace_uses(graph, pad.results[0], padded)
    remove(graph, pad)
    return True


def _padded(graph: Graph, concat: Concat, pad: Node) -> View | None:
    """Each piece is inserted into a fill of its own if their concat is then free, or else all into one."""
    dim, shape, low = concat.dim, pad.results[0].shape, tuple(loop.low for loop in pad.loops)
    if not concatenates_in_place(shape, dim):
        return add_concat(graph, pad, concat.pieces, dim, low, shape)
    pieces = []
    for number, piece in enumerate(concat.pieces, start=1):
        before = low[dim] if number == 1 else ZERO
        after = pad.loops[dim].high if number == len(concat.pieces) else ZERO
        if (length := graph.sizes.sum(pad.position, before, piece.shape[dim], after)) is None:
            return None
        corner, own_shape = with_size(low, dim, before), with_size(shape, dim, length)
        if (padded := add_concat(graph, pad, [piece], dim, corner, own_shape)) is None:
            return None
        pieces.append(padded)
    return add_concat(graph, concat.node, pieces, dim, shape=shape)
