"""Spells out online_attention. IREE updates its sum and maximum once for each tile of columns, and not once.

scores  = (region(scale * contraction(Q, K)) + mask) * log2(e)
maximum = max(old maximum, scores);  weights = exp2(scores - maximum);  decay = exp2(old maximum - maximum)
sum     = old sum * decay + sum(weights);  output = old output * decay + contraction(weights, V)
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from iree_reshape.core.nest import Dims
from iree_reshape.mlir.attributes import attributes_of, i64
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import DYNAMIC, is_plain_tensor, shaped_type
from iree_reshape.mlir.values import body_of, ops_in
from iree_reshape.ops.attributes import is_placed
from iree_reshape.ops.building.spelling import (
    apply,
    before,
    convert,
    dim,
    element_of,
    generic,
    inline,
    number,
)
from iree_reshape.ops.catalog import EMPTY, LINALG_INDEX, ONLINE_ATTENTION
from iree_reshape.ops.maps import maps_attribute, plain_dims


class _Indexed(NamedTuple):
    value: ir.Value
    loops: Dims


def spell_out_online_attention(module: ir.Module) -> int:
    """Returns how many ops it replaced."""
    ops = [op for op in nested_ops(module.operation) if op.name == ONLINE_ATTENTION and _is_plain(op)]
    for op in ops:
        with before(op):
            for result, new in zip(op.results, _Speller(op).results(), strict=True):
                result.replace_all_uses_with(new.value)
        op.erase()
    return len(ops)


def _is_plain(op: ir.Operation) -> bool:
    has_plain_maps = all(plain_dims(map_.value) is not None for map_ in op.attributes["indexing_maps"])
    has_tensors = bool(op.results) and all(map(is_plain_tensor, op.results.types))
    return has_plain_maps and has_tensors and not is_placed(attributes_of(op))


class _Speller:
    def __init__(self, op: ir.Operation) -> None:
        maps = (plain_dims(map_.value) or () for map_ in op.attributes["indexing_maps"])
        self._operands, self._region = list(map(_Indexed, op.operands, maps)), body_of(op)
        is_double = any(str(element_of(x)) == "f64" for x in op.operands)
        self._float = ir.Type.parse("f64" if is_double else "f32")

    def results(self) -> tuple[_Indexed, _Indexed, _Indexed]:
        query, key, value, scale, *mask, output, maximum, total = self._operands
        head = set(query.loops) - {*value.loops, *output.loops}
        loops = tuple(sorted({*query.loops, *key.loops, *(x for y in mask for x in y.loops)} - head))
        zeros = self._compute([], self._empty(loops), lambda _: number(0, self._float))
        products = self._compute([query, key], zeros, self._multiply_add)
        scores = self._compute(
            [products, scale, *mask], self._empty(loops), lambda *x: self._score(loops, *x)
        )
        highest = self._compute([scores], maximum, lambda x, old: self._op("maximumf", x, old))
        weights = self._compute([scores, highest], self._empty(loops), lambda x, top, _: self._exp2(x, top))

        def decayed(old: _Indexed) -> _Indexed:
            inputs = [old, maximum, highest]
            return self._compute(inputs, old, lambda x, a, b, _: self._op("mulf", x, self._exp2(a, b)))

        return (
            self._compute([weights, value], decayed(output), self._multiply_add),
            highest,
            self._compute([weights], decayed(total), lambda x, old: self._op("addf", x, old)),
        )

    def _score(self, loops: Dims, product: ir.Value, scale: ir.Value, *rest: ir.Value) -> ir.Value:
        (argument,), (*inner, last) = self._region.arguments, ops_in(self._region)
        values: dict[ir.Value, ir.Value] = {
            argument: convert(self._op("mulf", product, scale), argument.type)
        }
        index = ir.IndexType.get()

        def loop_index(loop: int) -> ir.Value:
            return (
                apply(LINALG_INDEX, index, dim=i64(loops.index(loop))) if loop in loops else number(0, index)
            )

        inline(inner, values, loop_index)
        score = values.get(last.operands[0], last.operands[0])
        for mask in rest[:-1]:
            if not isinstance(mask.type, ir.FloatType):
                boolean = ir.IntegerType.get_signless(1)
                is_seen = mask if mask.type == boolean else apply("arith.trunci", boolean, mask)
                mask = apply(
                    "arith.select", self._float, is_seen, *(number(x, self._float) for x in (0, -math.inf))
                )
            score = self._op("addf", score, mask)
        return self._op("mulf", score, number(math.log2(math.e), self._float))

    def _compute(self, inputs: list[_Indexed], init: _Indexed, body: Callable[..., ir.Value]) -> _Indexed:
        """It sums over the loops that `init` lacks."""
        operands = [*inputs, init]
        loops = sorted({loop for x in operands for loop in x.loops})
        maps = maps_attribute(len(loops), ([loops.index(loop) for loop in x.loops] for x in operands))
        is_summed, values = [loop not in init.loops for loop in loops], [x.value for x in operands]
        return init._replace(value=generic(values, maps, is_summed, lambda *x: convert(body(*x), x[-1].type)))

    def _empty(self, loops: Dims) -> _Indexed:
        places = {loop: (x.value, place) for x in self._operands for place, loop in enumerate(x.loops)}
        shape = [shaped_type(value).shape[place] for value, place in map(places.__getitem__, loops)]
        sizes = [dim(*places[loop]) for loop, size in zip(loops, shape, strict=True) if size == DYNAMIC]
        return _Indexed(apply(EMPTY, ir.RankedTensorType.get(shape, self._float), *sizes), loops)

    def _op(self, name: str, *operands: ir.Value) -> ir.Value:
        return apply(f"arith.{name}", self._float, *(convert(x, self._float) for x in operands))

    def _multiply_add(self, left: ir.Value, right: ir.Value, total: ir.Value) -> ir.Value:
        return self._op("addf", total, self._op("mulf", left, right))

    def _exp2(self, value: ir.Value, highest: ir.Value) -> ir.Value:
        return apply("math.exp2", self._float, self._op("subf", value, highest))
