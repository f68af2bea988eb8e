"""Layers of the sizes that models have."""

from programs.values import Dim

from groups import attention, epilogues, rows
from groups.contractions import Images, multiply
from groups.schedules import matmul
from groups.views import padded, stored


def _convolution(builder, channels, outputs, size, is_stem=False):
    """3x3, and depthwise if it has no `outputs`. Only a network's input has its channels first."""
    images, dims = (
        Images(range(2, 4), 1) if is_stem else Images(range(1, 3), 3),
        [Dim(1), Dim(size), Dim(size)],
    )
    at = images.channels
    dims.insert(at, Dim(channels))
    image = padded(builder, builder.argument(dims, "f32"), dict.fromkeys(images.places, (1, 1)), 0)
    image, dims, access, window = images.windows(
        builder, image, dict.fromkeys(images.places, (3, 1 + is_stem, 1))
    )
    sizes, summed = {at: dims[at], **window}, list(window)
    if outputs:
        dims[at], access[at] = Dim(outputs), 6
        sizes, summed = {at: dims[at], 6: Dim(channels), **window}, [6, *window]
    weight = stored(builder, "resource", list(sizes.values()), "f32")
    result = multiply(builder, [(image, access), (weight, list(sizes))], dims, summed)
    # So that its layout may be chosen, as inside a network.
    rows.reduced(builder, epilogues.layer(builder, result), images.places)


def _attention(builder, is_causal):
    attention.attention_op(builder, list(map(Dim, (1, 1, 512, 64, 512, 64))), is_causal)


LAYERS = {
    "linear": lambda builder: epilogues.layer(builder, matmul(builder, 200, 384, 768, "resource")),
    "linear, dynamic rows": lambda builder: matmul(builder, (128,), 384, 768, "resource"),
    "linear, one row": lambda builder: matmul(builder, 1, 384, 768, "resource"),
    "linear, f16": lambda builder: matmul(builder, 128, 384, 768, "resource", element="f16"),
    "linear, i8": lambda builder: matmul(builder, 128, 384, 768, "resource", element="i8"),
    "product of arguments": lambda builder: matmul(builder, 256, 256, 256, is_transposed=True),
    "convolution": lambda builder: _convolution(builder, 64, 64, 56),
    "stem": lambda builder: _convolution(builder, 3, 32, 224, is_stem=True),
    "depthwise": lambda builder: _convolution(builder, 96, None, 56),
    "attention": lambda builder: _attention(builder, False),
    "causal attention": lambda builder: _attention(builder, True),
}
