"""What things cost, where a rewrite trades one kind of work for another. See docs/benchmarks.md."""

from iree_reshape.core.size import Shape, Size, product

# What a dynamic size counts as, where it is compared with a static one.
_TYPICAL_DYNAMIC_SIZE = 256
# A gather is vectorized along elements that lie side by side. With fewer, it is slower than a copy.
_CONTIGUOUS_ELEMENTS = 8
# Below this many elements, starting a dispatch costs more than any way of reading them.
_TINY = 4096

MAX_CHOICES = 4
"""Every element of a rewritten concat pays one select for each piece."""
MAX_RECOMPUTATION = 8
"""How many times over an elementwise op may be computed, to save it a dispatch and a buffer."""


def estimate(size: Size) -> int:
    return (
        size.static
        if size.static is not None
        else size.coefficient * _TYPICAL_DYNAMIC_SIZE ** len(size.symbols)
    )


def elements(shape: Shape) -> int:
    return estimate(product(shape))


def lookup_saves_work(rows_taken: Size, rows: Size) -> bool:
    return estimate(rows_taken) < estimate(rows)


def gather_beats_copies(contiguous: Size, shape: Shape) -> bool:
    """For a gather of `shape` that reads runs of `contiguous` elements."""
    return estimate(contiguous) >= _CONTIGUOUS_ELEMENTS or elements(shape) <= _TINY
