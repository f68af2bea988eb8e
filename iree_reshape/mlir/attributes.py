"""Attributes and affine expressions, to and from plain Python."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from iree_reshape.mlir.bindings import ir
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InputError


def i64(value: int) -> ir.Attribute:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(64), value)


def i64_array(values: Iterable[int]) -> ir.Attribute:
    return ir.DenseI64ArrayAttr.get(list(values))


def i64_list(values: Iterable[int]) -> ir.Attribute:
    """`[1, 2]`, where `i64_array` gives `array<i64: 1, 2>`."""
    return ir.ArrayAttr.get([i64(value) for value in values])


def segment_sizes(*counts: int) -> dict[str, ir.Attribute]:
    return {"operandSegmentSizes": ir.DenseI32ArrayAttr.get(list(counts))}


def groups_attribute(groups: Sequence[Sequence[int]]) -> ir.Attribute:
    return ir.ArrayAttr.get([i64_list(group) for group in groups])


def groups_of(reshape: ir.Operation) -> list[list[int]]:
    return [[dim.value for dim in group] for group in reshape.attributes["reassociation"]]


def attributes_of(op: ir.Operation) -> dict[str, ir.Attribute]:
    attributes, found = op.attributes, {}
    for named in (attributes[number] for number in range(len(attributes))):
        try:
            repr(named)  # `named.name` would abort the process where this raises.
        except RuntimeError:
            message = f"{op.name} has an attribute whose name is not UTF-8"
            raise InputError(Diagnostic("error", message, Position.of(op.location))) from None
        found[named.name] = named.attr
    return found


def optional_attribute(op: ir.Operation, name: str) -> Any | None:
    return op.attributes[name] if name in op.attributes else None  # noqa: SIM401 (no get in IREE 3.10)


_AFFINE_KINDS = ("Dim", "Constant", "Symbol", "Add", "Mul", "Mod", "FloorDiv", "CeilDiv")


def downcast(expr: ir.AffineExpr) -> ir.AffineExpr:
    """IREE 3.10 gives every expression the base class."""
    if type(expr) is not ir.AffineExpr:
        return expr
    kinds = (getattr(ir, f"Affine{kind}Expr") for kind in _AFFINE_KINDS)
    return next(kind(expr) for kind in kinds if kind.isinstance(expr))


def other_attributes(op: ir.Operation, known: Collection[str]) -> dict[str, ir.Attribute]:
    """Those that are not `known`. Most ops have none, and finding that out is quick."""
    attributes = op.attributes
    if len(attributes) == sum(map(attributes.__contains__, known)):
        return {}
    return {name: attribute for name, attribute in attributes_of(op).items() if name not in known}


def set_attributes(op: ir.Operation, attributes: Mapping[str, ir.Attribute]) -> None:
    for name, attribute in attributes.items():
        op.attributes[name] = attribute


def is_resource(attribute: ir.Attribute) -> bool:
    """The bindings give a `dense_resource` as a plain `Attribute`, so `isinstance` does not see it."""
    try:
        ir.DenseResourceElementsAttr(attribute)
    except ValueError:
        return False
    return True


def number_attribute(value: float, type_: ir.Type) -> ir.Attribute:
    is_float = isinstance(type_, ir.FloatType)
    return ir.FloatAttr.get(type_, value) if is_float else ir.IntegerAttr.get(type_, int(value))
