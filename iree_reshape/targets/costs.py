"""What things cost, where a rewrite trades one kind of work for another. See docs/benchmarks.md."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import Shape, Size, product

# What a dynamic size counts as, where it is compared with a static one.
TYPICAL_DYNAMIC_SIZE = 256
# A gather is vectorized along elements that lie side by side. With fewer, it is slower than a copy.
_CONTIGUOUS_ELEMENTS = 8
# Below this many elements, starting a dispatch costs more than any way of reading them.
_TINY = 4096
_FEW_ROWS = 8
_MAX_PATCH_BYTES = 2**28
# A maximum, an exponential, a sum and a scaling.
_SOFTMAX_OPERATIONS = 4

MAX_SCORE_BYTES = 2**27
"""A decomposed attention holds its scores twice: as they are, and as their exponentials."""
BLOCK_ROWS = 16
"""A block of an attention has a multiple of this many rows, which fills the tiles of every CPU."""
MAX_CHOICES = 4
"""Every element of a rewritten concat pays one select for each piece."""
MAX_RECOMPUTATION = 8
"""How many times over an elementwise op may be computed, to save it a dispatch and a buffer."""


def estimate(size: Size) -> int:
    return (
        size.static
        if size.static is not None
        else size.coefficient * TYPICAL_DYNAMIC_SIZE ** len(size.symbols)
    )


def elements(shape: Shape) -> int:
    return estimate(product(shape))


def lookup_saves_work(rows_taken: Size, rows: Size) -> bool:
    return estimate(rows_taken) < estimate(rows)


def gather_beats_copies(contiguous: Size, shape: Shape) -> bool:
    """For a gather of `shape` that reads runs of `contiguous` elements."""
    return estimate(contiguous) >= _CONTIGUOUS_ELEMENTS or elements(shape) <= _TINY


def has_few_rows(rows: Size) -> bool:
    """Such a contraction takes as long as reading its other operand does, so packing that gains nothing."""
    return estimate(rows) < _FEW_ROWS


def patches_fit(shape: Shape, bits: int) -> bool:
    return elements(shape) * bits // 8 <= _MAX_PATCH_BYTES


def operations(node: Node) -> list[Size]:
    """The terms of a sum: one for each run of an op's body, two for a multiply-add, and none for a copy."""
    sizes = zip(node.loops, node.loop_sizes(), strict=True)
    loops = [(loop.role, size) for loop, size in sizes if loop.access is None]

    def each_run(count: int, *left_out: str) -> Size:
        return product([Size(count), *(size for role, size in loops if role not in left_out)])

    kind = node.traits.kind
    if kind is Kind.ATTENTION:
        return [each_run(2, "n"), each_run(2, "k1"), each_run(_SOFTMAX_OPERATIONS, "n", "k1")]
    if kind is Kind.SOFTMAX:
        return [each_run(_SOFTMAX_OPERATIONS)]
    computes = kind in (Kind.LINALG, Kind.OTHER) and not node.traits.copies
    return [each_run(1 + node.traits.multiply_adds)] if computes else []
