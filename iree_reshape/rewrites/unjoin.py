"""Turns a join, which costs IREE one copy for each piece, into one elementwise op that can fuse.

concat(x[0::2], x[1::2])   =>   a transpose of x, expanded      (pieces that tile one tensor)
concat(x, x)               =>   a broadcast of x
concat(x[2:], x[:2])       =>   x[i < n - 2 ? i + 2 : i - n + 2]   (other pieces of one tensor)
concat(a, b)               =>   p == 0 ? a : b                  (pieces of one size)
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, permutations, product

from iree_reshape.bindings import ir
from iree_reshape.bridge.build import Builder
from iree_reshape.core.graph import Graph, Node, Port
from iree_reshape.core.nest import Dims, Loop
from iree_reshape.core.size import ONE, Shape, Size
from iree_reshape.ops.elementwise import NewElementwise
from iree_reshape.ops.family import OpFamily
from iree_reshape.rewrites.joins import Axis, Join, Run, View, ViewTracer, find_join

_MAX_TILED_DIMS = 4


def unjoin(graph: Graph, should_select: Callable[[Join], bool]) -> None:
    """A join of pieces of one tensor is always rewritten; `should_select` decides on the others."""
    tracer = ViewTracer()
    joins = {node: join for node in graph.nodes if (join := find_join(node))}
    for node in graph.nodes if joins else ():
        if not (join := joins.get(node)):
            tracer.add(node)
            continue
        views = [tracer.view(piece.port, join.piece_shape(piece)) for piece in join.pieces]
        one_base = all(view.has_base_of(views[0]) for view in views)
        one_size = len({piece.length for piece in join.pieces}) == 1
        if one_base and one_size and _as_copy(join, views):
            continue
        if one_base and (joined := _joined_view(join, views)):
            tracer.views[node.results[0]] = joined
            # No loop of the result runs over the base.
            picked = tuple(len(joined.shape) + dim for dim in range(len(joined.axes)))
            _replace(node, [(joined.base, joined.base.shape, picked)], joined.shape, _Gather(joined.axes))
        elif one_size and should_select(join):
            _as_select(join)


def _replace(node: Node, inputs: Sequence[tuple[Port, Shape, Dims]], shape: Shape, family: OpFamily) -> None:
    """`node` will be rebuilt by `family` from these inputs, with the dims of its result as its loops."""
    node.inputs = [
        Port(node.op, -1, like.value, like.source, like.link, wanted, node, dims)
        for like, wanted, dims in inputs
    ]
    node.results[0].shape, node.results[0].dims = shape, tuple(range(len(shape)))
    node.loops = [Loop()] * len({loop for tensor in node.tensors() for loop in tensor.dims})
    node.family, node.changed = family, True


def _split_shape(join: Join, counts: Sequence[int]) -> tuple[Shape, list[int]]:
    """The result with dims that count the pieces, and the place in it of each dim of a piece."""
    piece = join.piece_shape(join.pieces[0])
    inner = () if piece[join.dim] == ONE else (piece[join.dim],)
    shape = (*piece[: join.dim], *map(Size, counts), *inner, *piece[join.dim + 1 :])
    places = [
        dim + (len(counts) if dim == join.dim else len(shape) - len(piece)) for dim in range(len(piece))
    ]
    return shape, [*range(join.dim), *places[join.dim :]]


def _as_select(join: Join) -> None:
    shape, places = _split_shape(join, [len(join.pieces)])
    piece = join.piece_shape(join.pieces[0])
    kept = [dim for dim, size in enumerate(piece) if size != ONE]
    wanted, dims = tuple(piece[dim] for dim in kept), tuple(places[dim] for dim in kept)
    _replace(join.node, [(piece.port, wanted, dims) for piece in join.pieces], shape, _Select(join.dim))


def _as_copy(join: Join, views: Sequence[View]) -> bool:
    """Succeeds if the pieces are all of their base, or are the cells of a grid over it, in order."""
    first = views[0]
    digits: dict[int, list[int]] = {}
    for dim, size in enumerate(first.base.shape):
        axes = [view.axes[dim] for view in views]
        if any(axis.dim != axes[0].dim for axis in axes):
            return False
        if any(axis.runs for axis in axes):
            digits[dim] = _cells(axes, size)
    counts = {dim: max(cells, default=0) + 1 for dim, cells in digits.items()}
    if not all(digits.values()) or len(digits) > _MAX_TILED_DIMS:
        return False
    for order in permutations(digits):
        if list(zip(*(digits[dim] for dim in order), strict=True)) == list(_grid(order, counts, len(views))):
            break
    else:
        return False
    shape, places = _split_shape(join, [counts[dim] for dim in order] or [len(views)])
    loops: list[int] = []
    for dim, axis in enumerate(first.axes):
        along = [] if axis.dim is None else [places[axis.dim]]
        cell = [join.dim + order.index(dim)] if dim in order else []
        loops += along + cell if axis.runs and axis.runs[0].step > 1 else cell + along
    _replace(join.node, [(first.base, tuple(shape[loop] for loop in loops), tuple(loops))], shape, _Select(0))
    return True


def _grid(order: Sequence[int], counts: dict[int, int], limit: int) -> list[tuple[int, ...]]:
    cells = product(*(range(counts[dim]) for dim in order)) if order else ()
    return [cell for cell, _ in zip(cells, range(limit + 1), strict=False)]


def _cells(axes: Sequence[Axis], size: Size) -> list[int]:
    """Which of the equal blocks, or of the interleaved combs, of a dim each piece takes; or none."""
    runs = [axis.runs[0] for axis in axes if axis.runs and len(axis.runs) == 1]
    if len(runs) < len(axes) or len({(run.length, run.step) for run in runs}) > 1:
        return []
    length, _, step = runs[0]
    spacing = 1 if step > 1 else length
    cells = [run.start // spacing for run in runs]
    count = max(cells) + 1
    fits = (
        Size(count * length) == size and step in (1, count) and not any(run.start % spacing for run in runs)
    )
    return cells if fits and min(cells) >= 0 else []


def _joined_view(join: Join, views: Sequence[View]) -> View | None:
    """The join as a view of the pieces' base, if they differ in one of its dims only."""
    differing = [
        dim for dim, axes in enumerate(zip(*(v.axes for v in views), strict=True)) if len(set(axes)) > 1
    ]
    if len(differing) != 1:
        return None
    axes = list(views[0].axes)
    runs: list[Run] = []
    for piece, view in zip(join.pieces, views, strict=True):
        axis = view.axes[differing[0]]
        if axis.dim != (None if piece.length == 1 else join.dim):
            return None
        runs += axis.runs or [Run(piece.length, 0, 1)]
    axes[differing[0]] = Axis(join.dim, tuple(runs))
    return View(views[0].base, tuple(axes), join.node.results[0].shape)


