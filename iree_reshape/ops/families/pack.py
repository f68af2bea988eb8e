"""linalg.pack and linalg.unpack."""

from collections.abc import Sequence

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import PACKS, Kind, Nest, Traits
from iree_reshape.core.size import extent
from iree_reshape.core.tiling import Tiling, tiling_of
from iree_reshape.mlir.attributes import (
    i64_array,
    optional_attribute,
    other_attributes,
    segment_sizes,
    set_attributes,
)
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, static_shape
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.family import OpFamily, creates, register_op

PACK, _UNPACK = "linalg.pack", "linalg.unpack"


@register_op(PACK, _UNPACK)
class Pack(OpFamily):
    """Its operands are the source, the destination, a pack's optional padding value, and dynamic tiles."""

    own_attributes = frozenset({"inner_dims_pos", "static_inner_tiles"})
    optional_attributes = frozenset({"outer_dims_perm", "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        packs, (leading, dynamic_tiles) = op.name == PACK, _operands(op)
        source, destination = sizes.shape(leading[0]), sizes.shape(leading[1])
        plain, packed = (source, destination) if packs else (destination, source)
        order = tuple(optional_attribute(op, "outer_dims_perm") or range(len(plain)))
        tiling = Tiling(plain, packed, tuple(op.attributes["inner_dims_pos"]), order)
        tiles = sizes.mixed(op.attributes["static_inner_tiles"], iter(dynamic_tiles))
        sizes.equate(tiling.tiles, tuple(map(extent, tiles)))
        if packs and len(leading) == 2:
            # Without a padding value, the tiles must divide their dims.
            sizes.equate(plain, tiling.covered)
        loops, plain_dims, packed_dims = tiling.loops()
        before, after = (plain_dims, packed_dims) if packs else (packed_dims, plain_dims)
        # Neither side may have rank 0.
        needed = frozenset(() if tiles else {"parallel"})
        traits = Traits(Kind.PACK if packs else Kind.UNPACK)
        return Nest(loops, {0: before, 1: after}, [after], needed_roles=needed, traits=traits)

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        op = node.op
        new = _build(node, _operands(op)[0], op.result.type, build)
        set_attributes(new, other_attributes(op, self.own_attributes | self.optional_attributes))
        return new


@creates(*PACKS)
def _create(node: Node, values: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    """A pack that a plan adds pads with zeros."""
    tiling, element = tiling_of(node), result.element_type
    pads = node.traits.kind is Kind.PACK and tiling.covered != tiling.plain
    padding = [build.number(0, element)] if pads else []
    return _build(node, [values[0], build.empty(node.results[0].shape, element), *padding], result, build)


def _build(node: Node, leading: Sequence[ir.Value], result: ir.Type, build: Builder) -> ir.Operation:
    tiling, packs = tiling_of(node), node.traits.kind is Kind.PACK
    tiles = build.dynamic_sizes(tiling.tiles)
    attributes = {
        "inner_dims_pos": i64_array(tiling.tiled),
        "static_inner_tiles": i64_array(static_shape(tiling.tiles)),
    }
    if list(tiling.order) != sorted(tiling.order):
        attributes["outer_dims_perm"] = i64_array(tiling.order)
    if packs:
        attributes |= segment_sizes(1, 1, len(leading) - 2, len(tiles))
    return build.create(PACK if packs else _UNPACK, result, [*leading, *tiles], attributes)


def _operands(op: ir.Operation) -> tuple[list[ir.Value], list[ir.Value]]:
    """Those before the dynamic tiles, and the tiles."""
    operands = list(op.operands)
    first_tile = len(operands) - list(op.attributes["static_inner_tiles"]).count(DYNAMIC)
    return operands[:first_tile], operands[first_tile:]
