"""Layers of bytes with scales and zero points, and weights of 4 or 8 bits with a scale for each block."""

from programs import producers
from programs.reshapes import collapse
from programs.values import Dim

from groups.contractions import Images, multiply
from groups.epilogues import arith, converted, elementwise, whole
from groups.views import mapped, operand, padded, stored, weight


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


def _dequantized(builder, codes, channels=()):
    """The zero point is a number or a tensor. It and the scale may vary along the dims `channels`."""
    choose, dims = builder.choose, [codes.dims[x] for x in channels]
    extension, kind = choose.one_of(("extui", "extsi")), "constant" if channels else "argument"
    middle = 128 * (extension == "extui")
    number = choose.one_of((middle, middle, middle - 128, middle + 127, middle + 3, None))
    inputs = [whole(codes), (stored(builder, kind, dims, "f32"), channels)]
    inputs += [(stored(builder, kind, dims, "i8"), channels)] if number is None else []

    def body(code, scale, zero=None):
        zero = converted(builder, zero, "i8", "i32", extension) if zero else number
        centered = arith(builder, "subi", "i32", converted(builder, code, "i8", "i32", extension), zero)
        return arith(builder, "mulf", "f32", converted(builder, centered, "i32", "f32"), scale)

    builder.rounds = True
    return elementwise(builder, inputs, body, "f32")


def _byte_weight(builder, dims, columns=0):
    """One of 7 bits may get an instruction that would saturate with more."""
    kind = builder.choose.one_of(("constant", "resource", "resource", "parameter", "argument"))
    codes = stored(builder, kind, dims, "i8")
    if builder.choose.chance(20):
        codes = mapped(builder, codes, f"shrsi {{0}}, {builder.number('i8', 1).name}")
    return _dequantized(builder, codes, builder.choose.one_of(([columns], [])))


def linear(builder):
    choose = builder.choose
    columns, depth = (Dim(choose.one_of(x)) for x in ((37, 16, 64, 3), (70, 32, 19, 260)))
    left = _dequantized(builder, builder.argument([builder.free(25, 1, 3, 50), depth], "i8"))
    if choose.chance(40):
        right = _byte_weight(builder, [depth, columns], 1), [2, 1]
    else:
        right = _byte_weight(builder, [columns, depth]), [1, 2]
    return multiply(builder, [(left, [0, 2]), right], [left.dims[0], columns], [2])


def convolution(builder):
    choose, images = builder.choose, Images(range(2, 4), 1)
    channels, outputs, width = map(choose.one_of, ((8, 3, 18, 32), (20, 8, 33), (3, 1)))
    dims = [Dim(1), Dim(channels), builder.free(9, 12), builder.free(12, 7)]
    image = _dequantized(builder, builder.argument(dims, "i8"))
    if width > 1:
        image = padded(builder, image, dict.fromkeys(images.places, (1, 1)), choose.one_of((0, 0, 0, 3)))
    steps = dict.fromkeys(images.places, (width, choose.one_of((1, 2)), 1))
    image, dims, access, window = images.windows(builder, image, steps)
    if width > 1 and choose.chance(40):
        filter_ = _byte_weight(builder, [Dim(channels), *window.values()])
        return multiply(builder, [(image, access), (filter_, [1, *window])], dims, list(window))
    dims[1], access[1] = Dim(outputs), 6
    filter_ = _byte_weight(builder, [dims[1], Dim(channels), *window.values()])
    return multiply(builder, [(image, access), (filter_, [1, 6, *window])], dims, [6, *window])
