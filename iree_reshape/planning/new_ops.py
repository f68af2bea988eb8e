"""Adds ops to a graph. Each takes its location from `beside`, and may use the sizes that `beside` can."""

from collections.abc import Sequence

from iree_reshape.core.edits import add_node
from iree_reshape.core.expr import Apply, Binary, Expr, Input
from iree_reshape.core.graph import Element, Graph, Node, Tensor, View
from iree_reshape.core.nest import INSERT_TRAITS, SLICE_TRAITS, Dims, Extents, Kind, Loop, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.shuffle import Shuffle
from iree_reshape.core.size import ONE, ZERO, Shape, Size, with_size
from iree_reshape.core.tiling import Tiling
from iree_reshape.core.window import Window

_COPY = Input(0)
_COMPUTED = Refusal("that dim's index is computed")


def add_generic(
    graph: Graph,
    beside: Node,
    inputs: Sequence[tuple[View, Sequence[Expr]]],
    shape: Shape,
    body: Expr = _COPY,
    element: Element | None = None,
    replaces: bool = False,
) -> Tensor:
    """An elementwise op whose loops are the dims of its result. Each input comes with its indices."""
    loops = [Loop()] * len(shape)

    def follow(index: Expr, size: Size) -> int:
        if isinstance(index, int) and size == shape[index]:
            return index
        # A loop that covers only the start of a dim can't stand in a map, so it counts as computed.
        access = Binary("+", index, ZERO) if isinstance(index, int) else index
        loops.append(Loop(f"access {len(loops)}", fixed=_COMPUTED, access=access))
        return len(loops) - 1

    operands = [(view, tuple(map(follow, indices, view.shape))) for view, indices in inputs]
    traits = Traits(Kind.LINALG, has_maps=True, copies=body == _COPY and len(inputs) == 1)
    result = shape, tuple(range(len(shape))), element or inputs[0][0].source.element
    return add_node(graph, beside, traits, loops, operands, result, body=body, replaces=replaces)


def add_shuffle(graph: Graph, beside: Node, view: View, shuffle: Shuffle, replaces: bool = False) -> View:
    """A transpose without unit dims."""
    shuffle = shuffle.without_units()
    inputs = [(view.reshaped(shuffle.shape), shuffle.inverse().order)]
    return add_generic(graph, beside, inputs, shuffle.result, replaces=replaces).view


def add_transpose(graph: Graph, beside: Node, view: View, order: Dims) -> View:
    """Dim `order[i]` of `view` becomes dim `i`. It needs no op if no element moves."""
    shape = tuple(view.shape[dim] for dim in order)
    moved = [dim for dim in order if view.shape[dim] != ONE]
    if view.source.uniform or moved == sorted(moved):
        return view.reshaped(shape)
    return add_generic(graph, beside, [(view, [order.index(dim) for dim in range(len(order))])], shape).view


def add_reduction(
    graph: Graph,
    beside: Node,
    loops: Sequence[Loop],
    inputs: Sequence[tuple[View, Dims]],
    body: Expr,
    kind: Kind = Kind.LINALG,
    replaces: bool = False,
) -> Tensor:
    """The last of `inputs` is the init."""
    init, dims = inputs[-1]
    result = init.shape, dims, init.source.element
    return add_node(
        graph,
        beside,
        Traits(kind, has_maps=kind is Kind.LINALG),
        loops,
        inputs,
        result,
        body=body,
        replaces=replaces,
    )


def add_fill(graph: Graph, beside: Node, shape: Shape, element: Element, value: float | None = None) -> View:
    """With no `value`, it is empty, or holds the padding value if `beside` is a pad."""
    result, body = (
        (shape, tuple(range(len(shape))), element),
        None if value is None else Apply("number", data=value),
    )
    return add_node(graph, beside, Traits(Kind.FILL), [Loop()] * len(shape), [], result, body=body).view


def add_barrier(graph: Graph, beside: Node, view: View) -> View:
    every = tuple(range(len(view.shape)))
    result = view.shape, every, view.source.element
    return add_node(graph, beside, Traits(Kind.BARRIER), [Loop()] * len(every), [(view, every)], result).view


def add_pack(graph: Graph, beside: Node, view: View, tiling: Tiling) -> View:
    """It pads with zeros."""
    loops, plain, packed = tiling.loops()
    inputs, result = [(view.reshaped(tiling.plain), plain)], (tiling.packed, packed, view.source.element)
    return add_node(graph, beside, Traits(Kind.PACK), loops, inputs, result).view


def add_unpack(graph: Graph, beside: Node, view: View, tiling: Tiling) -> View:
    loops, plain, packed = tiling.loops()
    inputs, result = [(view.reshaped(tiling.packed), packed)], (tiling.plain, plain, view.source.element)
    return add_node(graph, beside, Traits(Kind.UNPACK), loops, inputs, result).view


def add_slice(
    graph: Graph, beside: Node, view: View, windows: Sequence[Window], replaces: bool = False
) -> View:
    """It needs no op if it takes everything, or if all elements are alike."""
    shape = tuple(window.length for window in windows)
    if view.source.uniform or list(windows) == list(map(Window.whole, view.shape)):
        return view.reshaped(shape)
    every = tuple(range(len(windows)))
    result = shape, every, view.source.element
    return add_node(
        graph, beside, SLICE_TRAITS, _loops(windows), [(view, every)], result, replaces=replaces
    ).view


def add_insert(
    graph: Graph,
    beside: Node,
    piece: View,
    destination: View,
    windows: Sequence[Window],
    replaces: bool = False,
) -> View:
    every = tuple(range(len(windows)))
    inputs, result = [(piece, every), (destination, every)], (destination.shape, every, piece.source.element)
    return add_node(graph, beside, INSERT_TRAITS, _loops(windows), inputs, result, replaces=replaces).view


def add_concat(
    graph: Graph,
    beside: Node,
    pieces: Sequence[View],
    dim: int,
    low: Shape | None = None,
    shape: Shape | None = None,
) -> View | None:
    """Inserts the pieces side by side, from the corner `low` of a new tensor of `shape`.

    If `beside` is a pad, the rest holds its padding value. None if an offset is not available.
    """
    low = low or (ZERO,) * len(pieces[0].shape)
    starts = [low[dim]]
    for piece in pieces:
        if (end := graph.sizes.sum(beside.position, starts[-1], piece.shape[dim])) is None:
            return None
        starts.append(end)
    shape = shape or with_size(pieces[0].shape, dim, starts[-1])
    if not all(graph.sizes.has(size, beside.position) for size in (*low, *shape)):
        return None
    whole = add_fill(graph, beside, shape, pieces[0].source.element)
    for number, (piece, start) in enumerate(zip(pieces, starts, strict=False), start=1):
        windows = list(map(Window, with_size(low, dim, start), piece.shape))
        whole = add_insert(graph, beside, piece, whole, windows, replaces=number == len(pieces))
    return whole


def _loops(windows: Sequence[Window]) -> list[Loop]:
    return [
        Loop(extents=Extents.WINDOW, low=x.offset, stride=ONE if x.length == ONE else x.stride)
        for x in windows
    ]
