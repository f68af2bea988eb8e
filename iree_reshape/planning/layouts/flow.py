"""Carries a layout on through elementwise ops, reductions, slices and pads.

    %1 = unpack %0 : 16x24x16x16 -> 250x384         %1 = generic(%0, expand_shape %bias) : 16x24x16x16
    %2 = generic(%1, %bias) : 250x384          =>   %2 = unpack %1

The op then also computes the padding, from values that mean nothing. No reduction ever runs over padding.
"""

from itertools import pairwise

from iree_reshape.core.edits import (
    drop_loops,
    merge_loops,
    permute_loops,
    redirect,
    resize_loop,
    split_loops,
    transpose_dims,
)
from iree_reshape.core.graph import Element, Graph, Node, Operand, Tensor, View, is_asked_for_size
from iree_reshape.core.nest import Dims, Extents, Kind
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Size, cuts_of
from iree_reshape.core.tiling import Tiling
from iree_reshape.core.traits import data_inputs, is_copy, is_transpose
from iree_reshape.core.window import Window, windows_of
from iree_reshape.planning.layouts.forms import Form, Forms, order_like
from iree_reshape.planning.merges import LoopPair, why_not_merge
from iree_reshape.planning.new_ops import add_slice
from iree_reshape.planning.transposes import read_through
from iree_reshape.planning.unit_dims import unit_loops


def why_layout_stays(graph: Graph, node: Node) -> Refusal | None:
    """What keeps any op from taking its tensors in another layout."""
    if refusal := node.why_stays():
        return refusal
    sizes = [size for tensor in node.tensors() for size in tensor.shape]
    if any(size.static == 0 for size in sizes):
        return Refusal("it has no elements")
    if not all(graph.sizes.has(size, node.position) for size in sizes):
        return Refusal("one of its sizes is not known before it")
    equal = (number for number, loop in enumerate(node.loops) if loop.extents is Extents.EQUAL)
    if any(len(set(node.extents(loop))) > 1 for loop in equal):
        return Refusal("its operands' sizes for a loop can't be shown to be equal")
    if any(len(set(tensor.dims)) < len(tensor.dims) for tensor in node.tensors()):
        return Refusal("it reads a diagonal")
    if any(tensor.guarded for tensor in (*node.results, *(x.source for x in node.inputs))):
        return Refusal("it is on the way from a buffer that is updated in place")
    return None


def can_be_packed(element: Element) -> bool:
    """IREE stores a boolean in a byte, but fails to compile a pack that pads one."""
    return element.kind in ("float", "signless") and element.bits >= 8


def can_carry(node: Node) -> bool:
    """Whether it is a kind of op that a layout flows through."""
    if node.kind is Kind.LINALG:
        return node.inspected.speculatable and not node.traits.multiply_adds
    return node.kind is Kind.SLICE


def carry(forms: Forms, node: Node) -> None:
    """Has `node` work in the layout that one of its inputs comes in, if any does."""
    graph = forms.graph
    if not any(forms.given(x.view) for x in node.inputs) or why_layout_stays(graph, node):
        return
    if node.kind is Kind.SLICE:
        _carry_through_slice(forms, node)
        return
    elements = [x.source.element for x in node.inputs] + [x.element for x in node.results]
    if not all(map(can_be_packed, elements)) or any(map(is_asked_for_size, node.results)):
        return
    with graph.journal.trial() as trial:
        read_through_broadcasts(graph, node)
        drop_unit_loops(graph, node)
        spanning = (x for x in data_inputs(node) if len(x.dims) == len(node.loops))
        whole = [(x, form) for x in spanning if (form := forms.given(x.view))]
        if not whole or any(loop.fixed or loop.access is not None for loop in node.loops):
            return
        # The one with the most tiles comes from a contraction, whose dispatch this op may then join.
        leader, form = max(whole, key=lambda x: len(x[1].tiling.tiled))
        if (tiles := _tile_loops(graph, node, leader, form)) is None:
            return
        trial.keep()
    order = [leader.dims[dim] for dim in order_like(leader.shape, form.tiling)]
    if len(tiles) == 2:
        # With the rows outside, the result is the next contraction's operand as it is.
        columns, rows = tiles
        if order.index(columns) < order.index(rows):
            order.remove(rows)
            order.insert(order.index(columns), rows)
    lay_out(forms, node, tuple(order), tiles)


