"""The loops of a pack or an unpack. Its *plain* side is the one without tiles.

    plain  tensor<3x16>     (i, tiled 0)
    packed tensor<2x3x8>    (count 0, i, tile 0)

A dim that is not tiled is one loop on both sides. A tiled dim is three fixed loops, tied by their roles.
"""

from typing import NamedTuple

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Dims, Kind, Loop
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.shuffle import Shuffle
from iree_reshape.core.size import Shape

_TILED = Refusal("that dim is tiled")
_SPARE_TILES = Refusal("it has more or fewer tiles than its elements fill, which only a dynamic type can say")


class Tiling(NamedTuple):
    plain: Shape
    packed: Shape
    tiled: Dims
    """MLIR's `inner_dims_pos`."""
    order: Dims
    """MLIR's `outer_dims_perm`, also where that is the identity."""

    @property
    def tiles(self) -> Shape:
        return self.packed[len(self.plain) :]

    @property
    def counts(self) -> Shape:
        """How many of each tile there are."""
        return tuple(self.packed[self.order.index(dim)] for dim in self.tiled)

    @property
    def covered(self) -> Shape:
        """The plain shape with its padding."""
        sizes = {d: n.times(tile) for d, n, tile in zip(self.tiled, self.counts, self.tiles, strict=True)}
        return tuple(sizes.get(dim, size) for dim, size in enumerate(self.plain))

    @property
    def unpacking(self) -> Shuffle:
        """From the packed shape to the covered one: the plain order, with each tile behind its count."""
        order = []
        for dim in range(len(self.plain)):
            order.append(self.order.index(dim))
            order += [len(self.plain) + self.tiled.index(dim)] if dim in self.tiled else []
        return Shuffle(self.packed, tuple(order))

    def loops(self) -> tuple[list[Loop], Dims, Dims]:
        """The loops, and the dims of the plain side and of the packed one."""
        rank, numbers = len(self.plain), range(len(self.tiled))
        loops = [Loop()] * rank + [Loop(f"{x} {n}", fixed=_TILED) for x in ("count", "tile") for n in numbers]
        outer = list(self.order)
        for number, dim in enumerate(self.tiled):
            loops[dim] = Loop(f"tiled {number}", fixed=_TILED)
            outer[self.order.index(dim)] = rank + number
        return loops, tuple(range(rank)), (*outer, *range(rank + len(numbers), len(loops)))


def tiling_of(node: Node) -> Tiling:
    """As the loops of a pack or an unpack are now."""
    source, result = node.inputs[0], node.results[0]
    plain, packed = (source, result) if node.traits.kind is Kind.PACK else (result, source)
    rank, loop_of = len(plain.dims), {loop.role: number for number, loop in enumerate(node.loops)}
    tiled = tuple(plain.dims.index(loop_of[f"tiled {n}"]) for n in range(len(packed.dims) - rank))
    dim_of = {loop: dim for dim, loop in enumerate(plain.dims)}
    dim_of |= {loop_of[f"count {number}"]: dim for number, dim in enumerate(tiled)}
    return Tiling(plain.shape, packed.shape, tiled, tuple(dim_of[loop] for loop in packed.dims[:rank]))


def why_not_typable(node: Node) -> Refusal | None:
    """With its sizes written into its types, it would not verify."""
    tiling = tiling_of(node)
    for dim, tiles, tile_size in zip(tiling.tiled, tiling.counts, tiling.tiles, strict=True):
        size, count, tile = tiling.plain[dim].static, tiles.static, tile_size.static
        if tile == 0 or (size is not None and count is not None and tile and count != -(-size // tile)):
            return _SPARE_TILES
    return None
