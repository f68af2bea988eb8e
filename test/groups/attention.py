"""Attention: the op, and the matmul, softmax and matmul that exporters write."""

from math import inf

import numpy as np
from programs import producers
from programs.values import Dim, indexing_maps, operand_list

from groups.epilogues import arith, cast, converted, elementwise, scaled, whole
from groups.rows import softmax_op
from groups.views import operand

_BATCH, _GROUP, _QUERY, _DEPTH, _KEY, _COLUMN = range(6)
_LOWEST = float(np.finfo(np.float32).min)


class _Heads:
    """The operands, each paired with its loops. Queries of one group share their keys and values."""

    def __init__(self, builder, dims=None):
        choose = builder.choose
        self.element = choose.one_of(("f32",) * 6 + ("f16", "bf16"))
        heads = (8, 16, 20, 64, 3, 1)
        self.dims = dims or [
            builder.free(2, 3, 1),
            Dim(choose.one_of((1, 1, 2, 6))),
            builder.free(16, 20, 33, 50, 70, 9, 5, 1),
            builder.free(*heads) if choose.chance(5) else Dim(choose.one_of(heads)),
            builder.free(16, 7, 50, 97, 130, 200, 1),
            Dim(choose.one_of(heads)),
        ]
        self.outer = [_BATCH] * choose.chance(75) + [_GROUP] * (self.dims[_GROUP].size > 1)
        shared = [_BATCH] * (_BATCH in self.outer)
        accesses = [*self.outer, _QUERY, _DEPTH], [*shared, _KEY, _DEPTH], [*shared, _KEY, _COLUMN]
        self.query, self.key, self.value = (self._operand(builder, x) for x in accesses)
        builder.rounds = True

    def _operand(self, builder, loops):
        loops = builder.choose.sometimes_shuffled(loops, 30)
        tensor = operand(builder, [self.dims[loop] for loop in loops], self.element, 1)
        for loop, dim in zip(loops, tensor.dims, strict=True):
            self.dims[loop] = dim
        return tensor, loops

    def mask(self, builder, element):
        choose = builder.choose
        loops = [*choose.some_of(self.outer, 40), *[_QUERY] * choose.chance(75), _KEY]
        style = choose.one_of(("causal", "ragged", "scattered"))
        return builder.argument([self.dims[loop] for loop in loops], element, style), loops


def _causal(builder, score, element, indices):
    query, key = (builder.op(f"{text} : index") for text in indices)
    is_seen = builder.op(f"arith.cmpi {builder.choose.one_of(('uge', 'ugt', 'ule'))}, {query}, {key} : index")
    hidden = builder.choose.one_of((-inf, _LOWEST)) if element == "f32" else -inf
    return arith(builder, "select", element, is_seen, score, hidden)


def attention_op(builder, dims=None, is_causal=False):
    choose, heads = builder.choose, _Heads(builder, dims)
    scale = builder.number(heads.element, 0.25)
    if heads.element == "f32" and choose.chance(20):
        scale = type(scale)(builder.parameter("f32", 0.5), "f32")
    inputs = [heads.query, heads.key, heads.value, (scale, [])]
    is_causal = is_causal or choose.chance(30)
    if choose.chance(20 if is_causal else 70):
        inputs.append(
            heads.mask(builder, choose.one_of(("i1", "i1", "i8", *[heads.element] * 3 * (not is_causal))))
        )
    kept, order = [*heads.outer, _QUERY, _COLUMN], [*heads.outer, _QUERY, _DEPTH, _KEY, _COLUMN]
    empty, score = builder.empty([heads.dims[loop] for loop in kept], heads.element), builder.name()
    with builder.region() as body:
        indices = [f"iree_linalg_ext.index {order.index(loop)}" for loop in (_QUERY, _KEY)]
        builder.line(
            f"iree_linalg_ext.yield {_causal(builder, score, 'f32', indices) if is_causal else score} : f32"
        )
    operands, accesses = zip(*inputs, (empty, kept), strict=True)
    names, types = operand_list(operands).split(" : ")
    # The generic form, because releases differ in the custom one.
    text = (
        f'"iree_linalg_ext.attention"({names}) <{{indexing_maps = {indexing_maps(order, accesses)}}}> ({{\n'
        f"^bb0({score}: f32):\n{body[0]}\n}}) : ({types}) ->"
    )
    return builder.tensor(text, empty.dims, heads.element)


def _matmul(builder, heads, inputs, kept, summed, total):
    init = producers.fill(builder, [heads.dims[loop] for loop in kept], total, 0)

    def body(left, right, partial):
        factors = (converted(builder, x, heads.element, total) for x in (left, right))
        return [arith(builder, "addf", total, partial, arith(builder, "mulf", total, *factors))]

    return producers.generic(builder, [*kept, summed], [summed], inputs, [(init, kept)], body)[0]


def spelled_attention(builder):
    choose, heads = builder.choose, _Heads(builder)
    factors, loops = [heads.query, heads.key], [*heads.outer, _QUERY, _KEY]
    # PyTorch's exporter scales both factors.
    scales_factors = choose.chance(30)
    factors = [(scaled(builder, x, 0.5), access) for x, access in factors] if scales_factors else factors
    scores = _matmul(builder, heads, factors, loops, _DEPTH, "f32")
    scores = scores if scales_factors else scaled(builder, scores, 0.25)
    kind = choose.one_of((None, "added", "added", "selected", "causal"))
    if kind == "causal":
        indices = [f"linalg.index {loops.index(loop)}" for loop in (_QUERY, _KEY)]
        scores = elementwise(
            builder, [whole(scores)], lambda x: _causal(builder, x, "f32", indices), may_shuffle=False
        )
    elif kind:
        mask, access = heads.mask(builder, "f32" if kind == "added" else "i1")
        hidden = choose.one_of((-inf, _LOWEST, -1e9))

        def masked(score, seen):
            return (
                arith(builder, "addf", "f32", score, seen)
                if kind == "added"
                else arith(builder, "select", "f32", seen, score, hidden)
            )

        scores = elementwise(builder, [whole(scores), (mask, list(map(loops.index, access)))], masked)
    weights = softmax_op(builder, scores, scores.rank - 1)
    if choose.chance(35):
        weights = elementwise(
            builder,
            [whole(weights)],
            lambda x: arith(builder, "select", "f32", builder.op(f"arith.cmpf une, {x}, {x} : f32"), 0, x),
        )
    inputs = [(cast(builder, weights, heads.element), loops), heads.value]
    return _matmul(builder, heads, inputs, [*heads.outer, _QUERY, _COLUMN], _KEY, "f32")
