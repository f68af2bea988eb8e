"""Contractions, convolutions and poolings."""

from dataclasses import dataclass
from math import inf

from programs import producers
from programs.reshapes import collapse, expand
from programs.values import Dim

from groups.builder import FLOATS
from groups.epilogues import arith, converted, scaled
from groups.views import inserted, operand, padded, weight

# The sizes that the rows, the columns and the depth may have.
SHAPES = {
    "plain": ((7, 16, 25, 50), (16, 24, 37, 64, 100), (8, 19, 32, 70)),
    "tiny": ((1, 2, 3, 4), (1, 2, 3, 5), (1, 2, 3, 4, 7)),
    "thin": ((130, 301), (1, 2, 3), (3, 16, 45)),
    "long": ((13, 30), (17, 64), (2100, 4099)),
    "few rows": ((1, 1, 2, 3), (33, 64, 200), (31, 64, 260)),
    "wide": ((40, 150), (130, 272), (24, 130)),
}
_CHANNELS = (8, 16, 3, 20, 33, 1)


def element_of(builder):
    return builder.choose.one_of(
        ("f32",) * 10 + ("f16", "f16", "bf16", "bf16", "f64", "i8", "i8", "i16", "i32", "i64")
    )


def multiply(builder, inputs, dims, summed):
    """`inputs` pair each factor with its access. The result's loops are 0, 1 and so on."""
    choose, element = builder.choose, inputs[0][0].element
    wider = {"f16": "f32", "bf16": "f32", "i8": "i32", "i16": "i32"}.get(element, element)
    total = wider if choose.chance(70) else element
    kind, kept = "f" if total in FLOATS else "i", range(len(dims))
    widenings = [choose.one_of(("extsi", "extui")) if kind == "i" else None for _ in inputs]

    def body(*values):
        pairs = zip(values, inputs, widenings, strict=False)
        factors = [converted(builder, x, tensor.element, total, name) for x, (tensor, _), name in pairs]
        if element == "i8" and total == "i32":
            zero_points = (choose.one_of((0, 0, 128, -128, 255, 3)) for _ in factors)
            factors = [
                arith(builder, "subi", total, x, y) if y else x
                for x, y in zip(factors, zero_points, strict=True)
            ]
        return [
            arith(builder, f"add{kind}", total, values[-1], arith(builder, f"mul{kind}", total, *factors))
        ]

    if choose.chance(20):
        init = operand(builder, dims, total, 1)
    else:
        init = producers.fill(builder, dims, total, None if choose.chance(15) else 0)
    builder.spend(9)
    order = choose.sometimes_shuffled([*kept, *summed], 15)
    return producers.generic(builder, order, summed, inputs, [(init, kept)], body)[0]


def contraction(builder, source=None, shape=None, width=None):
    """The last dim of `source` is summed."""
    choose = builder.choose
    shape = shape or ("plain" if source else choose.one_of(("plain", "plain", *SHAPES)))
    rows, columns, depth = (builder.free(*sizes) for sizes in SHAPES[shape])
    if source is None:
        batch = [
            builder.free(2, 3, 1, *[150] * (shape == "tiny")) for _ in range(choose.one_of((0, 0, 1, 2)))
        ]
        source = operand(builder, [*batch[: 1 if shape == "long" else 2], rows, depth], element_of(builder))
    elif not source.rank:
        return source
    *outer, n, k = range(source.rank + 1)
    access = choose.shuffled([*(choose.some_of(outer[:-1], 80) if choose.chance(40) else ()), n, k])
    sizes = [*source.dims[:-1], width or columns, source.dims[-1]]
    right = weight(builder, [sizes[loop] for loop in access], source.element)
    inputs = choose.sometimes_shuffled([(source, [*outer, k]), (right, access)], 15)
    return multiply(builder, inputs, [*source.dims[:-1], right.dims[access.index(n)]], [k])


