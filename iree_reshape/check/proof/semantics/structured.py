"""linalg.generic, the named ops and softmax. A result that reduces is a cut point."""

import re
from collections.abc import Sequence
from math import inf

from iree_reshape.check.affine import AffineMap
from iree_reshape.check.elements import Element
from iree_reshape.check.failures import Undecidable
from iree_reshape.check.program import Op
from iree_reshape.check.proof.conditions import not_empty, within
from iree_reshape.check.proof.cuts import Cut, Series
from iree_reshape.check.proof.interpreter import STRUCTURED, Interpreter, NoFormula, Value, means
from iree_reshape.check.proof.scalars import COMMUTATIVE, Operation, apply, arithmetic
from iree_reshape.check.proof.scopes import Scope
from iree_reshape.check.proof.semantics.scalars import apply_map
from iree_reshape.check.proof.sources import constant
from iree_reshape.check.proof.tensors import Tensor, indices_of, substitute
from iree_reshape.check.proof.terms import Kind, Term, integer

_MAX_UNROLLED = 32  # Enough for the product of a shape.


class Nest:
    """The loops of an op with indexing maps."""

    def __init__(self, run: Interpreter, op: Op, operands: Sequence[Value]) -> None:
        self.run, self.maps, self.operands = run, op.attributes["indexing_maps"], operands
        sizes: dict[int, list[Term]] = {}
        for map_, operand in zip(self.maps, operands, strict=True):
            for result, size in zip(map_.results, operand.shape if map_.results else (), strict=True):
                if result.loop is not None:
                    sizes.setdefault(result.loop, []).append(size)
        if len(sizes) < self.maps[0].input_count:
            raise NoFormula
        self.sizes = [
            min(sizes[loop], key=lambda size: len(size.args) + len(size.unknowns))
            for loop in range(len(sizes))
        ]
        for loop, others in sizes.items():
            run.require_shape(others, [self.sizes[loop]] * len(others))
        self.loops = indices_of(self.sizes)

    def read(self, number: int) -> Term:
        operand, map_ = self.operands[number], self.maps[number]
        if not isinstance(operand, Tensor):
            return operand
        with self.run.only_where(not_empty(self.sizes)):
            indices = apply_map(self.run, map_, self.loops)
            for result, index, size in zip(map_.results, indices, operand.shape, strict=True):
                if result.loop is None:
                    self.run.require(within([index], [size]), "use an index that is out of bounds")
        return operand.at(indices)

    def reduced(self, number: int) -> list[int]:
        """The loops along which it writes one element of an output again."""
        map_, shape = self.maps[number], self.operands[number].shape
        plain = [result.loop for result in map_.results if result.loop is not None]
        others = [size for result, size in zip(map_.results, shape, strict=True) if result.loop is None]
        if len(set(plain)) < len(plain) or any(size.number != 1 for size in others):
            raise NoFormula
        return [loop for loop, size in enumerate(self.sizes) if loop not in plain and size.number != 1]

    def written(self, number: int, term: Term) -> Tensor:
        """The output that holds `term`, which is free of the reduced loops."""
        map_: AffineMap = self.maps[number]
        shape = [integer(1) if result.loop is None else self.sizes[result.loop] for result in map_.results]
        pairs = zip(map_.results, indices_of(shape), strict=True)
        values = {self.loops[result.loop]: index for result, index in pairs if result.loop is not None}
        return Tensor(tuple(shape), self.operands[number].element, substitute(term, values))


def fold(run: Interpreter, combiner: Operation, start: Term, loops: Sequence[Term], term: Term) -> Term:
    """Combines `start` and the values of `term` along `loops`, in any order."""
    series = Series.over(loops, [term])
    count = series.length.number
    if count is not None and (count <= 1 or (count <= _MAX_UNROLLED and term.is_index and start.is_index)):
        for step in range(count):
            start = apply(combiner, (start, substitute(series.terms[0], {series.step: integer(step)})))
        return start
    is_sum = combiner.name in ("arith.addf", "arith.addi")
    cut = Cut(combiner, (series,), run.op, any_order=True, ignores_zeros=is_sum)
    total = run.cut(cut).read(combiner.result)
    return total if is_sum and start is constant(0, combiner.result) else apply(combiner, (start, total))


