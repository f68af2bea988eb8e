"""Finds tensors that are joined from pieces, and what the pieces are cut from.

IREE lowers `tensor.concat` to one `tensor.insert_slice` for each piece, so a join has both forms.
"""

from typing import NamedTuple

from iree_reshape.core.graph import Node, Port, Tensor, readers
from iree_reshape.core.regroup import window_length
from iree_reshape.core.size import ONE, Shape, Size, without_units
from iree_reshape.ops.concat import CONCAT
from iree_reshape.ops.slices import EXTRACT_SLICE, INSERT_SLICE
from iree_reshape.ops.traits import is_transpose


class Piece(NamedTuple):
    port: Port
    length: int


class Join(NamedTuple):
    """`node`'s result is `pieces`, side by side along `dim`."""

    node: Node
    dim: int
    pieces: list[Piece]

    def piece_shape(self, piece: Piece) -> Shape:
        shape = self.node.results[0].shape
        return (*shape[: self.dim], Size(piece.length), *shape[self.dim + 1 :])


def find_join(node: Node) -> Join | None:
    """Only joins of several pieces, whose lengths are static and not zero."""
    join = _inserted_pieces(node) if node.name == INSERT_SLICE else None
    if node.name == CONCAT:
        dim = node.op.attributes["dim"].value
        join = Join(node, dim, [Piece(port, port.shape[dim].static or 0) for port in node.inputs])
    if join is None or len(join.pieces) < 2:
        return None
    fit = (
        p.length and without_units(p.port.shape) == without_units(join.piece_shape(p)) for p in join.pieces
    )
    return join if all(fit) else None


def _inserted_pieces(last: Node) -> Join | None:
    partial = [loop for loop in range(len(last.loops)) if not _covers(last, loop)]
    if len(partial) != 1 or any(_continues(port) for port in readers(last.results[0])):
        return None
    dim = partial[0]
    total = last.results[0].shape[dim].static
    starts: dict[int, Piece] = {}
    node: Node | None = last
    covered = 0
    while node and total and covered < total:
        start, length = node.loops[dim].margins[0].static, window_length(node, dim).static
        others_whole = all(_covers(node, loop) for loop in range(len(node.loops)) if loop != dim)
        if start is None or not length or start in starts or node.loops[dim].step != ONE or not others_whole:
            return None
        starts[start] = Piece(node.inputs[0], length)
        covered += length
        destination = node.inputs[1]
        node = destination.source.node if _continues(destination) else None
    end = 0
    for start, piece in sorted(starts.items()):
        if start != end:
            return None
        end += piece.length
    pieces = [starts[start] for start in sorted(starts)]
    return Join(last, dim, pieces) if end == total else None


def _continues(port: Port) -> bool:
    """It makes one insert the destination of the next."""
    before, after = port.source.node, port.node
    both_insert = before and after and before.name == after.name == INSERT_SLICE
    return bool(both_insert and port.index == 1 and port.is_direct)


def _covers(node: Node, loop: int) -> bool:
    return (
        node.is_whole(loop)
        and node.loops[loop].step == ONE
        and node.extents(loop)[-1] == window_length(node, loop)
    )


class Run(NamedTuple):
    """`length` consecutive indices read `start`, `start + step`, and so on."""

    length: int
    start: int
    step: int


class Axis(NamedTuple):
    """How one dim of a base is indexed: by a dim of the view, or by none."""

    dim: int | None
    runs: tuple[Run, ...] | None = None
    """None where the index is the view's own, from end to end."""


class View(NamedTuple):
    """A tensor whose elements are picked from `base`, as `base.shape` lays them out."""

    base: Port
    axes: tuple[Axis, ...]
    shape: Shape

    def has_base_of(self, other: "View") -> bool:
        return self.base.source is other.base.source and self.base.shape == other.base.shape


class ViewTracer:
    """Sees through slices, transposes and unit dims. Nodes must be added in program order."""

    def __init__(self) -> None:
        self.views: dict[Tensor, View] = {}

    def add(self, node: Node) -> None:
        view = None
        if node.name == EXTRACT_SLICE:
            view = _sliced(self.view(node.inputs[0]), node) or _sliced(_whole(node.inputs[0]), node)
        elif is_transpose(node):
            source, result = node.inputs[0], node.results[0]
            view = _renumbered(
                self.view(source), [result.dims.index(loop) for loop in source.dims], result.shape
            )
        if view:
            self.views[node.results[0]] = view

    def view(self, port: Port, shape: Shape | None = None) -> View:
        """`shape` may differ from the port's in unit dims."""
        view = self.views.get(port.source)
        if view is None or without_units(view.shape) != without_units(port.shape):
            view = _whole(port)
        shape = port.shape if shape is None else shape
        places = (dim for dim, size in enumerate(shape) if size != ONE)
        return _renumbered(view, [None if size == ONE else next(places) for size in view.shape], shape)


def _whole(port: Port) -> View:
    return View(port, tuple(Axis(dim) for dim in range(len(port.shape))), port.shape)


def _renumbered(view: View, places: list[int | None] | list[int], shape: Shape) -> View:
    axes = [axis._replace(dim=None if axis.dim is None else places[axis.dim]) for axis in view.axes]
    return View(view.base, tuple(axes), shape)


def _sliced(view: View, node: Node) -> View | None:
    """None if a window is dynamic, or cuts a dim that is already in several runs."""
    axes = []
    for axis in view.axes:
        if axis.dim is None or _covers_source(node, axis.dim):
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
    return _renumbered(view._replace(axes=tuple(axes)), places, result.shape)


def _covers_source(node: Node, loop: int) -> bool:
    return _covers(node, loop) and node.inputs[0].shape[loop] == window_length(node, loop)
