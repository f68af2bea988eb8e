"""The kernel of an attention. Each lane holds one query, and scratch memory one block of its scores.

    for each block of keys:
        scores = score(keys x queries)
        before, largest = largest, max(largest, scores)
        weights = exp(scores - largest)
        total = total * exp(before - largest) + sum(weights)
        sums = sums * exp(before - largest) + values x weights
    result = sums / total

Keys and values are read where they lie, an element at a time, as the left factor of a matmul is.
"""

from collections.abc import Iterator, Sequence
from math import inf

from iree_reshape.kernels.choosing.attention import MODERATE, parts_of
from iree_reshape.kernels.choosing.costs import ceil_div
from iree_reshape.kernels.choosing.schedules import AttentionSchedule
from iree_reshape.kernels.emitting import vectors
from iree_reshape.kernels.emitting.code import Register
from iree_reshape.kernels.emitting.elements import Elements, Lanes, Point
from iree_reshape.kernels.emitting.memory import Pointer
from iree_reshape.kernels.emitting.prefetches import prefetch_keys
from iree_reshape.kernels.emitting.tasks import Tasks
from iree_reshape.kernels.formula.index import Index, Role, Variable, linearize
from iree_reshape.kernels.formula.terms import MaskedRows

_LOWEST = -float.fromhex("0x1.fffffep127")
_MASKED, _NOT_MASKED = -1e35, -1e30
"""Beside a score of the second size, one of the first has no weight, whatever a moderate dot adds."""
_MAX_HEIGHT = 12

Keys = tuple[Index, Index]
"""Where a block starts and ends."""


