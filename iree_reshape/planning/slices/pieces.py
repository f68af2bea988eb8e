"""Lets a slice of a tensor that was put together read the piece itself.

%0 = concat(%a : 2, %b : 4, %c : 7)
%1 = slice %0[3:5]                    =>   %1 = slice %b[1:3]

The same holds for inserts, for the inside of a pad, and for a slice of a slice. A slice that straddles
pieces gets a smaller concat or pad, if nothing else reads the large one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from iree_reshape.core.edits import crop_loop, redirect, replace_uses
from iree_reshape.core.graph import Graph, Node, View, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, ZERO, Size, with_size, without_units
from iree_reshape.core.window import Window, are_disjoint, windows_of, within
from iree_reshape.planning.concats.find import find_concat
from iree_reshape.planning.new_ops import add_concat, add_slice
from iree_reshape.planning.slices.bands import bands_of, windows_in

# Each slice searches the chain of inserts anew.
_MAX_INSERTS_PASSED = 256

Part = tuple[View, list[Window]]


def read_the_piece(graph: Graph, slice_: Node) -> None:
    """A pinned slice may do so too, if the piece has nothing to do with the buffer that pins it."""
    edge, producer = slice_.inputs[0], slice_.inputs[0].source.node
    if producer is None or producer.placed or slice_.placed:
        return
    found = windows_in(edge.source.shape, bands_of(slice_).values())
    if found is None or found[0] != edge.source.shape:
        return
    is_pinned = producer.pinned or slice_.pinned
    if part := _find_part(graph, slice_, producer, found[1]):
        if not (is_pinned and part[0].source.guarded):
            replace_uses(graph, slice_.results[0], add_slice(graph, slice_, *part, replaces=True))
    elif not is_pinned and len(readers(edge.source)) == 1:
        _shrink(graph, slice_, producer, found[1])


def _find_part(graph: Graph, slice_: Node, producer: Node, windows: list[Window]) -> Part | None:
    kind = producer.traits.kind
    if kind is Kind.SLICE:
        # A reshape between two slices may be there to let the second one fuse.
        is_direct = without_units(slice_.inputs[0].shape) == without_units(producer.results[0].shape)
        return _composed(graph, slice_, producer, windows) if is_direct else None
    if kind is Kind.INSERT:
        return _inserted(graph, slice_, producer, windows)
    parts = (_inside(graph, slice_, windows, *piece) for piece in _pieces(graph, producer, slice_.position))
    return next(filter(None, parts), None)


def _pieces(graph: Graph, node: Node, position: int) -> Iterator[Part]:
    """The inputs of a concat or a pad, each with its place in the result."""
    if node.traits.kind is Kind.PAD:
        yield node.inputs[0].view, list(map(Window, (loop.low for loop in node.loops), node.inputs[0].shape))
    elif node.traits.kind is Kind.CONCAT and (concat := find_concat(graph, node)):
        start: Size | None = ZERO
        for piece in concat.pieces:
            if start is not None:
                yield (
                    piece,
                    list(map(Window, with_size((ZERO,) * len(piece.shape), concat.dim, start), piece.shape)),
                )
                start = graph.sizes.sum(position, start, piece.shape[concat.dim])


def _inside(
    graph: Graph, slice_: Node, windows: Sequence[Window], piece: View, place: Sequence[Window]
) -> Part | None:
    inner = [
        within(window, outer, graph.sizes, slice_.position)
        for window, outer in zip(windows, place, strict=True)
    ]
    known = [window for window in inner if window]
    return (piece, known) if len(known) == len(inner) else None


def _inserted(graph: Graph, slice_: Node, insert: Node, windows: list[Window]) -> Part | None:
    """Passes the inserts that don't touch the windows."""
    all_die = True
    for _ in range(_MAX_INSERTS_PASSED):
        (piece, destination), place = insert.inputs, windows_of(insert)
        all_die = all_die and len(readers(insert.results[0])) == 1
        if not any(are_disjoint(a, b, graph.sizes) for a, b in zip(windows, place, strict=True)):
            return _inside(graph, slice_, windows, piece.view.reshaped(tuple(x.length for x in place)), place)
        earlier = destination.source.node
        if not (
            earlier and earlier.traits.kind is Kind.INSERT and destination.is_direct and not earlier.placed
        ):
            # If an insert stayed, IREE would have to copy its destination for this slice.
            return (destination.view, windows) if all_die else None
        insert = earlier
    return None


def _composed(graph: Graph, slice_: Node, first: Node, windows: Sequence[Window]) -> Part | None:
    composed = windows_of(first)
    for loop, window in zip(first.results[0].dims, windows, strict=True):
        outer = composed[loop]
        offset = graph.sizes.sum(slice_.position, outer.offset, window.offset.times(outer.stride))
        if offset is None:
            return None
        composed[loop] = Window(offset, window.length, window.stride.times(outer.stride))
    return first.inputs[0].view, composed


def _shrink(graph: Graph, slice_: Node, producer: Node, windows: list[Window]) -> None:
    """Cuts a concat or a pad down to the slice's window, along one dim where all sizes are static."""
    result = producer.results[0]
    for dim, window in enumerate(windows):
        start, length = window.offset.static, window.length.static
        if start is None or not length or window.stride != ONE or window.length == result.shape[dim]:
            continue
        smaller = _cropped(graph, producer, dim, start, length)
        if smaller is not None:
            rest = [*windows[:dim], Window.whole(window.length), *windows[dim + 1 :]]
            replace_uses(graph, slice_.results[0], add_slice(graph, slice_, smaller, rest, replaces=True))
            return


def _cropped(graph: Graph, node: Node, dim: int, start: int, length: int) -> View | None:
    def overlap(piece: View, first: int) -> View | None:
        begin, end = max(start - first, 0), min(start + length - first, piece.shape[dim].coefficient)
        windows = list(map(Window.whole, piece.shape))
        windows[dim] = Window(Size(begin), Size(end - begin))
        return add_slice(graph, node, piece, windows) if end > begin else None

    if node.kind is Kind.PAD:
        source, low = node.inputs[0], node.loops[dim].low.static
        if low is None or node.is_whole(dim) or not source.shape[dim].static:
            return None
        if (kept := overlap(source.view, low)) is None:
            return None
        before = max(low - start, 0)
        loop = replace(
            node.loops[dim], low=Size(before), high=Size(length - before - kept.shape[dim].coefficient)
        )
        crop_loop(graph, node, dim, loop, Window(Size(start), Size(length)))
        redirect(graph, source, kept)
        return node.results[0].view
    concat = find_concat(graph, node)
    if (
        concat is None
        or concat.why_stays
        or concat.dim != dim
        or not all(size.static for size in concat.lengths)
    ):
        return None
    firsts = accumulate((size.coefficient for size in concat.lengths), initial=0)
    pieces = [part for part in map(overlap, concat.pieces, firsts) if part]
    return add_concat(graph, node, pieces, dim)
