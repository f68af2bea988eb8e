"""Keeps track of the layouts in which each tensor exists, and makes the one that an op wants.

An op that is laid out gives its result packed. Its readers get an unpack of that, which is never built
if each of them takes a packed form instead. So an unpack and a pack cancel by not being made.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from iree_reshape.core.edits import replace_uses
from iree_reshape.core.graph import Graph, Node, Tensor, View
from iree_reshape.core.nest import Dims, Kind
from iree_reshape.core.size import ONE, Shape, Size, cuts_of, with_size
from iree_reshape.core.tiling import Tiling
from iree_reshape.core.window import Window
from iree_reshape.planning.new_ops import add_pack, add_shuffle, add_slice, add_transpose, add_unpack


class Form(NamedTuple):
    """`view` holds a tensor's elements, laid out by `tiling`. Without tiles, that is a transpose."""

    view: View
    tiling: Tiling
    rows: int | None = None
    """The tiled dim that the next contraction is expected to keep, such as a model's tokens."""
    zero_padded: bool = False
    """Otherwise, its padding holds whatever was computed there."""


class Forms:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._given: dict[Tensor, Form] = {}
        self._made: dict[Tensor, list[Form]] = defaultdict(list)

    def given(self, view: View) -> Form | None:
        """The form in which its producer gives it, unless that is the plain one."""
        return self._given.get(view.source)

    def plain(self, node: Node, form: Form) -> View:
        """The tensor that `form` holds."""
        view, tiling = form.view.reshaped(form.tiling.packed), form.tiling
        if tiling.tiled:
            plain = add_unpack(self.graph, node, view, tiling)
        else:
            plain = add_transpose(self.graph, node, view, tiling.unpacking.order)
        if plain.source is not view.source:
            self._given[plain.source] = form
        return plain

    def give(self, node: Node, result: Tensor, form: Form) -> None:
        """From now on, `form` holds what the readers of `result` read."""
        replace_uses(self.graph, result, self.plain(node, form))

    def prefer_unpadded(self, plain: View, view: View, tiling: Tiling) -> None:
        """If `view` is a slice that leaves out padding, later readers of `plain` start from it too.

        An elementwise op reads through that slice for free, where an mmt4d would need a copy.
        """
        given, node = self.given(plain), view.source.node
        if given and tiling.tiled and node and node.added and node.kind is Kind.SLICE:
            self._made[plain.source].append(given)
            self._given[plain.source] = Form(view, tiling, tiling.tiled[-1])

    def tiling(self, node: Node, plain: Shape, order: Dims, tiles: Mapping[int, Size]) -> Tiling:
        """`tiles` has the tile of each tiled dim, from the outermost tile in."""
        counts = {dim: self.graph.sizes.tile_count(node.position, plain[dim], x) for dim, x in tiles.items()}
        outer = (counts.get(dim, plain[dim]) for dim in order)
        return Tiling(plain, (*outer, *tiles.values()), tuple(tiles), order)

    def get(self, node: Node, view: View, wanted: Tiling, zeroed: Collection[int] = ()) -> View:
        """`view`, laid out as `wanted`, for `node` to read. Along the `zeroed` dims, padding holds zeros."""
        needs_zeros = any(wanted.covered[dim] != wanted.plain[dim] for dim in zeroed)
        if view.source.uniform and not needs_zeros:
            return view.reshaped(wanted.packed)
        plain = Form(view, Tiling.untiled(view.shape, tuple(range(len(view.shape)))))
        first, made = self.given(view) or plain, self._made[view.source]
        for form in (first, *made, plain):
            usable = form.zero_padded or not needs_zeros
            if usable and (found := self._shuffled(node, form, wanted, may_copy=False)):
                return found
        found = None
        if not needs_zeros and bool(first.tiling.tiled) == bool(wanted.tiled):
            found = self._shuffled(node, first, wanted, may_copy=True)
        packs = found is None and bool(wanted.tiled)
        if packs:
            order = order_like(wanted.plain, first.tiling)
            source = self.get(node, view, Tiling.untiled(wanted.plain, order))
            found = add_pack(self.graph, node, source, wanted.transposed(order))
        elif found is None and first.tiling.tiled:
            order = order_like(first.tiling.plain, wanted)
            source = add_unpack(self.graph, node, first.view, first.tiling.transposed(order))
            made.append(Form(source, Tiling.untiled(first.tiling.plain, order)))
            found = self._shuffled(node, made[-1], wanted, may_copy=True)
        found = found or add_transpose(self.graph, node, view.reshaped(wanted.plain), wanted.order)
        made.append(Form(found, wanted, zero_padded=packs))
        return found

    def _shuffled(self, node: Node, form: Form, wanted: Tiling, may_copy: bool) -> View | None:
        """By a reshape, maybe a transpose, and a slice that leaves out the padding that is not wanted."""
        padded = _with_padding_of(form.tiling, wanted)
        shuffle = padded and form.tiling.unpacking.then(padded.unpacking.inverse())
        if not padded or not shuffle or not (shuffle.moves_nothing or may_copy):
            return None
        view = form.view
        if not shuffle.moves_nothing:
            if not all(self.graph.sizes.has(size, node.position) for size in shuffle.shape):
                return None
            view = add_shuffle(self.graph, node, view, shuffle)
        return add_slice(
            self.graph, node, view.reshaped(padded.packed), list(map(Window.whole, wanted.packed))
        )


def order_like(shape: Shape, tiling: Tiling) -> Dims:
    """The dims of `shape`, a reshape of the plain side, in the order that the packed side has them."""
    cuts = cuts_of(tiling.plain)

    def place(dim: int) -> int:
        stride = cuts_of(shape)[dim + 1]
        holders = (x for x in range(len(tiling.plain)) if cuts[x + 1].divides(stride) and cuts[x] != stride)
        return tiling.order.index(next(holders, 0)) if tiling.order else 0

    return tuple(sorted(range(len(shape)), key=place))


def _padding(tiling: Tiling) -> dict[tuple[Size, Size], Size]:
    """The covered size of each padded dim. A dim is named by the cuts around it, which a reshape keeps."""
    cuts, sizes = cuts_of(tiling.plain), zip(tiling.plain, tiling.covered, strict=True)
    return {
        (cuts[dim], cuts[dim + 1]): covered for dim, (size, covered) in enumerate(sizes) if size != covered
    }


def _with_padding_of(source: Tiling, wanted: Tiling) -> Tiling | None:
    """`wanted`, made longer in the dims that `source` pads. None unless the two are then padded alike."""
    had, cuts = _padding(source), cuts_of(wanted.plain)
    plain, packed = wanted.plain, wanted.packed
    found = _padding(wanted)
    for dim in range(len(plain)):
        key, is_whole = (
            (cuts[dim], cuts[dim + 1]),
            dict(zip(wanted.tiled, wanted.tiles, strict=True)).get(dim, ONE) == ONE,
        )
        if key in had and is_whole:
            found[key] = had[key]
            plain, packed = (
                with_size(plain, dim, had[key]),
                with_size(packed, wanted.order.index(dim), had[key]),
            )
    return wanted._replace(plain=plain, packed=packed) if found == had else None
