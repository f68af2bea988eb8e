"""flow.tensor.bitcast and iree_tensor_ext.bitcast."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Size, extent, product
from iree_reshape.mlir.attributes import attributes_of, segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import bit_width, shaped_type
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.family import OpFamily, register_op

_REGROUPED = Loop("regrouped", fixed=Refusal("it regroups the bits of that dim"))


@register_op("flow.tensor.bitcast", "iree_tensor_ext.bitcast")
class Bitcast(OpFamily):
    """Leading dims that both sides share are loops. If only the last dim differs, it scales."""

    own_attributes = frozenset({"operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        (value, *rest), result = op.operands, op.result
        widths = _stored_bits(shaped_type(value).element_type), _stored_bits(shaped_type(result).element_type)
        if widths[0] is None or widths[1] is None:
            return Refusal("IREE stores its elements in a width that their type does not tell")
        dynamic = iter(rest)
        source, target = (
            tuple(map(extent, sizes.mixed(shaped_type(v).shape, dynamic))) for v in (value, result)
        )
        sizes.equate(sizes.shape(value), source)
        sizes.equate([product([*source, Size(widths[0])])], [product([*target, Size(widths[1])])])
        before, after = sizes.facts.resolve_shape(source), sizes.facts.resolve_shape(target)
        shared = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
        shared = min(len(before), len(after)) if shared is None else shared
        if product([*before[shared:], Size(widths[0])]) != product([*after[shared:], Size(widths[1])]):
            return Refusal("its source and result sizes can't be shown to line up")
        traits = Traits(Kind.OPAQUE, sliceable=True, bubbled_by_iree=op.name.startswith("iree_tensor_ext."))
        loops = [Loop()] * shared
        if len(before) == len(after) == shared + 1:
            dims = tuple(range(shared + 1))
            return Nest([*loops, Loop(extents=Extents.SCALED)], {0: dims}, [dims], [target], traits=traits)
        loops += [_REGROUPED] * (len(before) + len(after) - 2 * shared)
        result_dims = (*range(shared), *range(len(before), len(loops)))
        return Nest(loops, {0: tuple(range(len(before)))}, [result_dims], [target], traits=traits)

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        op = node.op
        before, after = build.dynamic_sizes(node.inputs[0].shape), build.dynamic_sizes(node.results[0].shape)
        attributes = attributes_of(op) | segment_sizes(1, len(before), len(after))
        return build.create(op.name, op.result.type, [op.operands[0], *before, *after], attributes)


def _stored_bits(element: ir.Type) -> int | None:
    """IREE stores one byte for each `i1`, and pads some widths that are no power of two."""
    bits = bit_width(element)
    return 8 if bits == 1 else bits if bits and bits.bit_count() == 1 else None
