"""The ops that only change a tensor's shape: what each asserts, and how to build it."""

from iree_reshape.core.graph import ReshapeKind
from iree_reshape.core.reassociation import reassociation
from iree_reshape.core.size import Shape, Size, extent, product
from iree_reshape.mlir.attributes import groups_attribute, groups_of, i64_array, segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops.analysis.narrow_shapes import relate_narrow_shape
from iree_reshape.ops.analysis.size_sources import ShapeEntry
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder

EXPAND = "tensor.expand_shape"
COLLAPSE = "tensor.collapse_shape"
FLOW_RESHAPE = "flow.tensor.reshape"
CAST = "tensor.cast"
RESHAPE = "tensor.reshape"

KINDS = {
    EXPAND: ReshapeKind.REASSOCIATIVE,
    COLLAPSE: ReshapeKind.REASSOCIATIVE,
    CAST: ReshapeKind.CAST,
    FLOW_RESHAPE: ReshapeKind.FLOW,
    RESHAPE: ReshapeKind.BY_SHAPE,
}
COUNTED = frozenset(KINDS) - {CAST}
"""What reports count as a reshape."""
OWN_ATTRIBUTES = ("reassociation", "static_output_shape", "operandSegmentSizes")


def before_reshapes(value: ir.Value) -> ir.Value:
    while (op := defining_op(value)) is not None and op.name in (EXPAND, COLLAPSE):
        value = op.operands[0]
    return value


def read_reshape(op: ir.Operation, position: int, sizes: Sizes) -> None:
    name, (value, *rest), result = op.name, op.operands, op.result
    source = sizes.shape(value)
    if name == CAST:
        sizes.declare(result, source)
    elif name == COLLAPSE:
        sizes.declare(result, _collapsed(source, op, sizes))
    elif name == EXPAND:
        shape = sizes.declare(result, sizes.mixed(op.attributes["static_output_shape"], iter(rest)))
        sizes.equate(source, _collapsed(shape, op, sizes))
    else:
        if name == FLOW_RESHAPE:
            dynamic = iter(rest)
            sizes.equate(source, tuple(map(extent, sizes.mixed(shaped_type(value).shape, dynamic))))
            stated = sizes.mixed(shaped_type(result).shape, dynamic)
        else:
            stated = _shape_operand(op, position, sizes)
            relate_narrow_shape(rest[0], source, sizes)
        sizes.equate([product(source)], [product(sizes.declare(result, stated))])


def _collapsed(shape: Shape, reshape: ir.Operation, sizes: Sizes) -> Shape:
    if (key := (reshape.attributes["reassociation"], shape)) not in sizes.memo:
        sizes.memo[key] = tuple(product(shape[dim] for dim in group) for group in groups_of(reshape))
    return sizes.memo[key]


def _shape_operand(reshape: ir.Operation, position: int, sizes: Sizes) -> Shape:
    maker = defining_op(reshape.operands[1])
    entries = shaped_type(reshape.result).shape
    if maker is not None and maker.name == "tensor.from_elements":
        # ONNX's -1 may be left where the type gives the size, which is all that IREE reads.
        stated = zip(map(sizes.of, maker.operands), entries, strict=True)
        return tuple(Size(entry) if size == Size(-1) and entry != DYNAMIC else size for size, entry in stated)
    if maker is not None and maker.name == "arith.constant":
        constant = maker.attributes["value"]
        if isinstance(constant, ir.DenseIntElementsAttr):
            entries = [constant[dim] for dim in range(len(constant))]
    return tuple(
        sizes.define(ShapeEntry(reshape, dim), position - 1) if entry == DYNAMIC else Size(entry)
        for dim, entry in enumerate(entries)
    )


def build_reshape(
    name: str, value: ir.Value, start: Shape, goal: Shape, type_: ir.ShapedType, build: Builder
) -> ir.Operation:
    """One op that takes `value` from the shape `start` to `goal`."""
    operands, attributes = [value], {}
    if name == EXPAND:
        operands += build.dynamic_sizes(goal)
        groups = groups_attribute(reassociation(goal, start) or [])
        attributes = {"reassociation": groups, "static_output_shape": i64_array(type_.shape)}
    elif name == COLLAPSE:
        attributes = {"reassociation": groups_attribute(reassociation(start, goal) or [])}
    elif name == FLOW_RESHAPE:
        before, after = build.dynamic_sizes(start, shaped_type(value)), build.dynamic_sizes(goal, type_)
        operands += before + after
        attributes = segment_sizes(1, len(before), len(after))
    return build.create(name, type_, operands, attributes)
