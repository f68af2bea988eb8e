"""The layers of a transformer, large enough to get kernels and layouts. Values stay near 1."""

import numpy as np

from programs import producers
from programs.reshapes import collapse, expand
from programs.slices import take
from programs.values import Dim, commas, indexing_maps, operand_list, tensor_type

# Below, at, and above whole tiles.
_TOKENS = (16, 9, 20, 33, 50, 64, 70, 1, 3)
_WIDTHS = (16, 8, 24, 20, 64, 96, 128)


def tokens(builder):
    """[batch,] tokens, width."""
    choose = builder.choose
    batch = [builder.dim(choose.between(1, 3))] * choose.chance(40)
    return builder.argument([*batch, builder.dim(choose.one_of(_TOKENS)), Dim(choose.one_of(_WIDTHS))], "f32")


def weight(builder, sizes, element="f32"):
    """An argument, a constant or a global, with values between -1 and 1."""
    kind, dims = builder.choose.one_of(("argument", "constant", "global")), list(map(Dim, sizes))
    if kind == "argument" or element != "f32":
        return builder.argument(dims, element)
    values = np.random.default_rng(builder.choose.between(0, 999)).uniform(-1, 1, sizes).astype("<f4")
    dense = f'dense<"0x{values.tobytes().hex()}">'
    if kind == "constant":
        return builder.tensor(f"arith.constant {dense} :", dims, element)
    symbol = builder.global_(tensor_type(dims, element), dense, mutable=False)
    return builder.tensor(f"util.global.load {symbol} :", dims, element)


def elementwise(builder, inputs, body, element="f32"):
    """`inputs` pair a tensor with its loops. The first has them all, and `body` gives the text of one op."""
    first = inputs[0][0]
    loops, empty = range(first.rank), builder.empty(first.dims, element)
    return producers.generic(
        builder, loops, (), inputs, [(empty, loops)], lambda *values: [builder.op(body(*values[:-1]))]
    )[0]


def reduce(builder, source, summed, combiner="addf", start=0):
    loops = range(source.rank)
    kept = [loop for loop in loops if loop not in summed]
    init = producers.fill(builder, [source.dims[loop] for loop in kept], "f32", start)

    def body(value, total):
        return [builder.op(f"arith.{combiner} {value}, {total} : f32")]

    return producers.generic(builder, loops, summed, [(source, loops)], [(init, kept)], body)[0], kept


def scaled(builder, source, factor):
    constant = builder.constant(round(factor, 4), "f32")
    return elementwise(builder, [_whole(source)], lambda x: f"arith.mulf {x}, {constant} : f32")


def multiply_add(builder, elements, total="f32"):
    """The body of a contraction whose factors have the `elements`."""
    kind, widen = ("f", "extf") if total[0] == "f" else ("i", "extsi")

    def body(*arguments):
        factors = [
            name if element == total else builder.op(f"arith.{widen} {name} : {element} to {total}")
            for name, element in zip(arguments, elements, strict=False)
        ]
        product = builder.op(f"arith.mul{kind} {commas(factors)} : {total}")
        return [builder.op(f"arith.add{kind} {arguments[-1]}, {product} : {total}")]

    return body


def linear(builder, source, width=None):
    choose, depth = builder.choose, source.dims[-1].size
    width, element = width or choose.one_of(_WIDTHS), choose.one_of(("f32",) * 8 + ("f16", "i8"))
    *rows, n, k = loops = range(source.rank + 1)
    access = choose.shuffled([n, k])
    weights = weight(builder, [width if loop == n else depth for loop in access], element)
    dims = [*source.dims[:-1], Dim(width)]
    if element == "i8":
        # Rounding a computed float to an integer would magnify its last bits.
        source = builder.argument(source.dims, element)
    total = "i32" if element == "i8" else "f32"
    init = producers.fill(builder, dims, total, 0)
    if total == "f32" and choose.chance(25):
        init = producers.broadcast(builder, weight(builder, [width]), dims, rows)
    inputs = [(source, [*rows, k]), (weights, access)]
    body = multiply_add(builder, [source.element, element], total)
    (result,) = producers.generic(builder, loops, [k], inputs, [(init, [*rows, n])], body)
    if element == "i8":
        result = elementwise(builder, [_whole(result)], lambda x: f"arith.sitofp {x} : i32 to f32")
    return scaled(builder, result, depth**-0.5 / (128 * 16 if element == "i8" else 1))


def bias(builder, source, position=-1):
    loop = range(source.rank)[position]
    inputs = [_whole(source), (weight(builder, [source.dims[loop].size]), [loop])]
    return elementwise(builder, inputs, lambda x, y: f"arith.addf {x}, {y} : f32")