def fold_floats(run: Interpreter, name: str, element: Element, loops: Sequence[Term], term: Term) -> Term:
    start = constant({"arith.addf": 0.0, "arith.maximumf": -inf}[name], element)
    return fold(run, Operation(name, (element, element), element), start, loops, term)


@means(STRUCTURED)
def _structured(run: Interpreter, op: Op, operands: list[Value]) -> list[Tensor]:
    if not op.results:
        raise Undecidable(f"unsupported op {op.name} on buffers")
    nest = Nest(run, op, operands)
    outputs = range(len(operands) - len(op.results), len(operands))
    reduced = {number: nest.reduced(number) for number in outputs}
    kinds = re.findall("parallel|reduction", str(op.attributes.get("iterator_types", "")))
    if kinds and any(kinds[loop] == "parallel" for loops in reduced.values() for loop in loops):
        raise NoFormula
    arguments = [nest.read(number) for number in range(len(operands))]
    with run.loop_body() as scope, run.only_where(not_empty(nest.sizes)):
        held = {x: run.carried(x - outputs[0], operands[x].element) for x in outputs if reduced[x]}
        yielded = run.run_scalars(op.body, [held.get(x, y) for x, y in enumerate(arguments)], nest.loops)
    steps = dict(zip(outputs, yielded, strict=True))
    if any(scope.is_carried_into(steps[number]) for number in outputs if number not in held):
        raise NoFormula
    terms = {number: _folded_term(steps[number], value, scope) for number, value in held.items()}
    loops = {number: [nest.loops[loop] for loop in reduced[number]] for number in held}
    if all(terms.values()):
        for number, term in terms.items():
            assert term
            steps[number] = fold(run, steps[number].label, arguments[number], loops[number], term)
    else:
        first, *others = loops.values()
        if any(other != first for other in others):
            raise NoFormula
        series = Series.over(first, (steps[x] for x in held)), Series.over([], (arguments[x] for x in held))
        key = ("recurrence", *((number - outputs[0], operands[number].element) for number in held))
        result = run.cut(Cut(key, series, op))
        steps.update({number: result.read(operands[number].element, number - outputs[0]) for number in held})
    return [nest.written(number, steps[number]) for number in outputs]


def _folded_term(step: Term, accumulator: Term, scope: Scope) -> Term | None:
    """The t of a step `accumulator + t`, or of its like."""
    if step.kind is Kind.APPLY and step.label.name in COMMUTATIVE and accumulator in step.args:
        term = step.args[step.args[0] is accumulator]
        return None if scope.is_carried_into(term) else term
    return None


@means("linalg.index", "iree_linalg_ext.index")
def _index(run: Interpreter, op: Op, _: list[Value]) -> list[Term]:
    indices, loop = run.loop_indices or (), op.attributes["dim"]
    index = indices[loop] if loop < len(indices) else None
    if index is None:
        raise Undecidable(f"loop d{loop} has no index in {op.name}")
    return [index]


def exponentials(run: Interpreter, element: Element, loops: Sequence[Term], score: Term) -> Term:
    """exp(score - max(score)) along `loops`."""
    highest = fold_floats(run, "arith.maximumf", element, loops, score)
    return arithmetic("math.exp", element, arithmetic("arith.subf", element, score, highest))


@means("linalg.softmax")
def _softmax(run: Interpreter, op: Op, operands: list[Tensor]) -> list[Tensor]:
    source, element = operands[0], operands[0].element
    run.require_shape(source.shape, operands[1].shape)
    if element != run.element(op.results[0]) or element.kind != "float":
        raise NoFormula
    loops = [indices_of(source.shape)[op.attributes["dimension"]]]
    weights = exponentials(run, element, loops, source.term)
    total = fold_floats(run, "arith.addf", element, loops, weights)
    return [Tensor(source.shape, element, arithmetic("arith.divf", element, weights, total))]
