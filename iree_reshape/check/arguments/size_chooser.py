"""Chooses the dynamic sizes and the integer scalars of a function's arguments, with z3."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from iree_reshape.check.arguments.given import Given
from iree_reshape.check.snapshot.elements import ValueType
from iree_reshape.check.snapshot.program import Program

if TYPE_CHECKING:
    from iree_reshape.check.proof.demands import Demands, Unknown

ChosenSizes = dict["Unknown", int]

_SMALL = range(2, 10)
_MULTIPLES = (1, 1, 1, 1, 2, 6, 4, 12)  # Round sizes may meet a demand that depends on data.
_LARGE, _STILL_LARGE = 131, 67  # Primes just above common tile sizes.
_LARGEST, _IF_UNBOUNDED = 1 << 20, 1024
_MAX_VARIED = 6  # Beyond this many unknowns, several are varied at once.


class SizeChooser:
    def __init__(
        self,
        program: Program,
        name: str,
        types: list[ValueType],
        given: dict[int, Given],
        random: np.random.Generator,
    ) -> None:
        self._program, self._name, self._types, self._given, self._random = (
            program,
            name,
            types,
            given,
            random,
        )
        self._static_sizes = {size for type_ in types for size in type_.shape or () if size is not None}
        self._previous: ChosenSizes = {}
        self._granted: dict[object, list[Any]] = {}

    def ordinary(self, round_: int) -> ChosenSizes | None:
        """Small sizes above 1 that differ from one another and from the last ones, as far as possible."""
        if not self._free:
            return self._choose([], {})
        avoid = self._static_sizes | set(self._previous.values())
        small = self._random.permutation(_SMALL).tolist()
        aims = [x * _MULTIPLES[round_ % len(_MULTIPLES)] for x in sorted(small, key=avoid.__contains__)]
        # Odd rounds ignore what branches demand, to catch a rewrite that hoists such a demand.
        wishes = self._wishes(least=2, in_branches=not round_ % 2)
        sizes = self._choose(
            wishes, {x: aims[n % len(aims)] for n, x in enumerate(self._free)}, self._previous
        )
        self._previous = sizes or {}
        return sizes

    def near(self, shapes: Sequence[Sequence[int]]) -> ChosenSizes | None:
        """Sizes as near to these shapes of the arguments as the function allows."""
        aims = {x: shapes[x[0]][x[2]] if x[1] == "dim" else _SMALL.start for x in self._free}
        return self._choose(self._wishes(least=1) if aims else [], aims)

    def extremes(self, ordinary: ChosenSizes) -> Iterator[Iterator[ChosenSizes]]:
        """For each extreme case, sizes that show it: the best first, then cheaper ones.

        The unknowns are varied one at a time too, since a misplaced element can't show if all sizes are 1.
        """
        if not (free := self._free):
            return
        usual = {x: ordinary[x] for x in free}

        def aiming(*choices: ChosenSizes) -> Iterator[ChosenSizes]:
            each = (aims | {x: aim for x, aim in usual.items() if x not in aims} for aims in choices)
            return filter(None, (self._choose(self._wishes(least=1), aims) for aims in each))

        if self._demands.slices:
            yield filter(None, [self._choose(self._wishes(least=2, whole_slices=False), usual)])
        parts = [free[start::_MAX_VARIED] for start in range(min(len(free), _MAX_VARIED))]
        for part in [*parts, free]:
            yield aiming(dict.fromkeys(part, 1))
        for part in parts:
            # 33 times an ordinary size is over 64 even after a reshape has split a factor off.
            yield aiming({x: max(33 * ordinary[x], _LARGE) for x in part}, dict.fromkeys(part, _STILL_LARGE))
        if scalars := [x for x in free if x[1] == "element"]:
            yield aiming(dict.fromkeys(scalars, 0))
            yield aiming(usual | dict.fromkeys(scalars, _LARGEST))

    @cached_property
    def _demands(self) -> "Demands":
        from iree_reshape.check.proof.demands import demands_of

        demands = demands_of(self._program, self._name, self._types)
        for (number, kind, index), unknown in demands.unknowns.items():
            given = self._given.get(number)
            if given and kind == "dim":
                demands.solver.add(unknown == given.shape[index])
            elif given and given.values is not None:
                demands.solver.add(
                    unknown == int(self._types[number].element.signed(given.values).flat[index])
                )
            else:
                demands.solver.add(unknown >= int(kind == "dim"), unknown < 2**31)
        return demands

    @cached_property
    def _open(self) -> dict["Unknown", Any]:
        """The unknowns that are not given. If the types show that there is none, the prover need not run."""

        def is_open(number: int, kind: str) -> bool:
            return number not in self._given or (kind == "element" and self._given[number].values is None)

        def may_have_one(number: int, type_: ValueType) -> bool:
            is_integer = type_.holds("int") and type_.element.bits > 1 and len(type_.shape or ()) < 2
            return (None in (type_.shape or ()) and is_open(number, "dim")) or (
                is_integer and is_open(number, "element")
            )

        if not any(map(may_have_one, range(len(self._types)), self._types)):
            return {}
        return {key: x for key, x in self._demands.unknowns.items() if is_open(*key[:2])}

    @cached_property
    def _free(self) -> list["Unknown"]:
        """One of each set of unknowns that have to be equal. Dims come first."""
        free: list[Unknown] = []
        for key, unknown in self._open.items():
            if all(self._allows([unknown != self._open[other]]) for other in free):
                free.append(key)
        return sorted(free, key=lambda key: key[1])

    def _wishes(self, least: int, in_branches: bool = True, whole_slices: bool = True) -> list[Any]:
        """Those that can be met together. The earlier ones count more."""
        demands, free = self._demands, [self._open[key] for key in self._free]
        if (key := (least, in_branches or not demands.of_branches, whole_slices)) not in self._granted:
            wishes = [
                *demands.of_branches * in_branches,
                *(count <= room for count, room in demands.updates),
                *(part == whole if whole_slices else part < whole for part, whole in demands.slices),
                *(size >= 1 for size in demands.dynamic_sizes),
            ]
            if least > 1:
                wishes += [x >= least for x in (*demands.dynamic_sizes, *free)]
                wishes += [x != y for n, x in enumerate(free[:_MAX_VARIED]) for y in free[:n]]
            self._granted[key] = self._met([], wishes)
        return self._granted[key]

    def _met(self, granted: list[Any], wishes: list[Any]) -> list[Any]:
        if self._allows(granted + wishes):
            return granted + wishes
        half = len(wishes) // 2
        return self._met(self._met(granted, wishes[:half]), wishes[half:]) if half else granted

    def _choose(
        self, wishes: list[Any], aims: ChosenSizes, unlike: Mapping["Unknown", int] = {}
    ) -> ChosenSizes | None:
        """In turn, each unknown gets the least value from its aim up, or else the nearest one below it."""
        if not self._open:
            return {}
        solver = self._demands.solver
        solver.push()
        try:
            solver.add(*wishes)
            if not self._allows([]):
                return None
            for key, aim in aims.items():
                value = self._nearest(self._open[key], aim)
                if value and value == unlike.get(key):
                    other = self._nearest(self._open[key], value + 1)
                    value = other if other and other <= 2 * value else value
                if value is not None:
                    solver.add(self._open[key] == value)
            return {key: self._value(x) for key, x in self._open.items()} if self._allows([]) else None
        finally:
            solver.pop()

    def _nearest(self, unknown: Any, aim: int) -> int | None:
        if self._allows([unknown == aim]):
            return self._nearest(unknown, _IF_UNBOUNDED) if aim == _LARGEST else aim
        for sign in 1, -1:
            distance = sign * (unknown - aim)
            if self._allows([distance > 0]):
                low, high = 1, self._value(distance)
                while low < high:
                    if self._allows(
                        [distance >= low, distance <= (middle := min((low + high) // 2, 8 * low))]
                    ):
                        high = self._value(distance)
                    else:
                        low = middle + 1
                return aim + sign * high
        return None

    def _allows(self, conditions: list[Any]) -> bool:
        return str(self._demands.solver.check(*conditions)) == "sat"

    def _value(self, integer: Any) -> int:
        return self._demands.solver.model().eval(integer, True).as_long()
