"""Recognizes pieces that tile their base, so that their concat only transposes it.

concat(x[0::2], x[1::2]) : 12   =>   transpose(expand_shape x : 6x2) : 2x6
"""

from collections.abc import Sequence
from itertools import permutations, product
from math import prod

from iree_reshape.core.size import ONE, Size
from iree_reshape.planning.concats.origins import Axis, Origin

# Every order of the tiled dims is tried.
_MAX_TILED_DIMS = 4


def find_grid(origins: Sequence[Origin]) -> dict[int, int] | None:
    """The dims of the base that the pieces tile, slowest first, with the number of tiles along each.

    Empty if every piece is the whole base, and None if the pieces are not the tiles of a grid in order.
    """
    tiles: dict[int, list[int]] = {}
    for dim, size in enumerate(origins[0].base.shape):
        axes = [origin.axes[dim] for origin in origins]
        if any(axis.dim != axes[0].dim for axis in axes):
            return None
        if any(axis.windows for axis in axes):
            tiles[dim] = _tile_numbers(axes, size)
    if not tiles:
        return {}
    counts = {dim: max(numbers, default=-1) + 1 for dim, numbers in tiles.items()}
    if len(tiles) > _MAX_TILED_DIMS or prod(counts.values()) != len(origins):
        return None
    for order in permutations(tiles):
        taken = zip(*(tiles[dim] for dim in order), strict=True)
        if list(taken) == list(product(*(range(counts[dim]) for dim in order))):
            return {dim: counts[dim] for dim in order}
    return None


def _tile_numbers(axes: Sequence[Axis], size: Size) -> list[int]:
    """Which tile of a dim each piece takes; none unless the tiles are equal and cover the dim.

    Tiles are blocks, like `x[0:4]` and `x[4:8]`, or interleave, like `x[0::2]` and `x[1::2]`.
    """
    windows = [axis.windows[0] for axis in axes if axis.windows and len(axis.windows) == 1]
    if len(windows) < len(axes) or len({window[1:] for window in windows}) > 1:
        return []
    _, length, stride = windows[0]
    found = [window.offset.over(length if stride == ONE else ONE) for window in windows]
    numbers = [number.coefficient for number in found if number and not number.symbols]
    if len(numbers) < len(windows) or min(numbers) < 0:
        return []
    count = Size(max(numbers) + 1)
    return numbers if count.times(length) == size and stride in (ONE, count) else []