@dataclass(frozen=True)
class Images:
    """Knows which dims of an image are its places and its channels. The first is the batch."""

    places: range
    channels: int

    @staticmethod
    def draw(builder):
        choose = builder.choose
        rank, is_first = choose.one_of((2, 2, 2, 1, 1, 3)), not choose.chance(30)
        kind = Images(range(1 + is_first, 1 + is_first + rank), 1 if is_first else rank + 1)
        sizes = {1: (40, 77, 9), 2: (7, 9, 12, 19, 3), 3: (4, 5, 7)}[rank]
        dims = [builder.free(1, 1, 2), *(builder.free(*sizes) for _ in range(rank))]
        dims.insert(
            kind.channels, builder.free(*_CHANNELS) if choose.chance(20) else Dim(choose.one_of(_CHANNELS))
        )
        return kind, operand(builder, dims, element_of(builder), choose.one_of((0, 0, 1)))

    def convolution(self, builder, image, slide=None, outputs=None):
        image, dims, access, window = slide or self._slide(builder, image, 0)
        at, channel, choose = self.channels, image.rank + len(window), builder.choose
        dims[at], access[at] = Dim(outputs or choose.one_of(_CHANNELS)), channel
        loops = choose.one_of(([at, channel, *window], [*window, channel, at]))
        sizes = {at: dims[at], channel: image.dims[at], **window}
        inputs = [(image, access), (weight(builder, [sizes[x] for x in loops], image.element), loops)]
        return _moderate(builder, multiply(builder, inputs, dims, [channel, *window]))

    def grouped(self, builder, image):
        at, depth = self.channels, image.dims[self.channels]
        if depth.dynamic or not depth.size:
            return self.depthwise(builder, image)
        parts = list(map(Dim, builder.choose.factors(depth.size, 2)))
        # The group is a dim of the result, before its channels.
        split = Images(range(self.places.start + (at == 1), self.places.stop + (at == 1)), at + 1)
        image = expand(builder, image, [parts if x == at else [dim] for x, dim in enumerate(image.dims)])
        image, dims, access, window = split._slide(builder, image, 0)
        channel = image.rank + len(window)
        dims[at + 1], access[at + 1] = Dim(builder.choose.one_of((1, 2, 4, 9))), channel
        filter_ = weight(builder, [*dims[at : at + 2], parts[1], *window.values()], image.element)
        inputs = [(image, access), (filter_, [at, at + 1, channel, *window])]
        result = multiply(builder, inputs, dims, [channel, *window])
        groups = [[x + (x > at)] + [at + 1] * (x == at) for x in range(result.rank - 1)]
        return _moderate(builder, collapse(builder, result, groups))

    def depthwise(self, builder, image):
        image, dims, access, window = self._slide(builder, image, 0)
        filter_ = weight(builder, [image.dims[self.channels], *window.values()], image.element)
        return multiply(builder, [(image, access), (filter_, [self.channels, *window])], dims, list(window))

    def transposed(self, builder, image):
        """As it is imported: a convolution of the image with zeros between its elements."""
        choose = builder.choose
        stride = choose.one_of((2, 2, 3)) if len(self.places) < 3 else 2
        width = choose.between(stride - 1, stride + 2)
        low, high = choose.between(0, width - 1), choose.between(0, width)
        stuffed = self.places[-2:]
        dims = [
            builder.scaled_dim(x, stride, low + high) if n in stuffed else x for n, x in enumerate(image.dims)
        ]
        zeros = producers.fill(builder, dims, image.element, 0)
        image = inserted(builder, image, zeros, stuffed, low, stride)
        return self.convolution(
            builder, image, self.windows(builder, image, dict.fromkeys(stuffed, (width, 1, 1)))
        )

    def pooling(self, builder, image):
        element = image.element
        kinds = (("maximumf", -inf), ("addf", 0), ("minimumf", inf), ("maxnumf", -inf))
        combiner, start = builder.choose.one_of(
            kinds if element in FLOATS else (("maxsi", -128), ("minui", -1), ("addi", 0))
        )
        image, dims, access, window = self._slide(builder, image, start if builder.choose.chance(70) else 1)
        builder.spend(3)
        kept, init = range(image.rank), producers.fill(builder, dims, element, start)
        inputs = [(image, access), (builder.empty(list(window.values()), element), list(window))]

        def body(value, _, total):
            return [arith(builder, combiner, element, total, value)]

        return producers.generic(builder, [*kept, *window], window, inputs, [(init, kept)], body)[0]

    def _slide(self, builder, image, padding):
        choose, steps, amounts = builder.choose, {}, {}
        widths = (3, 3, 1, 2, 5)[: 7 - len(self.places)]
        for place in self.places:
            if not steps or choose.chance(30):
                width, stride, dilation = map(choose.one_of, (widths, (1, 1, 1, 2, 2, 3, 5), (1, 1, 1, 2)))
                is_padded = choose.chance(65)
            reach, dim = (width - 1) * dilation, image.dims[place]
            # IREE mistakes the stride of a dim that the result has just once.
            steps[place] = width, stride if dim.dynamic or dim.size > reach + stride else 1, dilation
            if reach and (is_padded or (not dim.dynamic and dim.size <= reach)):
                amounts[place] = (low := choose.one_of((reach // 2, reach // 2, reach, 0))), reach - low
        for pads in [{x: amounts[x]} for x in amounts] if choose.chance(15) else [amounts] * bool(amounts):
            image = padded(builder, image, pads, padding)
        return self.windows(builder, image, steps)

    def windows(self, builder, image, steps):
        """The image, the result's dims, the image's indices, and the size of each loop of the window."""
        dims, access, window = list(image.dims), list(range(image.rank)), {}
        for loop, (place, (width, stride, dilation)) in enumerate(steps.items(), image.rank):
            dims[place] = builder.scaled_dim(dims[place], 1, stride - 1 - (width - 1) * dilation, stride)
            access[place], window[loop] = f"l{place} * {stride} + l{loop} * {dilation}", Dim(width)
        return image, dims, access, window


def _moderate(builder, result):
    """So that a chain of them stays within f16's range."""
    return scaled(builder, result, 0.125) if result.element == "f16" else result
