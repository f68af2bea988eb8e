"""Shrinks an op to the part of its result that slices take, and slices its operands instead.

%0 = matmul(%h : 128x768, %w)        %0 = slice %h[127:, :]
%1 = slice %0[127:, :]          =>   %1 = matmul(%0 : 1x768, %w)
"""

from collections.abc import Iterator, Sequence

from iree_reshape.core.edits import narrow_loop, redirect, remove, replace_uses, sink
from iree_reshape.core.graph import Graph, Node, Operand, Tensor, is_asked_for_size, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.reassociation import reassociation
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, Shape, Size, cuts_of
from iree_reshape.core.window import Window, windows_of
from iree_reshape.planning.new_ops import add_slice
from iree_reshape.planning.slices.bands import Band, bands_of, may_be_empty, windows_in
from iree_reshape.targets.backends import why_inside_byte, why_not_stored

Narrowing = dict[int, tuple[Shape, list[Window]]]
"""For each loop that shrinks: the nested loops that it is seen as, and the window of each."""

OTHER_USERS = Refusal("another user needs the rest of its result")


def only_result_read(node: Node) -> Tensor | None:
    read = [result for result in node.results if readers(result)]
    # An unread result may still be asked for its size.
    return read[0] if len(read) == 1 and all(x is read[0] or not x.uses for x in node.results) else None


def why_not_shrunk(node: Node, loop: int) -> Refusal | None:
    """Why the node can't run over fewer iterations of a loop that its result follows."""
    if refusal := node.why_fixed(loop):
        return refusal
    if not node.traits.sliceable:
        return Refusal("no rule says which parts of its operands a part of its result needs")
    if node.loops[loop].reduction or any(tensor.dims.count(loop) > 1 for tensor in node.tensors()):
        return Refusal("it reduces along that dim, or reads a diagonal")
    return None if node.is_whole(loop) else Refusal("it moves or regroups the elements along that dim")


def narrow(graph: Graph, node: Node) -> Refusal | None:
    """Along each dim on which all its readers agree. Returns the reason if there is none."""
    result = only_result_read(node)
    uses = readers(result) if result else []
    slices = [use.node for use in uses if use.node and use.node.kind is Kind.SLICE]
    if result is None or len(slices) < len(uses) or is_asked_for_size(result):
        return OTHER_USERS
    if any(map(may_be_empty, slices)):
        return Refusal("the slice may have no elements")
    position = min(slice_.position for slice_ in slices)
    moved: list[Band] = []
    narrowing, refusal = {}, OTHER_USERS
    for band in _common_bands(result, slices):
        outcome = _plan(graph, node, result, [*moved, band], position)
        if isinstance(outcome, Refusal):
            refusal = outcome
        else:
            narrowing, moved = outcome, [*moved, band]
    if not moved:
        return refusal
    if not all(graph.sizes.has(size, node.position) for size in _sizes_in(narrowing)):
        sink(graph, node, position)
    rests = [_what_is_left(slice_, moved) for slice_ in slices]
    _narrow_and_slice_operands(graph, node, narrowing)
    for slice_, (shape, windows) in zip(slices, rests, strict=True):
        rest = add_slice(graph, slice_, result.view.reshaped(shape), windows, replaces=True)
        replace_uses(graph, slice_.results[0], rest)
        remove(graph, slice_)
    return None


def _common_bands(result: Tensor, slices: Sequence[Node]) -> Iterator[Band]:
    """Bands outside which no slice takes anything."""
    first, *others = map(bands_of, slices)
    for outer, band in first.items():
        bands = [band, *(each[outer] for each in others if outer in each)]
        if len(bands) < len(slices):
            continue
        if all(each.in_rows_of(band.inner) == band for each in bands):
            yield band
        elif all(
            x.inner == band.inner and x.window.stride == ONE and not any(s.symbols for s in x.window)
            for x in bands
        ):
            start = min(x.window.offset.coefficient for x in bands)
            end = max(x.window.offset.coefficient + x.window.length.coefficient for x in bands)
            if Size(end - start).times(band.inner) != outer:
                yield band._replace(window=Window(Size(start), Size(end - start)))


