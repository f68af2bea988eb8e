"""How an op describes itself: its loops, which loop each dim follows, and what it does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from iree_reshape.core.expr import Expr
from iree_reshape.core.refusal import Handle, Refusal
from iree_reshape.core.size import ONE, ZERO, Shape, Size

Dims = tuple[int, ...]
"""For each dim of a tensor, the number of the loop that it follows."""


class Extents(Enum):
    """How the sizes of the dims that follow one loop relate."""

    EQUAL = auto()
    """The op requires them to be equal."""
    UNCHECKED = auto()
    """They are meant to be equal, but only static ones are verified, as in a scatter's slices."""
    WINDOW = auto()
    """Some are a part of another, as in a slice, a pad or a concat."""
    SCALED = auto()
    """They measure the same bits in elements of different widths, as in a bitcast."""

    __hash__ = object.__hash__  # Enum's own is Python code, and every loop that is a key calls it.


class Loop(NamedTuple):
    role: str = "parallel"
    """Only loops of one role merge. Policies may read it."""
    reduction: bool = False
    """Its iterations meet in one element of a result, so their order is kept."""
    fixed: Refusal | None = None
    """Why it may not be split, merged or dropped."""
    extents: Extents = Extents.EQUAL
    low: Size = ZERO
    """Where a window starts: a slice's offset, or a pad's low padding."""
    high: Size = ZERO
    """A pad's high padding."""
    stride: Size = ONE
    """A slice's stride."""
    access: Expr | None = None
    """Makes this a pseudo-loop, which stands for a dim indexed by `0` or `d0 + d1`."""


class Kind(Enum):
    """The sorts of op that some rewrite treats specially. A new op needs no entry: it is `OTHER`."""

    OTHER = auto()
    """It computes in a dispatch of its own, with which elementwise neighbours may fuse."""
    OPAQUE = auto()
    """Its loops may change, but no rewrite looks through it and nothing fuses with it."""
    LINALG = auto()
    ATTENTION = auto()
    SOFTMAX = auto()
    GATHER = auto()
    SCATTER = auto()
    SLICE = auto()
    INSERT = auto()
    PAD = auto()
    CONCAT = auto()
    PACK = auto()
    UNPACK = auto()
    MAP_STORE = auto()
    FILL = auto()
    """Only a plan adds one: an empty, filled with its `body`, or the padding value if its `op` is a pad."""
    MMT4D = auto()
    """Only a plan adds one. In the IR, it is a `LINALG` op that is `packed`."""
    BARRIER = auto()
    """Only a plan adds one. Its result is its input, and IREE fuses nothing across it."""


MOVES_DATA = (Kind.SLICE, Kind.INSERT, Kind.CONCAT)
PACKS = (Kind.PACK, Kind.UNPACK)


class Traits(NamedTuple):
    """All that planning knows about what an op computes."""

    kind: Kind = Kind.OTHER
    named: bool = False
    """A named linalg op. Back ends match some by name, and a change of loops makes it a generic."""
    has_maps: bool = False
    """It can read an input with its dims in any order, and still be the same kind of op."""
    copies: bool = False
    """Its body yields its one input."""
    widens: bool = False
    """Its body is cheap, and makes elements wider than those of its largest inputs: a dequantization."""
    multiply_adds: bool = False
    """Its body adds the product of its two inputs to its result."""
    packed: bool = False
    """An mmt4d, which back ends match by name to call a kernel."""
    ordered: bool = False
    """A scatter whose indices may repeat, so that the order of its updates matters."""
    sliceable: bool = False
    """Along a parallel loop, a part of its result needs only that part of its operands."""
    transposable: bool = False
    """Its tensors' dims follow its loops in order, and it works the same with all of them transposed."""
    bubbled_by_iree: bool = False
    """A bitcast through which IREE's own passes move reshapes."""
    constant_padding: bool = False
    """A pad whose value is the same everywhere."""


class Inspection(NamedTuple):
    """What takes a close look at an op's body, and so is known only in a stage that asks for it."""

    factors: tuple[tuple[Handle, ...], ...] | None = None
    """For each input of a contraction, the casts and negations that lead to a product of the sum's type."""
    widens_factors: bool = False
    """They are only the sign or float extensions that a named matmul makes too."""
    indexed_loops: frozenset[int] = frozenset()
    """The loops whose indices it asks for."""
    is_block: bool = False
    """It is one part of an op that a plan has cut into `Blocks`."""
    has_zeroed_rows: bool = False
    """It is an attention behind which a plan has put zeros for the masked rows."""


_NO_TRAITS = Traits()
SLICE_TRAITS = Traits(Kind.SLICE, sliceable=True, transposable=True)
INSERT_TRAITS = Traits(Kind.INSERT, sliceable=True, transposable=True)


@dataclass(frozen=True)
class Nest:
    loops: Sequence[Loop]
    operands: Mapping[int, Dims]
    """By operand number. It holds every operand that is a tensor."""
    results: Sequence[Dims]
    result_shapes: Sequence[Shape] | None = None
    """Needed only where a result follows a loop whose extents are not EQUAL."""
    needed_roles: frozenset[str] = frozenset()
    """Roles that keep one loop, even of size 1."""
    traits: Traits = _NO_TRAITS

    @cached_property
    def uneven_loops(self) -> list[tuple[int, Loop]]:
        """With their numbers. Most ops have none, and the layers of a model share their nests."""
        return [(n, loop) for n, loop in enumerate(self.loops) if loop.extents is not Extents.EQUAL]
