"""Tensor types, to and from plain Python."""

from collections.abc import Callable
from operator import attrgetter
from typing import TypeGuard

from iree_reshape.core.graph import Element
from iree_reshape.core.size import Shape
from iree_reshape.mlir.bindings import ir

DYNAMIC: int = ir.ShapedType.get_dynamic_size()

shaped_type: Callable[[ir.Value], ir.ShapedType] = attrgetter("type")
"""The type of a value that is known to be shaped. It checks nothing."""


def is_plain_tensor(type_: ir.Type) -> TypeGuard[ir.RankedTensorType]:
    return isinstance(type_, ir.RankedTensorType) and type_.encoding is None


def static_shape(shape: Shape) -> list[int]:
    return [DYNAMIC if (number := size.static) is None else number for size in shape]


def tensor_type(shape: Shape, element: ir.Type) -> ir.RankedTensorType:
    """As static as `shape` allows."""
    return ir.RankedTensorType.get(static_shape(shape), element)


def bit_width(element: ir.Type) -> int | None:
    if isinstance(element, ir.ComplexType):
        part = bit_width(element.element_type)
        return part and 2 * part
    return element.width if isinstance(element, ir.IntegerType | ir.FloatType) else None


def read_element(type_: ir.Type) -> Element:
    element = Element("other", bit_width(type_) or 0, type_, str(type_))
    if isinstance(type_, ir.IntegerType):
        return element._replace(kind="signless" if type_.is_signless else "signed")
    if isinstance(type_, ir.IndexType):
        return element._replace(kind="index")
    if isinstance(type_, ir.ComplexType):
        return element._replace(kind="complex")
    return element._replace(kind="float") if isinstance(type_, ir.FloatType) else element


def element_type(element: Element) -> ir.Type:
    return ir.Type.parse(element.name) if element.type is None else element.type
