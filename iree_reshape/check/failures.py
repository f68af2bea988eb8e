"""The two ways in which an evaluation ends without results."""

from collections.abc import Sequence
from typing import Literal

from iree_reshape.support.errors import ReshapeError


class Undecidable(ReshapeError):
    """The program may be fine, but the evaluator can't run it."""


class OverLimit(Undecidable):
    """The run is too large. One with smaller arguments may not be."""


class Violation(ReshapeError):
    """The program fails something that its IR asserts."""

    op_name = ""

    def __str__(self) -> str:
        return f"{self.op_name}: {self.args[0]}" if self.op_name else self.args[0]


class BadData(Violation):
    """A violation that other integer data may avoid. It tells the argument search what to change."""

    def __init__(
        self,
        message: str,
        culprits: Sequence[int],
        fault: Literal["range", "duplicate", "zero"] = "range",
        bounds: Sequence[int] = (),
        highest: Sequence[int] = (),
    ) -> None:
        super().__init__(message)
        self.culprits = culprits  # The SSA values that held the bad data.
        self.fault = fault
        self.bounds = tuple(bounds)  # The sizes of the dims that they index.
        self.highest = tuple(highest)  # The largest index into each of those dims.
