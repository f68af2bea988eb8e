"""The matmul kernels that IREE has for each CPU. A new one is one more line in `_KERNELS`."""

from collections.abc import Sequence
from typing import NamedTuple

from iree_reshape.core.graph import Element


class Tiles(NamedTuple):
    parallel: int
    """For m, and for n."""
    k: int


PORTABLE_TILES = Tiles(4, 1)
"""Right on every back end, and fast on none. IREE gives wrong values for a tile wider than the CPU's own."""

AARCH64, NAMED = "aarch64", "named"
"""These count as features: the target's triple is AArch64's, and its CPU is not `generic`."""

# IREE looks for each of these by name, though LLVM would infer some of them from the others.
_AVX2 = "avx2 fma f16c"
_AVX512 = f"{_AVX2} avx512f avx512bw avx512dq avx512vl avx512cd"

# The features that it needs, the types of its factors and of its sum, and its tiles. The best comes first.
_KERNELS = (
    (_AVX512, "f32 f32", Tiles(16, 1)),
    (_AVX512, "f16 f32", Tiles(16, 1)),
    (_AVX512, "f16 f16", Tiles(16, 1)),
    (f"{_AVX512} avx512bf16", "bf16 f32", Tiles(16, 2)),
    (f"{_AVX512} avx512bf16", "bf16 bf16", Tiles(16, 2)),
    (_AVX512, "i8 i32", Tiles(16, 2)),
    (_AVX512, "i16 i32", Tiles(16, 2)),
    (_AVX2, "f32 f32", Tiles(8, 1)),
    (_AVX2, "f16 f32", Tiles(8, 1)),
    (_AVX2, "f16 f16", Tiles(8, 1)),
    (_AVX2, "i8 i32", Tiles(8, 2)),
    (_AVX2, "i16 i32", Tiles(8, 2)),
    (AARCH64, "f32 f32", Tiles(8, 1)),
    (AARCH64, "f16 f32", Tiles(8, 1)),
    (AARCH64, "f16 f16", Tiles(8, 1)),
    (f"{AARCH64} bf16", "bf16 f32", Tiles(8, 4)),
    (f"{AARCH64} bf16", "bf16 bf16", Tiles(8, 4)),
    (f"{AARCH64} i8mm", "i8 i32", Tiles(8, 8)),
    (f"{AARCH64} dotprod", "i8 i32", Tiles(8, 4)),
)


class Cpu(NamedTuple):
    features: frozenset[str] = frozenset()
    """By LLVM's names, without the plus."""

    def kernel_tiles(self, factors: Sequence[Element], total: Element) -> Tiles | None:
        """None if IREE has no kernel for these types."""
        types = {f"{factor.name} {total.name}" for factor in factors}
        fitting = (
            x for needs, name, x in _KERNELS if types == {name} and self.features >= set(needs.split())
        )
        return next(fitting, None)


ANY_CPU = Cpu(frozenset(feature for needs, _, _ in _KERNELS for feature in needs.split()))
"""It has every kernel."""
