"""IREE reads the wrong elements for a slice that starts inside a byte. So such a slice is taken from bytes.

Before: %s = extract_slice %x[3] : i4
After:  %w = barrier(extui %x) : i8;  %t = extract_slice %w[3];  %s = trunci %t : i4
"""

from collections.abc import Sequence

from iree_reshape.core.size import Size, cuts_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.spelling import apply, before, dynamic_dims, generic
from iree_reshape.ops.catalog import EMPTY
from iree_reshape.ops.families.barriers import pass_through_barrier
from iree_reshape.ops.maps import maps_attribute
from iree_reshape.targets.backends import is_sub_byte, why_inside_byte


def slice_bytes_instead(ops: Sequence[ir.Operation]) -> int:
    slices = [op for op in ops if op.name == "tensor.extract_slice" and _starts_inside_a_byte(op)]
    for op in slices:
        narrow, byte = shaped_type(op.result), ir.IntegerType.get_signless(8)
        with before(op):
            of_bytes = op.clone().operation
            with before(of_bytes):
                of_bytes.operands[0] = _converted("arith.extui", op.operands[0], byte)
            of_bytes.result.set_type(ir.RankedTensorType.get(narrow.shape, byte))
            pass_through_barrier(of_bytes.operands[0], of_bytes)
            op.result.replace_all_uses_with(_converted("arith.trunci", of_bytes.result, narrow.element_type))
        op.erase()
    return len(slices)


def _starts_inside_a_byte(op: ir.Operation) -> bool:
    sizes = Sizes({})
    element = sizes.element(op.operands[0])
    if element is None or element.kind != "signless" or not is_sub_byte(element):
        return False
    offsets = sizes.mixed(op.attributes["static_offsets"], iter(list(op.operands)[1:]))
    starts = map(Size.times, offsets, cuts_of(sizes.shape(op.operands[0]))[1:])
    return why_inside_byte(element, starts) is not None


def _converted(name: str, tensor: ir.Value, element: ir.Type) -> ir.Value:
    shape = shaped_type(tensor).shape
    init = apply(EMPTY, ir.RankedTensorType.get(shape, element), *dynamic_dims(tensor))
    maps = maps_attribute(len(shape), [range(len(shape))] * 2)
    return generic([tensor, init], maps, [False] * len(shape), lambda x, _: apply(name, element, x))
