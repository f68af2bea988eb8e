"""Computes shapes with scalars, where the IR computes them with small tensors.

    %s = from_elements %n, %c6
    %h = extract_slice %s[0] [1]               %m = muli %n, %c2
    %d = generic(%h) { muli %in, %c2 }    =>   %t = from_elements %m, %c3
    %t = concat %d, dense<3>                   %r = reshape %x(%t)
    %r = reshape %x(%t)

IREE would run each tensor op on the device, and wait for it to load the sizes. A `tensor.extract` from such a
tensor becomes a scalar too, and the arithmetic on such scalars is folded. The new ops stand where the tensor
ops did, so they run only when those would.
"""

from collections.abc import Iterator, Mapping, Sequence

from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.globals import constant_loads
from iree_reshape.ops.analysis.small_tensors import SmallTensors, is_small
from iree_reshape.ops.building import scalars
from iree_reshape.ops.building.spelling import apply, before
from iree_reshape.ops.families.reshapes import RESHAPE

Pinned = Mapping[ir.Operation, Refusal]

# The operand that each of them reads on the host.
_READERS = {catalog.EXTRACT: 0, RESHAPE: 1}


def scalarize_shapes(module: ir.Module, ops: Sequence[ir.Operation], pinned: Pinned) -> list[ir.Value]:
    """`ops` are in program order. Returns the values that may be left without a use."""
    candidates, interpreter = _interpret(module, ops, pinned)
    readers = {op for op in candidates if not _unknown_to(op, interpreter)}
    if not readers:
        return []
    replaced: dict[ir.Value, ir.Value] = {}
    shapes: list[ir.Value] = []
    for op in ops:
        if op.name == RESHAPE:
            shapes += [_renew_shape(op, interpreter)] if op in readers else ()
        elif op.name != catalog.CONSTANT and len(op.results) == 1 and op.result in interpreter.scalars:
            replaced[op.result] = scalars.build(interpreter.scalar(op.result), op)
    for old, new in replaced.items():
        old.replace_all_uses_with(new)
    return [*replaced, *replaced.values(), *shapes]


def stuck_shapes(module: ir.Module, ops: Sequence[ir.Operation], pinned: Pinned) -> Iterator[Stuck]:
    readers, interpreter = _interpret(module, ops, pinned)
    for op in readers:
        if unknown := _unknown_to(op, interpreter):
            yield Stuck(op, unknown.blocker or op, unknown.refusal)


def _interpret(
    module: ir.Module, ops: Sequence[ir.Operation], pinned: Pinned
) -> tuple[list[ir.Operation], SmallTensors]:
    """Also gives the ops that read a shape on the host. Without any, nothing is run."""
    loaded = constant_loads(module, ops, lambda type_: bool(scalars.width(type_)) or is_small(type_))
    readers = [*filter(_reads_computed_tensor, ops), *(op for op in loaded if scalars.width(op.result.type))]
    interpreter = SmallTensors(pinned, loaded)
    for op in ops if readers else ():
        interpreter.visit(op)
    return readers, interpreter


def _unknown_to(reader: ir.Operation, interpreter: SmallTensors) -> scalars.Unknown | None:
    if reader.name == RESHAPE:
        return scalars.first_unknown(interpreter.elements(reader.operands[1]))
    is_extract = reader.name == catalog.EXTRACT
    return scalars.first_unknown([interpreter.extract(reader, reader)]) if is_extract else None


def _reads_computed_tensor(op: ir.Operation) -> bool:
    if (name := op.name) not in _READERS:
        return False
    tensor = op.operands[_READERS[name]]
    maker = defining_op(tensor)
    if maker is None or (name == RESHAPE and maker.name in (catalog.FROM_ELEMENTS, catalog.CONSTANT)):
        return False
    return is_small(tensor.type) and (name != RESHAPE or DYNAMIC not in shaped_type(tensor).shape)


def _renew_shape(reshape: ir.Operation, interpreter: SmallTensors) -> ir.Value:
    """Returns the old one."""
    old = reshape.operands[1]
    values = [scalars.build(entry, reshape) for entry in interpreter.elements(old)]
    with before(reshape):
        reshape.operands[1] = apply(catalog.FROM_ELEMENTS, old.type, *values)
    return old