class AttentionKernel:
    def __init__(self, elements: Elements, schedule: AttentionSchedule) -> None:
        code, group = elements.code, elements.group
        parts = parts_of(group)
        assert parts is not None
        self._elements, self._code, self._group, self._schedule, self._parts = (
            elements,
            code,
            group,
            schedule,
            parts,
        )
        self._depth, self._keys = group.loops_of(Role.REDUCTION), group.loops_of(Role.KEY)
        self._columns = parts.value_loops(group)

        def scratch(rows: Index | int) -> Pointer:
            return Pointer.to_stack(code, "f32", Index.of(rows).typical * schedule.vectors * schedule.lanes)

        self._queries = scratch(group.size_of(self._depth))
        self._sums = scratch(group.size_of(self._columns) + schedule.lanes)
        self._scores = scratch(max(schedule.block_keys + _MAX_HEIGHT, schedule.lanes))
        self._staged = {term: scratch(schedule.block_keys) for term in parts.staged(schedule.queries)}

    def emit(self, tasks: Tasks) -> None:
        code, group, schedule = self._code, self._group, self._schedule
        batch = [x for x in group.loops_of(Role.PARALLEL) if x != schedule.queries and x not in self._columns]
        size, lanes, width = group.sizes[schedule.queries], schedule.lanes, schedule.vectors * schedule.lanes
        for *place, first in tasks.of(
            [*((group.sizes[x], 1) for x in batch), (size, width)], schedule.tasks_per_workgroup
        ):
            end = None if size.over(width) else size
            panel = [
                Lanes(schedule.queries, first + number * lanes, lanes, end)
                for number in range(schedule.vectors)
            ]
            has_short_end = schedule.vectors > 1 and (size.static is None or 0 < size.static % width <= lanes)
            for is_whole in (
                code.branch(code.index(size - first).is_(">", lanes)) if has_short_end else [True]
            ):
                self._panel = panel if is_whole else panel[:1]
                self._attend(Point().at(batch, place))

    def _attend(self, point: Point) -> None:
        code, sizes, count, step = self._code, self._group.sizes, len(self._panel), self._schedule.block_keys
        for here, row in self._rows(point, self._depth):
            steps = Index.of(0), sizes[self._depth[-1]]
            self._elements.stage(
                self._parts.query, here, self._panel, self._depth[-1], steps, self._row(self._queries, row)
            )
        for row in code.loop(0, self._group.size_of(self._columns)):
            self._put(self._sums, row, self._splat(0))
        is_moderate = self._are_queries_moderate() if self._schedule.skips_masked else None
        state = [*self._splat(_LOWEST), *self._splat(0)]
        for here, _ in self._rows(point, self._keys, state):
            for first in code.loop(0, sizes[self._keys[-1]], step, state):
                keys = first, Tasks.end_of(code, first, step, sizes[self._keys[-1]])
                for term, scratch in self._staged.items():
                    self._elements.stage(term, here, self._panel, self._keys[-1], keys, scratch)
                for _ in (
                    code.when(self._matters(here, keys, state[:count], is_moderate), state)
                    if is_moderate
                    else [True]
                ):
                    state[:] = self._block(here, keys, state[:count], state[count:])
        self._finish(point, state[count:])

    def _block(
        self, point: Point, keys: Keys, before: list[Register], totals: list[Register]
    ) -> list[Register]:
        """Returns the new maximum and sum of each query."""
        code, largest = self._code, self._score(point, keys, before)
        factors = [vectors.exp(x - y, is_negative=True) for x, y in zip(before, largest, strict=True)]
        totals = [total * factor for total, factor in zip(totals, factors, strict=True)]
        # More than two vectors at a time would leave no registers for the constants of the exponential.
        for first in range(0, len(totals), 2):
            totals[first : first + 2] = self._weigh(keys, first, largest, totals[first : first + 2])
        rescale = list(map(self._without_nan, factors))
        for here, start in self._rows(point, self._columns):
            for columns in self._column_tiles():
                sums = [
                    x * y
                    for row in columns
                    for x, y in zip(self._get(self._sums, start + row), rescale, strict=True)
                ]
                for key in code.unrolled(*keys, self._elements.unit.unroll, sums):
                    at = here.at(self._keys[-1:], [key])
                    values = [
                        self._elements.value(
                            self._parts.value, at.at(self._columns[-1:], [x][: len(self._columns)])
                        )
                        for x in columns
                    ]
                    self._multiply_add(values, self._get(self._scores, key - keys[0]), sums)
                for row, part in zip(columns, self._by_row(sums), strict=True):
                    self._put(self._sums, start + row, part)
        return [*largest, *totals]

    def _weigh(
        self, keys: Keys, first: int, largest: list[Register], totals: list[Register]
    ) -> list[Register]:
        """Turns the scores of some vectors of queries into weights, and adds those to `totals`."""
        lanes = self._schedule.lanes
        for row in self._code.unrolled(0, keys[1] - keys[0], min(self._elements.unit.unroll, 2), totals):
            places = {n: self._row(self._scores, row) + n * lanes for n in range(first, first + len(totals))}
            weights = [vectors.exp(x.load(lanes) - largest[n], is_negative=True) for n, x in places.items()]
            for place, weight in zip(places.values(), weights, strict=True):
                place.store(self._without_nan(weight))
            totals[:] = [total + weight for total, weight in zip(totals, weights, strict=True)]
        return totals

    def _score(self, point: Point, keys: Keys, before: list[Register]) -> list[Register]:
        """Fills the scores of a block, and returns the new maximum. Keys past its end repeat the last."""
        code, height, largest = self._code, self._height, list(before)
        is_exact = (keys[1] - keys[0]).over(height) is not None
        for first in code.loop(*keys, height, largest):
            rows = [first + x if is_exact else code.minimum(first + x, keys[1] - 1) for x in range(height)]
            next_keys = (point.at(self._keys[-1:], [first + height + x]) for x in range(height))
            prefetch_keys(self._elements, self._parts.key, next_keys)
            dots = self._splat(0) * height
            for here, start in self._rows(point, self._depth, dots):
                for step in code.unrolled(
                    0, self._group.sizes[self._depth[-1]], self._elements.unit.unroll, dots
                ):
                    at = here.at(self._depth[-1:], [step])
                    lefts = [
                        self._elements.value(self._parts.key, at.at(self._keys[-1:], [key])) for key in rows
                    ]
                    self._multiply_add(lefts, self._get(self._queries, start + step), dots)
            for number, (key, part) in enumerate(zip(rows, self._by_row(dots), strict=True)):
                scores = self._scores_of(point, keys, key, part)
                self._put(self._scores, first + number - keys[0], scores)
                largest[:] = [x.at_least(score) for x, score in zip(largest, scores, strict=True)]
        return largest

    def _scores_of(self, point: Point, keys: Keys, key: Index, dots: Sequence[Register]) -> list[Register]:
        known = [{self._parts.dot: dot} for dot in dots]
        for term, scratch in self._staged.items():
            for each, value in zip(known, self._get(scratch, key - keys[0]), strict=True):
                each[term] = value.is_(">", 0) if term.type == "i1" else value
        points = (
            point.at(self._keys[-1:], [key]).along(lanes).knowing(x)
            for lanes, x in zip(self._panel, known, strict=True)
        )
        return [
            self._code.spread(self._elements.value(self._parts.score, x), self._schedule.lanes)
            for x in points
        ]

    def _without_nan(self, weight: Register) -> Register:
        """The sum of the weights keeps the NaN, and has the row end in zeros."""
        is_asked = self._parts.attention.data is MaskedRows.ZERO_IF_NAN
        return self._code.select(weight.is_(">", 0), weight, 0) if is_asked else weight

    def _matters(self, point: Point, keys: Keys, largest: list[Register], is_moderate: Register) -> Register:
        """False if the masks leave the block no weight, and it has no NaN or infinity that would show."""
        code, parts, highest = self._code, self._parts, self._splat(-inf)
        for key in code.loop(*keys, 1, highest):
            scores = self._scores_of(point, keys, key, self._splat(0))
            highest[:] = [vectors.combine("maximumf", *pair) for pair in zip(highest, scores, strict=True)]
        hidden = [
            x.is_("==", -inf) | (x.is_("<", _MASKED) & y.is_(">", _NOT_MASKED))
            for x, y in zip(highest, largest, strict=True)
        ]
        skips = [self._all(hidden) & is_moderate]
        for _ in code.when(skips[0], skips):
            tests = [code.constant(1, "i1", self._schedule.lanes)]
            for key in code.loop(*keys, 1, tests):
                for term, loops in ((parts.key, self._depth), (parts.value, self._columns)):
                    for here, _ in self._rows(point.at(self._keys[-1:], [key]), loops, tests):
                        for each in self._along(here, loops, tests):
                            tests[0] &= self._is_moderate(self._elements.value(term, each))
            skips[0] = self._all(tests)
        return skips[0].is_("==", 0)

    def _are_queries_moderate(self) -> Register:
        tests = [self._code.constant(1, "i1", self._schedule.lanes)]
        for row in self._code.loop(0, self._group.size_of(self._depth), 1, tests):
            tests[0] = vectors.combine_all(
                "andi", [*tests, *map(self._is_moderate, self._get(self._queries, row))]
            )
        return self._all(tests)

    def _is_moderate(self, value: Register) -> Register:
        return self._code.apply("math.absf", value).is_("<", MODERATE)

    def _all(self, tests: Sequence[Register]) -> Register:
        return vectors.across_lanes("andi", vectors.combine_all("andi", tests).cast("extsi", "i32")).is_(
            "<", 0
        )

    def _finish(self, point: Point, totals: list[Register]) -> None:
        """The sums are transposed back, a square at a time, and go through the epilogue."""
        code, elements, masked_rows, lanes = (
            self._code,
            self._elements,
            self._parts.attention.data,
            self._schedule.lanes,
        )
        ones = self._splat(1)
        if masked_rows is MaskedRows.ZERO_IF_HIDDEN:
            totals = [total.at_least(1) for total in totals]
        # With no keys at all, the result is an empty sum.
        has_keys = code.is_below(0, self._group.size_of(self._keys))
        factors = [code.select(has_keys, one / total, 0) for one, total in zip(ones, totals, strict=True)]
        if masked_rows is MaskedRows.ZERO_IF_NAN:
            factors = [code.select(total.is_(">", 0), x, 0) for x, total in zip(factors, totals, strict=True)]
        first, size = self._panel[0].start, self._group.sizes[self._schedule.queries]
        for here, start in self._rows(point, self._columns):
            for each in self._along(here, self._columns, []):
                column = each.lanes.start if each.lanes else Index.of(0)
                squares = zip(*(self._get(self._sums, start + column + x) for x in range(lanes)), strict=True)
                for number, (square, factor) in enumerate(zip(squares, factors, strict=True)):
                    for lane, value in enumerate(vectors.transpose([x * factor for x in square])):
                        (self._scores + (number * lanes + lane) * lanes).store(value)
                for query in code.loop(first, code.minimum(first + len(self._panel) * lanes, size)):
                    result = (self._scores + (query - first) * lanes).load(lanes if each.lanes else 0)
                    for store in self._group.stores:
                        elements.store(
                            store,
                            each.at([self._schedule.queries], [query]).knowing(
                                {self._parts.attention: result}
                            ),
                        )

    def _rows(
        self, point: Point, loops: Sequence[Variable], carrying: list[Register] | None = None
    ) -> Iterator[tuple[Point, Index]]:
        """Runs all but the last of `loops`. Gives the row of scratch memory at which the last one starts."""
        sizes = [self._group.sizes[loop] for loop in loops]
        for place in self._code.nest(sizes[:-1], carrying):
            yield point.at(loops[:-1], place), linearize([*place, Index.of(0)][: len(sizes)], sizes)

    def _along(self, point: Point, loops: Sequence[Variable], carrying: list[Register]) -> Iterator[Point]:
        """Runs the last of `loops` along the lanes."""
        if not loops:
            yield point
            return
        for (lanes,) in self._elements.vectors(
            loops[-1], 0, self._group.sizes[loops[-1]], self._schedule.lanes, 1, carrying
        ):
            yield point.along(lanes)

    def _column_tiles(self) -> Iterator[list[Index]]:
        """Of two heights that differ by one, since a short last tile would leave the core idle."""
        size = self._group.typical(self._columns[-1:])
        height, taller = divmod(size, ceil_div(size, self._height))
        middle = taller * (height + 1)
        for start, stop, step in ((0, middle, height + 1), (middle, size, height)):
            for first in self._code.loop(start, stop, step):
                yield [first + number for number in range(step)]

    @property
    def _height(self) -> int:
        return min(self._schedule.sums // len(self._panel), _MAX_HEIGHT)

    def _splat(self, number: float) -> list[Register]:
        return [self._code.constant(number, "f32", self._schedule.lanes)] * len(self._panel)

    def _row(self, scratch: Pointer, row: Index) -> Pointer:
        return scratch + row * (len(self._panel) * self._schedule.lanes)

    def _get(self, scratch: Pointer, row: Index) -> list[Register]:
        lanes = self._schedule.lanes
        return [(self._row(scratch, row) + number * lanes).load(lanes) for number in range(len(self._panel))]

    def _put(self, scratch: Pointer, row: Index, values: Sequence[Register]) -> None:
        for number, value in enumerate(values):
            (self._row(scratch, row) + number * self._schedule.lanes).store(value)

    def _by_row(self, sums: list[Register]) -> list[list[Register]]:
        return [sums[first : first + len(self._panel)] for first in range(0, len(sums), len(self._panel))]

    def _multiply_add(
        self, lefts: Sequence[Register], rights: Sequence[Register], sums: list[Register]
    ) -> None:
        pairs = ((left, right) for left in lefts for right in rights)
        sums[:] = [self._code.fma(*pair, total) for pair, total in zip(pairs, sums, strict=True)]
