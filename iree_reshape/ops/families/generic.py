"""Builds linalg.generic: its maps and iterators, and the linalg ops that a plan adds."""

from collections.abc import Sequence
from functools import cache

from iree_reshape.core.expr import Expr, substitute
from iree_reshape.core.graph import Node, Operand
from iree_reshape.core.nest import Dims, Kind, Loop
from iree_reshape.core.size import Size
from iree_reshape.mlir.attributes import segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.expressions import ExprBuilder, index_op
from iree_reshape.ops.building.spelling import add_body, iterator_types
from iree_reshape.ops.catalog import EXTRACT, GENERIC, LINALG_INDEX
from iree_reshape.ops.family import creates
from iree_reshape.ops.maps import maps_attribute

MMT4D, BATCH_MMT4D = "linalg.mmt4d", "linalg.batch_mmt4d"


def structure(loops: Sequence[Loop], operands: Sequence[Dims], build: Builder) -> dict[str, ir.Attribute]:
    """The `indexing_maps` and `iterator_types`. Pseudo-loops become expressions in the maps."""
    key = tuple(loops), tuple(operands)
    if key not in build.memo:
        build.memo[key] = _new_structure(loops, operands)
    return build.memo[key]


def _new_structure(loops: Sequence[Loop], operands: Sequence[Dims]) -> dict[str, ir.Attribute]:
    real = [number for number, loop in enumerate(loops) if loop.access is None]
    numbers = {number: place for place, number in enumerate(real)}
    maps = [[substitute(_index(loops, loop), numbers) for loop in dims] for dims in operands]
    iterators = iterator_types(loops[number].role for number in real)
    return {"indexing_maps": maps_attribute(len(real), maps), "iterator_types": iterators}


@creates(Kind.LINALG, Kind.MMT4D)
def _create(node: Node, values: Sequence[ir.Value], result: ir.ShapedType, build: Builder) -> ir.Operation:
    """An input whose indices are loops and constants gets a map. Any other is read with tensor.extract.

    A reduction's last input is its init. An elementwise op has none, and gets an empty.
    """
    assert node.body is not None
    mapped = [operand for operand in node.inputs if _fits_a_map(node, operand)]
    operands, dims = [values[x.number] for x in mapped], [x.dims for x in mapped]
    if not node.has_reduction:
        operands.append(build.empty(node.results[0].shape, result.element_type))
        dims.append(node.results[0].dims)
    name, attributes = GENERIC, segment_sizes(len(operands) - 1, 1)
    if node.kind is Kind.MMT4D:
        name = MMT4D if result.rank == 4 else BATCH_MMT4D
    else:
        attributes |= structure(node.loops, dims, build)
    generic = build.create(name, result, operands, attributes, regions=1)
    arguments, yield_ = add_body(generic, [shaped_type(x).element_type for x in operands], "linalg.yield")

    @cache
    def element(number: int) -> ir.Value:
        operand, tensor = node.inputs[number], values[number]
        if operand in mapped:
            return arguments[mapped.index(operand)]
        indices = [exprs.index(_index(node.loops, loop)) for loop in operand.dims]
        type_ = shaped_type(tensor).element_type
        return build.create(EXTRACT, type_, [tensor, *indices], before=yield_).result

    exprs = ExprBuilder(build, yield_, index_op(LINALG_INDEX, build, yield_), element)
    yield_.operands[0] = exprs.value(node.body, result.element_type)
    # Behind the constants that were made for its body.
    build.move_here(generic)
    return generic


def _index(loops: Sequence[Loop], loop: int) -> Expr:
    access = loops[loop].access
    return loop if access is None else access


def _fits_a_map(node: Node, operand: Operand) -> bool:
    indices = (_index(node.loops, loop) for loop in operand.dims)
    return all(isinstance(x, int) or (isinstance(x, Size) and x.static is not None) for x in indices)
