"""The kernel of a sort that is cut to its first k. It keeps those in order, and most elements never enter."""

from collections.abc import Sequence

from iree_reshape.kernels.choosing.schedules import TopKSchedule
from iree_reshape.kernels.emitting import vectors
from iree_reshape.kernels.emitting.code import Register
from iree_reshape.kernels.emitting.elements import Elements, Point
from iree_reshape.kernels.emitting.memory import Pointer, in_registers
from iree_reshape.kernels.emitting.tasks import Tasks
from iree_reshape.kernels.formula.index import Index, Role
from iree_reshape.kernels.grouping.bodies import input_


class TopKKernel:
    def __init__(self, elements: Elements, schedule: TopKSchedule) -> None:
        self._elements, self._code, self._group, self._schedule = (
            elements,
            elements.code,
            elements.group,
            schedule,
        )
        self._comparator, *self._keys = self._group.find("sorted")[0].operands
        (self._rank,) = self._group.loops_of(Role.KEY)
        self._count = self._group.sizes[self._rank]
        # A vector may start at the last place, and the one that drops out goes behind it.
        room = self._count.typical + schedule.lanes
        self._best = [Pointer.to_stack(self._code, key.type, room) for key in self._keys]
        for rank in self._code.loop(0, room):
            self._put([self._code.constant(0, in_registers(key.type)) for key in self._keys], rank)

    def emit(self, tasks: Tasks) -> None:
        code, elements, group, lanes = self._code, self._elements, self._group, self._schedule.lanes
        batch, (along,) = group.loops_of(Role.PARALLEL), group.loops_of(Role.REDUCTION)
        for place in tasks.of([(group.sizes[loop], 1) for loop in batch], 1):
            point = Point().at(batch, place)
            for (part,) in elements.vectors(along, 0, group.sizes[along], lanes, 1):
                best = self._compare(self._elements_at(point.along(part)), self._kept(self._count - 1))
                any_wins = vectors.across_lanes("ori", code.spread(best, lanes).cast("extsi", "i32")).is_(
                    "<", 0
                )
                for _ in code.when(any_wins | code.index(part.start).is_("<", code.index(self._count))):
                    for index in code.loop(part.start, part.end or part.start + lanes):
                        self._insert(
                            self._elements_at(point.at([along], [index])), code.minimum(index, self._count)
                        )
            for rank in code.loop(0, self._count):
                for store in group.stores:
                    elements.store(
                        store,
                        point.at([self._rank], [rank]),
                        (self._best[store.operands[0].data] + rank).load(),
                    )

    def _insert(self, new: Sequence[Register], kept: Index) -> None:
        """Behind all of the `kept` that it does not precede. The others move up, and one may drop out."""
        code, lanes = self._code, self._schedule.lanes
        enters = code.index(kept).is_("<", code.index(self._count)) | self._precedes(
            new, self._kept(self._count - 1)
        )
        for _ in code.when(enters):
            behind = [code.constant(0, "i32", lanes)]
            for first in code.loop(0, kept, lanes, behind):
                is_kept = code.steps(1, lanes, "i32").is_("<", code.index(kept - first).cast("trunci", "i32"))
                behind[0] += (is_kept & self._precedes(new, self._kept(first, lanes))).cast("extui", "i32")
            moved = code.name(vectors.across_lanes("addi", behind[0]).cast("extui", "i64"))
            for step in code.loop(0, moved):
                self._put(self._kept(kept - 1 - step), kept - step)
            self._put(new, kept - moved)

    def _kept(self, rank: Index, lanes: int = 0) -> list[Register]:
        return [(best + rank).load(lanes) for best in self._best]

    def _put(self, values: Sequence[Register], rank: Index) -> None:
        for best, value in zip(self._best, values, strict=True):
            (best + rank).store(value)

    def _precedes(self, new: Sequence[Register], old: Sequence[Register]) -> Register:
        """In a tie, the earlier element stays first."""
        return self._compare(new, old) & self._compare(old, new).is_("==", 0)

    def _compare(self, first: Sequence[Register], second: Sequence[Register]) -> Register:
        known = {
            input_(2 * number + side, key.type): value
            for number, (key, *pair) in enumerate(zip(self._keys, first, second, strict=True))
            for side, value in enumerate(pair)
        }
        return self._elements.value(self._comparator, Point(known=known))

    def _elements_at(self, point: Point) -> list[Register]:
        return [self._elements.value(key, point) for key in self._keys]
