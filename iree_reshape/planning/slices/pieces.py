"""Lets a slice of a tensor that was put together read the piece itself.

%0 = concat(%a : 2, %b : 4, %c : 7)
%1 = slice %0[3:5]                    =>   %1 = slice %b[1:3]

The same holds for inserts, for the inside of a pad, and for a slice of a slice. A slice that straddles
pieces gets a smaller concat or pad, if nothing else reads the large one.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from iree_reshape.core.edits import crop_loop, redirect, remove, replace_uses
from iree_reshape.core.graph import Graph, Node, View, is_asked_for_size, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, ZERO, Size, with_size, without_units
from iree_reshape.core.window import Window, are_disjoint, windows_of, within
from iree_reshape.planning.concats.find import find_concat
from iree_reshape.planning.new_ops import add_concat, add_slice
from iree_reshape.planning.slices.bands import bands_of, may_be_empty, windows_in

# A slice whose piece can't be found by its offset is compared with this many pieces or inserts.
_MAX_SEARCHED = 256

Part = tuple[View, list[Window]]


def read_the_pieces(graph: Graph, producer: Node, slices: Sequence[Node]) -> None:
    """A pinned slice may do so too, if the piece has nothing to do with the buffer that pins it."""
    if producer.placed:
        return
    result, finder = producer.results[0], _PieceFinder(graph, producer)
    may_shrink = len(readers(result)) == 1 and not is_asked_for_size(result)
    for slice_ in slices:
        if slice_.placed or may_be_empty(slice_) or slice_.inputs[0].source is not result:
            continue
        found = windows_in(result.shape, bands_of(slice_).values())
        if found is None or found[0] != result.shape:
            continue
        is_pinned = producer.pinned or slice_.pinned
        if part := finder.find(slice_, found[1]):
            if not (is_pinned and part[0].source.guarded):
                replace_uses(graph, slice_.results[0], add_slice(graph, slice_, *part, replaces=True))
        elif may_shrink and not is_pinned:
            _shrink(graph, slice_, producer, found[1])


class _PieceFinder:
    """Serves all slices of one producer, which is taken apart only once."""

    def __init__(self, graph: Graph, producer: Node) -> None:
        self._graph, self._producer = graph, producer
        self._concat = find_concat(graph, producer) if producer.traits.kind is Kind.CONCAT else None
        self._starts: list[Size | None] = [ZERO]
        for length in self._concat.lengths[:-1] if self._concat else ():
            start = self._starts[-1]
            self._starts.append(start and graph.sizes.sum(producer.position, start, length))
        self._static_starts = [x.coefficient for x in takewhile(_is_static, self._starts) if x]
        self._inserts: list[tuple[Node, list[Window], bool]] = []

    def find(self, slice_: Node, windows: list[Window]) -> Part | None:
        graph, producer = self._graph, self._producer
        if producer.traits.kind is Kind.SLICE:
            # A reshape between two slices may be there to let the second one fuse.
            is_direct = without_units(slice_.inputs[0].shape) == without_units(producer.results[0].shape)
            return _composed(graph, slice_, producer, windows) if is_direct else None
        if producer.traits.kind is Kind.INSERT:
            return self._inserted(slice_, windows)
        parts = (_inside(graph, slice_, windows, *piece) for piece in self._pieces(windows))
        return next(filter(None, parts), None)

    def _pieces(self, windows: Sequence[Window]) -> Iterator[Part]:
        """The inputs of a concat or a pad that may hold the windows, each with its place in the result."""
        if self._producer.traits.kind is Kind.PAD:
            source, lows = self._producer.inputs[0], (loop.low for loop in self._producer.loops)
            yield source.view, list(map(Window, lows, source.shape))
        elif concat := self._concat:
            offset = windows[concat.dim].offset.static
            first = max(bisect_right(self._static_starts, offset or 0) - 1, 0)
            last = first + (1 if offset is not None else _MAX_SEARCHED)
            for piece, start in zip(concat.pieces[first:last], self._starts[first:last], strict=True):
                if start is not None:
                    corner = with_size((ZERO,) * len(piece.shape), concat.dim, start)
                    yield piece, list(map(Window, corner, piece.shape))

    def _inserted(self, slice_: Node, windows: list[Window]) -> Part | None:
        """Passes the inserts that don't touch the windows."""
        sizes = self._graph.sizes
        for depth in range(_MAX_SEARCHED):
            if depth == len(self._inserts) and not self._find_next_insert():
                insert, _, all_die = self._inserts[-1]
                # If an insert stayed, IREE would have to copy its destination for this slice.
                return (insert.inputs[1].view, windows) if all_die else None
            insert, place, _ = self._inserts[depth]
            if not any(are_disjoint(a, b, sizes) for a, b in zip(windows, place, strict=True)):
                piece = insert.inputs[0].view.reshaped(tuple(x.length for x in place))
                return _inside(self._graph, slice_, windows, piece, place)
        return None

    def _find_next_insert(self) -> bool:
        """Notes one more, its place, and whether it and those below it have one reader each."""
        insert, all_die = self._producer, True
        if self._inserts:
            below, _, all_die = self._inserts[-1]
            earlier = below.inputs[1].source.node
            if not earlier or earlier.traits.kind is not Kind.INSERT:
                return False
            if earlier.placed or not below.inputs[1].is_direct:
                return False
            insert = earlier
        self._inserts.append((insert, windows_of(insert), all_die and len(readers(insert.results[0])) == 1))
        return True


def _is_static(size: Size | None) -> bool:
    return size is not None and size.static is not None


def _inside(
    graph: Graph, slice_: Node, windows: Sequence[Window], piece: View, place: Sequence[Window]
) -> Part | None:
    inner = [
        within(window, outer, graph.sizes, slice_.position)
        for window, outer in zip(windows, place, strict=True)
    ]
    known = [window for window in inner if window]
    return (piece, known) if len(known) == len(inner) else None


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
            remove(graph, slice_)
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
        loop = node.loops[dim]._replace(
            low=Size(before), high=Size(length - before - kept.shape[dim].coefficient)
        )
        crop_loop(graph, node, dim, loop, Window(Size(start), Size(length)))
        redirect(graph, source, kept)
        return node.results[0].view
    concat = find_concat(graph, node)
    if (
        concat is None
        or concat.why_kept
        or concat.dim != dim
        or not all(size.static for size in concat.lengths)
    ):
        return None
    firsts = accumulate((size.coefficient for size in concat.lengths), initial=0)
    pieces = [part for part in map(overlap, concat.pieces, firsts) if part]
    return add_concat(graph, node, pieces, dim)
