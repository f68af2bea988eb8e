"""Draws arguments for a function, and learns from each run which integer data it accepts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iree_reshape.check.arguments.given import Given
from iree_reshape.check.arguments.indices import IntegerRange, Pattern
from iree_reshape.check.arguments.size_chooser import ChosenSizes, SizeChooser
from iree_reshape.check.evaluator.machine import MAX_ELEMENTS, TableRead, require_small
from iree_reshape.check.failures import BadData, OverLimit
from iree_reshape.check.snapshot.dataflow import Dependencies
from iree_reshape.check.snapshot.elements import Array, ElementType, ValueType
from iree_reshape.check.snapshot.program import Op, Program


@dataclass(frozen=True)
class Style:
    """How the values of one argument set are drawn."""

    garbage: int  # Which of the machine's GARBAGE fills tensor.empty.
    low: float
    high: float
    mask_density: float
    coarse: bool = False  # Few distinct values.
    flags: bool | None = None  # The value of every scalar i1, if it is not random.
    indices: Pattern = "random"


# For deep or narrow-typed programs. It seldom masks an attention's whole row.
SMALL_VALUES = Style(2, -0.2, 0.2, 0.97)
STYLES = (
    Style(0, -1.0, 1.0, 0.7),
    Style(1, 0.03, 1.0, 0.5),  # For roots and logarithms.
    SMALL_VALUES,
    Style(3, -8.0, 8.0, 0.03, coarse=True),  # For ties, thresholds and conversions to integers.
)
_COARSE_INTEGERS = (-2, 4)
_ANY_SIZE = 3
"""For a function of which the prover can run nothing."""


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
        self.fixed = {position: each.values for position, each in given.items() if each.values is not None}
        self.random = np.random.default_rng(seed % 2**64)
        self.chooser = SizeChooser(program, function.attributes["sym_name"], types, given, self.random)
        self.sizes: ChosenSizes = {}
        self.ranges: dict[int, IntegerRange] = {}  # By position, for tensors that can't hold just anything.
        self.state_types = _state_types(program)

    @property
    def is_fixed(self) -> bool:
        """Whether every draw is the same."""
        return all(type_.is_handle or position in self.fixed for position, type_ in enumerate(self.types))

    @property
    def element_count(self) -> int:
        return sum(math.prod(self._shape(position)) for position in range(len(self.types)))

    def resize(self, sizes: ChosenSizes) -> None:
        if sizes != self.sizes:
            self.forget_bounds()
        self.sizes = sizes

    def forget_bounds(self) -> None:
        for known in self.ranges.values():
            known.bounds = ()

    def _shape(self, position: int) -> tuple[int, ...]:
        shape = self.given[position].shape if position in self.given else self.types[position].shape or ()
        return tuple(
            self.sizes.get((position, "dim", dim), _ANY_SIZE) if x is None else x
            for dim, x in enumerate(shape)
        )

    def draw(self, style: Style) -> list[Any]:
        if (total := self.element_count) > MAX_ELEMENTS:
            raise OverLimit(f"the arguments have {total:,} elements, over the size limit of {MAX_ELEMENTS:,}")
        return [self.draw_one(position, style) for position in range(len(self.types))]

    def draw_one(self, position: int, style: Style) -> Any:
        type_, shape = self.types[position], self._shape(position)
        if type_.is_handle:
            return None
        if position in self.fixed:
            return self.fixed[position]
        element = type_.element
        if element.kind != "int":
            return self._draw_floats(element, shape, style)
        if element.bits == 1:
            return np.asarray(self._draw_mask(shape, style) if shape or style.flags is None else style.flags)
        if (position, "element", 0) in self.sizes:
            return element.cast(
                [self.sizes[position, "element", x] for x in range(math.prod(shape))]
            ).reshape(shape)
        if position in self.ranges:
            return element.cast(self.ranges[position].draw(self.random, shape, style.indices))
        if style.coarse:
            return element.cast(self.random.integers(*_COARSE_INTEGERS, shape))
        # It may be a mask, of which IREE reads the low bit.
        values = IntegerRange(element.bits).draw(self.random, shape, "random")
        return element.cast(values & ~1 | self._draw_mask(shape, style))

    def _draw_mask(self, shape: tuple[int, ...], style: Style) -> Array:
        return self.random.random(shape) < style.mask_density

    def _draw_floats(self, element: ElementType, shape: tuple[int, ...], style: Style) -> Array:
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

    def learn(self, failure: BadData, dataflow: Dependencies, pattern: Pattern) -> bool:
        """Narrows the integer tensors that fed `failure`; False if there are none to narrow."""
        culprits = list(self._ranges_feeding(failure.culprits, dataflow))
        for known, count in culprits:
            known.narrow(failure, count, pattern)
        return bool(culprits)

    def learn_tables(self, lookups: dict[int, TableRead], dataflow: Dependencies) -> list[TableRead]:
        """Sets each integer tensor's range to the tables that it indexed in a run, and returns those lookups.

        Failures alone don't teach that range: a program may clamp its indices, or wrap negative ones.
        """
        self.forget_bounds()
        fed = []
        for value, lookup in lookups.items():
            for known, count in self._ranges_feeding([value], dataflow):
                known.confine(lookup.bounds, count)
                fed.append(lookup)
        return fed

    def _ranges_feeding(
        self, values: Sequence[int], dataflow: Dependencies
    ) -> Iterator[tuple[IntegerRange, int]]:
        """The range and the element count of each drawn integer tensor on which `values` depend."""
        upstream = dataflow.upstream(values)
        for position, (value, type_) in enumerate(zip(self.function.body.arguments, self.types, strict=True)):
            is_drawn = position not in self.fixed
            if value in upstream and is_drawn and type_.shape is not None and type_.holds("int"):
                known = self.ranges.setdefault(position, IntegerRange(type_.element.bits))
                yield known, math.prod(self._shape(position))