def _plan(
    graph: Graph, node: Node, result: Tensor, bands: Sequence[Band], position: int
) -> Narrowing | Refusal:
    found = windows_in(result.shape, bands)
    if found is None:
        return Refusal("a reshape stands after it, and the slice is no block of its result's dims")
    parts, windows = found
    narrowing: Narrowing = {}
    for loop, dims in zip(result.dims, reassociation(parts, result.shape) or [], strict=True):
        if any(windows[dim] != Window.whole(parts[dim]) for dim in dims):
            if refusal := why_not_shrunk(node, loop):
                return refusal
            narrowing[loop] = tuple(parts[dim] for dim in dims), [windows[dim] for dim in dims]
    for operand in node.inputs:
        if refusal := why_inside_byte(operand.source.element, _run_boundaries(operand, narrowing)):
            return refusal
    narrowed = tuple(window.length for window in windows)
    if node.traits.kind is Kind.LINALG and (refusal := why_not_stored(result.element, narrowed)):
        return refusal
    if not all(graph.sizes.has(size, position) for size in _sizes_in(narrowing)):
        return Refusal("an offset or a size of the slice is not known until after another one")
    return narrowing


def _run_boundaries(operand: Operand, narrowing: Narrowing) -> Iterator[Size]:
    """Counts of elements at whose multiples the runs that a slice of the operand takes start and end."""
    for loop, inside in zip(operand.dims, cuts_of(operand.shape)[1:], strict=True):
        parts, windows = narrowing.get(loop, ((), []))
        for part, cut, window in zip(parts, cuts_of(parts)[1:], windows, strict=True):
            counts = (part, window.offset, window.length) if window.stride == ONE else (ONE,)
            yield from (x.times(cut).times(inside) for x in counts if window != Window.whole(part))


def _sizes_in(narrowing: Narrowing) -> Iterator[Size]:
    for parts, windows in narrowing.values():
        yield from parts
        yield from (size for window in windows for size in window)


def _what_is_left(slice_: Node, moved: Sequence[Band]) -> tuple[Shape, list[Window]]:
    """The shape in which the slice will see the smaller result, and what it still has to take."""
    shape, windows = list(slice_.inputs[0].shape), windows_of(slice_)
    cuts, by_outer = cuts_of(tuple(shape)), {band.outer: band for band in moved}
    for dim, window in enumerate(windows):
        if shape[dim] == ONE:
            windows[dim] = Window.whole(ONE)
        elif not slice_.is_whole(dim) and (band := by_outer.get(cuts[dim])):
            rows = band.in_rows_of(cuts[dim + 1])
            assert rows is not None, "a common band is whole rows for every slice"
            shape[dim] = rows.window.length
            offset = window.offset.coefficient - rows.window.offset.coefficient
            windows[dim] = Window(Size(offset), window.length)
    return tuple(shape), windows


def _narrow_and_slice_operands(graph: Graph, node: Node, narrowing: Narrowing) -> None:
    views = [operand.view for operand in node.inputs]
    for loop, (parts, windows) in narrowing.items():
        narrow_loop(graph, node, loop, parts, windows)
    for operand, view in zip(node.inputs, views, strict=True):
        if not narrowing.keys().isdisjoint(operand.dims):
            per_dim = [
                narrowing.get(x, ((size,), [Window.whole(size)]))
                for x, size in zip(operand.dims, view.shape, strict=True)
            ]
            split = view.reshaped(tuple(part for parts, _ in per_dim for part in parts))
            sliced = add_slice(graph, node, split, [window for _, windows in per_dim for window in windows])
            redirect(graph, operand, sliced.reshaped(operand.shape))
