"""Chooses the dynamic sizes and the integer scalars of a function's arguments."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.elements import ValueType
from iree_reshape.check.inputs import Given
from iree_reshape.check.program import Op, Program
from iree_reshape.check.sizes.solver import LARGEST, Solver
from iree_reshape.check.sizes.terms import OPAQUE, Size, System, Term, apply
from iree_reshape.check.sizes.tracer import MAX_TRACKED_ELEMENTS, Shape, Tracer

Sizes = dict[Term, int]

_MULTIPLES = (1, 1, 1, 1, 2, 6, 4, 12)  # Round sizes may meet a demand that depends on data.
_LARGE, _STILL_LARGE = 131, 67  # Primes just above common tile sizes.
_MAX_VARIED = 6  # Beyond this many unknowns, several are varied at once.


class SizeChooser:
    """`symbols` has a Shape for each tensor argument and a Size for each scalar, in terms of unknowns."""

    def __init__(
        self,
        program: Program,
        function: Op,
        types: list[ValueType],
        given: dict[int, Given],
        random: np.random.Generator,
    ) -> None:
        self.random, self.system = random, System()
        self.symbols = [self._symbol(type_, given.get(position)) for position, type_ in enumerate(types)]
        self.static_sizes = {size for type_ in types for size in type_.shape or () if size is not None}
        self.previous: Sizes = {}
        if self.system.unknowns:
            self._trace(program, function)
        self.solvers = [self._solvers(self.system.preferred)]
        if self.system.guarded:
            # Odd rounds ignore what branches demand, to catch a rewrite that hoists such a demand.
            self.solvers.append(self._solvers(self.system.preferred, branches=False))

    def ordinary(self, round_: int) -> Sizes | None:
        """Small sizes above 1 that differ from one another and from the last ones, as far as possible."""
        avoid = self.static_sizes | set(self.previous.values())
        solvers = self.solvers[round_ % len(self.solvers)]
        sizes = self._solve(solvers, avoid, _MULTIPLES[round_ % len(_MULTIPLES)])
        self.previous = sizes or {}
        return sizes

    def near(self, shapes: Sequence[Sequence[int]]) -> Sizes | None:
        """Sizes as near to these shapes of the arguments as the function allows."""
        tensors = (pair for pair in zip(self.symbols, shapes, strict=True) if isinstance(pair[0], Shape))
        aims = {
            x: aim
            for dims, shape in tensors
            for x, aim in zip(dims, shape, strict=True)
            if isinstance(x, Term)
        }
        solvers = self._solvers([apply(operator.le, 1, size) for size in self.system.dynamic_sizes])
        return self._solve(solvers, set(), aims=aims)

    def extremes(self, ordinary: Sizes) -> Iterator[Iterator[Sizes]]:
        """For each extreme case, sizes that show it: the best first, then cheaper ones.

        The unknowns are varied one at a time too, since a misplaced element can't show if all sizes are 1.
        """
        solvers = self._solvers([apply(operator.le, 1, size) for size in self.system.dynamic_sizes])
        dims = {size for symbol in self.symbols if isinstance(symbol, Shape) for size in symbol}
        used = dims | {part for symbol in self.symbols for part in getattr(symbol, "elements", [symbol])}
        free = [unknown for group in solvers[0].groups for unknown in group if unknown in used]
        parts = [free[start::_MAX_VARIED] for start in range(min(len(free), _MAX_VARIED))]

        def aiming(*choices: Mapping[Term, float]) -> Iterator[Sizes]:
            return filter(None, (self._solve(solvers, self.static_sizes, aims=aims) for aims in choices))

        smaller = [apply(operator.lt, *sizes) for sizes in self.system.slices]
        if any(isinstance(wish, Term) for wish in smaller):
            wishes = [*smaller, *self.system.preferred]
            yield filter(None, [self._solve(self._solvers(wishes, whole=False), self.static_sizes)])
        for part in [*parts, free] if free else []:
            yield aiming(dict.fromkeys(part, 1))
        for part in parts:
            # 33 times an ordinary size is over 64 even after a reshape has split a factor off.
            large = {unknown: max(33 * ordinary[unknown], _LARGE) for unknown in part}
            yield aiming(large, dict.fromkeys(part, _STILL_LARGE))
        if scalars := [unknown for unknown in free if unknown not in dims]:
            yield aiming(dict.fromkeys(scalars, 0))
            yield aiming(dict.fromkeys(scalars, LARGEST))

    def _solvers(
        self, preferred: Sequence[Size], *, branches: bool = True, whole: bool = True
    ) -> list[Solver]:
        """To try in order. The first also demands what `branches` do, and that slices are `whole`."""
        system = self.system
        equal = [apply(operator.eq, *sizes) for sizes in system.slices if whole]
        extras = [(*first, *second) for first in (system.guarded * branches, []) for second in (equal, [])]
        return [Solver(system, [*system.required, *extra], preferred) for extra in dict.fromkeys(extras)]

    def _solve(
        self, solvers: list[Solver], avoid: set[int], multiple: int = 1, aims: Mapping[Term, float] = {}
    ) -> Sizes | None:
        for solver in solvers:
            if (values := solver.solve(self.random, avoid, multiple, aims)) is not None:
                return dict(zip(self.system.unknowns, values, strict=True))
        return None

    def _trace(self, program: Program, function: Op) -> None:
        own_conditions = len(self.system.required)
        Tracer(program, self.system).trace(function.body, self.symbols)
        demands = self.system.required[own_conditions:] + self.system.guarded
        constrained = set().union(*(demand.unknowns for demand in demands if isinstance(demand, Term)))
        for symbol in self.symbols:
            if isinstance(symbol, Shape) and constrained.isdisjoint(symbol.elements):
                symbol.elements = ()  # It holds plain data, not sizes.

    def _symbol(self, type_: ValueType, given: Given | None) -> Any:
        if type_.is_handle:
            return OPAQUE
        is_integer = type_.element.kind == "int" and type_.element.bits > 1
        if type_.shape is not None:
            sizes = (
                given.shape if given else [self._unknown(1) if size is None else size for size in type_.shape]
            )
            return Shape(sizes).holding(self._elements(sizes, given) if is_integer else ())
        if given is not None and given.values is not None:
            return int(given.values) if is_integer else OPAQUE
        if not is_integer:
            return OPAQUE
        unknown = self._unknown(0)
        self.system.required.append(apply(operator.lt, unknown, 2 ** (min(type_.element.bits, 32) - 1)))
        return unknown

    def _elements(self, sizes: Sequence[Any], given: Given | None) -> list[Any]:
        """A short vector of integers may be a shape, whose elements are then searched like sizes."""
        count = math.prod(sizes)
        if len(sizes) > 1 or not isinstance(count, int) or count > MAX_TRACKED_ELEMENTS:
            return []
        if given is not None and given.values is not None:
            return np.ravel(given.values).tolist()
        return [self._unknown(0) for _ in range(count)]

    def _unknown(self, least: int) -> Term:
        unknown = self.system.unknown()
        self.system.required.append(apply(operator.le, least, unknown))
        self.system.preferred.append(apply(operator.le, least + 1, unknown))
        return unknown
