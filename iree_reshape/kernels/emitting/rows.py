"""The kernel of reductions along a row. A softmax is

for each row:
    largest = max(x)
    total = sum(y = exp(x - largest))
    y = y / total
"""

from collections.abc import Iterator

from iree_reshape.kernels.choosing.schedules import RowSchedule
from iree_reshape.kernels.emitting import vectors
from iree_reshape.kernels.emitting.code import Register
from iree_reshape.kernels.emitting.elements import Elements, Point
from iree_reshape.kernels.emitting.tasks import Tasks
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.index import Index, Role
from iree_reshape.kernels.formula.terms import KernelTerm


class RowKernel:
    def __init__(self, elements: Elements, rows: RowSchedule) -> None:
        self._elements, self._code, self._group, self._rows = elements, elements.code, elements.group, rows
        self._is_along_row = rows.along.role is Role.REDUCTION

    def emit(self, tasks: Tasks) -> None:
        group, rows = self._group, self._rows
        batch = [loop for loop in group.loops_of(Role.PARALLEL) if loop != rows.along]
        grid = [(group.sizes[loop], 1) for loop in batch]
        if self._is_along_row:
            for place in tasks.of(grid, rows.tasks_per_workgroup):
                self._passes([Point().at(batch, place)])
            return
        size, width = group.sizes[rows.along], rows.vectors * rows.lanes
        for *place, first in tasks.of([*grid, (size, width)], rows.tasks_per_workgroup):
            for panel in self._elements.vectors(
                rows.along, first, tasks.end(first, width, size), rows.lanes, rows.vectors
            ):
                self._passes([Point().at(batch, place).along(lanes) for lanes in panel])

    def _passes(self, points: list[Point]) -> None:
        """For one row, or for a few vectors of rows."""
        elements, stores = self._elements, self._group.stores
        if scans := self._group.find("scan"):
            self._run(scans[0], points)
            return
        in_row = [x for x in stores if any(loop.role is Role.REDUCTION for loop in x.indices[0].loops)]
        pending, kept = self._group.find("reduce"), dict[KernelTerm, KernelTerm]()
        while pending:
            totals = [x for x in pending if set(pending).isdisjoint(terms.walk(*x.operands))]
            pending = [x for x in pending if x not in totals]
            (element,) = totals[-1].operands
            keeper = None if pending else self._keeper(element, in_row)
            points = self._reduce(totals, points, keeper)
            kept = {element: terms.load(keeper.data, keeper.type, keeper.indices)} if keeper else {}
        for point, store in ((point, store) for point in points for store in stores if store not in in_row):
            elements.store(store, point)
        for step in self._row(points, []) if in_row else ():
            for point in step:
                known = point.knowing({term: elements.value(load, point) for term, load in kept.items()})
                for store in in_row:
                    elements.store(store, known)

    def _reduce(
        self, totals: list[KernelTerm], points: list[Point], keeper: KernelTerm | None
    ) -> list[Point]:
        """One pass for all of `totals`. Returns the points, which then know them."""
        elements, (element,) = self._elements, totals[-1].operands
        width = self._rows.vectors if self._is_along_row else len(points)
        sums = [elements.start_of(total, self._rows.lanes) for total in totals for _ in range(width)]
        for step in self._row(points, sums):
            for number, point in enumerate(step):
                if keeper:
                    point = point.knowing({element: elements.value(element, point)})
                for place, total in zip(range(number, len(sums), width), totals, strict=True):
                    sums[place] = elements.accumulate(total, sums[place], point)
                if keeper:
                    elements.store(keeper, point, point.known[element])
        for first, total in zip(range(0, len(sums), width), totals, strict=True):
            values = sums[first : first + width]
            if self._is_along_row:
                values = [vectors.across_lanes(total.data, vectors.combine_all(total.data, values))]
            points = [point.knowing({total: value}) for point, value in zip(points, values, strict=True)]
        return points

    def _run(self, scan: KernelTerm, points: list[Point]) -> None:
        """One pass of a running sum."""
        code, elements, lanes = self._code, self._elements, self._rows.lanes
        start = elements.start_of(scan, lanes)
        sums = [start] * len(points)
        for step in self._row(points, sums):
            for number, point in enumerate(step):
                value = code.spread(elements.value(scan.operands[0], point), lanes)
                for shift in (1 << x for x in range(lanes.bit_length() - 1) if self._is_along_row):
                    earlier = code.shuffle(start, value, range(lanes - shift, 2 * lanes - shift))
                    value = vectors.combine(scan.data, earlier, value)
                value = vectors.combine(scan.data, sums[number], value)
                sums[number] = (
                    code.shuffle(value, value, [lanes - 1] * lanes) if self._is_along_row else value
                )
                for store in self._group.stores:
                    elements.store(store, point.knowing({scan: value}))

    def _keeper(self, element: KernelTerm, stores: list[KernelTerm]) -> KernelTerm | None:
        """A result whose buffer keeps an exponential for the last pass, which needs it again."""
        is_needed = terms.find("exp", element) and element in terms.walk(*stores)
        return next((store for store in stores if is_needed and store.type == element.type), None)

    def _row(self, points: list[Point], carrying: list[Register]) -> Iterator[list[Point]]:
        rows, sizes = self._rows, self._group.sizes
        outer = [loop for loop in self._group.loops_of(Role.REDUCTION) if loop != rows.along]
        for place in self._code.nest([sizes[loop] for loop in outer], carrying):
            if not self._is_along_row:
                yield [point.at(outer, place) for point in points]
                continue
            size, width = sizes[rows.along], rows.vectors * rows.lanes
            # A dynamic row ends in single vectors, so that only one needs a mask.
            end = size if size.static is not None else self._code.divide(size, width) * width
            parts = [(Index.of(0), end, rows.vectors), *[(end, size, 1)] * (end != size)]
            for start, stop, count in parts:
                for panel in self._elements.vectors(rows.along, start, stop, rows.lanes, count, carrying):
                    yield [points[0].at(outer, place).along(lanes) for lanes in panel]
