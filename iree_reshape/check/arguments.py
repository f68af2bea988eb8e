"""Draws arguments for a function, and learns from each refusal which integer data it accepts."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iree_reshape.check.dataflow import Dataflow
from iree_reshape.check.elements import Array, Element, ValueType
from iree_reshape.check.failures import BadData, Undecidable
from iree_reshape.check.inputs import Given
from iree_reshape.check.machine import MAX_ELEMENTS
from iree_reshape.check.program import Op, Program
from iree_reshape.check.sizes.solver import Solver
from iree_reshape.check.sizes.terms import OPAQUE, System, Term, apply
from iree_reshape.check.sizes.tracer import MAX_TRACKED_ELEMENTS, Shape, Tracer

# Signed values; positive ones, for roots and logarithms; small ones, for deep or narrow-typed programs.
_FLOAT_RANGES = ((-1.0, 1.0), (0.03, 1.0), (-0.2, 0.2))
_WIDEST_INTEGER = 1000
_FIRST_GUESS_AT_BOUND = 64
_SIZE_MULTIPLES = (1, 1, 1, 1, 2, 6, 4, 12)  # Round sizes may meet a demand that depends on data.


@dataclass
class _IntegerRange:
    """What is known about the values that one integer tensor may hold."""

    low: int = -_WIDEST_INTEGER
    bounds: tuple[int, ...] = (_WIDEST_INTEGER,)  # Exclusive; several if the last dim holds coordinates.
    distinct: bool = False

    def narrow(self, failure: BadData, shape: tuple[int, ...]) -> None:
        if failure.fault == "duplicate":
            self.distinct = True
        elif failure.fault == "zero":
            self.low = 1
        else:
            bounds = failure.bounds or (_FIRST_GUESS_AT_BOUND,)
            bounds = bounds if shape[-1:] == (len(bounds),) else (min(bounds),)
            known = self.bounds if len(self.bounds) == len(bounds) else (min(self.bounds),) * len(bounds)
            tighter = tuple(map(min, known, bounds))
            if self.low >= 0 and tighter == self.bounds:
                tighter = tuple((bound + 1) // 2 for bound in tighter)
            self.low, self.bounds = max(self.low, 0), tighter

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> Array:
        spans = [max(bound - self.low, 1) for bound in self.bounds]
        count, choices = math.prod(shape) // len(spans), math.prod(spans)
        if self.distinct:
            picks = np.resize(random.choice(choices, min(count, choices), replace=False), count)
        else:
            picks = random.integers(choices, size=count)
        return np.stack(np.unravel_index(picks, spans), axis=-1).reshape(shape) + self.low


class ArgumentSource:
    def __init__(
        self, program: Program, function: Op, types: list[ValueType], given: dict[int, Given], seed: int
    ) -> None:
        self.function, self.types, self.given = function, types, given
        self.random = np.random.default_rng(seed % 2**64)
        self.ranges: dict[int, _IntegerRange] = {}
        self.system = System()
        self.symbols = [self._symbol(position) for position in range(len(types))]
        self.solvers: list[Solver] = []
        if self.system.unknowns:
            self._trace(program)
            self.solvers = [Solver(self.system, self.system.required)]
            if self.system.guarded:
                self.solvers.insert(0, Solver(self.system, self.system.required + self.system.guarded))
        self.static_sizes = {size for type_ in types for size in type_.shape or () if size is not None}
        self.sizes: dict[Any, Any] = {}
        self.round = 0

    def _trace(self, program: Program) -> None:
        own_conditions = len(self.system.required)
        Tracer(program, self.system).trace(self.function.body, self.symbols)
        demands = self.system.required[own_conditions:] + self.system.guarded
        constrained = set().union(*(demand.unknowns for demand in demands if isinstance(demand, Term)))
        for symbol in self.symbols:
            if isinstance(symbol, Shape) and constrained.isdisjoint(symbol.elements):
                symbol.elements = ()  # It holds plain data, not sizes.

    @property
    def is_fixed(self) -> bool:
        """Whether every draw is the same."""
        return all(
            type_.is_handle or (position in self.given and self.given[position].values is not None)
            for position, type_ in enumerate(self.types)
        )

    def _symbol(self, position: int) -> Any:
        type_, given = self.types[position], self.given.get(position)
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

    def choose_sizes(self, round_: int) -> bool:
        """Picks new sizes and integer scalars; False if it finds none."""
        self.round = round_
        if not self.solvers:
            return True
        # Odd rounds ignore what branches demand, to catch a rewrite that hoists such a demand.
        avoid = self.static_sizes | set(self.sizes.values())
        for solver in self.solvers[round_ % len(self.solvers) :]:
            values = solver.solve(self.random, avoid, _SIZE_MULTIPLES[round_ % len(_SIZE_MULTIPLES)])
            if values is not None:
                self.sizes = dict(zip(self.system.unknowns, values, strict=True))
                return True
        return False

    def _shape(self, position: int) -> tuple[int, ...]:
        symbol = self.symbols[position]
        return tuple(map(self.sizes.get, symbol, symbol)) if isinstance(symbol, Shape) else ()

    def draw(self, style: int) -> list[Any]:
        total = sum(math.prod(self._shape(position)) for position in range(len(self.types)))
        if total > MAX_ELEMENTS:
            raise Undecidable(
                f"the arguments have {total:,} elements, over the size limit of {MAX_ELEMENTS:,}"
            )
        return [self._draw_one(position, style) for position in range(len(self.types))]

    def _draw_one(self, position: int, style: int) -> Any:
        type_, given, shape = self.types[position], self.given.get(position), self._shape(position)
        if type_.is_handle:
            return None
        if given is not None and given.values is not None:
            return given.values
        element = type_.element
        if element.kind != "int":
            return self._draw_floats(element, shape, style)
        if element.bits == 1:
            # A flag is first set and then clear, so that both of its branches run.
            is_flag = not shape and self.round < 2
            return np.asarray(self.round == 0 if is_flag else self.random.random(shape) < 0.7)
        if type_.shape is None:
            return element.cast(self.sizes[self.symbols[position]])
        if elements := self.symbols[position].elements:
            return element.cast([self.sizes[unknown] for unknown in elements]).reshape(shape)
        return element.cast(self.ranges.get(position, _IntegerRange()).draw(self.random, shape))

    def _draw_floats(self, element: Element, shape: tuple[int, ...], style: int) -> Array:
        low, high = _FLOAT_RANGES[style % len(_FLOAT_RANGES)]
        if element.part is not None:
            return element.from_parts(*self.random.uniform(low, high, (2, *shape)))
        return element.cast(self.random.uniform(low, high, shape))

    def learn(self, failure: BadData, dataflow: Dataflow) -> bool:
        """Narrows the integer tensors that fed `failure`; False if there are none to narrow."""
        upstream, learned = dataflow.upstream(failure.culprits), False
        for position, (value, type_) in enumerate(zip(self.function.body.arguments, self.types, strict=True)):
            is_drawn = position not in self.given or self.given[position].values is None
            if value in upstream and is_drawn and type_.shape is not None and type_.holds("int"):
                self.ranges.setdefault(position, _IntegerRange()).narrow(failure, self._shape(position))
                learned = True
        return learned

    def forget(self) -> None:
        """Bounds that were learned for one set of sizes may be too tight for the next."""
        for known in self.ranges.values():
            known.bounds = tuple(max(2 * bound, _FIRST_GUESS_AT_BOUND // 4) for bound in known.bounds)
