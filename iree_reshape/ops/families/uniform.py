"""Tensors whose elements are all alike: empties, fills and splats. They can be made again in any shape."""

from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Shape, product
from iree_reshape.mlir.attributes import attributes_of, other_attributes, segment_sizes, set_attributes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type, tensor_type
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops.attributes import why_not_rebuilt
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.spelling import add_body
from iree_reshape.ops.catalog import CONSTANT, EMPTY, FILL

_SPLATS = ("tensor.splat", "flow.tensor.splat")


def is_uniform(op: ir.Operation | None) -> bool:
    if op is None:
        return False
    name = op.name
    if name == CONSTANT:
        # The bindings can't read complex elements.
        if isinstance(shaped_type(op.result).element_type, ir.ComplexType):
            return False
        constant = op.attributes["value"]
        return isinstance(constant, ir.DenseElementsAttr) and constant.is_splat
    return not why_fill_is_kept(op) if name == FILL else name == EMPTY or name in _SPLATS


def why_fill_is_kept(fill: ir.Operation) -> Refusal | None:
    others = other_attributes(fill, ["operandSegmentSizes"])
    return why_not_rebuilt(others, shaped_type(fill.result).rank) if others else None


def is_better_remade(op: ir.Operation, start: Shape, goal: Shape) -> bool:
    """A constant has a static shape, so it is reshaped to a dynamic one where that is possible."""
    is_static = all(size.static is not None for size in goal)
    return op.name != CONSTANT or is_static or product(start) != product(goal)


def remake(op: ir.Operation, shape: Shape, build: Builder) -> ir.Operation:
    """The same contents in another shape, with the same attributes."""
    type_, attributes = tensor_type(shape, shaped_type(op.result).element_type), attributes_of(op)
    if op.name == CONSTANT:
        element = op.attributes["value"].get_splat_value()
        if type_.has_static_shape:
            splat = ir.DenseElementsAttr.get_splat(type_, element)
            return build.create(CONSTANT, type_, attributes=attributes | {"value": splat})
        value = build.create(CONSTANT, type_.element_type, attributes=attributes | {"value": element}).result
        return build_fill(value, build.empty(shape, type_.element_type), build)
    if op.name != FILL:
        return build.create(
            op.name, type_, [*list(op.operands)[: op.name != EMPTY], *build.dynamic_sizes(shape)], attributes
        )
    init, old_init = build.create(EMPTY, type_, build.dynamic_sizes(shape)), defining_op(op.operands[1])
    if old_init is not None and old_init.name == EMPTY:
        set_attributes(init, attributes_of(old_init))
    fill = build.clone(op)
    fill.operands[1] = init.result
    fill.result.set_type(type_)
    return fill


def build_fill(value: ir.Value, init: ir.Value, build: Builder) -> ir.Operation:
    fill = build.create(FILL, init.type, [value, init], segment_sizes(1, 1), regions=1)
    arguments, end = add_body(fill, [value.type] * 2, "linalg.yield")
    end.operands[0] = arguments[0]
    return fill
