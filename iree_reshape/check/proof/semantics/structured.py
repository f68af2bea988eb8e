"""linalg.generic, the named ops and softmax. A result that reduces is a cut point."""

import re
from collections.abc import Sequence
from math import inf

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.accounting import passed_over
from iree_reshape.check.proof.conditions import choose, not_empty, within
from iree_reshape.check.proof.cuts import Cut, Series
from iree_reshape.check.proof.digits import extents
from iree_reshape.check.proof.interpreter import STRUCTURED, Interpreter, NoFormula, Value, means
from iree_reshape.check.proof.scalars import COMMUTATIVE, Operation, apply, arithmetic
from iree_reshape.check.proof.scopes import Scope
from iree_reshape.check.proof.semantics.scalars import apply_map
from iree_reshape.check.proof.sources import constant
from iree_reshape.check.proof.tensors import TermTensor, indices_of, substitute
from iree_reshape.check.proof.terms import Form, Term, integer
from iree_reshape.check.snapshot.affine import AffineMap
from iree_reshape.check.snapshot.elements import ElementType
from iree_reshape.check.snapshot.program import Op

_MAX_UNROLLED = 32  # Enough for the product of a shape.
_IN_MAPS_OR_BODY = ("strides", "dilations", "permutation", "dimensions", "cast", "kind")  # Of named ops.


class Iteration:
    """The loops of an op with indexing maps."""

    def __init__(self, run: Interpreter, op: Op, operands: Sequence[Value]) -> None:
        self.maps, self.operands = op.attributes["indexing_maps"], operands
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
        with run.only_where(not_empty(self.sizes)):
            self.places = [apply_map(run, map_, self.loops) for map_ in self.maps]
            for map_, place, operand in zip(self.maps, self.places, operands, strict=True):
                for dim, result in enumerate(map_.results):
                    if result.loop is None:
                        is_inside = within([place[dim]], [operand.shape[dim]])
                        run.require(is_inside, "use an index that is out of bounds")

    def read(self, number: int) -> Term:
        operand = self.operands[number]
        return operand.at(self.places[number]) if isinstance(operand, TermTensor) else operand

    def reduced(self, number: int) -> list[int]:
        """The loops along which it writes one element of an output again."""
        map_, shape = self.maps[number], self.operands[number].shape
        plain = [result.loop for result in map_.results if result.loop is not None]
        others = [size for result, size in zip(map_.results, shape, strict=True) if result.loop is None]
        if len(set(plain)) < len(plain) or any(size.number != 1 for size in others):
            raise NoFormula
        return [loop for loop, size in enumerate(self.sizes) if loop not in plain and size.number != 1]

    def written(self, number: int, term: Term) -> TermTensor:
        """The output that holds `term`, which is free of the reduced loops."""
        map_: AffineMap = self.maps[number]
        shape = [integer(1) if result.loop is None else self.sizes[result.loop] for result in map_.results]
        pairs = zip(map_.results, indices_of(shape), strict=True)
        values = {self.loops[result.loop]: index for result, index in pairs if result.loop is not None}
        return TermTensor(tuple(shape), self.operands[number].element, substitute(term, values))


def fold(run: Interpreter, combiner: Operation, start: Term, loops: Sequence[Term], term: Term) -> Term:
    """Combines `start` and the values of `term` along `loops`, in any order."""
    series = Series.over(loops, [term])
    count = series.length.number
    if count is not None and (count <= 1 or (count <= _MAX_UNROLLED and term.is_index and start.is_index)):
        for step in range(count):
            start = apply(combiner, (start, substitute(series.terms[0], {series.step: integer(step)})))
        return start
    is_sum = combiner.name in ("arith.addf", "arith.addi") and combiner.result.has(0)
    cut = Cut(combiner, (series,), run.op, any_order=True, ignores_zeros=is_sum)
    total = run.cut(cut).read(combiner.result)
    return total if is_sum and start is constant(0, combiner.result) else apply(combiner, (start, total))


