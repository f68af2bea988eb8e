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
from iree_reshape.check.machine import MAX_ELEMENTS, require_small
from iree_reshape.check.program import Op, Program
from iree_reshape.check.sizes.solver import Solver
from iree_reshape.check.sizes.terms import OPAQUE, System, Term, apply
from iree_reshape.check.sizes.tracer import MAX_TRACKED_ELEMENTS, Shape, Tracer


@dataclass(frozen=True)
class Style:
    """How one argument set is drawn."""

    low: float
    high: float
    mask_density: float
    coarse: bool = False  # Few distinct values.


STYLES = (
    Style(-1.0, 1.0, 0.7),
    Style(0.03, 1.0, 0.5),  # For roots and logarithms.
    Style(-0.2, 0.2, 0.97),  # For deep or narrow-typed programs. It seldom masks a whole row of an attention.
    Style(-8.0, 8.0, 0.03, coarse=True),  # For ties, thresholds and conversions to integers.
)
_COARSE_INTEGERS = (-2, 4)
_WIDEST_INTEGER = 1000
_FIRST_GUESS_AT_BOUND = 64
_SIZE_MULTIPLES = (1, 1, 1, 1, 2, 6, 4, 12)  # Round sizes may meet a demand that depends on data.


@dataclass
class _IntegerRange:
    """What is known about the values that one integer tensor may hold."""

    low: int = -_WIDEST_INTEGER
    bounds: tuple[int, ...] = (_WIDEST_INTEGER,)  # Exclusive; several if it holds coordinates.
    distinct: bool = False

    def narrow(self, failure: BadData, shape: tuple[int, ...], bits: int) -> None:
        if failure.fault == "duplicate":
            self.distinct = True
        elif failure.fault == "zero":
            # A larger value could wrap to zero.
            self.low, self.bounds = 1, tuple(min(bound, 2**bits) for bound in self.bounds)
        else:
            bounds = failure.bounds or (_FIRST_GUESS_AT_BOUND,)
            bounds = bounds if math.prod(shape) % len(bounds) == 0 else (min(bounds),)
            known = self.bounds if len(self.bounds) == len(bounds) else (min(self.bounds),) * len(bounds)
            tighter = tuple(map(min, known, bounds))
            if self.low >= 0 and tighter == self.bounds:
                tighter = tuple((bound + 1) // 2 for bound in tighter)
            self.low, self.bounds = max(self.low, 0), tighter

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> Array:
        bounds = self.bounds if math.prod(shape) % len(self.bounds) == 0 else (min(self.bounds),)
        spans = [max(bound - self.low, 1) for bound in bounds]
        count, choices = math.prod(shape) // len(spans), math.prod(spans)
        if self.distinct:
            picks = np.resize(random.choice(choices, min(count, choices), replace=False), count)
        else:
            picks = random.integers(choices, size=count)
        return np.stack(np.unravel_index(picks, spans), axis=-1).reshape(shape) + self.low


def _state_types(program: Program) -> dict[str, ValueType]:
    """The globals that a function stores, where they are float tensors of a static shape."""
    ops = (op for function in program.functions.values() for op in function.walk())
    names = [op.attributes["global"] for op in ops if op.name == "util.global.store"]
    types = {name: program.globals[name].attributes["type"] for name in names}
    return {name: t for name, t in types.items() if t.holds("float") and t.shape and None not in t.shape}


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
        self.state_types = _state_types(program)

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

    def draw(self, style: Style) -> list[Any]:
        total = sum(math.prod(self._shape(position)) for position in range(len(self.types)))
        if total > MAX_ELEMENTS:
            raise Undecidable(
                f"the arguments have {total:,} elements, over the size limit of {MAX_ELEMENTS:,}"
            )
        return [self._draw_one(position, style) for position in range(len(self.types))]

    def _draw_one(self, position: int, style: Style) -> Any:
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
            return np.asarray(self.round == 0 if is_flag else self.random.random(shape) < style.mask_density)
        if type_.shape is None:
            return element.cast(self.sizes[self.symbols[position]])
        if elements := self.symbols[position].elements:
            return element.cast([self.sizes[unknown] for unknown in elements]).reshape(shape)
        if style.coarse and position not in self.ranges:
            return element.cast(self.random.integers(*_COARSE_INTEGERS, shape))
        return element.cast(self.ranges.get(position, _IntegerRange()).draw(self.random, shape))

    def _draw_floats(self, element: Element, shape: tuple[int, ...], style: Style) -> Array:
        values = self.random.uniform(style.low, style.high, (2, *shape) if element.part else shape)
        if style.coarse:
            values = np.round(np.multiply(values, 2)) / 2
        return element.from_parts(*values) if element.part else element.cast(values)

    def draw_state(self, style: Style) -> dict[str, Array]:
        """Contents for the globals that calls change. A cache that starts as zeros would hide a fault."""
        return {
            name: self._draw_floats(type_.element, tuple(require_small(type_.shape_with(()))), style)
            for name, type_ in self.state_types.items()
        }

    def learn(self, failure: BadData, dataflow: Dataflow) -> bool:
        """Narrows the integer tensors that fed `failure`; False if there are none to narrow."""
        upstream, learned = dataflow.upstream(failure.culprits), False
        for position, (value, type_) in enumerate(zip(self.function.body.arguments, self.types, strict=True)):
            is_drawn = position not in self.given or self.given[position].values is None
            if value in upstream and is_drawn and type_.shape is not None and type_.holds("int"):
                known = self.ranges.setdefault(position, _IntegerRange())
                known.narrow(failure, self._shape(position), type_.element.bits)
                learned = True
        return learned

    def forget(self) -> None:
        """Bounds that were learned for one set of sizes may be too tight for the next."""
        for known in self.ranges.values():
            known.bounds = tuple(max(2 * bound, _FIRST_GUESS_AT_BOUND // 4) for bound in known.bounds)
