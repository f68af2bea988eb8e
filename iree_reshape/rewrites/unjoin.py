"""Turns a join, which costs IREE one copy for each piece, into one elementwise op that can fuse.

concat(x[0::2], x[1::2])   =>   a transpose of x, expanded      (pieces that tile one tensor)
concat(x, x)               =>   a broadcast of x
concat(x[2:], x[:2])       =>   x[i < n - 2 ? i + 2 : i - n + 2]   (other pieces of one tensor)
concat(a, b)               =>   p == 0 ? a : b                  (pieces of one size)
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, permutations, product
from math import prod

from iree_reshape.bridge.build import Builder
from iree_reshape.core.graph import Graph, Node, Port
from iree_reshape.core.nest import Dims, Loop
from iree_reshape.core.size import ONE, Shape, Size
from iree_reshape.mlir.attributes import attributes_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.family import OpFamily, family_of
from iree_reshape.rewrites.elementwise import NewElementwise
from iree_reshape.rewrites.joins import Join, find_join
from iree_reshape.rewrites.picks import Axis, Pick, PickTracer, Run

_MAX_TILED_DIMS = 4
# A gather pays one select for each run, in every element.
_MAX_RUNS = 4


def unjoin(graph: Graph, should_select: Callable[[Join], bool]) -> None:
    """A join of pieces of one tensor is always rewritten; `should_select` decides on the others."""
    tracer = PickTracer()
    joins = {node: join for node in graph.nodes if (join := find_join(node))}
    for node in graph.nodes if joins else ():
        if not (join := joins.get(node)):
            tracer.add(node)
            continue
        picks = [tracer.pick(piece.port, join.piece_shape(piece)) for piece in join.pieces]
        one_base = all(pick.has_base_of(picks[0]) for pick in picks)
        one_size = len({piece.length for piece in join.pieces}) == 1
        if one_base and one_size and _as_copy(join, picks):
            continue
        if one_base and (joined := _joined_pick(join, picks)):
            tracer.picks[node.results[0]] = joined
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


def _as_copy(join: Join, picks: Sequence[Pick]) -> bool:
    """Succeeds if the pieces are all of their base, or are the cells of a grid over it, in order."""
    first = picks[0]
    digits: dict[int, list[int]] = {}
    for dim, size in enumerate(first.base.shape):
        axes = [pick.axes[dim] for pick in picks]
        if any(axis.dim != axes[0].dim for axis in axes):
            return False
        if any(axis.runs for axis in axes):
            digits[dim] = _cells(axes, size)
    counts = {dim: max(cells, default=0) + 1 for dim, cells in digits.items()}
    if not all(digits.values()) or len(digits) > _MAX_TILED_DIMS:
        return False
    if digits and prod(counts.values()) != len(picks):
        return False
    for order in permutations(digits):
        grid = product(*(range(counts[dim]) for dim in order))
        if not digits or list(zip(*(digits[dim] for dim in order), strict=True)) == list(grid):
            break
    else:
        return False
    shape, places = _split_shape(join, [counts[dim] for dim in order] or [len(picks)])
    loops: list[int] = []
    for dim, axis in enumerate(first.axes):
        along = [] if axis.dim is None else [places[axis.dim]]
        cell = [join.dim + order.index(dim)] if dim in order else []
        loops += along + cell if axis.runs and axis.runs[0].step > 1 else cell + along
    _replace(join.node, [(first.base, tuple(shape[loop] for loop in loops), tuple(loops))], shape, _Copy())
    return True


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


def _joined_pick(join: Join, picks: Sequence[Pick]) -> Pick | None:
    """The join as a pick of the pieces' base, if they differ in one of its dims only."""
    differing = [
        dim for dim, axes in enumerate(zip(*(v.axes for v in picks), strict=True)) if len(set(axes)) > 1
    ]
    if len(differing) != 1:
        return None
    axes = list(picks[0].axes)
    runs: list[Run] = []
    for piece, pick in zip(join.pieces, picks, strict=True):
        axis = pick.axes[differing[0]]
        if axis.dim != (None if piece.length == 1 else join.dim):
            return None
        runs += axis.runs or [Run(piece.length, 0, 1)]
    if len(runs) > _MAX_RUNS:
        return None
    axes[differing[0]] = Axis(join.dim, tuple(runs))
    return Pick(picks[0].base, tuple(axes), join.node.results[0].shape)


class _Copy(OpFamily):
    """Rebuilds a join as a generic over the dims of its result."""

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        mapped = [(port.value, port.dims) for port in self._mapped_inputs(node)]
        new = NewElementwise(mapped, node.results[0].shape, node.op.result.type.element_type, build)
        generic, old_family = new.finish(self._element(node, new, build)), family_of(node.name)
        for name, attribute in attributes_of(node.op).items():
            if old_family and name not in old_family.own_attributes:
                generic.attributes[name] = attribute
        return generic

    def _mapped_inputs(self, node: Node) -> list[Port]:
        return node.inputs

    def _element(self, node: Node, new: NewElementwise, build: Builder) -> ir.Value:
        return new.elements[0]


class _Select(_Copy):
    """Chooses among the inputs by the index of one loop."""

    def __init__(self, loop: int) -> None:
        self._loop = loop

    def _element(self, node: Node, new: NewElementwise, build: Builder) -> ir.Value:
        return new.choose(self._loop, range(1, len(node.inputs)), new.elements)


class _Gather(_Copy):
    def __init__(self, axes: Sequence[Axis]) -> None:
        self._axes = axes

    def _mapped_inputs(self, node: Node) -> list[Port]:
        return []

    def _element(self, node: Node, new: NewElementwise, build: Builder) -> ir.Value:
        base = node.inputs[0].value
        indices = [self._index(axis, new, build) for axis in self._axes]
        return new.emit("tensor.extract", base.type.element_type, base, *indices)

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