def fold_floats(
    run: Interpreter, name: str, element: ElementType, start: float, loops: Sequence[Term], term: Term
) -> Term:
    if not element.has(start):
        raise NoFormula
    return fold(run, Operation(name, (element, element), element), constant(start, element), loops, term)


@means(STRUCTURED)
def _structured(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    if op.name != "linalg.generic":
        passed_over(op, *_IN_MAPS_OR_BODY)
    nest, first = Iteration(run, op, operands), len(operands) - len(op.results)
    outputs = range(first, len(operands))
    reduced = {x: [nest.loops[loop] for loop in nest.reduced(x)] for x in outputs if nest.reduced(x)}
    arguments = [nest.read(number) for number in range(len(operands))]
    with run.loop_body() as scope, run.only_where(not_empty(nest.sizes)):
        held = {x: run.carried(x - first, operands[x].element) for x in reduced}
        yielded = run.run_scalars(op.body, [held.get(x, y) for x, y in enumerate(arguments)], nest.loops)
    steps = dict(zip(outputs, yielded, strict=True))
    if any(scope.is_carried_into(steps[x]) for x in outputs if x not in reduced):
        raise NoFormula
    # An output that gets the same value at each step may even be written in parallel.
    varying = [x for x in reduced if scope.is_carried_into(steps[x]) or steps[x].unknowns & set(reduced[x])]
    kinds = re.findall("parallel|reduction", str(op.attributes.get("iterator_types", "")))
    if kinds and any(kinds[loop] == "parallel" for x in varying for loop in nest.reduced(x)):
        raise NoFormula
    folded = {x: term for x in varying if (term := _folded_term(steps[x], held[x], scope))}
    if len(folded) == len(varying):
        for x, loops in reduced.items():
            if x in folded:
                steps[x] = fold(run, steps[x].label, arguments[x], loops, folded[x])
            else:
                steps[x] = choose(not_empty(extents(loops)), steps[x], arguments[x])
    elif all(loops == reduced[varying[0]] for loops in reduced.values()):
        each_step = Series.over(reduced[varying[0]], (steps[x] for x in reduced))
        key = ("recurrence", *((x - first, operands[x].element) for x in reduced))
        result = run.cut(Cut(key, (each_step, Series.over([], (arguments[x] for x in reduced))), op))
        steps.update({x: result.read(operands[x].element, x - first) for x in reduced})
    else:
        raise NoFormula
    return [nest.written(x, steps[x]) for x in outputs]


def _folded_term(step: Term, accumulator: Term, scope: Scope) -> Term | None:
    """The t of a step `accumulator + t`, or of its like."""
    if step.kind is Form.APPLY and step.label.name in COMMUTATIVE and accumulator in step.args:
        term = step.args[step.args[0] is accumulator]
        # In another order, it might overflow where a flag says that it does not.
        return None if scope.is_carried_into(term) or set(step.label.flags) - {"fastmath"} else term
    return None


@means("linalg.index", "iree_linalg_ext.index")
def _index(run: Interpreter, op: Op, _: list[Value]) -> list[Term]:
    indices, loop = run.loop_indices or (), op.attributes["dim"]
    index = indices[loop] if loop < len(indices) else None
    if index is None:
        raise Undecidable(f"loop d{loop} has no index in {op.name}")
    return [index]


def exponentials(
    run: Interpreter, element: ElementType, loops: Sequence[Term], score: Term, lowest: float
) -> Term:
    """exp(score - max(score, lowest)) along `loops`."""
    highest = fold_floats(run, "arith.maximumf", element, lowest, loops, score)
    return arithmetic("math.exp", element, arithmetic("arith.subf", element, score, highest))


@means("linalg.softmax")
def _softmax(run: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    source, element = operands[0], operands[0].element
    run.require_shape(source.shape, operands[1].shape)
    if element != run.element(op.results[0]) or element.kind != "float":
        raise NoFormula
    loops = [indices_of(source.shape)[op.attributes["dimension"]]]
    weights = exponentials(run, element, loops, source.term, -inf)
    total = fold_floats(run, "arith.addf", element, 0, loops, weights)
    return [TermTensor(source.shape, element, arithmetic("arith.divf", element, weights, total))]
