"""Reads a cache in place, where its past is joined to a new part that is also stored behind that past.

%all = concat(%cache[:n], %row)        %new = insert %row into %cache[n]
%new = insert %row into %cache[n]  =>  %all = %new[:n + 1]

Transposes may stand between the cache and the concat, and between the row and the insert. Inserts into
other parts of the cache may come between, as where it holds keys and values, or several layers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from iree_reshape.core.edits import remove, replace_uses
from iree_reshape.core.graph import Graph, Node, Tensor, View
from iree_reshape.core.nest import Dims, Kind
from iree_reshape.core.size import ONE
from iree_reshape.core.storage import READ_LATE
from iree_reshape.core.window import Window, are_disjoint, windows_of
from iree_reshape.planning.concats.find import Concat, find_concat
from iree_reshape.planning.concats.origins import Origin, OriginTracer
from iree_reshape.planning.new_ops import add_insert, add_slice, add_transpose

# Each concat follows the inserts into its cache anew.
_MAX_INSERTS_PASSED = 256
# This pin doesn't stop it, as the new contents are safe to read.
_READS_OLD_CONTENTS = (None, READ_LATE)


class _Append(NamedTuple):
    concat: Concat
    insert: Node
    windows: list[Window]
    """Those of the updated cache that hold the concat."""
    order: Dims
    """The concat's dims in the cache's order. Its unit dims, which are not the cache's, come last."""


def read_caches_in_place(graph: Graph) -> None:
    if any(node.traits.kind is Kind.INSERT and not node.inputs[1].source.uniform for node in graph.nodes):
        _Caches(graph).run()


class _Caches:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._tracer = graph, OriginTracer(graph, through_pins=True)
        self._moved_up_to: dict[Node, int] = {}
        self._stores: dict[Tensor, list[Node]] = defaultdict(list)
        for node in graph.nodes:
            self._tracer.add(node)
            if node.traits.kind is Kind.INSERT and not node.inputs[1].source.uniform and _may_change(node):
                self._stores[node.inputs[1].source].append(node)

    def run(self) -> None:
        appends = [self._store_first(x) for x in map(self._find, list(self._graph.nodes)) if x]
        for append in appends:
            self._read_in_place(append)

    def _position(self, node: Node | None) -> int:
        return self._moved_up_to.get(node, node.position) if node else -1

    def _inserts_into(self, cache: View) -> Iterator[Node]:
        """One after the other. It ends where there are several, as IREE copies the cache for all but one."""
        tensor = cache.source
        for _ in range(_MAX_INSERTS_PASSED):
            stores = self._stores.get(tensor, [])
            if len(stores) != 1 or stores[0].inputs[1].shape != cache.shape:
                return
            yield stores[0]
            tensor = stores[0].results[0]

    def _leaves_alone(self, insert: Node, windows: Sequence[Window]) -> bool:
        pairs = zip(windows, windows_of(insert), strict=True)
        return any(are_disjoint(a, b, self._graph.sizes) for a, b in pairs)

    def _find(self, node: Node) -> _Append | None:
        concat = None if node.dead else find_concat(self._graph, node)
        if concat is None or len(concat.pieces) != 2 or concat.why_kept not in _READS_OLD_CONTENTS:
            return None
        past = self._tracer.origin(concat.pieces[0])
        axes = zip(past.axes, past.base.shape, strict=True)
        windows = [window for axis, size in axes for window in axis.windows or [Window.whole(size)]]
        if concat.pieces[1].source.guarded or len(windows) > len(past.axes):
            return None
        for insert in self._inserts_into(past.base):
            if append := _match(self._graph, concat, past, windows, insert, self._tracer):
                return append
            if self._position(insert) > node.position or not self._leaves_alone(insert, windows):
                return None
        return None

    def _store_first(self, append: _Append) -> _Append:
        """Moves the insert up to the concat. It stores the concat's piece, which is there already."""
        graph, (concat, insert, _, order) = self._graph, append
        if self._position(insert) < concat.node.position:
            return append
        stored, destination = windows_of(insert), insert.inputs[1].view
        row = add_transpose(graph, insert, concat.pieces[1], order).reshaped(tuple(x.length for x in stored))
        cache = add_insert(graph, insert, row, destination, stored, replaces=True)
        replace_uses(graph, insert.results[0], cache)
        remove(graph, insert)
        new = cache.source.node
        assert new is not None
        self._moved_up_to[new] = concat.node.position
        # The tracer still knows the old result, so both results share one list.
        self._stores[destination.source][:] = [new]
        self._stores[cache.source] = self._stores[insert.results[0]]
        return append._replace(insert=new)

    def _read_in_place(self, append: _Append) -> None:
        """From the latest cache that is there in time. To keep an earlier one, IREE would copy it."""
        graph, (concat, insert, windows, order) = self._graph, append
        result, cache = concat.node.results[0], insert.results[0].view
        users = [use.node for use in result.uses if use.source is result and not use.is_dead]
        needed_at = min((user.position if user and not user.added else -1 for user in users), default=-1)
        for later in self._inserts_into(cache):
            if self._position(later) >= needed_at or not self._leaves_alone(later, windows):
                break
            cache = later.results[0].view
        filled = add_slice(graph, concat.node, cache, windows).reshaped(tuple(concat.shape[x] for x in order))
        back = tuple(map(order.index, range(len(order))))
        replace_uses(graph, result, add_transpose(graph, concat.node, filled, back))


def _may_change(node: Node) -> bool:
    """Reading the new contents is the one change that is safe for an op that would read the old too late."""
    return not (node.dead or node.placed) and node.pinned in _READS_OLD_CONTENTS


def _match(
    graph: Graph, concat: Concat, past: Origin, taken: Sequence[Window], insert: Node, tracer: OriginTracer
) -> _Append | None:
    """If the insert puts the concat's second piece just behind the windows that its first has `taken`."""
    stored, windows = windows_of(insert), []
    for axis, window, place in zip(past.axes, taken, stored, strict=True):
        if axis.dim == concat.dim:
            gap = graph.sizes.terms(place.offset, minus=[window.offset, window.length])
            if gap or (window.stride, place.stride, place.length) != (ONE, ONE, concat.lengths[1]):
                return None
            window = window._replace(length=concat.shape[concat.dim])
        elif window != place:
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
    if not all(graph.sizes.has(size, concat.node.position) for size in needed):
        return None
    order = (*kept, *(dim for dim in range(len(concat.shape)) if dim not in kept))
    return _Append(concat, insert, windows, order)
