"""Asks for the memory that a kernel needs next, where the core would not see it coming."""

from collections.abc import Iterable, Sequence
from itertools import product

from iree_reshape.kernels.choosing import costs
from iree_reshape.kernels.choosing.schedules import PANEL, TileSchedule
from iree_reshape.kernels.emitting.elements import Elements, Point
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.index import Index, Role, Variable, linearize
from iree_reshape.kernels.formula.terms import BITS, KernelTerm

FIRST_STEP = Variable(Role.VALUE, -2)
"""Of the part of the reduction that is running."""
_LINE_BITS = 512
_PREFETCH_LINES = 32


def prefetch_keys(elements: Elements, key: KernelTerm, points: Iterable[Point]) -> None:
    """Of an attention whose keys and values outgrow the cache. Those of other heads may lie between them."""
    group, line = elements.group, _LINE_BITS // BITS[key.type]
    depth, keys = group.loops_of(Role.REDUCTION), group.loops_of(Role.KEY)
    is_long = 2 * group.typical([*depth, *keys]) * BITS[key.type] // 8 > elements.unit.cache_bytes
    if is_long and key.op == "load" and len(depth) == 1 and key.indices[0].stride(depth[0]).static == 1:
        for point, step in product(points, range(0, group.typical(depth), line)):
            (elements.buffer_of(key) + point.at(depth, [Index.of(step)]).index(key.indices[0])).prefetch()


class Prefetches:
    """For a kernel in tiles."""

    def __init__(self, elements: Elements, tiles: TileSchedule) -> None:
        self._elements, self._code, self._group, self._tiles = elements, elements.code, elements.group, tiles
        self._width = tiles.vectors * tiles.lanes

    def later_matrices(self, batch: Sequence[Variable], place: Sequence[Index]) -> None:
        """Of a batch of tiny ones, each of which is done before the next could be fetched."""
        accesses = (*self._group.find("load"), *self._group.stores) if batch else ()
        for access in (x for x in accesses if not x.data.packing):
            (index,), line = access.indices, _LINE_BITS // BITS[access.type]
            size, within = index.stride(batch[-1]).static, set(index.loops) - set(batch)
            if size == self._group.typical(within) and size <= _PREFETCH_LINES * line // 2:
                ahead = Point().at(batch, place).index(index.without(within)) + _PREFETCH_LINES * line
                for offset in range(0, size, line):
                    (self._elements.buffer_of(access) + ahead + offset).prefetch()

    def weights(self, total: KernelTerm, point: Point, row: Index) -> None:
        """Each tile of a block fetches its share of the next panel, so that none has to wait for memory."""
        tiles, count = self._tiles, costs.ceil_div(self._tiles.block_rows, self._tiles.height)
        for weight in (
            x for x in terms.find("load", total) if PANEL in x.loops and x.data.packing and tiles.prefetches
        ):
            (index,), line = weight.indices, _LINE_BITS // BITS[weight.type]
            loops = [x for x in tiles.reduction[-1 if tiles.depth else 0 :] if x in index.loops]
            step = linearize(loops, [self._group.sizes[x] for x in loops])
            step -= FIRST_STEP if tiles.depth and loops else 0
            steps, share = tiles.depth or self._group.typical(loops), costs.ceil_div(self._width, count)
            ahead = self._code.divide(row, tiles.height) * (steps * share) + steps * self._width
            if count == 1:
                line *= self._elements.unit.prefetch_gap
                ahead = Index.of(_PREFETCH_LINES * line)
            start = point.index(index + step * (share - self._width)) + ahead
            for offset in range(0, share * (tiles.unroll if tiles.reduction[-1] in loops else 1), line):
                (self._elements.buffer_of(weight) + start + offset).prefetch(level=2)

    def next_rows(self, total: KernelTerm, tile: Sequence[Point]) -> None:
        """A pooling reads many short runs at a time, which the core does not see coming either."""
        tiles = self._tiles
        for load in terms.find("load", total) if tiles.block_panels > 1 and len(tiles.rows) == 1 else ():
            (index,), row = load.indices, tiles.rows[0]
            if {row, tiles.columns} <= load.loops and all(
                index.stride(x).typical <= index.stride(row).typical for x in tiles.reduction
            ):
                for point in tile:
                    ahead = point.index(index) + index.stride(row) * tiles.height
                    (self._elements.buffer_of(load) + ahead).prefetch()

    def next_columns(self, total: KernelTerm, columns: Sequence[Point]) -> None:
        for load in (x for x in terms.find("load", total) if self._tiles.columns in x.loops):
            (index,), buffer = load.indices, self._elements.buffer_of(load)
            for point in columns:
                (buffer + point.index(index) + index.stride(self._tiles.columns) * len(columns)).prefetch(
                    level=2
                )

    def next_part(self, point: Point, steps: tuple[Index, Index], row: Index) -> None:
        """Of the factor that is staged. Each tile of a block fetches its share."""
        code, tiles, inner = self._code, self._tiles, self._tiles.reduction[-1]
        is_last = code.index(steps[1]).is_("==", code.index(self._group.sizes[inner]))
        step = code.name(code.select(is_last, 0, code.index(steps[1])))
        column = point.indices[PANEL] + code.name(code.select(is_last, code.constant(self._width, "i64"), 0))
        point = point.at([inner, tiles.columns, PANEL], [step, column, column])
        for load in terms.find("load", tiles.staged) if tiles.staged else ():
            (index,), line = load.indices, _LINE_BITS // BITS[load.type]
            (far, count), (near, length) = sorted(
                ((index.stride(inner), tiles.depth), (index.stride(tiles.columns), self._width)),
                key=lambda x: -x[0].typical,
            )
            share = costs.ceil_div(count, costs.ceil_div(tiles.block_rows, tiles.height))
            first = code.divide(row, tiles.height) * share
            for number in code.loop(first, first + share) if near.static == 1 else ():
                for offset in range(0, length + line - 1, line):
                    (self._elements.buffer_of(load) + point.index(index) + far * number + offset).prefetch(
                        level=2
                    )

    def results(self, tile: Sequence[Point]) -> None:
        """The rows of a panel lie too far apart for the core to see them coming."""
        tiles, inside = self._tiles, terms.walk(*self._group.find("reduce"))
        accesses = [x for x in (*self._group.find("load"), *self._group.stores) if x not in inside]
        has_gaps = tiles.block_panels == 1 and self._group.typical([tiles.columns]) > self._width
        for access in (x for x in accesses if has_gaps and not x.loops.isdisjoint(tiles.rows)):
            if access.indices[0].stride(tiles.columns).static == 1:
                for point in tile:
                    (self._elements.buffer_of(access) + point.index(access.indices[0])).prefetch()
