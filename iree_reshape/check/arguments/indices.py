"""Draws integer data that a program accepts as indices or divisors."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from iree_reshape.check.failures import BadData
from iree_reshape.check.snapshot.elements import Array

# The pairs are like 7, 7, 2, 2, 5 and 7, 2, 2, 5, 5. Between them each two neighbours are equal once, and
# any other order of a scatter's updates swaps some two neighbours.
Pattern = Literal["random", "first", "last", "even pairs", "odd pairs", "few"]

_WIDEST = 1000
_FIRST_GUESS_AT_BOUND = 64


@dataclass
class IntegerRange:
    """What is known about the values that one integer tensor may hold."""

    bits: int
    low: int = -_WIDEST
    bounds: tuple[int, ...] = ()  # Exclusive; several if it holds coordinates, none while unknown.
    distinct: bool = False

    def confine(self, bounds: tuple[int, ...], count: int) -> None:
        """Keeps `count` values inside dims of these sizes."""
        bounds = bounds if count % len(bounds) == 0 else (min(bounds),)
        known = self.bounds
        if len(known) != len(bounds):
            known = (min(known, default=2**self.bits),) * len(bounds)  # A larger value would wrap.
        self.low, self.bounds = max(self.low, 0), tuple(map(min, known, bounds))

    def narrow(self, failure: BadData, count: int, pattern: Pattern) -> None:
        """Makes `failure` less likely after the next draw."""
        if failure.fault == "duplicate":
            self.distinct = True
        elif failure.fault == "zero":
            self.confine(self.bounds or (_WIDEST,), count)
            self.low = 1
        else:
            before = self.bounds
            self.confine(failure.bounds or (_FIRST_GUESS_AT_BOUND,), count)
            if self.bounds == before:
                self._shrink(failure, pattern)

    def _shrink(self, failure: BadData, pattern: Pattern) -> None:
        """The index is computed from these values, like `16 * page + 15`."""
        # If the highest value was drawn, the overshoot says how far to go back without losing the last index.
        pairs = zip(failure.bounds, failure.highest, strict=False)
        shares = [Fraction(size, index + 1) for size, index in pairs if index >= size and pattern == "last"]
        share = min(shares, default=Fraction(1, 2))
        self.bounds = tuple(max(int(bound * share), 1) for bound in self.bounds)

    def draw(self, random: np.random.Generator, shape: tuple[int, ...], pattern: Pattern) -> Array:
        bounds = self.bounds or (_WIDEST,)
        bounds = bounds if math.prod(shape) % len(bounds) == 0 else (min(bounds),)
        spans = [max(bound - self.low, 1) for bound in bounds]
        count, choices = math.prod(shape) // len(spans), math.prod(spans)

        def different(number: int) -> Array:
            return np.resize(random.choice(choices, min(number, choices), replace=False), number)

        if pattern in ("first", "last"):
            picks = random.permutation(count) % choices if self.distinct else np.zeros(count, np.int64)
            picks = picks if pattern == "first" else choices - 1 - picks
        elif self.distinct:
            picks = different(count)
        elif pattern == "random":
            picks = random.integers(choices, size=count)
        elif pattern == "few":
            picks = random.choice(different(count // 3 + 2), count)
        else:
            picks = different(count // 2 + 1)[(np.arange(count) + (pattern == "odd pairs")) // 2]
        return np.stack(np.unravel_index(picks, spans), axis=-1).reshape(shape) + self.low
