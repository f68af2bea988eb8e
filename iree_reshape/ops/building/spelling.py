"""Writes generics and scalar ops at the current insertion point, to spell out an op that is not planned."""

from collections.abc import Callable, Sequence

from iree_reshape.mlir.attributes import segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.catalog import CONSTANT
from iree_reshape.ops.families.generic import GENERIC, iterator_types


def element_of(value: ir.Value) -> ir.Type:
    return value.type.element_type if isinstance(value.type, ir.ShapedType) else value.type


def apply(name: str, type_: ir.Type, *operands: ir.Value) -> ir.Value:
    return ir.Operation.create(name, [type_], list(operands)).result


def number(value: float, type_: ir.Type) -> ir.Value:
    is_float = isinstance(type_, ir.FloatType)
    attribute = ir.FloatAttr.get(type_, value) if is_float else ir.IntegerAttr.get(type_, int(value))
    return ir.Operation.create(CONSTANT, [type_], attributes={"value": attribute}).result


def generic(
    operands: Sequence[ir.Value], maps: ir.Attribute, is_summed: Sequence[bool], body: Callable[..., ir.Value]
) -> ir.Value:
    """The last operand is the init. `body` gets an element of each."""
    roles = ("reduction" if summed else "parallel" for summed in is_summed)
    attributes = segment_sizes(len(operands) - 1, 1)
    attributes |= {"indexing_maps": maps, "iterator_types": iterator_types(roles)}
    op = ir.Operation.create(GENERIC, [operands[-1].type], list(operands), attributes, regions=1)
    types = list(map(element_of, operands))
    block = ir.Block.create_at_start(op.regions[0], types, [op.location] * len(types))
    with ir.InsertionPoint(block):
        ir.Operation.create("linalg.yield", operands=[body(*block.arguments)])
    return op.result
