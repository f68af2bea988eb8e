"""The ops that only change a tensor's shape: what each makes, and what it asserts."""

from iree_reshape.bridge.blocks import defining_op
from iree_reshape.bridge.recipes import ShapeEntry
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.graph import Via
from iree_reshape.core.size import Shape, Size, extent, product
from iree_reshape.mlir.attributes import groups_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC

EXPAND = "tensor.expand_shape"
COLLAPSE = "tensor.collapse_shape"
FLOW_RESHAPE = "flow.tensor.reshape"

KINDS = {
    EXPAND: Via.GROUPED,
    COLLAPSE: Via.GROUPED,
    "tensor.cast": Via.CAST,
    FLOW_RESHAPE: Via.FLOW,
    "tensor.reshape": Via.OPAQUE,
}


def before_reshapes(value: ir.Value) -> ir.Value:
    while (op := defining_op(value)) is not None and op.name in KINDS:
        value = op.operands[0]
    return value


def read_reshape(op: ir.Operation, position: int, sizes: Sizes) -> None:
    name, (value, *rest), result = op.name, op.operands, op.result
    source = sizes.shape(value)
    if name == "tensor.cast":
        sizes.declare(result, source)
    elif name == COLLAPSE:
        sizes.declare(result, tuple(product(source[dim] for dim in group) for group in groups_of(op)))
    elif name == EXPAND:
        shape = sizes.declare(result, sizes.mixed(op.attributes["static_output_shape"], iter(rest)))
        sizes.equate(source, [product(shape[dim] for dim in group) for group in groups_of(op)])
    else:
        if name == FLOW_RESHAPE:
            dynamic = iter(rest)
            sizes.equate(source, tuple(map(extent, sizes.mixed(value.type.shape, dynamic))))
            stated = sizes.mixed(result.type.shape, dynamic)
        else:
            stated = _shape_operand(op, position, sizes)
        sizes.equate([product(source)], [product(sizes.declare(result, stated))])


def _shape_operand(reshape: ir.Operation, position: int, sizes: Sizes) -> Shape:
    maker = defining_op(reshape.operands[1])
    if maker is not None and maker.name == "tensor.from_elements":
        return tuple(map(sizes.of, maker.operands))
    entries = reshape.result.type.shape
    if maker is not None and maker.name == "arith.constant":
        constant = maker.attributes["value"]
        if isinstance(constant, ir.DenseIntElementsAttr):
            entries = [constant[dim] for dim in range(len(constant))]
    return tuple(
        sizes.define(ShapeEntry(reshape, dim), position - 1) if entry == DYNAMIC else Size(entry)
        for dim, entry in enumerate(entries)
    )