def lay_out(forms: Forms, node: Node, order: Dims, tiles: dict[int, Size]) -> None:
    """Every tensor of `node` gets its dims in the `order` of their loops, and `tiles` behind them."""
    graph, sizes = forms.graph, node.loop_sizes()
    reduces_tiles = bool(tiles) and node.has_reduction
    # IREE shares a reduction among threads by its static loops. If it can merge all but the tile's into
    # dynamic ones, it cuts the tile into vectors of two. It can't, if the result has them in another order.
    totals_order = sorted(order, key=lambda loop: reduces_tiles and sizes[loop].static is not None)

    def tiling_of(tensor: Operand | Tensor) -> Tiling:
        loops = totals_order if tensor is node.inputs[-1] or tensor in node.results else order
        dims = tuple(tensor.dims.index(loop) for loop in loops if loop in tensor.dims)
        own = {tensor.dims.index(loop): tile for loop, tile in tiles.items() if loop in tensor.dims}
        return forms.tiling(node, tensor.shape, dims, own)

    tilings = {tensor: tiling_of(tensor) for tensor in node.tensors()}
    views = {x: forms.get(node, x.view, tilings[x]) for x in node.inputs}
    for operand in data_inputs(node) if reduces_tiles else ():
        forms.prefer_unpadded(operand.view, views[operand], tilings[operand])
    for loop, tile in tiles.items():
        resize_loop(graph, node, loop, graph.sizes.tile_count(node.position, sizes[loop], tile).times(tile))
    if tiles:
        split_loops(graph, node, {loop: [tile] for loop, tile in tiles.items()})
    for tensor, tiling in tilings.items():
        transpose_dims(graph, tensor, tiling.unpacking.inverse().order)
    for operand, view in views.items():
        redirect(graph, operand, view)
    parallel = node.results[0].dims
    permute_loops(graph, node, (*parallel, *(x for x in range(len(node.loops)) if x not in parallel)))
    drop_unit_loops(graph, node)
    for operand in data_inputs(node):
        transpose = operand.source.node
        if tiles and transpose and transpose.added and is_transpose(transpose) and operand.is_direct:
            read_through(graph, transpose, operand)
    for result in node.results:
        tiling = tilings[result]
        forms.give(node, result, Form(result.view, tiling, tiling.tiled[-1] if tiling.tiled else None))


def read_through_broadcasts(graph: Graph, node: Node) -> None:
    for operand in data_inputs(node):
        read_through_broadcast(graph, operand)


def read_through_broadcast(graph: Graph, operand: Operand) -> None:
    while (copy := operand.source.node) and is_broadcast(copy) and operand.is_direct:
        read_through(graph, copy, operand)


def is_broadcast(node: Node) -> bool:
    return is_copy(node) and not is_transpose(node)


def drop_unit_loops(graph: Graph, node: Node) -> None:
    if units := [loop for loop, refusal in unit_loops(node).items() if not refusal]:
        drop_loops(graph, node, units)


def can_merge(node: Node, outer: int, inner: int) -> bool:
    return why_not_merge(LoopPair(node, outer, inner), lambda _: None, "down") is None


def _tile_loops(graph: Graph, node: Node, leader: Operand, form: Form) -> dict[int, Size] | None:
    """The loops that take the tiles of `form`, with the rows last. None if none can take the rows' tile."""
    tiling = form.tiling
    for dim in tiling.tiled:
        _merge_like(graph, node, leader, tiling, dim)
    tiles = {}
    for dim in sorted(tiling.tiled, key=lambda dim: dim == form.rows):
        place = _dim_with_tile(leader.view, tiling, dim)
        loop = None if place is None else leader.dims[place]
        if loop is not None and node.loops[loop].reduction:
            # A sum over padding would be wrong, and the tile's loop has to be the innermost one.
            is_last = not any(later.reduction for later in node.loops[loop + 1 :])
            is_full = tiling.covered[dim] == tiling.plain[dim]
            loop = loop if is_last and is_full and dim != form.rows else None
        if loop is not None:
            tiles[loop] = tiling.tiles[tiling.tiled.index(dim)]
        elif dim == form.rows:
            return None
    return tiles


def _merge_like(graph: Graph, node: Node, leader: Operand, tiling: Tiling, dim: int) -> None:
    """Merges the loops that a reshape has made of one dim of the plain side, if it can."""
    cuts, around = cuts_of(leader.shape), cuts_of(tiling.plain)[dim : dim + 2]
    if all(cut in cuts for cut in around):
        pairs = list(pairwise(leader.dims[cuts.index(around[0]) : cuts.index(around[1])]))
        if pairs and all(can_merge(node, *pair) for pair in pairs):
            merge_loops(graph, node, dict(pairs))


def _dim_with_tile(view: View, tiling: Tiling, dim: int) -> int | None:
    """The dim of `view` that is the tiled `dim` of the plain side, or that ends like it in whole tiles."""
    tile, stride = tiling.tiles[tiling.tiled.index(dim)], cuts_of(tiling.plain)[dim + 1]
    is_full = tiling.covered[dim] == tiling.plain[dim]
    for place, (size, inside) in enumerate(zip(view.shape, cuts_of(view.shape)[1:], strict=True)):
        if inside == stride and (size == tiling.plain[dim] or (is_full and tile.divides(size))):
            return place
    return None


def _carry_through_slice(forms: Forms, node: Node) -> None:
    """If it takes all rows. Only their tile is kept, so the other dims can be cut anywhere."""
    source, windows = node.inputs[0].view, windows_of(node)
    form = forms.given(source)
    if form is None or form.rows is None or is_asked_for_size(node.results[0]):
        return
    rows = _dim_with_tile(source, form.tiling, form.rows)
    if rows is None or windows[rows] != Window.whole(source.shape[rows]):
        return
    order, tile = order_like(source.shape, form.tiling), form.tiling.tiles[form.tiling.tiled.index(form.rows)]
    whole = forms.tiling(node, source.shape, order, {rows: tile})
    part = forms.tiling(node, tuple(window.length for window in windows), order, {rows: tile})
    windows[rows] = Window.whole(whole.counts[0])
    packed = [*(windows[dim] for dim in order), Window.whole(tile)]
    view = add_slice(forms.graph, node, forms.get(node, source, whole), packed, replaces=True)
    forms.give(node, node.results[0], Form(view, part, rows))
