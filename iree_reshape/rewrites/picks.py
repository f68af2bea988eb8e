"""Traces a tensor back through slices and transposes, to the one whose elements it picks."""

from typing import NamedTuple

from iree_reshape.core.graph import Node, Port, Tensor
from iree_reshape.core.regroup import covers_loop, window_length
from iree_reshape.core.size import ONE, Shape, without_units
from iree_reshape.ops.slices import EXTRACT_SLICE
from iree_reshape.ops.traits import is_transpose


class Run(NamedTuple):
    """`length` consecutive indices read `start`, `start + step`, and so on."""

    length: int
    start: int
    step: int


class Axis(NamedTuple):
    """How one dim of a base is indexed: by a dim of the pick, or by none."""

    dim: int | None
    runs: tuple[Run, ...] | None = None
    """None where the index is the pick's own, from end to end."""


class Pick(NamedTuple):
    """A tensor whose elements are picked from `base`, as `base.shape` lays them out."""

    base: Port
    axes: tuple[Axis, ...]
    shape: Shape

    def has_base_of(self, other: "Pick") -> bool:
        return self.base.source is other.base.source and self.base.shape == other.base.shape


class PickTracer:
    """Sees through slices, transposes and unit dims. Nodes must be added in program order."""

    def __init__(self) -> None:
        self.picks: dict[Tensor, Pick] = {}

    def add(self, node: Node) -> None:
        pick = None
        if node.name == EXTRACT_SLICE:
            pick = _sliced(self.pick(node.inputs[0]), node) or _sliced(_whole(node.inputs[0]), node)
        elif is_transpose(node):
            source, result = node.inputs[0], node.results[0]
            pick = _renumbered(
                self.pick(source), [result.dims.index(loop) for loop in source.dims], result.shape
            )
        if pick:
            self.picks[node.results[0]] = pick

    def pick(self, port: Port, shape: Shape | None = None) -> Pick:
        """`shape` may differ from the port's in unit dims."""
        pick = self.picks.get(port.source)
        if pick is None or without_units(pick.shape) != without_units(port.shape):
            pick = _whole(port)
        shape = port.shape if shape is None else shape
        places = (dim for dim, size in enumerate(shape) if size != ONE)
        return _renumbered(pick, [None if size == ONE else next(places) for size in pick.shape], shape)


def _whole(port: Port) -> Pick:
    return Pick(port, tuple(Axis(dim) for dim in range(len(port.shape))), port.shape)


def _renumbered(pick: Pick, places: list[int | None] | list[int], shape: Shape) -> Pick:
    axes = [axis._replace(dim=None if axis.dim is None else places[axis.dim]) for axis in pick.axes]
    return Pick(pick.base, tuple(axes), shape)


def _sliced(pick: Pick, node: Node) -> Pick | None:
    """None if a window is dynamic, or cuts a dim that is already in several runs."""
    axes = []
    for axis in pick.axes:
        if axis.dim is None or covers_loop(node, axis.dim):
            axes.append(axis)
            continue
        loop = node.loops[axis.dim]
        start, length, step = loop.margins[0].static, window_length(node, axis.dim).static, loop.step.static
        (old, *more) = axis.runs or [Run(0, 0, 1)]
        if start is None or not length or not step or more:
            return None
        axes.append(Axis(axis.dim, (Run(length, old.start + start * old.step, old.step * step),)))
    result = node.results[0]
    if any(size.static == 0 for size in result.shape):
        return None
    places = [result.dims.index(loop) if loop in result.dims else None for loop in range(len(node.loops))]
    return _renumbered(pick._replace(axes=tuple(axes)), places, result.shape)
