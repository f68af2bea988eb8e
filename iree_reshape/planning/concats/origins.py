"""Traces a tensor back through slices and transposes, to the one that its elements come from."""

from collections.abc import Sequence
from typing import NamedTuple

from iree_reshape.core.graph import Node, Tensor, View
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, Shape, without_units
from iree_reshape.core.traits import is_transpose
from iree_reshape.planning.transposes import input_order


class Range(NamedTuple):
    """`length` consecutive indices read `start`, `start + stride`, and so on."""

    length: int
    start: int
    stride: int


class Axis(NamedTuple):
    """How one dim of the base is indexed: by a dim of the traced tensor, or by none."""

    dim: int | None
    ranges: tuple[Range, ...] | None = None
    """None where it takes that dim's index as it is."""


class Origin(NamedTuple):
    """A tensor of `shape` whose elements all come from `base`. It has one axis for each dim of `base`."""

    base: View
    axes: tuple[Axis, ...]
    shape: Shape

    def has_base_of(self, other: "Origin") -> bool:
        return self.base.source is other.base.source and self.base.shape == other.base.shape


class OriginTracer:
    """Sees through slices, transposes and unit dims. Nodes must be added in program order."""

    def __init__(self) -> None:
        self.origins: dict[Tensor, Origin] = {}

    def add(self, node: Node) -> None:
        origin = None
        if node.kind is Kind.SLICE:
            source = node.inputs[0].view
            origin = _sliced(self.origin(source), node) or _sliced(_itself(source), node)
        elif is_transpose(node):
            origin = _renumbered(self.origin(node.inputs[0].view), input_order(node), node.results[0].shape)
        if origin:
            self.origins[node.results[0]] = origin

    def origin(self, view: View) -> Origin:
        origin = self.origins.get(view.source) or _itself(view.source.view)
        if without_units(origin.shape) != without_units(view.shape):
            return _itself(view)
        places = (dim for dim, size in enumerate(view.shape) if size != ONE)
        return _renumbered(
            origin, [None if size == ONE else next(places) for size in origin.shape], view.shape
        )


def _itself(view: View) -> Origin:
    return Origin(view, tuple(Axis(dim) for dim in range(len(view.shape))), view.shape)


def _renumbered(origin: Origin, places: Sequence[int | None], shape: Shape) -> Origin:
    axes = [axis._replace(dim=None if axis.dim is None else places[axis.dim]) for axis in origin.axes]
    return Origin(origin.base, tuple(axes), shape)


def _sliced(origin: Origin, node: Node) -> Origin | None:
    """None if a window is dynamic, or cuts a dim that is already made of several ranges."""
    axes = []
    for axis in origin.axes:
        if axis.dim is None or node.is_whole(axis.dim):
            axes.append(axis)
            continue
        loop = node.loops[axis.dim]
        start, length, stride = loop.low.static, node.window_length(axis.dim).static, loop.stride.static
        (old, *more) = axis.ranges or [Range(0, 0, 1)]
        if start is None or not length or not stride or more:
            return None
        axes.append(Axis(axis.dim, (Range(length, old.start + start * old.stride, old.stride * stride),)))
    result = node.results[0]
    if any(size.static == 0 for size in result.shape):
        return None
    places = [result.dims.index(loop) if loop in result.dims else None for loop in range(len(node.loops))]
    return _renumbered(origin._replace(axes=tuple(axes)), places, result.shape)
