"""Any other op that the evaluator knows, such as scf.while, and any op that its meaning has not read in full.

Unchanged, it keeps equal operands equal.
"""

from collections.abc import Hashable
from functools import partial

from iree_reshape.check.evaluator.machine import SEMANTICS
from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.accounting import frozen, significant
from iree_reshape.check.proof.conditions import case
from iree_reshape.check.proof.cuts import Cut, Series
from iree_reshape.check.proof.interpreter import OPAQUE, Interpreter, Value, means
from iree_reshape.check.proof.scalars import INDEX
from iree_reshape.check.proof.tensors import TermTensor, as_tensor, indices_of
from iree_reshape.check.proof.terms import integer
from iree_reshape.check.snapshot.operands import HANDLES, NO_VALUE
from iree_reshape.check.snapshot.program import CALLS, Op

_WITH_EFFECTS = (*CALLS, "util.global.", "hal.", *HANDLES, *NO_VALUE)


@means(OPAQUE)
def _opaque(run: Interpreter, op: Op, _: list[Value]) -> list[Value]:
    blocks = [block for inner in op.walk() for region in inner.regions for block in region]
    for inner in (op, *(each for block in blocks for each in block.ops)):
        if (inner.name not in SEMANTICS and not inner.is_structured) or inner.name.startswith(_WITH_EFFECTS):
            raise Undecidable(f"unsupported op {inner.name}" + (f" in {op.name}" if inner is not op else ""))
    defined = [value for block in blocks for value in block.arguments]
    numbers = {
        value: number for number, value in enumerate(defined + [x for y in op.walk() for x in y.results])
    }
    inputs = [value for inner in op.walk() for value in inner.operands if value not in numbers]
    types = [run.types[value] for value in op.results]
    if run.loop_indices is not None and any(inner.name.endswith(".index") for inner in op.walk()):
        raise Undecidable(f"unsupported index op in {op.name}")
    if any(run.types[value].is_handle for value in (*inputs, *op.results)):
        raise Undecidable(f"unsupported op {op.name} on handles")
    series = []
    for value in inputs:
        tensor = as_tensor(run.values[value], INDEX)
        series += [Series.over([], tensor.shape), Series.over(indices_of(tensor.shape), [tensor.term])]
    result = run.cut(Cut(_structure(run, op, numbers), tuple(series), op, may_fail=True))
    results = []
    for number, type_ in enumerate(types):
        sizes = (result.read(INDEX, (number, dim)) for dim in range(len(type_.shape or ())))
        shape = run.static_shape(type_, [case(size, size, integer(0)) for size in sizes])
        tensor = TermTensor.flat(shape, type_.element, partial(result.read, type_.element, number))
        results.append(tensor.term if type_.shape is None else tensor)
    return results


def _structure(run: Interpreter, op: Op, numbers: dict[int, int]) -> Hashable:
    def typed(values: list[int]) -> Hashable:
        return tuple((numbers.get(value), run.types[value].text) for value in values)

    regions = tuple(
        tuple(
            (
                typed(block.arguments),
                *(_structure(run, inner, numbers) for inner in (*block.ops, block.terminator)),
            )
            for block in region
        )
        for region in op.regions
    )
    attributes = (*significant(op.attributes).items(), frozen(op.attributes.get("operandSegmentSizes")))
    return op.name, typed(op.operands), typed(op.results), attributes, tuple(op.successors), regions