def activation(builder, source):
    """Neither keeps a zero, so padding that is summed shows."""
    half = builder.constant(0.5, "f32")
    text = builder.choose.one_of((f"arith.maximumf {{}}, {half} : f32", "math.cos {} : f32"))
    return elementwise(builder, [_whole(source)], text.format)


def residual(builder, source):
    branch = linear(builder, activation(builder, linear(builder, source)), source.dims[-1].size)
    return elementwise(builder, [_whole(source), _whole(branch)], lambda x, y: f"arith.addf {x}, {y} : f32")


def centered(builder, source):
    """Mostly along the width, as a norm is."""
    position = source.rank - 1 - builder.choose.chance(15)
    total, kept = reduce(builder, source, [position])
    mean = scaled(builder, total, 1 / source.dims[position].size)
    return elementwise(builder, [_whole(source), (mean, kept)], lambda x, y: f"arith.subf {x}, {y} : f32")


def softmax(builder, source):
    empty, position = builder.empty(source.dims, "f32"), source.rank - 1
    text = f"linalg.softmax dimension({position}) ins({source.typed}) outs({empty.typed}) ->"
    return scaled(builder, builder.tensor(text, empty.dims, "f32"), 8.0)


def columns(builder, source):
    width = source.dims[-1].size
    kept = builder.choose.between(max(width // 2, 1), width)
    return take(builder, source, source.rank - 1, builder.choose.between(0, width - kept), Dim(kept))


def transposed(builder, source):
    if source.dims[-2].dynamic:
        return source
    return producers.transpose(builder, source, [*range(source.rank - 2), source.rank - 1, source.rank - 2])


def attention(builder, source):
    """Heads split from a projection, perhaps grouped, masked or causal. The keys may come from a cache."""
    choose = builder.choose
    heads, group, depth = choose.between(1, 3), choose.one_of((1, 1, 2, 3)), choose.one_of((8, 16, 20, 64))
    *batch, m, head, member, k1, k2, n = loops = range(source.rank + 4)

    def split(*sizes):
        projected = linear(builder, source, int(np.prod(sizes)))
        parts = expand(builder, projected, [*([dim] for dim in projected.dims[:-1]), list(map(Dim, sizes))])
        return centered(builder, parts) if choose.chance(20) else parts

    query = split(heads, group, depth)
    if choose.chance(35):
        cache = [*source.dims[:-2], builder.dim(choose.one_of((24, 77, 256))), Dim(heads), Dim(depth)]
        key, value = builder.argument(cache, "f32"), builder.argument(cache, "f32")
    else:
        key, value = split(heads, depth), split(heads, depth)
    inputs = [query, key, value, builder.number("f32", 0.125)]
    accesses = [[*batch, m, head, member, k1], [*batch, k2, head, k1], [*batch, k2, head, n], []]
    if choose.chance(40):
        dims, element = [query.dims[m], key.dims[-3]], choose.one_of(("f32", "i1"))
        seen = np.tri(dims[0].size, dims[1].size).ravel() if element == "i1" else None
        inputs.append(builder.argument(dims, element, seen))
        accesses.append([m, k2])
    empty, score = builder.empty(query.dims, "f32"), builder.name()
    with builder.region() as body:
        builder.line(
            f"iree_linalg_ext.yield {_causal(builder, score, m, k2) if choose.chance(30) else score} : f32"
        )
    operands, maps = [*inputs, empty], indexing_maps(loops, [*accesses, [*batch, m, head, member, n]])
    names, types = operand_list(operands).split(" : ")
    text = (
        f'"iree_linalg_ext.attention"({names}) <{{indexing_maps = {maps}}}> ({{\n'
        f"^bb0({score}: f32):\n{body[0]}\n}}) : ({types}) ->"
    )
    result = builder.tensor(text, empty.dims, "f32")
    return collapse(builder, result, [*([loop] for loop in (*batch, m)), [head, member, k1]])


def _causal(builder, score, query_loop, key_loop):
    row, column = (builder.op(f"iree_linalg_ext.index {loop} : index") for loop in (query_loop, key_loop))
    is_seen = builder.op(f"arith.cmpi uge, {row}, {column} : index")
    return builder.op(f"arith.select {is_seen}, {score}, {builder.constant('-1.0e+30', 'f32')} : f32")


def _whole(tensor):
    return tensor, range(tensor.rank)


LAYERS = (linear, linear, linear, residual, attention, attention, bias, activation)
LAYERS += (centered, centered, softmax, columns, transposed)
