"""Tells which elements a slice takes in a way that a reshape does not change.

`x[:, 6, :]` of a 2x7x11 tensor takes the elements 66 to 77 out of every 77. In 14x11, those are row 6 of
every 7 rows.
"""

from collections.abc import Collection
from typing import NamedTuple

from iree_reshape.core.graph import Node
from iree_reshape.core.size import ONE, ZERO, Shape, Size, cuts_of, shape_from_cuts
from iree_reshape.core.window import Window, windows_of


class Band(NamedTuple):
    """Out of every `outer` elements, seen as rows of `inner`, it takes the rows in `window`."""

    outer: Size
    inner: Size
    window: Window

    def in_rows_of(self, inner: Size) -> "Band | None":
        """The same elements; None unless they are whole rows of that size."""
        if inner == self.inner:
            return self
        offset, length = (size.times(self.inner).over(inner) for size in self.window[:2])
        if offset is None or length is None or self.window.stride != ONE:
            return None
        return Band(self.outer, inner, Window(offset, length))


def may_be_empty(slice_: Node) -> bool:
    """In a way that bands can't tell: a dim of size 0 or 1 has the same cut as its neighbour."""
    dims = zip(slice_.inputs[0].shape, windows_of(slice_), strict=True)
    return any(
        ZERO in (size, window.length) or (size == ONE and window.length != ONE) for size, window in dims
    )


def bands_of(slice_: Node) -> dict[Size, Band]:
    """One for each dim that the slice does not take whole, by its `outer`. Ask `may_be_empty` first."""
    cuts = cuts_of(slice_.inputs[0].shape)
    windows = enumerate(windows_of(slice_))
    return {
        cuts[dim]: Band(cuts[dim], cuts[dim + 1], window)
        for dim, window in windows
        if not slice_.is_whole(dim) and cuts[dim] != cuts[dim + 1]
    }


def windows_in(shape: Shape, bands: Collection[Band]) -> tuple[Shape, list[Window]] | None:
    """`shape`, split as little as the bands need, and their window in each of its dims."""
    needed = [band.outer for band in bands] + [band.inner for band in bands if band.window.stride != ONE]
    cuts = cuts_of(shape)
    parts = shape_from_cuts([*cuts, *(cut for cut in dict.fromkeys(needed) if cut not in cuts)])
    if parts is None:
        return None
    cuts = cuts_of(parts)
    windows = list(map(Window.whole, parts))
    for band in bands:
        # The last dim that starts at this cut, as unit dims repeat it.
        dim = len(parts) - cuts[::-1].index(band.outer)
        while dim < len(parts) and (rows := band.in_rows_of(cuts[dim + 1])) is None:
            if (inside := _inside_one_row(band, cuts[dim + 1])) is None:
                return None
            windows[dim], band = inside
            dim += 1
        if dim == len(parts) or rows is None:
            return None
        windows[dim] = rows.window
    return parts, windows


def _inside_one_row(band: Band, row: Size) -> tuple[Window, Band] | None:
    """The one row of `row` elements that holds the whole band, and the band within that row."""
    numbers = [size.static if size else None for size in (row.over(band.inner), *band.window)]
    known = [number for number in numbers if number is not None]
    if len(known) < len(numbers) or min(known) < 0:
        return None
    count, offset, length, stride = known
    if offset // count != (offset + (length - 1) * stride) // count:
        return None
    inside = band.window._replace(offset=Size(offset % count))
    return Window(Size(offset // count), ONE), Band(row, band.inner, inside)
