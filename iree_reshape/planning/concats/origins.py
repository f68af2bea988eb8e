"""Traces a tensor back through slices, copies and concats, to the one that its elements come from."""

from collections.abc import Sequence
from typing import NamedTuple

from iree_reshape.core.graph import Graph, Node, Tensor, View
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, ZERO, Shape, without_units
from iree_reshape.core.traits import only_copies
from iree_reshape.core.window import Window, windows_of
from iree_reshape.planning.concats.find import Concat
from iree_reshape.planning.transposes import input_order


class Axis(NamedTuple):
    """How one dim of the base is indexed: by a dim of the traced tensor, or by none."""

    dim: int | None
    windows: tuple[Window, ...] | None = None
    """What that dim's indices read, one window after the other. None if they read the whole, in order."""


class Origin(NamedTuple):
    """A tensor of `shape` whose elements all come from `base`. It has one axis for each dim of `base`."""

    base: View
    axes: tuple[Axis, ...]
    shape: Shape

    def has_base_of(self, other: "Origin") -> bool:
        return self.base.source is other.base.source and self.base.shape == other.base.shape


class OriginTracer:
    """Nodes must be added in program order."""

    def __init__(self, graph: Graph, through_pins: bool = False) -> None:
        self.origins: dict[Tensor, Origin] = {}
        self._sizes = graph.sizes
        self._through_pins = through_pins

    def add(self, node: Node) -> None:
        if node.placed or (node.pinned and not self._through_pins):
            return
        origin = None
        if node.traits.kind is Kind.SLICE:
            source = node.inputs[0].view
            origin = self._sliced(self.origin(source), node) or self._sliced(_itself(source), node)
        elif only_copies(node):
            origin = _renumbered(self.origin(node.inputs[0].view), input_order(node), node.results[0].shape)
        if origin:
            self.origins[node.results[0]] = origin

    def origin(self, view: View) -> Origin:
        origin = self.origins.get(view.source) or _itself((view.source.twin or view.source).view)
        if without_units(origin.shape) != without_units(view.shape):
            return _itself(view)
        places = (dim for dim, size in enumerate(view.shape) if size != ONE)
        return _renumbered(origin, [None if x == ONE else next(places) for x in origin.shape], view.shape)

    def origin_of_concat(self, concat: Concat) -> Origin | None:
        """If its pieces have one base, and differ in one of its dims only."""
        origins = list(map(self.origin, concat.pieces))
        if not all(origin.has_base_of(origins[0]) for origin in origins):
            return None
        columns = list(zip(*(origin.axes for origin in origins), strict=True))
        along = [dim for dim, axes in enumerate(columns) if len(set(axes)) > 1 or axes[0].dim == concat.dim]
        if len(along) != 1 or any(axis.dim not in (None, concat.dim) for axis in columns[along[0]]):
            return None
        windows: list[Window] = []
        for length, axis in zip(concat.lengths, columns[along[0]], strict=True):
            own = axis.windows or (Window.whole(length),)
            # A piece that no index of the base follows repeats one element.
            for window in own if axis.dim is not None else [Window(own[0].offset, length, ZERO)]:
                self._append(windows, window, concat.node.position)
        axes = list(origins[0].axes)
        axes[along[0]] = Axis(concat.dim, tuple(windows))
        return Origin(origins[0].base, tuple(axes), concat.shape)

    def _append(self, windows: list[Window], new: Window, position: int) -> None:
        """Repeats of one element become one window."""
        repeats = windows and windows[-1].stride == new.stride == ZERO and windows[-1].offset == new.offset
        if repeats and (length := self._sizes.sum(position, windows[-1].length, new.length)):
            windows[-1] = new._replace(length=length)
        else:
            windows.append(new)

    def _sliced(self, origin: Origin, node: Node) -> Origin | None:
        """None if it cuts a dim that is already made of several windows."""
        axes, taken, result = [], windows_of(node), node.results[0]
        for axis in origin.axes:
            if axis.dim is None or node.is_whole(axis.dim):
                axes.append(axis)
                continue
            new, (old, *more) = taken[axis.dim], axis.windows or [Window.whole(ONE)]
            offset = self._sizes.sum(node.position, old.offset, new.offset.times(old.stride))
            if more or offset is None:
                return None
            axes.append(Axis(axis.dim, (Window(offset, new.length, new.stride.times(old.stride)),)))
        if any(size.static == 0 for size in result.shape):
            return None
        places = [result.dims.index(loop) if loop in result.dims else None for loop in range(len(node.loops))]
        return _renumbered(origin._replace(axes=tuple(axes)), places, result.shape)


def _itself(view: View) -> Origin:
    return Origin(view, tuple(Axis(dim) for dim in range(len(view.shape))), view.shape)


def _renumbered(origin: Origin, places: Sequence[int | None], shape: Shape) -> Origin:
    axes = [axis._replace(dim=None if axis.dim is None else places[axis.dim]) for axis in origin.axes]
    return Origin(origin.base, tuple(axes), shape)
