"""Strings random ops together into a program."""

from random import Random

from programs import attention, generics, named, opaque, regions, reshapes, scatters, slices
from programs.builder import Builder
from programs.choices import Choices


def _sliced_transpose(builder):
    for step in (named.transpose, slices.extract_slice, generics.elementwise):
        step(builder)


# A step adds one op, or a few, to a builder. One that is listed twice is drawn twice as often.
RESHAPES = (
    *[reshapes.random_expand] * 5,
    *[reshapes.random_collapse] * 4,
    reshapes.regroup,
    reshapes.insert_unit_dim,
)
FAMILIES = (
    (generics.elementwise, generics.reduction, generics.reduction),
    (generics.convolution, generics.iota, generics.bit_extend, generics.bit_extend),
    (named.matmul, named.matmul, named.contraction),
    (named.transpose, named.transpose, named.broadcast),
    (named.reduce, named.softmax, named.binary, named.splat),
    (slices.extract_slice, slices.extract_slice, slices.insert_slice),
    (slices.pad, slices.concat, slices.tiled_inserts, slices.concat_of_slices),
    (slices.roll, slices.stack, slices.concat_of_slices, named.transpose, _sliced_transpose),
    (scatters.scatter, scatters.scatter, scatters.gather),
    (attention.attention,),
    (opaque.bitcast,),
    (reshapes.random_cast, opaque.flow_reshape, opaque.flow_sandwich),
    (opaque.tensor_reshape, opaque.tensor_reshape, reshapes.random_cast),
    (regions.conditional, regions.loop, regions.guarded_expand),
)


def generate(choose, max_ops=7):
    """Each program uses a few families only, so that the ops of one family often meet."""
    builder = Builder(choose)
    families = [(generics.elementwise,), *(choose.one_of(FAMILIES) for _ in range(choose.between(1, 3)))]
    for _ in range(choose.between(1, max_ops)):
        if choose.chance(45):
            choose.one_of(RESHAPES)(builder)
        choose.one_of(choose.one_of(families))(builder)
    if not choose.chance(35):
        choose.one_of(RESHAPES)(builder)
    return builder.finish()


def from_seed(seed, max_ops=7):
    return generate(Choices(Random(seed).randrange), max_ops)
