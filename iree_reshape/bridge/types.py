"""Tensor types and attributes, to and from plain Python."""

from collections.abc import Iterable, Sequence

from iree_reshape.bindings import ir
from iree_reshape.core.size import Shape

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


def i64(value: int) -> ir.Attribute:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(64), value)


def i64_array(values: Iterable[int]) -> ir.Attribute:
    return ir.DenseI64ArrayAttr.get(list(values))


def segment_sizes(*counts: int) -> dict[str, ir.Attribute]:
    return {"operandSegmentSizes": ir.DenseI32ArrayAttr.get(list(counts))}


def groups_attribute(groups: Sequence[Sequence[int]]) -> ir.Attribute:
    return ir.ArrayAttr.get([ir.ArrayAttr.get([i64(dim) for dim in group]) for group in groups])


def groups_of(reshape: ir.Operation) -> list[list[int]]:
    return [[dim.value for dim in group] for group in reshape.attributes["reassociation"]]


def attributes_of(op: ir.Operation) -> dict[str, ir.Attribute]:
    attributes = op.attributes
    return {named.name: named.attr for named in (attributes[i] for i in range(len(attributes)))}


_AFFINE_KINDS = ("Dim", "Constant", "Symbol", "Add", "Mul", "Mod", "FloorDiv", "CeilDiv")


def downcast(expr: ir.AffineExpr) -> ir.AffineExpr:
    """IREE 3.10 gives every expression the base class."""
    if type(expr) is not ir.AffineExpr:
        return expr
    kinds = (getattr(ir, f"Affine{kind}Expr") for kind in _AFFINE_KINDS)
    return next(kind(expr) for kind in kinds if kind.isinstance(expr))


def defining_op(value: ir.Value) -> ir.Operation | None:
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def body_of(op: ir.Operation) -> ir.Block:
    return op.regions[0].blocks[0]
