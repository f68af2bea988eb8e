"""tensor.pad."""

from collections.abc import Sequence

from iree_reshape.core.expr import Apply
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Kind, Loop, Nest, Traits
from iree_reshape.core.size import ZERO
from iree_reshape.mlir.attributes import attributes_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of, defining_op, ops_in
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.expressions import remap_index_arguments
from iree_reshape.ops.catalog import CONSTANT, EMPTY
from iree_reshape.ops.families.uniform import build_fill
from iree_reshape.ops.family import OpFamily, creates, register_op

PAD = "tensor.pad"
_LISTS = ("static_low", "static_high")


@register_op(PAD)
class Pad(OpFamily):
    own_attributes = frozenset({*_LISTS, "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        source, *rest = op.operands
        dynamic = iter(rest)
        padding = list(zip(*(sizes.mixed(op.attributes[name], dynamic) for name in _LISTS), strict=True))
        shape = tuple(
            size if pair == (ZERO, ZERO) else sizes.sum([size, *pair])
            for size, pair in zip(sizes.shape(source), padding, strict=True)
        )
        loops = [Loop(extents=Extents.WINDOW, low=low, high=high) for low, high in padding]
        dims = tuple(range(len(loops)))
        is_constant = padding_value(op) is not None
        traits = Traits(Kind.PAD, sliceable=True, transposable=True, constant_padding=is_constant)
        return Nest(loops, {0: dims}, [dims], [shape], traits=traits)

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        op = node.op
        remap_index_arguments(node, node.results[0].dims, build)
        lists = tuple(loop.low for loop in node.loops), tuple(loop.high for loop in node.loops)
        operands, attributes = build.mixed_lists([op.operands[0]], dict(zip(_LISTS, lists, strict=True)))
        pad = build.create(op.name, op.result.type, operands, attributes_of(op) | attributes, regions=1)
        body_of(op).append_to(pad.regions[0])
        return pad


@creates(Kind.FILL)
def _create_fill(node: Node, _: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    empty = build.create(EMPTY, result, build.dynamic_sizes(node.results[0].shape))
    if isinstance(node.body, Apply):
        return build_fill(build.number(node.body.data, result.element_type), empty.result, build)
    value = padding_value(node.op) if node.op.name == PAD else None
    if value is None:
        return empty
    if (constant := defining_op(value)) is not None and constant.name == CONSTANT:
        value = build.clone(constant).result
    return build_fill(value, empty.result, build)


def padding_value(pad: ir.Operation) -> ir.Value | None:
    """None unless it is a constant, or comes from outside."""
    *ops, terminator = ops_in(body_of(pad))
    value = terminator.operands[0]
    is_fixed = value not in list(body_of(pad).arguments) and all(op.name == CONSTANT for op in ops)
    return value if is_fixed else None


def pads_alike(first: ir.Operation, second: ir.Operation) -> bool:
    """With one value, as far as the IR shows."""
    values = [padding_value(first), padding_value(second)]
    makers = [None if x is None else defining_op(x) for x in values]
    one, other = (
        op.attributes["value"] if op and op.name == CONSTANT else x
        for op, x in zip(makers, values, strict=True)
    )
    return one is not None and type(one) is type(other) and one == other
