"""How far a float reduction may move when a rewrite changes its order.

No formula says what the ops after a reduction make of its error. So the original runs again with an error
added to each reduction, and its outputs show how far they can move.
"""

from collections.abc import Callable, Sequence

import numpy as np

from iree_reshape.check.snapshot.elements import Array, ElementType, widen


def tolerance(element: ElementType) -> float:
    """The error of a reduction that accumulates in `element`, relative to the size of its terms."""
    part = element.part or element
    return {"f64": 1e-12, "f32": 2e-5, "f16": 4e-3, "bf16": 3e-2}.get(part.name, 0.25)


def squared(values: Array) -> Array:
    return np.abs(widen(values)) ** 2


class Rounding:
    """Records one run's float reductions, and adds an error to each unless `pattern` is 0.

    Pattern 1 moves every element up, pattern 2 down, and any other is the seed of random directions.
    """

    def __init__(self, pattern: int = 0) -> None:
        self.pattern = pattern
        self.random = np.random.default_rng(pattern)
        self.tolerances: dict[int, float] = {}  # For each result of an op that reduces floats.

    def reduced(
        self,
        results: Sequence[int],
        accumulator: ElementType,
        total: Array,
        squares: Callable[[], Array] = lambda: 0.0,
    ) -> Array:
        """`total`, perhaps with an error. `results` depend on it; `squares` sums its squared terms."""
        relative = tolerance(accumulator)
        self.tolerances |= {value: max(relative, self.tolerances.get(value, 0.0)) for value in results}
        if not self.pattern:
            return total
        size = np.nan_to_num(np.sqrt(np.maximum(squared(total), squares())), posinf=0.0)
        sign = (1, -1)[self.pattern - 1] if self.pattern <= 2 else self.random.choice((1, -1), size.shape)
        return widen(total) + sign * relative * size * (1 + 1j if accumulator.part else 1)
