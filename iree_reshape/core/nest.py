"""How an op describes itself: its loops, and which loop each dim follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, Shape, Size

Dims = tuple[int, ...]
"""For each dim of a tensor, the number of the loop that it follows."""


class Span(Enum):
    """How the sizes of the dims that follow one loop relate."""

    EQUAL = auto()
    WINDOW = auto()
    """Some are a part of another, as in a slice, a pad or a concat."""
    SCALED = auto()
    """They measure the same bits in elements of different widths."""


@dataclass(frozen=True)
class Loop:
    role: str = "parallel"
    """Only loops of one role merge. Policies may read it."""
    reduction: bool = False
    """Its iterations meet in one element of a result, so their order is kept."""
    fixed: Refusal | None = None
    """Why it may not be split, merged or dropped."""
    span: Span = Span.EQUAL
    margins: Shape = ()
    """A window's offset or padding, which a split must divide."""
    step: Size = ONE
    """A window's stride."""


@dataclass(frozen=True)
class Nest:
    loops: Sequence[Loop]
    operands: Mapping[int, Dims]
    """By operand number. It holds every operand that is a tensor."""
    results: Sequence[Dims]
    result_shapes: Sequence[Shape] | None = None
    """Needed only where a result follows a loop whose span is not EQUAL."""
    needed_roles: frozenset[str] = frozenset()
    """Roles that keep one loop, even of size 1."""
    rank_reducing: int | None = None
    """The operand, or -1 for the result, that may leave out unit dims, as a slice does."""
