"""The part of one dim that a slice takes, and how two such parts lie to each other."""

from collections.abc import Iterable
from typing import NamedTuple

from iree_reshape.core.available import AvailableSizes
from iree_reshape.core.graph import Node
from iree_reshape.core.size import ONE, ZERO, Shape, Size


class Window(NamedTuple):
    offset: Size
    length: Size
    stride: Size = ONE

    @staticmethod
    def whole(size: Size) -> "Window":
        return Window(ZERO, size)


def windows_of(node: Node) -> list[Window]:
    """Those of a slice or an insert, one for each dim of its larger tensor."""
    return [
        Window(loop.low, node.window_length(number), loop.stride) for number, loop in enumerate(node.loops)
    ]


def within(window: Window, outer: Window, sizes: AvailableSizes, position: int) -> Window | None:
    """`window` as a part of `outer`, if it is known to lie inside it."""
    if window == outer:
        return Window.whole(window.length)
    distance = sizes.terms(window.offset, minus=[outer.offset])
    steps = [term.over(outer.stride) for term in distance]
    stride = ONE if window.length == ONE else window.stride.over(outer.stride)
    if stride is None or None in steps or not _strides_are_safe(window, outer):
        return None
    start = [step for step in steps if step]
    room = sizes.terms(outer.length, minus=[*start, *_span(window.length, stride)])
    if not _is_at_least_zero(start, window, outer) or not _is_at_least_zero(room, window, outer):
        return None
    offset = sizes.sum(position, *start)
    return None if offset is None else Window(offset, window.length, stride)


def are_disjoint(first: Window, second: Window, sizes: AvailableSizes) -> bool:
    if not _strides_are_safe(first, second):
        return False
    if _ends_before(first, second.offset) or _ends_before(second, first.offset):
        return True
    distance = sizes.terms(first.offset, minus=[second.offset])
    is_constant = len(distance) == 1 and not distance[0].symbols
    if is_constant and first.stride == second.stride and not first.stride.divides(distance[0]):
        return True
    return any(
        _is_at_least_zero(sizes.terms(b.offset, minus=[a.offset, *_span(a.length, a.stride)]), a, b)
        for a, b in ((first, second), (second, first))
    )


def _ends_before(window: Window, start: Size) -> bool:
    """A shortcut for static sizes, as a slice may be compared with a long chain of inserts."""
    offset, length, stride = window
    if offset.symbols or length.symbols or stride.symbols or start.symbols:
        return False
    return offset.coefficient + (length.coefficient - 1) * stride.coefficient < start.coefficient


def _span(length: Size, stride: Size) -> Shape:
    """The terms of the distance from a window's first element to just behind its last."""
    return length.times(stride), stride.times(Size(-1)), ONE


def _strides_are_safe(*windows: Window) -> bool:
    """`_span` is right for a stride of 1, and for a positive one in a window that is not empty."""
    return all(x.stride == ONE or ((x.stride.static or 0) > 0 and x.length.static) for x in windows)


def _is_at_least_zero(terms: Iterable[Size], *windows: Window) -> bool:
    """A symbol may be negative, unless it is the offset or the length of a window."""
    known = {size.symbols for window in windows for size in window[:2] if size.coefficient > 0} | {()}
    return all(term.coefficient >= 0 and term.symbols in known for term in terms)


def is_contiguous(slice_: Node) -> bool:
    """It takes whole rows of one outer index, one after the other."""
    windows = windows_of(slice_)
    first = next((dim for dim, window in enumerate(windows) if window.length != ONE), len(windows))
    is_dense = all(window.stride == ONE for window in windows[first:])
    return is_dense and all(map(slice_.is_whole, range(first + 1, len(windows))))
