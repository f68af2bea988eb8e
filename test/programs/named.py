"""Named linalg ops, and contractions written as generics."""

from programs import producers
from programs.builder import MAX_RANK
from programs.operands import accumulator, exact_operand, operand
from programs.reshapes import collapse
from programs.values import indexing_maps, operand_list


def matmul(builder):
    """matmul or batch_matmul, with the newest tensor on either side and perhaps transposed operands."""
    choose, source = builder.choose, builder.pick(element="f32", min_rank=2)
    rank = min(source.rank, choose.between(2, 3))
    leading = source.rank - rank + 1
    source = collapse(
        builder, source, [list(range(leading)), *([each] for each in range(leading, source.rank))]
    )
    *batch, m, n, k = loops = range(rank + 1)
    has_maps = choose.chance(30)
    sides = [[*batch, *choose.sometimes_shuffled(pair, 80 * has_maps)] for pair in ([m, k], [k, n])]
    accesses = [*sides, [*batch, m, n]]
    inputs, init = _product_operands(builder, source, loops, accesses)
    maps = f" indexing_maps = {indexing_maps(loops, accesses)}" if has_maps else ""
    text = f"linalg.{'batch_' * len(batch)}matmul{maps} ins({operand_list(inputs)}) outs({init.typed}) ->"
    return builder.tensor(text, init.dims, "f32")


def contraction(builder, source=None):
    """A generic that multiplies and accumulates, with any number of loops in each role."""
    choose, source = builder.choose, source or builder.pick(element="f32", min_rank=1, max_rank=4)
    roles = [
        *(choose.one_of(("m", "m", "batch", "k")) for _ in source.dims[1:]),
        "k",
        *["n"] * choose.between(0, 1),
    ]

    def access(absent):
        return choose.sometimes_shuffled([loop for loop, role in enumerate(roles) if role != absent], 30)

    loops, accesses = range(len(roles)), [list(range(source.rank)), access("m"), access("k")]
    inputs, init = _product_operands(builder, source, loops, accesses, side=0)

    def body(left, right, total):
        if choose.chance(25):
            left, right = choose.shuffled([builder.op(f"arith.negf {left} : f32"), right])
        product = builder.op(f"arith.mulf {left}, {right} : f32")
        return [builder.op(f"arith.addf {total}, {product} : f32")]

    order, reductions = choose.sometimes_shuffled(loops, 50), [loop for loop in loops if roles[loop] == "k"]
    ins = list(zip(inputs, accesses[:2], strict=True))
    return producers.generic(builder, order, reductions, ins, [(init, accesses[2])], body)[0]


def _product_operands(builder, source, loops, accesses, side=None):
    side = builder.choose.between(0, 1) if side is None else side
    known = dict(zip(accesses[side], source.dims, strict=True))
    dims = [known.get(loop) or builder.new_dim(largest=6) for loop in loops]
    other = operand(builder, [dims[loop] for loop in accesses[1 - side]], "f32")
    builder.rounds = True
    init = accumulator(builder, [dims[loop] for loop in accesses[2]], "f32")
    return [other, source] if side else [source, other], init


def transpose(builder, source=None):
    source = source or builder.pick(min_rank=2, allow_empty=True)
    return (
        producers.transpose(builder, source, builder.choose.shuffled(range(source.rank)))
        if source.rank
        else source
    )


def broadcast(builder):
    source = builder.pick(max_rank=MAX_RANK - 1, allow_empty=True)
    dims, position = list(source.dims), builder.choose.between(0, source.rank)
    dims.insert(position, builder.new_dim(largest=4))
    return producers.broadcast(builder, source, dims, [position])


def reduce(builder):
    choose, source = builder.choose, builder.pick(element="f32", min_rank=1)
    reduced = choose.some_of(range(source.rank), 30) or [source.rank - 1]
    init = accumulator(
        builder, [dim for position, dim in enumerate(source.dims) if position not in reduced], "f32"
    )
    builder.rounds = True
    combiner = choose.one_of(("addf", "maximumf"))
    text = (
        f"linalg.reduce {{ arith.{combiner} }} ins({source.typed}) outs({init.typed}) dimensions = {reduced}"
    )
    return builder.results(text, [init])[0]


def binary(builder):
    source = builder.pick(element="f32", allow_empty=True)
    inputs = builder.choose.shuffled([source, exact_operand(builder, source.dims, "f32")])
    empty = builder.empty(source.dims, "f32")
    text = f"linalg.map {{ arith.subf }} ins({operand_list(inputs)}) outs({empty.typed})"
    return builder.results(text, [empty])[0]


def softmax(builder, source=None):
    source = source or builder.pick(element="f32", min_rank=1)
    empty, position = builder.empty(source.dims, "f32"), builder.choose.one_of(range(source.rank)[::-1])
    builder.rounds = True
    text = f"linalg.softmax dimension({position}) ins({source.typed}) outs({empty.typed}) ->"
    return builder.tensor(text, empty.dims, "f32")


def negate(builder):
    return producers.negate(builder, builder.pick(element="f32", min_rank=2))


def splat(builder):
    like = builder.pick(allow_empty=True)
    return producers.splat(builder, like.dims, like.element)
