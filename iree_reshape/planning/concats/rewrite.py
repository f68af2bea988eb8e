"""Turns a concat, which costs IREE one copy for each piece, into one elementwise op that can fuse.

concat(x[0::2], x[1::2])   =>   a transpose of x, expanded         (pieces that tile one tensor)
concat(x, x)               =>   a broadcast of x
concat(x[2:], x[:2])       =>   x[i < n - 2 ? i + 2 : i - n + 2]   (other pieces of one tensor)
concat(a, b)               =>   p == 0 ? a : b                     (pieces of one size)
concat(a : 32, b : 48)     =>   p < 2 ? a[p, i] : b[p - 2, i]      (others, in blocks of 16)

One that stays takes in the concats among its pieces, and the pad that reads it.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import accumulate

from iree_reshape.core.edits import replace_uses
from iree_reshape.core.expr import Choice, Expr, Input, add, scale
from iree_reshape.core.graph import Graph, Tensor, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.size import ONE, ZERO, Shape, Size, common_factor, product, without_units
from iree_reshape.core.traits import is_copy, keeps_rows
from iree_reshape.planning.concats.find import Concat, find_concat
from iree_reshape.planning.concats.grids import find_grid
from iree_reshape.planning.concats.inlining import Digit, Inliner
from iree_reshape.planning.concats.origins import Axis, Origin, OriginTracer
from iree_reshape.planning.concats.pads import pad_the_pieces
from iree_reshape.planning.new_ops import add_concat, add_generic
from iree_reshape.targets.backends import Target, why_inside_byte, why_not_stored
from iree_reshape.targets.costs import MAX_CHOICES, gather_beats_copies
from iree_reshape.targets.fusion import Epilogues, concatenates_in_place, is_matmul_like

# A larger nest of concats is written once, by its outermost, and not again for each level.
_MAX_PIECES_AT_EACH_LEVEL = 32
_SHORT_RUNS = Refusal("a gather would read runs of few adjacent elements, which is slower than copies")
_TOO_MANY = Refusal(f"it has more than {MAX_CHOICES} pieces, and each element would read them all")


def rewrite_concats(graph: Graph, target: Target) -> list[Stuck]:
    """Returns the concats that stay."""
    if not any(node.traits.kind in (Kind.CONCAT, Kind.INSERT) for node in graph.nodes):
        return []
    return _Rewriter(graph, target).run()


def stuck_concats(graph: Graph, target: Target) -> list[Stuck]:
    with graph.journal.trial():
        return rewrite_concats(graph, target)


class _Rewriter:
    def __init__(self, graph: Graph, target: Target) -> None:
        self._graph, self._target = graph, target
        self._tracer = OriginTracer(graph)
        self._concats: dict[Tensor, Concat] = {}
        """By their results, old and new, with nested concats spelled out."""
        self._nodes = list(graph.nodes)

    @cached_property
    def _epilogues(self) -> Epilogues:
        return Epilogues(self._graph)

    def run(self) -> list[Stuck]:
        stuck = []
        for node in self._nodes:
            concat = None if node.dead else find_concat(self._graph, node)
            if concat is None:
                self._tracer.add(node)
            elif refusal := concat.why_kept or self._rewrite(concat):
                stuck.append(Stuck(node.op, node.op, refusal))
        return stuck

    def _rewrite(self, concat: Concat) -> Refusal | None:
        result, flat = concat.node.results[0], self._flattened(concat)
        if refusal := why_inside_byte(result.element, (piece.shape[-1] for piece in flat.pieces)):
            return refusal
        is_nested = len(flat.pieces) > len(concat.pieces)
        if is_nested and len(flat.pieces) > _MAX_PIECES_AT_EACH_LEVEL and _is_only_a_piece(concat):
            self._concats[result] = flat
            return None
        outcome = self._as_elementwise(flat)
        if isinstance(outcome, Refusal) and is_nested:
            outcome = self._as_elementwise(concat)
        new = outcome.view if isinstance(outcome, Tensor) else None
        if new is None and not pad_the_pieces(self._graph, flat) and is_nested:
            new = add_concat(self._graph, flat.node, flat.pieces, flat.dim, shape=flat.shape)
        self._concats[new.source if new else result] = flat
        if new:
            replace_uses(self._graph, result, new)
        return outcome if isinstance(outcome, Refusal) else None

    def _flattened(self, concat: Concat) -> Concat:
        pieces = []
        for piece in concat.pieces:
            is_own = piece.source in self._concats and len(readers(piece.source)) == 1
            inner = self._concats.pop(piece.source) if is_own else None
            is_part = inner and (inner.dim, inner.shape) == (concat.dim, piece.shape)
            pieces += inner.pieces if inner and is_part else [piece]
        return concat._replace(pieces=pieces)

    def _as_elementwise(self, concat: Concat) -> Tensor | Refusal:
        with self._graph.journal.trial() as trial:
            outcome = self._as_best_generic(concat)
            if isinstance(outcome, Tensor) and (refusal := why_not_stored(outcome.element, outcome.shape)):
                return refusal
            trial.keep()
            return outcome

    def _as_best_generic(self, concat: Concat) -> Tensor | Refusal:
        origins = list(map(self._tracer.origin, concat.pieces))
        one_size = len(set(concat.lengths)) == 1 and concat.shape[concat.dim] == product(
            [concat.lengths[0], Size(len(origins))]
        )
        one_base = all(origin.has_base_of(origins[0]) for origin in origins)
        if one_base and one_size and (grid := find_grid(origins)) is not None:
            return self._as_copy(concat, origins[0], grid)
        gather = self._as_gather(concat) if one_base else None
        if isinstance(gather, Tensor):
            return gather
        are_stored = all(x.source.node and x.source.node.kind is Kind.INSERT for x in concat.pieces)
        if are_stored and concatenates_in_place(concat.shape, concat.dim):
            return gather or Refusal("IREE writes its pieces in place, and they have to be stored anyway")
        select = self._as_select(concat) if one_size else self._as_select_of_blocks(concat)
        return (gather or select) if isinstance(select, Refusal) else select

    def _as_copy(self, concat: Concat, first: Origin, grid: dict[int, int]) -> Tensor:
        """Each tiled dim of the base is split in two: which tile, and where in the tile."""
        shape, places = _counted_shape(concat, list(grid.values()) or [len(concat.pieces)])
        loops: list[int] = []
        for dim, axis in enumerate(first.axes):
            inside = [] if axis.dim is None or first.shape[axis.dim] == ONE else [places[axis.dim]]
            tile = [concat.dim + list(grid).index(dim)] if dim in grid else []
            interleaved = axis.windows and axis.windows[0].stride != ONE
            loops += inside + tile if interleaved else tile + inside
        base = first.base.reshaped(tuple(shape[loop] for loop in loops))
        return add_generic(self._graph, concat.node, [(base, loops)], shape, replaces=True)

    def _as_gather(self, concat: Concat) -> Tensor | Refusal | None:
        origin = self._tracer.origin_of_concat(concat)
        if origin is None or any(len(axis.windows or ()) > MAX_CHOICES for axis in origin.axes):
            return None
        if not gather_beats_copies(product(concat.shape[concat.dim + 1 :]), concat.shape):
            return _SHORT_RUNS
        found = [self._index(axis, concat.node.position) for axis in origin.axes]
        indices = [index for index in found if index is not None]
        if len(indices) < len(found):
            return None
        if refusal := self._target.why_no_gather(origin.base.source.element):
            return refusal
        gather = add_generic(self._graph, concat.node, [(origin.base, indices)], origin.shape, replaces=True)
        self._tracer.origins[gather] = origin
        return gather

    def _index(self, axis: Axis, position: int) -> Expr | None:
        """None if a size that it needs is not available."""
        if axis.dim is None or axis.windows is None:
            return axis.dim if axis.dim is not None else axis.windows[0].offset if axis.windows else ZERO
        add_up, firsts, options = self._graph.sizes.sum, [], []
        for number, window in enumerate(axis.windows):
            before = [earlier.length for earlier in axis.windows[:number]]
            first = add_up(position, *before)
            shift = add_up(position, window.offset, minus=[size.times(window.stride) for size in before])
            if first is None or shift is None:
                return None
            firsts.append(first)
            options.append(add(scale(axis.dim, window.stride), shift))
        return Choice(axis.dim, tuple(firsts[1:]), tuple(options))

    def _as_select(self, concat: Concat) -> Tensor | Refusal:
        if len(concat.pieces) > MAX_CHOICES:
            return _TOO_MANY
        if concatenates_in_place(concat.shape, concat.dim) and not _readers_fuse(concat):
            return Refusal("IREE writes its pieces in place, and a select would have no op to fuse with")
        if refusal := self._target.why_no_select(concat.node.results[0].element):
            return refusal
        count, piece = len(concat.pieces), concat.pieces[0].shape
        shape, places = _counted_shape(concat, [count])
        indices = [place for place, size in zip(places, piece, strict=True) if size != ONE]
        body = Choice(concat.dim, tuple(map(Size, range(1, count))), tuple(map(Input, range(count))))
        inputs = [(view.reshaped(without_units(piece)), indices) for view in concat.pieces]
        return add_generic(self._graph, concat.node, inputs, shape, body, replaces=True)

    def _as_select_of_blocks(self, concat: Concat) -> Tensor | Refusal:
        """Chooses a piece for each block of the largest size that divides all lengths."""
        dim, element = concat.dim, concat.node.results[0].element
        if len(concat.pieces) > MAX_CHOICES:
            return _TOO_MANY
        if not all(size.static for size in (*concat.lengths, concat.shape[dim])):
            return Refusal("a piece of dynamic length may be empty, so a select could not read it")
        block = reduce(common_factor, concat.lengths)
        if not gather_beats_copies(product([block, *concat.shape[dim + 1 :]]), concat.shape):
            return _SHORT_RUNS
        counts = [length.exactly_over(block).coefficient for length in concat.lengths]
        inside = () if block == ONE else (block,)
        shape = (*concat.shape[:dim], Size(sum(counts)), *inside, *concat.shape[dim + 1 :])
        inliner, options, ends = Inliner(shape, self._epilogues), [], list(accumulate(counts))
        for piece, count, end in zip(concat.pieces, counts, ends, strict=True):
            # Outside the piece, its first block is read and thrown away.
            start = end - count
            index: Expr = add(dim, Size(-start))
            index = Choice(dim, (Size(end),), (index, ZERO)) if end < ends[-1] else index
            index = Choice(dim, (Size(start),), (ZERO, index)) if start else index
            digits = [
                Digit(index, Size(count)) if x == dim else Digit(x, size) for x, size in enumerate(shape)
            ]
            options.append(inliner.element(piece, digits))
        saves_dispatch = inliner.inlined_ops and not concatenates_in_place(concat.shape, dim)
        takers = (use.node for use in readers(concat.node.results[0]))
        copied_on = any(node and is_copy(node) and not keeps_rows(node) for node in takers)
        if not saves_dispatch and (copied_on or not _readers_fuse(concat)):
            return Refusal("its pieces differ in size, and a select would have no op to fuse with")
        refusals = [self._target.why_no_gather(view.source.element) for view, _ in inliner.inputs]
        if refusal := next(filter(None, refusals), None) or self._target.why_no_select(element):
            return refusal
        body = Choice(dim, tuple(map(Size, ends[:-1])), tuple(options))
        return add_generic(self._graph, concat.node, inliner.inputs, shape, body, element, replaces=True)


def _is_only_a_piece(concat: Concat) -> bool:
    """Of another concat along the same dim, as far as its one reader shows."""
    uses = readers(concat.node.results[0])
    outer = uses[0].node if len(uses) == 1 and uses[0].is_direct else None
    if outer is None or not (outer.kind is Kind.CONCAT or (outer.kind is Kind.INSERT and not uses[0].number)):
        return False
    return not outer.is_whole(uses[0].dims[concat.dim])


def _readers_fuse(concat: Concat) -> bool:
    takers = [use.node for use in readers(concat.node.results[0])]
    return all(node and node.kind is Kind.LINALG and not is_matmul_like(node) for node in takers)


def _counted_shape(concat: Concat, counts: Sequence[int]) -> tuple[Shape, list[int]]:
    """The result, with `concat.dim` split into dims that count the pieces and one inside a piece.

    Also, for each dim of a piece, its place in that shape.
    """
    piece, dim = concat.pieces[0].shape, concat.dim
    inside = () if piece[dim] == ONE else (piece[dim],)
    shape = (*piece[:dim], *map(Size, counts), *inside, *piece[dim + 1 :])
    return shape, [*range(dim), dim + len(counts), *range(dim + len(counts) + len(inside), len(shape))]
