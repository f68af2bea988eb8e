"""Weights, and the views through which kernels read and write."""

import numpy as np
from programs import producers
from programs.operands import through_transpose
from programs.reshapes import collapse, expand
from programs.values import Dim, commas, count, merged, operand_list, tensor_type

from groups.builder import FLOATS, draw
from iree_reshape.check.snapshot.elements import parse_element

_MAX_RANK = 6


def operand(builder, dims, element, depth=2, make=None):
    """A tensor with `dims`: what `make` gives, by default an argument, often behind views."""
    choose, make = builder.choose, make or builder.argument
    static = [position for position, dim in enumerate(dims) if not dim.dynamic and dim.size]
    kind = choose.one_of(_VIEWS) if depth and dims and choose.chance(40) else None

    def inner(inner_dims):
        return operand(builder, inner_dims, element, depth - 1, make)

    def with_dim(position, *parts):
        return inner([*dims[:position], *parts, *dims[position + 1 :]])

    if kind == "transpose":
        return through_transpose(builder, dims, inner)
    if kind == "negate" and element != "i1":
        return mapped(builder, inner(dims), "negf {0}" if element in FLOATS else "addi {0}, {0}")
    if kind == "broadcast":
        position = choose.between(0, len(dims) - 1)
        return producers.broadcast(builder, with_dim(position), dims, [position])
    if kind == "slice":
        position, stride = choose.between(0, len(dims) - 1), choose.one_of((1, 1, 2, 3, 5))
        low, high = choose.between(0, 3), choose.between(0, 3)
        source = with_dim(position, Dim(dims[position].size * stride + low + high, dims[position].dynamic))
        size = builder.scaled_dim(source.dims[position], plus=-low - high, over=stride)
        return sliced(
            builder, source, position, builder.opaque_index(low) if choose.chance(15) else low, size, stride
        )
    if kind == "expand" and len(dims) > 1:
        splits = [[dims[position] for position in group] for group in choose.groups(len(dims), 60)]
        return expand(builder, inner([merged(parts) for parts in splits]), splits)
    if not static or len(dims) >= _MAX_RANK:
        return make(dims, element)
    position = choose.one_of(static)
    size = dims[position].size
    if kind == "collapse":
        source = with_dim(position, *map(Dim, choose.factors(size, 2)))
        return collapse(builder, source, _pair(source.rank, position))
    if kind == "pad":
        low = choose.between(0, min(size - 1, 2))
        high = choose.between(0, min(size - 1 - low, 2))
        return padded(builder, with_dim(position, Dim(size - low - high)), {position: (low, high)})
    if kind == "remap":
        index, length = choose.one_of(
            [
                (f"{size - 1} - l{position}", size),
                (f"l{position} floordiv 2", (size + 1) // 2),
                ("0", 1),
                (f"l{position} mod 3", min(size, 3)),
                (f"l{position} * 2 + 1", size * 2),
            ]
        )
        source, loops = with_dim(position, Dim(length)), range(len(dims))
        access = [index if loop == position else loop for loop in loops]
        empty = builder.empty([*source.dims[:position], Dim(size), *source.dims[position + 1 :]], element)
        return producers.generic(builder, loops, (), [(source, access)], [(empty, loops)], lambda x, _: [x])[
            0
        ]
    return make(dims, element)


_VIEWS = (
    "transpose",
    "transpose",
    "slice",
    "slice",
    "expand",
    "collapse",
    "broadcast",
    "pad",
    "negate",
    "remap",
)


def weight(builder, dims, element):
    """It is always finite."""
    is_static = not any(dim.dynamic for dim in dims) and count(dims) and element != "i1"
    kinds = ("argument", "constant", "constant", "resource", "global", "parameter", "initialized", "shared")
    kind = builder.choose.one_of(kinds) if is_static else "argument"
    same = builder.visible(
        lambda x: x.name in builder.weights and (x.dims, x.element) == (tuple(dims), element)
    )
    if same and builder.choose.chance(60):
        return same[0]
    made = operand(builder, dims, element, 1, lambda *type_: stored(builder, kind, *type_))
    builder.weights.add(made.name)
    return made


def stored(builder, kind, dims, element):
    if kind == "argument":
        return builder.argument(dims, element, "finite")
    seed, type_ = builder.choose.between(0, 10**9), tensor_type(dims, element)
    values = draw(np.random.default_rng(seed), [dim.size for dim in dims], element)
    data = parse_element(element).to_bytes(values).tobytes().hex()
    value = f'dense<"0x{data}">'
    if kind == "resource":
        builder.resources.append(f'blob{seed}: "0x40000000{data}"')
        value = f"dense_resource<blob{seed}>"
    if kind in ("constant", "resource"):
        return builder.tensor(f"arith.constant {value} :", dims, element)
    if kind == "parameter":
        builder.rounds = True  # The evaluator makes up its values.
        value = f'#flow.parameter.named<"model"::"weight{seed}">'
    symbol = (
        builder.initialized(type_, value) if kind == "initialized" else builder.global_(type_, value, False)
    )
    if kind == "shared":
        builder.tensor(f"util.global.load {symbol} :", dims, element)
    return builder.tensor(f"util.global.load {symbol} :", dims, element)


def mapped(builder, source, text):
    """One arith op on each element, which `text` calls `{0}`."""

    def body(value, _):
        return [builder.op(f"arith.{text.format(value)} : {source.element}")]

    loops, empty = range(source.rank), builder.empty(source.dims, source.element)
    return producers.generic(builder, loops, (), [(source, loops)], [(empty, loops)], body)[0]


def _window(builder, dims, positions, start, stride):
    sizes = commas(builder.mixed_size(dim) for dim in dims)
    starts, strides = (
        [x if dim in positions else rest for dim in range(len(dims))] for x, rest in ((start, 0), (stride, 1))
    )
    return f"[{commas(starts)}] [{sizes}] [{commas(strides)}]"


def sliced(builder, source, position, start, size, stride=1):
    dims = [*source.dims[:position], size, *source.dims[position + 1 :]]
    window = _window(builder, dims, [position], start, stride)
    return builder.tensor(
        f"tensor.extract_slice {source.name}{window} : {source.type} to", dims, source.element
    )


def inserted(builder, part, whole, positions, start, stride=1):
    window = _window(builder, part.dims, positions, start, stride)
    text = f"tensor.insert_slice {part.name} into {whole.name}{window} : {part.type} into"
    return builder.tensor(text, whole.dims, whole.element)


def padded(builder, source, amounts, value=None):
    """`amounts` has the low and the high one of some dims."""
    lows, highs = zip(*(amounts.get(position, (0, 0)) for position in range(source.rank)), strict=True)
    dims = [
        Dim(dim.size + low + high, dim.dynamic)
        for dim, low, high in zip(source.dims, lows, highs, strict=True)
    ]
    indices = commas(f"{builder.name()}: index" for _ in dims)
    body = f"^bb0({indices}):\n  tensor.yield {operand_list([builder.number(source.element, value)])}"
    text = f"tensor.pad {source.name} low[{commas(lows)}] high[{commas(highs)}] {{\n{body}\n}}"
    return builder.tensor(f"{text} : {source.type} to", dims, source.element)


def _pair(rank, first):
    """The groups of a collapse of the dims `first` and `first + 1`."""
    return [[x + (x > first)] + [first + 1] * (x == first) for x in range(rank - 1)]


def view(builder, source):
    """Of a result."""
    choose = builder.choose
    if not source.rank:
        return source
    position = choose.between(0, source.rank - 1)
    dim, kind = (
        source.dims[position],
        choose.one_of(("transpose", "transpose", "split", "merge", "slice", "pad")),
    )
    if kind == "transpose":
        return producers.transpose(builder, source, choose.shuffled(range(source.rank)))
    if kind == "split" and not dim.dynamic and source.rank < _MAX_RANK:
        splits = [[each] for each in source.dims]
        splits[position] = list(map(Dim, choose.factors(dim.size, 2)))
        return expand(builder, source, splits)
    if kind == "merge" and position:
        return collapse(builder, source, _pair(source.rank, position - 1))
    if kind == "slice" and (dim.dynamic or dim.size > 1):
        start, stride = 0 if dim.dynamic else choose.between(0, dim.size // 2), choose.between(1, 2)
        return sliced(
            builder, source, position, start, builder.scaled_dim(dim, 1, stride - 1 - start, stride), stride
        )
    return padded(builder, source, {position: (choose.between(0, 2), 1)}) if kind == "pad" else source


def joined(builder, source, position=None):
    """With other pieces, by a concat or by inserts. Inserts may also update an argument, as a cache."""
    if not source.rank:
        return source
    choose, element = builder.choose, source.element
    position = choose.between(0, source.rank - 1) if position is None else position

    def resized(dim):
        return [*source.dims[:position], dim, *source.dims[position + 1 :]]

    kind, length = (
        choose.one_of(("concat", "concat", "inserts", "interleaved", "cache")),
        source.dims[position],
    )
    if kind == "cache":
        with builder.unoffered():  # IREE updates it in place.
            cache = builder.argument(resized(Dim(length.size + 3, length.dynamic)), element)
        return inserted(builder, source, cache, [position], choose.between(0, 3))
    if kind == "concat":
        others = [
            operand(builder, resized(builder.free(1, 3, 16, 21)), element, 1)
            for _ in range(choose.between(1, 2))
        ]
        pieces = choose.shuffled([source, *others])
        lengths = [piece.dims[position] for piece in pieces]
        total = Dim(sum(x.size for x in lengths), any(x.dynamic for x in lengths))
        names, types = operand_list(pieces).split(" : ")
        return builder.tensor(
            f"tensor.concat dim({position}) {names} : ({types}) ->", resized(total), element
        )
    builder.require(length.size > 0)
    gap = choose.between(0, 1)
    dims = resized(builder.scaled_dim(length, 2, gap))
    whole = (
        producers.fill(builder, dims, element) if gap or choose.chance(30) else builder.empty(dims, element)
    )
    second, stride = (1, 2) if kind == "interleaved" else (builder.mixed_size(length), 1)
    with builder.unoffered():  # Half of it may still be undefined.
        whole = inserted(builder, source, whole, [position], 0, stride)
    return inserted(builder, operand(builder, source.dims, element, 1), whole, [position], second, stride)
