"""What generated kernels need to know about a CPU. A new CPU is one more row in `VECTOR_UNITS`."""

from typing import NamedTuple

from iree_reshape.targets.cpus import AARCH64


class Dot(NamedTuple):
    """An instruction that multiplies the narrow numbers in each 32-bit lane, and adds them up in 32 bits."""

    needs: str
    intrinsic: str
    """LLVM's. Without one, the same is done with shifts and multiplications."""
    lanes: int
    left_type: str = "i16"
    lowest: int = 0
    """Of a left factor of bytes: 0 if they are unsigned. The right factor is always signed."""
    pairs_with: str = ""
    """An intrinsic that first adds each two products in 16 bits. It saturates, so it needs small weights."""
    is_one_instruction: bool = True
    """It takes the sum so far, so that no addition follows it."""

    @property
    def steps(self) -> int:
        return 4 if self.left_type == "i8" else 2

    @property
    def is_float(self) -> bool:
        return self.left_type == "bf16"

    @property
    def right_word(self) -> str:
        """The type that holds `steps` right factors. Integers are bytes there."""
        return "i16" if self.left_type == "i16" else "i32"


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
    unroll: int
    """Steps of a sum in one iteration. LLVM loads for all of them at once, so more would spill."""
    cache_bytes: int
    """The second level of one core, in the smaller CPUs of its kind."""
    dots: tuple[Dot, ...]
    """The best comes first. The last takes 16-bit integers."""
    prefetch_gap: int = 1
    """Of a weight that is read once, one cache line in so many is prefetched. More slow a Zen 3 down."""

    @property
    def scratch_bytes(self) -> int:
        """IREE allows a kernel 32 KB of stack, of which some is left for spills and padding."""
        return 28 << 10

    def on(self, features: frozenset[str]) -> "VectorUnit":
        """The same schedules for a CPU with these features, which may lack the instructions."""
        dots = (x if features.issuperset(x.needs.split()) else x._replace(intrinsic="") for x in self.dots)
        return self._replace(dots=tuple(x for x in dots if x.intrinsic or not x.is_float))


_AVX2 = "avx2 fma"
_AVX512 = f"{_AVX2} avx512f avx512bw avx512vl"
_PAIRS_512, _PAIRS_256 = (
    Dot(_AVX512, "llvm.x86.avx512.pmaddw.d.512", 16, is_one_instruction=False),
    Dot(_AVX2, "llvm.x86.avx2.pmadd.wd", 8, is_one_instruction=False),
)
_BYTES_512 = Dot(f"{_AVX512} avx512vnni", "llvm.x86.avx512.vpdpbusd.512", 16, "i8")
_BYTES_256 = Dot(f"{_AVX2} avxvnni", "llvm.x86.avx512.vpdpbusd.256", 8, "i8")
_SMALL_BYTES_512 = _PAIRS_512._replace(left_type="i8", pairs_with="llvm.x86.avx512.pmaddubs.w.512")
_SMALL_BYTES_256 = _PAIRS_256._replace(left_type="i8", pairs_with="llvm.x86.avx2.pmadd.ub.sw")
_BYTES_ARM = Dot(f"{AARCH64} dotprod", "llvm.aarch64.neon.sdot", 4, "i8", lowest=-128)
_PAIRS = Dot("", "", 4, is_one_instruction=False)
_VNNI_512 = (
    Dot(f"{_AVX512} avx512bf16", "llvm.x86.avx512bf16.dpbf16ps.512", 16, "bf16"),
    _BYTES_512,
    Dot(_BYTES_512.needs, "llvm.x86.avx512.vpdpwssd.512", 16),
)
_VNNI_256 = _BYTES_256, Dot(_BYTES_256.needs, "llvm.x86.avx512.vpdpwssd.256", 8)
_DOTPROD = Dot(f"{AARCH64} bf16", "llvm.aarch64.neon.bfdot", 4, "bf16"), _BYTES_ARM, _PAIRS

# The best comes first.
VECTOR_UNITS = (
    VectorUnit("AVX-512-VNNI", _BYTES_512.needs, 64, 32, True, True, 2, 1 << 20, _VNNI_512),
    VectorUnit("AVX-512", _AVX512, 64, 32, True, True, 2, 1 << 20, (_SMALL_BYTES_512, _PAIRS_512)),
    VectorUnit("AVX-VNNI", _BYTES_256.needs, 32, 16, True, True, 4, 1 << 20, _VNNI_256),
    VectorUnit("AVX2", _AVX2, 32, 16, True, True, 4, 1 << 19, (_SMALL_BYTES_256, _PAIRS_256), 16),
    VectorUnit("NEON-dotprod", _BYTES_ARM.needs, 16, 32, False, True, 1, 1 << 19, _DOTPROD),
    VectorUnit("NEON", AARCH64, 16, 32, False, True, 1, 1 << 19, (_PAIRS,)),
    VectorUnit("baseline", "", 16, 16, False, False, 1, 1 << 18, (_PAIRS,)),
)


def vector_unit(features: frozenset[str]) -> VectorUnit:
    return next(unit for unit in VECTOR_UNITS if features.issuperset(unit.needs.split()))
