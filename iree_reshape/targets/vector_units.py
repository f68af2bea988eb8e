"""What generated kernels need to know about a CPU. A new CPU is one more row in `VECTOR_UNITS`."""

from typing import NamedTuple

from iree_reshape.targets.cpus import AARCH64


class VectorUnit(NamedTuple):
    """Vector code is portable, so a row that does not fit the CPU costs time and changes no result."""

    name: str
    needs: str
    """Features, by LLVM's names."""
    register_bytes: int
    registers: int
    has_masks: bool
    """It can load some of a vector's lanes with one instruction."""
    has_fma: bool
    cache_bytes: int
    """The second level of one core, in the smaller CPUs of its kind."""
    stack_bytes: int = 32768
    """IREE's limit for one kernel."""

    @property
    def scratch_bytes(self) -> int:
        """The rest of the stack is left for spills and padding."""
        return min(self.stack_bytes, 65536) * 7 // 8


# The best comes first.
VECTOR_UNITS = (
    VectorUnit("AVX-512", "avx512f avx512bw avx512vl avx2 fma", 64, 32, True, True, 1 << 20),
    VectorUnit("AVX2", "avx2 fma", 32, 16, True, True, 1 << 19),
    VectorUnit("NEON", AARCH64, 16, 32, False, True, 1 << 19),
    VectorUnit("baseline", "", 16, 16, False, False, 1 << 18),
)


def vector_unit(features: frozenset[str]) -> VectorUnit:
    return next(unit for unit in VECTOR_UNITS if features.issuperset(unit.needs.split()))
