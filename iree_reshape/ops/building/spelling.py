"""Writes ops at the current insertion point and location. A planned rewrite uses a `Builder` instead.

with before(op):
    twice = apply("arith.mulf", x.type, x, number(2, x.type))
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from iree_reshape.mlir.attributes import number_attribute, segment_sizes
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import DYNAMIC, bit_width, shaped_type
from iree_reshape.ops.catalog import CONSTANT, DIM, GENERIC, LOOP_INDICES


@contextmanager
def before(op: ir.Operation, location: ir.Location | None = None) -> Iterator[None]:
    with ir.InsertionPoint(op), location or op.location:
        yield


def element_of(value: ir.Value) -> ir.Type:
    return value.type.element_type if isinstance(value.type, ir.ShapedType) else value.type


def apply(name: str, type_: ir.Type, /, *operands: ir.Value, **attributes: ir.Attribute) -> ir.Value:
    return ir.Operation.create(name, [type_], list(operands), attributes).result


def number(value: float, type_: ir.Type) -> ir.Value:
    return apply(CONSTANT, type_, value=number_attribute(value, type_))


def convert(value: ir.Value, type_: ir.Type) -> ir.Value:
    """Between two floats, or between two signed integers."""
    if value.type == type_:
        return value
    if ir.IndexType.get() in (value.type, type_):
        return apply("arith.index_cast", type_, value)
    old, new = bit_width(value.type) or 0, bit_width(type_) or 0
    if not isinstance(type_, ir.FloatType):
        return apply("arith.extsi" if old < new else "arith.trunci", type_, value)
    if old == new:
        return convert(convert(value, ir.Type.parse("f32")), type_)
    return apply("arith.extf" if old < new else "arith.truncf", type_, value)


def dim(tensor: ir.Value, which: int) -> ir.Value:
    return apply(DIM, ir.IndexType.get(), tensor, number(which, ir.IndexType.get()))


def dynamic_dims(tensor: ir.Value) -> list[ir.Value]:
    return [dim(tensor, which) for which, size in enumerate(shaped_type(tensor).shape) if size == DYNAMIC]


def inline(
    ops: Iterable[ir.Operation], values: dict[ir.Value, ir.Value], loop_index: Callable[[int], ir.Value]
) -> None:
    """Copies the ops of a body. `values` has what stands for its arguments, and gains the copies' results."""
    for op in ops:
        if op.name in LOOP_INDICES:
            values[op.result] = loop_index(op.attributes["dim"].value)
            continue
        copy = op.clone().operation
        for user in nested_ops(copy):
            for place, operand in enumerate(user.operands):
                user.operands[place] = values.get(operand, operand)
        values.update(zip(op.results, copy.results, strict=True))


def add_body(
    op: ir.Operation, types: Sequence[ir.Type], terminator: str
) -> tuple[list[ir.Value], ir.Operation]:
    """Its arguments, and its terminator, which for now yields the last of them."""
    block = ir.Block.create_at_start(op.regions[0], list(types), [op.location] * len(types))
    arguments: list[ir.Value] = list(block.arguments)
    end = ir.Operation.create(terminator, [], arguments[-1:], loc=op.location, ip=ir.InsertionPoint(block))
    return arguments, end


def iterator_types(roles: Iterable[str]) -> ir.Attribute:
    # The bindings have no constructor for this enum, and its syntax is the same in every release.
    return ir.ArrayAttr.get([ir.Attribute.parse(f"#linalg.iterator_type<{role}>") for role in roles])


def generic(
    operands: Sequence[ir.Value], maps: ir.Attribute, is_summed: Sequence[bool], body: Callable[..., ir.Value]
) -> ir.Value:
    """The last operand is the init. `body` gets an element of each."""
    roles = ("reduction" if summed else "parallel" for summed in is_summed)
    attributes = segment_sizes(len(operands) - 1, 1)
    attributes |= {"indexing_maps": maps, "iterator_types": iterator_types(roles)}
    op = ir.Operation.create(GENERIC, [operands[-1].type], list(operands), attributes, regions=1)
    arguments, end = add_body(op, list(map(element_of, operands)), "linalg.yield")
    with before(end):
        end.operands[0] = body(*arguments)
    return op.result
