"""Sees through the 32-bit arithmetic in a tensor.reshape's shape.

    reshape %x(from_elements(i32(b) * i32(s), 3, 4)) : ?x?x12 -> ?x3x4

A product that has wrapped around is no size, or is smaller than the true one. So if the true products hold
just the source's elements, none has wrapped: the result would be too small. The exception is a tensor with no
elements and a size of 2^31 or more, which is taken not to occur.
"""

from iree_reshape.core.size import Shape, Size, product
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.scalars import width
from iree_reshape.ops.catalog import FROM_ELEMENTS

_MAX_DEPTH = 6


def relate_narrow_shape(shape: ir.Value, source: Shape, sizes: Sizes) -> None:
    maker = defining_op(shape)
    if maker is None or maker.name != FROM_ELEMENTS or width(shaped_type(shape).element_type) != 32:
        return
    resolve = sizes.facts.resolve
    true = [_unwrapped(entry, sizes, _MAX_DEPTH) for entry in maker.operands]
    # Only the sizes of the source are known not to be negative.
    if all(size.coefficient > 0 for size in true) and resolve(product(true)) == resolve(product(source)):
        sizes.equate(list(map(sizes.of, maker.operands)), true)


def _unwrapped(value: ir.Value, sizes: Sizes, depth: int) -> Size:
    op = defining_op(value)
    if op is not None and depth and op.name == "arith.muli":
        return product(_unwrapped(factor, sizes, depth - 1) for factor in op.operands)
    is_cut = op is not None and op.name in ("arith.index_cast", "arith.index_castui", "arith.trunci")
    return sizes.of(
        op.operands[0] if op is not None and is_cut and width(op.operands[0].type) == 64 else value
    )
