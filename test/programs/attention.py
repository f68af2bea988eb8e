"""iree_linalg_ext.attention and online_attention."""

from random import Random

import numpy as np

from programs.generics import index_to_f32
from programs.operands import literal, operand
from programs.producers import fill, generic
from programs.values import commas, indexing_maps, operand_list

# The roles of the dims of the query, the key, the value and the result.
_ROLES = (("batch", "m", "k1"), ("batch", "k2", "k1"), ("batch", "k2", "n"), ("batch", "m", "n"))


def attention(builder, online=False):
    choose, source = builder.choose, builder.pick(element="f32", min_rank=2, max_rank=4)
    roles, dims, accesses, inputs = (_self_attention if choose.chance(15) else _cross_attention)(
        builder, source
    )
    inputs.append(builder.number("f32", 0.25))
    accesses.insert(3, [])
    if choose.chance(35):
        mask, access = _mask(builder, roles, dims)
        inputs.append(mask)
        accesses.insert(4, access)
    order, score = choose.sometimes_shuffled(range(len(roles)), 50), builder.name()
    with builder.region() as body:
        value = score
        for loop in choose.some_of(_loops(roles, "batch", "m", "k2"), 75) if choose.chance(35) else ():
            # A product, since softmax ignores a term that is the same for a whole row.
            index = builder.op(f"iree_linalg_ext.index {order.index(loop)} : index")
            factor = builder.op(f"math.cos {index_to_f32(builder, index, 0.25 * (loop + 1))} : f32")
            value = builder.op(f"arith.mulf {value}, {factor} : f32")
        builder.line(f"iree_linalg_ext.yield {value} : f32")
    builder.rounds = True
    result_dims, block = [dims[loop] for loop in accesses[-1]], f"^bb0({score}: f32):\n{body[0]}"
    if online:
        rows = [loop for loop in accesses[-1] if roles[loop] != "n"]
        maps = indexing_maps(order, [*accesses, rows, rows])
        return _online(builder, inputs, maps, block, result_dims, [accesses[-1].index(loop) for loop in rows])
    empty = builder.empty(result_dims, "f32")
    operands = [*inputs, empty]
    # The generic form, because releases differ in the custom one.
    text = (
        f'"iree_linalg_ext.attention"({commas(each.name for each in operands)})\n'
        f"    <{{indexing_maps = {indexing_maps(order, accesses)}}}> ({{\n"
        f"{block}\n}}) : ({commas(each.type for each in operands)}) ->"
    )
    return builder.tensor(text, empty.dims, "f32")


def online_attention(builder):
    return attention(builder, online=True)


def _online(builder, inputs, maps, block, dims, rows):
    """The op, and the division by its sums. `rows` are the result's dims that the maxima and sums have."""
    row_dims, loops = [dims[position] for position in rows], range(len(dims))
    with builder.unoffered():
        inits = [fill(builder, dims, "f32", 0), *(fill(builder, row_dims, "f32", x) for x in (-(2**30), 0))]
        text = (
            f"iree_linalg_ext.online_attention <indexing_maps = {maps}>\n"
            f"    ins({operand_list(inputs)}) outs({operand_list(inits)}) {{\n"
            f"{block}\n}} -> {commas(each.type for each in inits)}"
        )
        weighted, _, sums = builder.results(text, inits)
    if builder.choose.chance(20):
        builder.offer(sums.name, sums.dims, "f32")

    def body(value, total, _):
        return [builder.op(f"arith.divf {value}, {total} : f32")]

    empty = builder.empty(dims, "f32")
    return generic(builder, loops, (), [(weighted, loops), (sums, rows)], [(empty, loops)], body)[0]


def _loops(roles, *wanted):
    return [loop for role in wanted for loop, its_role in enumerate(roles) if its_role == role]


def _self_attention(builder, source):
    """One value is the query, the key and the value."""
    roles = [*["batch"] * (source.rank - 2), "m", "k1", "k2", "n"]
    accesses = [_loops(roles, *wanted) for wanted in _ROLES]
    return roles, [*source.dims, *source.dims[-2:]], accesses, [source] * 3


def _cross_attention(builder, source):
    """`source` is one of the three inputs, with its dims in any order."""
    choose = builder.choose
    given = choose.between(0, 2)
    batch, *needed = _ROLES[given]
    roles = [*(choose.one_of((batch, batch, *needed)) for _ in source.dims[2:]), *needed]
    roles, dims = choose.sometimes_shuffled(roles, 30), list(source.dims)
    for role in ("m", "k1", "k2", "n"):
        for _ in range(0 if role in roles else 1 + choose.chance(12)):
            roles.append(role)
            dims.append(builder.new_dim(largest=3 if roles.count(role) > 1 else 6))
    accesses = [choose.sometimes_shuffled(_loops(roles, *wanted), 25) for wanted in _ROLES]
    accesses[given] = list(range(source.rank))
    inputs = [
        source if position == given else operand(builder, [dims[loop] for loop in accesses[position]], "f32")
        for position in range(3)
    ]
    return roles, dims, accesses, inputs


def _mask(builder, roles, dims):
    choose = builder.choose
    keys = _loops(roles, "k2")
    access = choose.sometimes_shuffled(
        [*choose.some_of(_loops(roles, "batch"), 50), *_loops(roles, "m"), *keys], 20
    )
    mask_dims = [dims[loop] for loop in access]
    if not choose.chance(30):
        return operand(builder, mask_dims, "f32"), access
    random, shape = Random(choose.between(0, 999)), [dim.size for dim in mask_dims]
    seen = np.array([random.random() < 0.6 for _ in np.ndindex(*shape)]).reshape(shape)
    # Every row sees its first key: softmax of a row that sees nothing is NaN.
    seen[tuple(0 if loop in keys else slice(None) for loop in access)] = True
    return literal(builder, mask_dims, "i1", seen), access
