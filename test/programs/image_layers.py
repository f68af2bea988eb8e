"""The layers of a convolutional network, on images of one or two dims, with channels first or last."""

from dataclasses import dataclass
from math import prod

from programs import layers, producers
from programs.reshapes import collapse, expand
from programs.slices import pad_along
from programs.values import Dim, operand_list

_CHANNELS = (8, 16, 3, 20, 32, 64)


@dataclass(frozen=True)
class Images:
    """Knows which dims of an image are its places and its channels. The first is the batch."""

    places: range
    channels: int

    @staticmethod
    def draw(builder):
        choose = builder.choose
        rank, channels_first = choose.one_of((2, 2, 1)), not choose.chance(30)
        kind = Images(range(1 + channels_first, 1 + channels_first + rank), 1 if channels_first else rank + 1)
        dims = [builder.dim(choose.one_of((1, 1, 2)))]
        dims += [builder.dim(choose.one_of((9, 12, 16, 19) if rank == 2 else (40, 77))) for _ in range(rank)]
        dims.insert(kind.channels, Dim(choose.one_of(_CHANNELS)))
        return kind, builder.argument(dims, "f32")

    @property
    def layers(self):
        sliding = (*[self.convolution] * 4, self.depthwise, self.pooling)
        return (*sliding, self.bias, layers.activation, self.centered)

    def bias(self, builder, image):
        return layers.bias(builder, image, self.channels)

    def centered(self, builder, image):
        """Over the places, as an instance norm is."""
        total, kept = layers.reduce(builder, image, self.places)
        mean = layers.scaled(builder, total, 1 / prod(image.shape[place] for place in self.places))
        inputs = [(image, range(image.rank)), (mean, kept)]
        return layers.elementwise(builder, inputs, lambda x, y: f"arith.subf {x}, {y} : f32")

    def convolution(self, builder, image):
        choose, depth = builder.choose, image.shape[self.channels]
        groups = choose.one_of([each for each in (1, 1, 1, 2, 4) if depth % each == 0])
        outputs, first = choose.one_of(_CHANNELS), self.channels == 1
        image, dims, access, window, steps = self._slide(builder, image)
        dims[self.channels] = Dim(outputs)
        sizes = [outputs, depth, *window.values()] if first else [*window.values(), depth, outputs]
        if groups == 1:
            names = {(1, True): "1d_ncw_fcw", (1, False): "1d_nwc_wcf", (2, True): "2d_nchw_fchw"}
            name = names.get((len(window), first), "2d_nhwc_hwcf")
            result = _named(builder, f"conv_{name}", [image, layers.weight(builder, sizes)], dims, steps)
        else:
            result = self._grouped(builder, image, dims, access, window, groups)
        return layers.scaled(builder, result, (depth * prod(window.values())) ** -0.5)

    def _grouped(self, builder, image, dims, access, window, groups):
        at, depth = self.channels, image.shape[self.channels] // groups
        group, channel = image.rank + len(window), image.rank + len(window) + 1
        splits = [[Dim(groups), Dim(depth)] if x == at else [dim] for x, dim in enumerate(image.dims)]
        filter_ = layers.weight(builder, [groups, dims[at].size, depth, *window.values()])
        inputs = [
            (expand(builder, image, splits), [*access[:at], group, channel, *access[at + 1 :]]),
            (filter_, [group, at, channel, *window]),
        ]
        kept = [*range(at), group, *range(at, image.rank)]
        init = producers.fill(builder, [*dims[:at], Dim(groups), *dims[at:]], "f32", 0)
        summed, body = [channel, *window], layers.multiply_add(builder, ["f32"] * 2)
        (result,) = producers.generic(builder, [*kept, *summed], summed, inputs, [(init, kept)], body)
        return collapse(builder, result, [[x + (x > at)] + [at + 1] * (x == at) for x in range(image.rank)])

    def depthwise(self, builder, image):
        image, dims, access, window, _ = self._slide(builder, image)
        filter_ = layers.weight(builder, [image.shape[self.channels], *window.values()])
        kept, init = range(image.rank), producers.fill(builder, dims, "f32", 0)
        inputs = [(image, access), (filter_, [self.channels, *window])]
        body = layers.multiply_add(builder, ["f32"] * 2)
        return producers.generic(builder, [*kept, *window], window, inputs, [(init, kept)], body)[0]

    def pooling(self, builder, image):
        image, dims, _, window, steps = self._slide(builder, image)
        places = "hw"[-len(window) :]
        order = f"nc{places}" if self.channels == 1 else f"n{places}c"
        inputs = [image, builder.empty(list(map(Dim, window.values())), "f32")]
        return _named(
            builder, f"pooling_{order}_{builder.choose.one_of(('max', 'sum'))}", inputs, dims, steps
        )

    def _slide(self, builder, image):
        """The padded image, the result's dims, the image's indices, the window loops' sizes, and steps."""
        choose = builder.choose
        width, stride, dilation = (choose.one_of(x) for x in ((3, 3, 1, 2, 5), (1, 1, 2), (1, 1, 1, 2)))
        reach = (width - 1) * dilation
        is_padded = choose.chance(60) or any(image.shape[place] <= reach for place in self.places)
        pads = [[place] for place in self.places] if choose.chance(15) else [self.places]
        for places in pads if is_padded and reach else ():
            image = pad_along(builder, image, places, reach // 2, reach - reach // 2)
        dims, access, window = list(image.dims), list(range(image.rank)), {}
        for loop, place in enumerate(self.places, image.rank):
            dims[place] = Dim((dims[place].size - reach - 1) // stride + 1, dims[place].dynamic)
            access[place], window[loop] = f"l{place} * {stride} + l{loop} * {dilation}", width
        type_ = f"tensor<{len(window)}xi64>"
        steps = f"{{strides = dense<{stride}> : {type_}, dilations = dense<{dilation}> : {type_}}}"
        return image, dims, access, window, steps


def _named(builder, name, inputs, dims, steps):
    init = producers.fill(builder, dims, "f32", 0)
    text = f"linalg.{name} {steps} ins({operand_list(inputs)}) outs({init.typed}) ->"
    return builder.tensor(text, init.dims, "f32")
