"""Turns a concat, which costs IREE one copy for each piece, into one elementwise op that can fuse.

concat(x[0::2], x[1::2])   =>   a transpose of x, expanded         (pieces that tile one tensor)
concat(x, x)               =>   a broadcast of x
concat(x[2:], x[:2])       =>   x[i < n - 2 ? i + 2 : i - n + 2]   (other pieces of one tensor)
concat(a, b)               =>   p == 0 ? a : b                     (pieces of one size)
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from iree_reshape.core.edits import replace_uses
from iree_reshape.core.expr import Choice, Expr, Input, add, scale
from iree_reshape.core.graph import Graph, Tensor, View, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.size import ONE, Shape, Size
from iree_reshape.planning.concats.find import Concat, find_concat
from iree_reshape.planning.concats.grids import find_grid
from iree_reshape.planning.concats.origins import Axis, Origin, OriginTracer, Range
from iree_reshape.planning.new_ops import add_generic
from iree_reshape.targets.backends import Target
from iree_reshape.targets.fusion import concatenates_in_place, is_matmul_like

# Every element pays one select for each piece.
_MAX_CHOICES = 4


def rewrite_concats(graph: Graph, target: Target) -> list[Stuck]:
    """Returns the concats that stay."""
    return list(_rewrite_each(graph, target))


def stuck_concats(graph: Graph, target: Target) -> list[Stuck]:
    with graph.journal.trial():
        return rewrite_concats(graph, target)


def _rewrite_each(graph: Graph, target: Target) -> Iterator[Stuck]:
    tracer = OriginTracer()
    if not any(node.traits.kind in (Kind.CONCAT, Kind.INSERT) for node in graph.nodes):
        return
    for node in list(graph.nodes):
        if concat := find_concat(node):
            outcome = _rewrite(graph, concat, tracer, target)
            if isinstance(outcome, Refusal):
                yield Stuck(node.op, node.op, outcome)
            else:
                replace_uses(graph, node.results[0], outcome.view)
        else:
            tracer.add(node)


def _rewrite(graph: Graph, concat: Concat, tracer: OriginTracer, target: Target) -> Tensor | Refusal:
    if refusal := concat.node.why_stays():
        return refusal
    origins = list(map(tracer.origin, concat.pieces))
    one_base = all(origin.has_base_of(origins[0]) for origin in origins)
    one_size = len(set(concat.lengths)) == 1
    if one_base and one_size and (grid := find_grid(origins)) is not None:
        return _as_copy(graph, concat, origins[0], grid)
    element, no_gather = concat.node.results[0].element, None
    if one_base and (origin := _origin_of_whole(concat, origins)):
        no_gather = target.why_no_gather(element)
        if not no_gather:
            inputs = [(origin.base, list(map(_index, origin.axes)))]
            gather = add_generic(graph, concat.node, inputs, origin.shape, replaces=True)
            tracer.origins[gather] = origin
            return gather
    refusal = _why_select_does_not_pay(concat) or target.why_no_select(element)
    return (no_gather or refusal) if refusal else _as_select(graph, concat)


def _why_select_does_not_pay(concat: Concat) -> Refusal | None:
    if len(set(concat.lengths)) > 1:
        return Refusal("its pieces differ in size, and are not parts of one tensor")
    if len(concat.pieces) > _MAX_CHOICES:
        return Refusal(f"it has more than {_MAX_CHOICES} pieces, and each element would read them all")
    result = concat.node.results[0]
    takers = [use.node for use in readers(result)]
    fuses = all(node and node.kind is Kind.LINALG and not is_matmul_like(node) for node in takers)
    if concatenates_in_place(result.shape, concat.dim) and not fuses:
        return Refusal("IREE writes its pieces in place, and a select would have no op to fuse with")
    return None


def _counted_shape(concat: Concat, counts: Sequence[int]) -> tuple[Shape, list[int]]:
    """The result, with `concat.dim` split into dims that count the pieces and one inside a piece.

    Also, for each dim of a piece, its place in that shape.
    """
    piece, dim = concat.pieces[0].shape, concat.dim
    inside = () if piece[dim] == ONE else (piece[dim],)
    shape = (*piece[:dim], *map(Size, counts), *inside, *piece[dim + 1 :])
    return shape, [*range(dim), dim + len(counts), *range(dim + len(counts) + len(inside), len(shape))]


def _as_select(graph: Graph, concat: Concat) -> Tensor:
    count, piece = len(concat.pieces), concat.pieces[0].shape
    shape, places = _counted_shape(concat, [count])
    kept = [dim for dim, size in enumerate(piece) if size != ONE]
    wanted, indices = tuple(piece[dim] for dim in kept), [places[dim] for dim in kept]
    body = Choice(concat.dim, tuple(map(Size, range(1, count))), tuple(map(Input, range(count))))
    inputs = [(view.reshaped(wanted), indices) for view in concat.pieces]
    return add_generic(graph, concat.node, inputs, shape, body, replaces=True)


def _as_copy(graph: Graph, concat: Concat, first: Origin, grid: dict[int, int]) -> Tensor:
    """Each tiled dim of the base is split in two: which tile, and where in the tile."""
    shape, places = _counted_shape(concat, list(grid.values()) or [len(concat.pieces)])
    loops: list[int] = []
    for dim, axis in enumerate(first.axes):
        inside = [] if axis.dim is None else [places[axis.dim]]
        tile = [concat.dim + list(grid).index(dim)] if dim in grid else []
        interleaved = axis.ranges and axis.ranges[0].stride > 1
        loops += inside + tile if interleaved else tile + inside
    base: View = first.base.reshaped(tuple(shape[loop] for loop in loops))
    return add_generic(graph, concat.node, [(base, loops)], shape, replaces=True)


def _origin_of_whole(concat: Concat, origins: Sequence[Origin]) -> Origin | None:
    """The whole concat as elements of the pieces' base, if they differ in one of its dims only."""
    columns = zip(*(origin.axes for origin in origins), strict=True)
    differing = [dim for dim, axes in enumerate(columns) if len(set(axes)) > 1]
    if len(differing) != 1:
        return None
    ranges: list[Range] = []
    for length, origin in zip(concat.lengths, origins, strict=True):
        axis = origin.axes[differing[0]]
        if axis.dim != (None if length == ONE else concat.dim):
            return None
        ranges += axis.ranges or [Range(length.coefficient, 0, 1)]
    axes = list(origins[0].axes)
    axes[differing[0]] = Axis(concat.dim, tuple(ranges))
    whole = Origin(origins[0].base, tuple(axes), concat.node.results[0].shape)
    return whole if len(ranges) <= _MAX_CHOICES else None


def _index(axis: Axis) -> Expr:
    if axis.dim is None:
        return Size(axis.ranges[0].start if axis.ranges else 0)
    if axis.ranges is None:
        return axis.dim
    firsts = [0, *accumulate(each.length for each in axis.ranges)][:-1]
    options = [
        add(scale(axis.dim, Size(each.stride)), Size(each.start - first * each.stride))
        for first, each in zip(firsts, axis.ranges, strict=True)
    ]
    return Choice(axis.dim, tuple(map(Size, firsts[1:])), tuple(options))
