"""The one definition of a contraction. Its loops' roles come from its maps, never from their positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from iree_reshape.core.nest import Nest
from iree_reshape.core.size import Size

Access = tuple[int | None, ...]
"""For each dim of an operand, the loop that it follows; None where the map holds a constant."""


@dataclass(frozen=True)
class Contraction:
    """The loop numbers in each role, ascending. Any role may be empty.

    `batch` loops index both inputs and the result, `m` the left input and the result, `n` the right
    input and the result. `k` loops are reductions that index both inputs. The rest are `other`.
    """

    batch: tuple[int, ...]
    m: tuple[int, ...]
    n: tuple[int, ...]
    k: tuple[int, ...]
    other: tuple[int, ...]
    sizes: tuple[int | None, ...]
    """One for each loop; None where no operand makes it static."""
    accesses: tuple[Access, ...]
    """For the left input, the right input and the result: the loop that each dim follows."""

    @property
    def total_batch(self) -> int | None:
        return self._total(self.batch)

    @property
    def total_m(self) -> int | None:
        return self._total(self.m)

    @property
    def total_n(self) -> int | None:
        return self._total(self.n)

    @property
    def total_k(self) -> int | None:
        return self._total(self.k)

    def tile_sizes(self, *, batch: int = 0, m: int = 0, n: int = 0, k: int = 0) -> tuple[int, ...]:
        """One size for each loop: a role's goes to its fastest-varying loop, and the others get 0."""
        roles = ((self.batch, batch), (self.m, m), (self.n, n), (self.k, k))
        tiles = {min(loops, key=self._slowness): size for loops, size in roles if loops}
        return tuple(tiles.get(loop, 0) for loop in range(len(self.sizes)))

    def _total(self, loops: Sequence[int]) -> int | None:
        """The product of the sizes: 1 for an empty role, None if one is dynamic."""
        static = [size for loop in loops if (size := self.sizes[loop]) is not None]
        return prod(static) if len(static) == len(loops) else None

    def _slowness(self, loop: int) -> tuple[int, list[int]]:
        # Operands may disagree. The earlier one breaks a tie, so the loop order never does.
        depths = [access[::-1].index(loop) for access in self.accesses if loop in access]
        return sum(depths), depths


def find_contraction(nest: Nest, sizes: Sequence[int | None]) -> Contraction | None:
    """A contraction adds the product of its two inputs to its one result, with casts and negations.

    A convolution is none: its maps hold compound expressions. `sizes` has one entry for each loop.
    """
    if not nest.traits.multiply_adds or any(not isinstance(x.access, Size | None) for x in nest.loops):
        return None
    loops = [number for number, loop in enumerate(nest.loops) if loop.access is None]
    accesses = tuple(
        tuple(loops.index(loop) if loop in loops else None for loop in nest.operands.get(operand, ()))
        for operand in range(3)
    )
    signatures = [
        (*(access.count(place) for access in accesses), nest.loops[loop].role == "reduction")
        for place, loop in enumerate(loops)
    ]

    def role(lhs: int, rhs: int, result: int, reduction: bool = False) -> tuple[int, ...]:
        return tuple(
            place for place, found in enumerate(signatures) if found == (lhs, rhs, result, reduction)
        )

    batch, m, n, k = role(1, 1, 1), role(1, 0, 1), role(0, 1, 1), role(1, 1, 0, reduction=True)
    other = tuple(place for place in range(len(loops)) if place not in batch + m + n + k)
    return Contraction(batch, m, n, k, other, tuple(sizes[loop] for loop in loops), accesses)