class _Select(OpFamily):
    """Picks among the inputs by the index of one loop. With one input, it is a copy."""

    def __init__(self, loop: int) -> None:
        self._loop = loop

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        inputs = [(port.value, port.dims) for port in node.inputs]
        new = NewElementwise(inputs, node.results[0].shape, node.op.result.type.element_type, build)
        return new.finish(new.choose(self._loop, range(1, len(inputs)), new.elements))


class _Gather(OpFamily):
    def __init__(self, axes: Sequence[Axis]) -> None:
        self._axes = axes

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        element = node.op.result.type.element_type
        new = NewElementwise([], node.results[0].shape, element, build)
        indices = [self._index(axis, new, build) for axis in self._axes]
        return new.finish(new.emit("tensor.extract", element, node.inputs[0].value, *indices))

    @staticmethod
    def _index(axis: Axis, new: NewElementwise, build: Builder) -> ir.Value:
        if axis.dim is None:
            return build.size(Size(axis.runs[0].start if axis.runs else 0))
        if axis.runs is None:
            return new.index(axis.dim)
        firsts = [0, *accumulate(run.length for run in axis.runs)][:-1]
        choices = []
        for first, run in zip(firsts, axis.runs, strict=True):
            index = new.index(axis.dim)
            if run.step != 1:
                index = new.emit("arith.muli", index.type, index, build.size(Size(run.step)))
            choices.append(
                new.emit("arith.addi", index.type, index, build.size(Size(run.start - first * run.step)))
            )
        return new.choose(axis.dim, firsts[1:], choices)
