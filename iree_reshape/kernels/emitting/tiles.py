"""The kernel of a contraction, a convolution or a pooling. With no reduction, it is that of elementwise ops.

    for each panel of columns:
        for each tile of rows:
            sums = 0
            for each step of the reduction:
                sums[row, vector] += left(row) * right(vector)
            store(epilogue(sums))

All of them differ only in the indices of `left` and `right`. Rows past the end repeat the last one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from iree_reshape.kernels.choosing import costs
from iree_reshape.kernels.choosing.schedules import PANEL, TileSchedule
from iree_reshape.kernels.emitting import vectors
from iree_reshape.kernels.emitting.code import Register
from iree_reshape.kernels.emitting.elements import Elements, Lanes, Point
from iree_reshape.kernels.emitting.memory import Pointer, in_registers
from iree_reshape.kernels.emitting.prefetches import FIRST_STEP, Prefetches
from iree_reshape.kernels.emitting.tasks import Tasks
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Buffer
from iree_reshape.kernels.formula.index import ZERO, Index, Role, Variable
from iree_reshape.kernels.formula.terms import KernelTerm

_FEW_ROWS = 2
"""The height of a second tile, for a number of rows that is known only at run time."""
_UNROLLED_EPILOGUE = 10
"""An epilogue of more terms than this runs in a loop over the rows, which keeps the code small."""
_FINISHED_AT_ONCE = 9
"""So many vectors go through a long epilogue side by side."""
_SHORT_PASS = 16
"""Around a shorter innermost loop, the tests for padding cost as much as the sums."""
Step = dict[Variable, Index]
_STAGED, _SUMS = Buffer(-1), Buffer(-2)


class TileKernel:
    def __init__(self, elements: Elements, tiles: TileSchedule) -> None:
        self._elements, self._code, self._group, self._tiles = elements, elements.code, elements.group, tiles
        self._total = next(iter(self._group.find("reduce")), None)
        self._rows, self._width = self._group.size_of(tiles.rows), tiles.vectors * tiles.lanes
        self._prefetch = Prefetches(elements, tiles)

    def emit(self, tasks: Tasks) -> None:
        group, tiles = self._group, self._tiles
        batch = [x for x in group.loops_of(Role.PARALLEL) if x != tiles.columns and x not in tiles.rows]
        columns, block = group.sizes[tiles.columns], tiles.block_panels * self._width
        grid = [*((group.sizes[x], 1) for x in batch), (self._rows, tiles.block_rows), (columns, block)]
        for *place, first_row, first_column in tasks.of(grid, tiles.tasks_per_workgroup):
            self._prefetch.later_matrices(batch, place)
            rows = first_row, tasks.end(first_row, tiles.block_rows, self._rows)
            last_column = tasks.end(first_column, block, columns)
            for panel in self._elements.vectors(
                tiles.columns, first_column, last_column, tiles.lanes, tiles.vectors
            ):
                point = Point(innermost=next(reversed(tiles.reduction), None)).at(
                    [*batch, PANEL], [*place, panel[0].start]
                )
                run = (
                    self._in_parts
                    if tiles.depth
                    else self._transposing
                    if tiles.staged
                    else self._in_one_pass
                )
                run(point, panel, rows)

    def _transposing(self, point: Point, panel: list[Lanes], rows: tuple[Index, Index]) -> None:
        """Elementwise ops, one of whose inputs lies along the rows."""
        tiles, staged = self._tiles, self._tiles.staged
        assert staged is not None
        scratch = self._scratch(_STAGED, in_registers(staged.type), tiles.block_rows * self._width)
        self._elements.stage(staged, point, panel, tiles.rows[0], rows, scratch)
        self._finish_rows(staged, point, panel, rows, scratch)

    def _in_one_pass(self, point: Point, panel: list[Lanes], rows: tuple[Index, Index]) -> None:
        code, total, tiles = self._code, self._total, self._tiles
        for first, height in self._row_tiles(*rows):
            tile = [self._at_row(point, first + row).along(x) for row in range(height) for x in panel]
            if total is None:
                sums = []
            elif tiles.by_dots:
                sums = [self._dot_products(total, x) for x in tile]
            else:
                self._prefetch.results(tile)
                sums = [self._elements.start_of(total, tiles.lanes)] * len(tile)
                for version in self._versions(total, tile, sums):
                    self._sum(version, tile, sums, self._steps(sums), first - rows[0])
            if total and height > 1 and self._is_long(total):
                scratch = Pointer.to_stack(code, total.type, len(sums) * tiles.lanes)
                for number, value in enumerate(sums):
                    (scratch + number * tiles.lanes).store(value)
                self._finish_rows(total, point, panel, (first, first + height), scratch)
            else:
                points = [x.knowing({total: sums[n]} if total else {}) for n, x in enumerate(tile)]
                for start in range(0, len(points), len(panel)):
                    self._finish(points[start : start + len(panel)])

    def _in_parts(self, point: Point, panel: list[Lanes], rows: tuple[Index, Index]) -> None:
        """Each part of the panel serves all rows of the block while it is near. Sums wait on the stack."""
        code, elements, total, tiles = self._code, self._elements, self._total, self._tiles
        assert total is not None
        (*outer, inner), sizes, width = tiles.reduction, self._group.sizes, len(panel) * tiles.lanes
        scratch = self._scratch(_SUMS, total.type, tiles.block_rows * self._width)
        for offset in code.loop(0, tiles.block_rows * width, tiles.lanes):
            (scratch + offset).store(elements.start_of(total, tiles.lanes))
        for place in code.nest([sizes[x] for x in outer]):
            for start in code.loop(0, sizes[inner], tiles.depth):
                here, steps = (
                    point.at([*outer, FIRST_STEP], [*place, start]),
                    (start, Tasks.end_of(code, start, tiles.depth, sizes[inner])),
                )
                version = total
                if tiles.staged:
                    staged = self._scratch(_STAGED, tiles.staged.type, tiles.depth * self._width)
                    elements.stage(tiles.staged, here, panel, inner, steps, staged)
                    index = (Index.of(inner) - FIRST_STEP) * width + tiles.columns - PANEL
                    version = terms.replace(total, {tiles.staged: terms.load(_STAGED, staged.type, [index])})
                whole = [
                    x._replace(end=None) if tiles.staged and self._only_staged_varies(version) else x
                    for x in panel
                ]
                for first, height in self._row_tiles(*rows, may_overlap=False):
                    tile = [
                        self._at_row(here, first + row, may_pass_end=True).along(x)
                        for row in range(height)
                        for x in whole
                    ]
                    self._prefetch.next_part(here, steps, first - rows[0])
                    places = [scratch + (first - rows[0]) * width + x * tiles.lanes for x in range(len(tile))]
                    sums = [x.load(tiles.lanes) for x in places]
                    passes = ({inner: x} for x in code.unrolled(*steps, tiles.unroll, sums))
                    self._sum(version, tile, sums, passes, first - rows[0])
                    for each, value in zip(places, sums, strict=True):
                        each.store(value)
        self._finish_rows(total, point, panel, rows, scratch)

    def _only_staged_varies(self, total: KernelTerm) -> bool:
        return all(x.data == _STAGED or self._tiles.columns not in x.loops for x in terms.find("load", total))

    def _scratch(self, buffer: Buffer, type_: str, count: int) -> Pointer:
        """The whole panels and the last one share it."""
        if buffer not in self._elements.buffers:
            self._elements.buffers[buffer] = Pointer.to_stack(self._code, type_, count)
        return self._elements.buffers[buffer]

    def _row_tiles(self, start: Index, stop: Index, may_overlap: bool = True) -> Iterator[tuple[Index, int]]:
        """Each tile's first row, and its height."""
        code, height, rows = self._code, self._tiles.height, self._rows
        for first in code.loop(start, stop, height):
            if rows.static is None and height > _FEW_ROWS:
                for is_full in code.branch(code.index(rows - first).is_(">", _FEW_ROWS)):
                    yield first, height if is_full else _FEW_ROWS
            elif may_overlap and self._overlaps:
                yield code.minimum(first, rows - height), height
            else:
                yield first, height

    @property
    def _overlaps(self) -> bool:
        """The last tile starts early, which keeps its rows a fixed distance apart."""
        return len(self._tiles.rows) == 1 and bool((self._rows.static or 0) % self._tiles.height)

    def _at_row(self, point: Point, row: Index, may_pass_end: bool = False) -> Point:
        tiles, rows = self._tiles, self._rows
        is_exact = tiles.height == 1 or (rows.static is not None and not rows.static % tiles.height)
        if not is_exact and (may_pass_end or not self._overlaps):
            row = self._code.minimum(row, rows - 1)
        return point.at(tiles.rows, self._code.delinearize(row, [self._group.sizes[x] for x in tiles.rows]))

    def _steps(self, sums: list[Register]) -> Iterator[Step]:
        code, loops, sizes = self._code, self._tiles.reduction, self._group.sizes
        for place in code.nest([sizes[x] for x in loops[:-1]], sums):
            for step in code.unrolled(0, sizes[loops[-1]], self._tiles.unroll, sums) if loops else [ZERO]:
                yield dict(zip(loops, (*place, step), strict=False))

    def _sum(
        self,
        total: KernelTerm,
        tile: Sequence[Point],
        sums: list[Register],
        steps: Iterator[Step],
        row: Index,
    ) -> None:
        """`row` is the tile's first, within its block."""
        for number, step in enumerate(steps):
            points = [point.at(step, step.values()) for point in tile]
            if not number % self._tiles.unroll:
                self._prefetch.weights(total, points[0], row)
                self._prefetch.next_rows(total, points)
            sums[:] = [self._elements.accumulate(total, *pair) for pair in zip(sums, points, strict=True)]

    def _versions(
        self, total: KernelTerm, tile: Sequence[Point], sums: list[Register]
    ) -> Iterator[KernelTerm]:
        """A tile that meets no padding gets a version without the tests.

        Where there are at most two panels, each meets the padding along the lanes, so those tests stay.
        """
        code, tiles, sizes = self._code, self._tiles, self._group.sizes
        is_narrow = self._group.typical([tiles.columns]) <= 2 * self._width
        bounds = [pair for x in terms.walk(total) if x.op in ("pad", "inside") for pair in x.bounds]
        bounds = [pair for pair in bounds if not (is_narrow and tiles.columns in pair[0].loops)]
        if not bounds or self._group.typical(tiles.reduction[-1:]) >= _SHORT_PASS:
            yield total
            return
        reach, tests = {x: sizes[x] for x in tiles.reduction} | {FIRST_STEP: Index.of(tiles.lanes)}, []
        for index, size in bounds:
            ends = index.substitute({tiles.columns: Index.of(tiles.columns) + FIRST_STEP}).ends(reach)
            for point in (tile[0], tile[-1]) if len(tiles.rows) < 2 else tile:
                tests += [code.is_below(point.index(x), size) for x in ends]
        for is_inside in code.branch(vectors.combine_all("andi", list(dict.fromkeys(tests))), sums):
            yield terms.without_bounds([total], bounds.__contains__)[0] if is_inside else total

    def _dot_products(self, total: KernelTerm, point: Point) -> Register:
        """One for each of the point's lanes."""
        elements, (*outer, inner) = self._elements, self._tiles.reduction
        lanes = max(self._tiles.lanes, costs.lanes_for(self._group, inner, elements.unit))
        columns = [replace(elements.lane_of(point, x), innermost=None) for x in range(self._tiles.lanes)]
        sums = [elements.start_of(total, lanes)] * len(columns)
        for place in self._code.nest([self._group.sizes[x] for x in outer], sums):
            for (part,) in elements.vectors(inner, 0, self._group.sizes[inner], lanes, 1, sums):
                self._prefetch.next_columns(total, [x.at(outer, place).along(part) for x in columns])
                sums[:] = [
                    elements.accumulate(total, x, y.at(outer, place).along(part))
                    for x, y in zip(sums, columns, strict=True)
                ]
        if lanes > len(columns):
            return self._code.vector_of([vectors.across_lanes(total.data, x) for x in sums])
        return vectors.combine_all(total.data, vectors.transpose(sums))

    def _is_long(self, total: KernelTerm) -> bool:
        inside, columns = set(terms.walk(total)), self._tiles.columns
        after = [x for x in terms.walk(*self._group.stores) if x not in inside]
        return costs.total_cycles(after, columns, self._tiles.lanes, self._elements.unit) > _UNROLLED_EPILOGUE

    def _finish_rows(
        self, term: KernelTerm, point: Point, panel: list[Lanes], rows: tuple[Index, Index], scratch: Pointer
    ) -> None:
        """`scratch` holds `term` for those rows."""
        count, lanes = (rows[1] - rows[0]).static or 1, self._tiles.lanes
        step = max(x for x in range(1, max(_FINISHED_AT_ONCE // len(panel), 1) + 1) if not count % x)
        for first in self._code.loop(*rows, step):
            tile = [self._at_row(point, first + row).along(x) for row in range(step) for x in panel]
            start = scratch + (first - rows[0]) * len(panel) * lanes
            self._finish([x.knowing({term: (start + n * lanes).load(lanes)}) for n, x in enumerate(tile)])

    def _finish(self, points: list[Point]) -> None:
        """All are computed before the first is stored, so that LLVM may interleave their long chains."""
        stores = [(store, point) for point in points for store in self._group.stores]
        values = [self._elements.value(store.operands[0], point) for store, point in stores]
        for (store, point), value in zip(stores, values, strict=True):
            self._elements.store(store, point, value)
