"""A CPU's features, and the tiles of IREE's mmt4d for them, which `pack-contractions` uses."""

from collections.abc import Sequence
from typing import NamedTuple

from iree_reshape.core.graph import Element

AARCH64 = "aarch64"
"""It counts as a feature: the target's triple is AArch64's."""


class Tiles(NamedTuple):
    parallel: int
    """For m, and for n."""
    k: int


_PORTABLE_TILES = Tiles(4, 1)
"""Right on every back end, and fast on none. IREE gives wrong values for a tile wider than the CPU's own."""

# IREE looks for each of these by name, though LLVM would infer some of them from the others.
_AVX2 = "avx2 fma f16c"
_AVX512 = f"{_AVX2} avx512f avx512bw avx512dq avx512vl avx512cd"
# The types of the factors and of the sum.
_FLOATS, _BF16, _INTEGERS = "f32:f32 f16:f32 f16:f16", "bf16:f32 bf16:bf16", "i8:i32 i16:i32"

# The best comes first.
_TILES = (
    (_AVX512, _FLOATS, Tiles(16, 1)),
    (f"{_AVX512} avx512bf16", _BF16, Tiles(16, 2)),
    (_AVX512, _INTEGERS, Tiles(16, 2)),
    (_AVX2, _FLOATS, Tiles(8, 1)),
    (_AVX2, _INTEGERS, Tiles(8, 2)),
    (AARCH64, _FLOATS, Tiles(8, 1)),
    (f"{AARCH64} bf16", _BF16, Tiles(8, 4)),
    (f"{AARCH64} i8mm", "i8:i32", Tiles(8, 8)),
    (f"{AARCH64} dotprod", "i8:i32", Tiles(8, 4)),
)


class Cpu(NamedTuple):
    features: frozenset[str] = frozenset()
    """By LLVM's names, without the plus."""

    def tiles(self, factors: Sequence[Element], total: Element) -> Tiles:
        wanted, *others = {f"{factor.name}:{total.name}" for factor in factors}
        for needs, types, tiles in _TILES:
            if not others and wanted in types.split() and self.features >= set(needs.split()):
                return tiles
        return _PORTABLE_TILES
