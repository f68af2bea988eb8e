"""Reads a cache in place, where its past is joined to a new part that is also stored behind that past.

%all = concat(%cache[:n], %row)        %new = insert %row into %cache[n]
%new = insert %row into %cache[n]  =>  %all = %new[:n + 1]

Transposes may stand between the cache and the concat, and between the row and the insert.
"""

from collections import defaultdict

from iree_reshape.core.edits import remove, replace_uses
from iree_reshape.core.graph import Graph, Node, Tensor
from iree_reshape.core.nest import Dims, Kind
from iree_reshape.core.size import ONE
from iree_reshape.core.storage import READ_LATE
from iree_reshape.core.window import Window, windows_of
from iree_reshape.planning.concats.find import Concat, find_concat
from iree_reshape.planning.concats.origins import Origin, OriginTracer
from iree_reshape.planning.new_ops import add_insert, add_slice, add_transpose


def read_caches_in_place(graph: Graph) -> None:
    inserts: dict[Tensor, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        if node.traits.kind is Kind.INSERT and not node.inputs[1].source.uniform and _may_change(node):
            inserts[node.inputs[1].source].append(node)
    if not inserts:
        return
    tracer, nodes = OriginTracer(graph, through_pins=True), list(graph.nodes)
    for node in nodes:
        tracer.add(node)
    for node in nodes:
        concat = None if node.dead else find_concat(graph, node)
        is_append = concat and len(concat.pieces) == 2 and concat.why_stays in (None, READ_LATE)
        if concat and is_append and not concat.pieces[1].source.guarded:
            past = tracer.origin(concat.pieces[0])
            # With several, IREE copies the cache for all but one.
            for insert in stores if len(stores := inserts.get(past.base.source, [])) == 1 else ():
                if _may_change(insert) and (found := _match(graph, concat, past, insert, tracer)):
                    _read_in_place(graph, concat, insert, *found)


def _may_change(node: Node) -> bool:
    """Reading the new contents is the one change that is safe for an op that would read the old too late."""
    return not (node.dead or node.placed) and node.pinned in (None, READ_LATE)


def _match(
    graph: Graph, concat: Concat, past: Origin, insert: Node, tracer: OriginTracer
) -> tuple[list[Window], Dims] | None:
    """The windows of the updated cache that hold the concat, and for each of them the concat's dim."""
    stored, windows = windows_of(insert), []
    if insert.inputs[1].shape != past.base.shape:
        return None
    for axis, size, place in zip(past.axes, past.base.shape, stored, strict=True):
        window, *more = axis.windows or [Window.whole(size)]
        if axis.dim == concat.dim:
            gap = graph.sizes.terms(place.offset, minus=[window.offset, window.length])
            if more or gap or (window.stride, place.stride, place.length) != (ONE, ONE, concat.lengths[1]):
                return None
            window = window._replace(length=concat.shape[concat.dim])
        elif more or window != place:
            return None
        windows.append(window)
    dims = [axis.dim for axis in past.axes]
    row = tracer.origin(concat.pieces[1])
    part = tracer.origin(insert.inputs[0].view.reshaped(tuple(place.length for place in stored)))
    renamed = tuple(axis._replace(dim=None if axis.dim is None else dims[axis.dim]) for axis in part.axes)
    kept = tuple(dim for dim in dims if dim is not None)
    covers = sorted(kept) == [dim for dim, size in enumerate(past.shape) if size != ONE]
    if not (covers and concat.dim in kept and row.has_base_of(part) and row.axes == renamed):
        return None
    needed = (size for window in (*windows, *stored) for size in window)
    return (windows, kept) if all(graph.sizes.has(size, concat.node.position) for size in needed) else None


def _read_in_place(graph: Graph, concat: Concat, insert: Node, windows: list[Window], dims: Dims) -> None:
    # The concat's unit dims are not the cache's.
    order = (*dims, *(dim for dim in range(len(concat.shape)) if dim not in dims))
    cache = insert.results[0].view
    if insert.position > concat.node.position:
        stored = windows_of(insert)
        row = add_transpose(graph, insert, concat.pieces[1], order).reshaped(tuple(x.length for x in stored))
        cache = add_insert(graph, insert, row, insert.inputs[1].view, stored, replaces=True)
        replace_uses(graph, insert.results[0], cache)
        remove(graph, insert)
    filled = add_slice(graph, concat.node, cache, windows).reshaped(tuple(concat.shape[dim] for dim in order))
    back = tuple(map(order.index, range(len(order))))
    replace_uses(graph, concat.node.results[0], add_transpose(graph, concat.node, filled, back))
