"""Tensor types, to and from plain Python."""

from iree_reshape.core.size import Shape
from iree_reshape.mlir.bindings import ir

DYNAMIC: int = ir.ShapedType.get_dynamic_size()


def is_plain_tensor(type_: ir.Type) -> bool:
    return isinstance(type_, ir.RankedTensorType) and type_.encoding is None


def static_shape(shape: Shape) -> list[int]:
    return [DYNAMIC if (number := size.static) is None else number for size in shape]


def tensor_type(shape: Shape, element: ir.Type) -> ir.Type:
    """As static as `shape` allows."""
    return ir.RankedTensorType.get(static_shape(shape), element)


def bit_width(element: ir.Type) -> int | None:
    if isinstance(element, ir.ComplexType):
        part = bit_width(element.element_type)
        return part and 2 * part
    return element.width if isinstance(element, ir.IntegerType | ir.FloatType) else None
