"""iree_linalg_ext's attention by its formula, so that it has the term of its split form.

    scores  = region(scale * sum(Q * K)) + mask
    weights = exp(scores - max(scores, the lowest finite number))
    total   = max(sum(weights), 1)
    result  = sum(weights * V) / total,  or  sum(weights / total * V)

The two bounds give zeros for a row whose keys are all masked, and change no other row.
The op does not say where it rounds. Here it computes in f32 at least, and rounds the weights to V's type.
"""

from math import inf
from typing import cast

import numpy as np

from iree_reshape.check.proof.conditions import not_empty
from iree_reshape.check.proof.cuts import Cut, Series
from iree_reshape.check.proof.interpreter import Interpreter, NoFormula, Value, means
from iree_reshape.check.proof.scalars import arithmetic, convert_float, low_bit, select
from iree_reshape.check.proof.semantics.structured import Iteration, exponentials, fold_floats
from iree_reshape.check.proof.sources import constant
from iree_reshape.check.proof.tensors import TermTensor
from iree_reshape.check.proof.terms import Form, Term, make
from iree_reshape.check.snapshot.elements import ElementType, parse_element
from iree_reshape.check.snapshot.program import Op

_F32 = cast(ElementType, parse_element("f32"))
_QUERY, _KEY, _VALUE, _SCALE, _MASK = range(5)


class _AttentionTerms:
    def __init__(self, run: Interpreter, op: Op, operands: list[Value]) -> None:
        self.run, self.op, self.nest = run, op, Iteration(run, op, operands)
        self.elements = [run.element(value) for value in op.operands]
        if any(element.kind != "float" for element in self.elements[:_MASK]):
            raise NoFormula
        self.output = len(operands) - len(op.results)
        self.wide = max([_F32, *self.elements[:_SCALE]], key=lambda element: element.bits)
        maps, reduced = self.nest.maps, self.nest.reduced(self.output)
        heads = [loop for loop in reduced if loop in maps[_QUERY].inputs - maps[_VALUE].inputs]  # IREE's K1.
        self.keys = [self.nest.loops[loop] for loop in reduced if loop not in heads]  # IREE's K2.
        self.scores = self._scores(heads)

    def read(self, number: int) -> Term:
        return convert_float(self.nest.read(number), self.elements[number], self.wide)

    def compute(self, name: str, *operands: Term) -> Term:
        return arithmetic(name, self.wide, *operands)

    def sum(self, loops: list[Term], term: Term) -> Term:
        return fold_floats(self.run, "arith.addf", self.wide, 0, loops, term)

    def total(self, weights: Term) -> Term:
        return self.compute("arith.maximumf", self.sum(self.keys, weights), constant(1, self.wide))

    def rounded(self, weights: Term) -> Term:
        factor = self.elements[_VALUE]
        return convert_float(convert_float(weights, self.wide, factor), factor, self.wide)

    def weighted_values(self, weights: Term) -> Term:
        return self.sum(self.keys, self.compute("arith.mulf", weights, self.read(_VALUE)))

    def _scores(self, heads: list[int]) -> Term:
        run, body, loops = self.run, self.op.body, self.nest.loops
        products = self.compute("arith.mulf", self.read(_QUERY), self.read(_KEY))
        scores = self.compute("arith.mulf", self.sum([loops[x] for x in heads], products), self.read(_SCALE))
        indices = [None if loop in heads else index for loop, index in enumerate(loops)]
        with run.only_where(
            not_empty(size for loop, size in enumerate(self.nest.sizes) if loop not in heads)
        ):
            argument = convert_float(scores, self.wide, run.element(body.arguments[0]))
            (scores,) = run.run_scalars(body, [argument], indices)
        scores = convert_float(scores, run.element(body.terminator.operands[0]), self.wide)
        if self.output > _MASK:
            scores = self.compute("arith.addf", scores, self._mask())
        if any(loops[loop] in scores.unknowns for loop in heads):
            raise NoFormula
        return scores

    def _mask(self) -> Term:
        if self.elements[_MASK].kind != "int":
            return self.read(_MASK)
        is_shown = low_bit(self.nest.read(_MASK), self.elements[_MASK])
        return select(is_shown, constant(0, self.wide), constant(-inf, self.wide), self.wide)


@means("iree_linalg_ext.attention")
def _attention(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    it = _AttentionTerms(run, op, operands)
    weights = exponentials(run, it.wide, it.keys, it.scores, np.finfo(it.wide.dtype).min)
    rounded = it.rounded(weights)
    divided_last = it.compute("arith.divf", it.weighted_values(rounded), it.total(rounded))
    divided_first = it.weighted_values(it.rounded(it.compute("arith.divf", weights, it.total(weights))))
    either = make(Form.EITHER, None, (divided_last, divided_first))
    return [it.nest.written(it.output, convert_float(either, it.wide, it.elements[it.output]))]


@means("iree_linalg_ext.online_attention")
def _online_attention(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    """Its output, maximum and sum each depend on the scores, the old maximum, and their own old value."""
    it, results = _AttentionTerms(run, op, operands), []
    for number in range(it.output, len(operands)):
        consumed = [it.scores, it.read(_VALUE)] if number == it.output else [it.scores]
        old = Series.over([], [it.nest.read(number), it.nest.read(it.output + 1)])
        key = (
            op.name,
            number - it.output,
            op.attributes.get("decomposition_config"),  # It may change the base of the maximum.
            *it.elements[it.output :],
        )
        cut = Cut(key, (Series.over(it.keys, consumed), old), op, any_order=True)
        if not set(cut.indices).isdisjoint(it.nest.loops[loop] for loop in it.nest.reduced(number)):
            raise NoFormula
        results.append(it.nest.written(number, run.cut(cut).read(it.elements[number])))
    return results
