"""Weights of 4 or 8 bits with a scale for each block, spelled out with shifts and masks."""

from programs import producers
from programs.reshapes import collapse
from programs.values import Dim

from groups.contractions import multiply
from groups.epilogues import arith, converted, elementwise, whole
from groups.views import operand, weight


def _nibbles(builder, packed):
    """Each byte holds two, and the low one comes first."""
    loops, empty = range(packed.rank + 1), builder.empty([*packed.dims, Dim(2)], "i8")

    def body(byte, _):
        half = builder.op(
            f"arith.index_cast {builder.op(f'linalg.index {packed.rank} : index')} : index to i8"
        )
        shifted = arith(builder, "shrui", "i8", byte, arith(builder, "muli", "i8", half, 4))
        return [arith(builder, "andi", "i8", shifted, 15)]

    pairs = producers.generic(builder, loops, (), [whole(packed)], [(empty, loops)], body)[0]
    return collapse(builder, pairs, [[0], [1], [2, 3]])


def blockwise(builder):
    choose = builder.choose
    columns, blocks, size = (Dim(choose.one_of(x)) for x in ((16, 37, 64, 1), (1, 2, 5), (32, 16, 64)))
    has_nibbles = not choose.chance(30)
    codes = weight(builder, [columns, blocks, Dim(size.size // (1 + has_nibbles))], "i8")
    codes = _nibbles(builder, codes) if has_nibbles else codes
    inputs = [whole(codes), (weight(builder, [columns, blocks], "f32"), [0, 1])]
    inputs += [(weight(builder, [columns, blocks], "i8"), [0, 1])] if choose.chance(40) else []

    def dequantized(code, scale, zero=None):
        zero = converted(builder, zero, "i8", "f32", "uitofp") if zero else 8 if has_nibbles else 128
        centered = arith(builder, "subf", "f32", converted(builder, code, "i8", "f32", "uitofp"), zero)
        return arith(builder, "mulf", "f32", centered, scale)

    right = collapse(builder, elementwise(builder, inputs, dequantized, "f32"), [[0], [1, 2]])
    left = operand(builder, [builder.free(1, 1, 2, 4, 25), right.dims[1]], "f32", 1)
    builder.rounds = True
    return multiply(builder, [(left, [0, 2]), (right, [1, 2])], [left.dims[0], columns], [2])
