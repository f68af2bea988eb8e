"""Strings random ops together into a program."""

from dataclasses import replace
from random import Random

from programs import (
    attention,
    generics,
    in_place,
    layers,
    named,
    opaque,
    ordered,
    packs,
    pieces,
    regions,
    reshapes,
    scatters,
    shapes,
    slices,
)
from programs.builder import Builder
from programs.choices import Choices
from programs.image_layers import Images


def _chain(*links):
    """A step that draws one step from each of `links`. Each mostly reads the result of the one before."""

    def step(builder):
        for link in links:
            builder.choose.one_of(link)(builder)

    return step


def _nothing(_):
    pass


# A step adds one op, or a few, to a builder. One that is listed twice is drawn twice as often.
RESHAPES = (
    *[reshapes.random_expand] * 5,
    *[reshapes.random_collapse] * 4,
    reshapes.regroup,
    reshapes.insert_unit_dim,
)
_MAYBE_RESHAPE = (_nothing, _nothing, reshapes.random_expand, reshapes.random_collapse)
_MAYBE_ELEMENTWISE = (_nothing, generics.elementwise)
_sliced_transpose = _chain([named.transpose], [slices.extract_slice], [generics.elementwise])
_transposed_concat = _chain([slices.concat], [named.transpose])
_negated_product = _chain([named.negate], [named.matmul, named.contraction])
_slice_of_computed = _chain(
    [
        *(named.matmul, named.matmul, named.contraction, attention.attention, named.softmax),
        *(generics.reduction, named.reduce, generics.elementwise, slices.pad, slices.concat),
    ],
    _MAYBE_RESHAPE,
    _MAYBE_ELEMENTWISE,
    [slices.extract_slice],
)
_lookup_in_computed = _chain(
    [generics.bit_extend, generics.elementwise, named.transpose, named.matmul],
    _MAYBE_RESHAPE,
    [scatters.row_lookup, scatters.row_lookup, scatters.gather],
)
# What only a whole build can show to be wrong.
BUILD_HAZARDS = (
    *[in_place.output_argument, in_place.aliased_argument, in_place.updated_from_itself] * 2,
    *[in_place.unusual_elements] * 2,
    in_place.updated_global,
    in_place.carried_value,
    pieces.cache_append,
)
FAMILIES = (
    (generics.elementwise, generics.reduction, generics.reduction),
    (generics.convolution, generics.iota, generics.bit_extend, generics.bit_extend),
    (named.matmul, named.matmul, named.contraction, _negated_product),
    (named.transpose, named.transpose, named.broadcast),
    (named.reduce, named.softmax, named.binary, named.splat),
    (slices.extract_slice, slices.extract_slice, slices.insert_slice),
    (slices.pad, slices.concat, slices.tiled_inserts, slices.concat_of_slices),
    (slices.roll, slices.stack, _transposed_concat, named.transpose, _sliced_transpose),
    (*[scatters.scatter] * 3, scatters.gather, scatters.gather, scatters.partial_scatter, scatters.map_store),
    (attention.attention, attention.attention, attention.online_attention),
    (ordered.sort, ordered.topk, ordered.scan),
    (opaque.bitcast,),
    (reshapes.random_cast, opaque.flow_reshape, opaque.flow_sandwich),
    (opaque.tensor_reshape, opaque.tensor_reshape, shapes.reshape_by_tensors, reshapes.random_cast),
    (regions.conditional, regions.loop, regions.guarded_expand),
    (packs.pack, packs.unpack, packs.pack_that_moves_nothing, packs.pack_then_unpack, packs.unpack_then_pack),
    (_slice_of_computed, _slice_of_computed, _lookup_in_computed),
    (pieces.slice_of_pieces, pieces.chunks, pieces.nested_concat, pieces.edge_padding),
    (pieces.partial_rotary, pieces.padded_concat, pieces.between_transposes, pieces.cache_append),
    (*BUILD_HAZARDS, *[in_place.global_with_unit_dims] * 4),
)
_CPU_FEATURES = ("+avx2,+fma,+f16c", "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd", "")


def generate(choose, max_ops=7):
    return _extend(Builder(choose), max_ops)


def _extend(builder, max_ops):
    """Each program uses a few families only, so that the ops of one family often meet."""
    choose = builder.choose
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


def for_build(seed, max_ops=2):
    """Small, as compiling takes time for each op. Half of them are about storage or unusual elements."""
    choose = Choices(Random(seed).randrange)
    builder = Builder(choose)
    # IREE approximates sines and fuses multiplies with adds, so the last bits may differ from the start.
    builder.rounds = True
    if not choose.chance(50):
        return _extend(builder, max_ops)
    choose.one_of(BUILD_HAZARDS)(builder)
    return _extend(builder, 1) if choose.chance(15) else builder.finish()


def network(seed, max_ops=4, for_cpu=True):
    """A stack of layers. With `for_cpu` it names a CPU, as iree-compile would."""
    choose = Choices(Random(seed).randrange)
    builder = Builder(choose)
    builder.dynamic_percent = choose.one_of((0, 0, 40))
    if choose.chance(35):
        images, value = Images.draw(builder)
        steps = images.layers
    else:
        value, steps = layers.tokens(builder), layers.LAYERS
    for _ in range(choose.between(1, max_ops)):
        value = choose.one_of(steps)(builder, value)
    program = builder.finish()
    target = f'#hal.executable.target<"llvm-cpu", "elf", {{cpu_features = "{choose.one_of(_CPU_FEATURES)}"}}>'
    device = f'util.global private @device = #hal.device.target<"local", [{target}]> : !hal.device\n'
    return replace(program, text=device + program.text) if for_cpu else program
