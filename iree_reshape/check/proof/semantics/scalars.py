"""arith, math, complex and affine, on scalars and on tensors."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from iree_reshape.check.evaluator.semantics.scalars import DIVISIONS, FORMULAS
from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.accounting import external_name, remaining_attributes
from iree_reshape.check.proof.conditions import all_of, at_least, equal, negation, not_empty, within
from iree_reshape.check.proof.indices import delinearize, floor, join_digits, linearize, mod
from iree_reshape.check.proof.interpreter import Interpreter, Value, means
from iree_reshape.check.proof.overflow import in_range
from iree_reshape.check.proof.scalars import Operation, apply, compute_integer, maximum, minimum
from iree_reshape.check.proof.sources import Output, constant, read
from iree_reshape.check.proof.tensors import TermTensor, indices_of
from iree_reshape.check.proof.terms import Form, Term, integer, product
from iree_reshape.check.snapshot.affine import AffineMap
from iree_reshape.check.snapshot.attributes import External
from iree_reshape.check.snapshot.elements import ValueType, fill_in
from iree_reshape.check.snapshot.program import CONSTANTS, Op

_OTHER_SCALAR_OPS = ("arith.cmpi", "arith.cmpf", "arith.bitcast", "complex.bitcast", "tensor.bitcast")


@means(*FORMULAS, *_OTHER_SCALAR_OPS, "complex.create")
def _scalar_op(run: Interpreter, op: Op, operands: list[Value]) -> list[Value]:
    flags = tuple((name, x) for name, x in remaining_attributes(op) if not str(x).endswith("<none>"))
    elements, element = tuple(map(run.element, op.operands)), run.element(op.results[0])
    operation = Operation(op.name, elements, element, flags)
    if run.types[op.results[0]].shape is None:
        return [_compute(run, operation, tuple(operands))]
    tensors = [operand for operand in operands if isinstance(operand, TermTensor)]
    shape = tensors[0].shape
    for tensor in tensors:
        run.require_shape(tensor.shape, shape)
    scalars = tuple(x.at(indices_of(shape)) if isinstance(x, TermTensor) else x for x in operands)
    with run.only_where(not_empty(shape)):
        return [TermTensor(shape, element, _compute(run, operation, scalars))]


def _compute(run: Interpreter, operation: Operation, operands: tuple[Term, ...]) -> Term:
    if operation.name in DIVISIONS:
        guarded = _under_guard(operands[1]) if operation.result.bits > 1 else None
        operands = operands[0], guarded or operands[1]
        dividend, divisor = map(in_range, operands)
        if not guarded:
            run.require(negation(equal(divisor, 0)), "divide by zero")
        if operation.name.endswith("si"):
            lowest = -(2 ** (operation.result.bits - 1))
            run.require(negation(all_of([equal(divisor, -1), equal(dividend, lowest)])), "overflow")
    # The facts may show what the operands' ranges don't: that none is negative.
    if operation.name in DIVISIONS or operation.name.endswith("ui"):
        return compute_integer(operation, operands, run.is_natural) or apply(operation, operands)
    return apply(operation, operands)


def _under_guard(divisor: Term) -> Term | None:
    """`x` for `maxui(x, 1)`. A division by 0 has no value of its own, so it may stand for the one by 1."""
    is_maximum = divisor.kind is Form.APPLY and divisor.label.name == "arith.maxui"
    others = [x for x in divisor.args if x.number != 1] if is_maximum else []
    return others[0] if len(others) == 1 and not others[0].is_index else None


@means(*CONSTANTS)
def _constant(run: Interpreter, op: Op, _: list[Value]) -> list[Value]:
    return [constant_value(run, op.attributes["value"], run.types[op.results[0]])]


def constant_value(run: Interpreter, value: Any, type_: ValueType) -> Value:
    if isinstance(value, str):
        raise Undecidable(f"unsupported constant {value[:60]}")
    sources, element, shape = run.shared.sources, type_.element, type_.shape_with(())
    if isinstance(value, External):
        source = sources.named(external_name(value), type_.text if type_.has_encoding else prod(shape))
    elif not value.size or not any(value.strides) or value.size == 1:
        term = constant(value.flat[0] if value.size else np.zeros(()), element)
        return term if type_.shape is None else TermTensor(tuple(map(integer, shape)), element, term)
    else:
        source = sources.table(value)
    tensor = TermTensor.flat([*map(integer, shape)], element, lambda at: read(Output(source, element), at))
    return tensor.term if type_.shape is None else tensor


class _Index:
    """Gives a term the division that affine maps need."""

    def __init__(self, run: Interpreter, term: Term) -> None:
        self.run, self.term = run, term

    def __add__(self, other: "_Index | int") -> "_Index":
        return _Index(self.run, self.term + _term(other))

    def __mul__(self, other: "_Index | int") -> "_Index":
        return _Index(self.run, self.term * _term(other))

    def __sub__(self, other: "_Index | int") -> "_Index":
        return self + other * -1

    def __floordiv__(self, other: "_Index | int") -> "_Index":
        return _Index(self.run, floor(self.term, self._divisor(other)))

    def __mod__(self, other: "_Index | int") -> "_Index":
        return _Index(self.run, mod(self.term, self._divisor(other)))

    def __rsub__(self, other: int) -> "_Index":
        return self * -1 + other

    def __rfloordiv__(self, other: int) -> "_Index":
        return _Index(self.run, integer(other)) // self

    def __rmod__(self, other: int) -> "_Index":
        return _Index(self.run, integer(other)) % self

    __radd__, __rmul__ = __add__, __mul__

    def _divisor(self, other: "_Index | int") -> Term:
        if not self.run.shows(at_least(_term(other), 1)):
            raise Undecidable(f"unsupported divisor that may be below 1 in {self.run.op.name}")
        return _term(other)


def _term(index: _Index | int) -> Term:
    return index.term if isinstance(index, _Index) else integer(index)


def apply_map(run: Interpreter, map_: AffineMap, inputs: Sequence[Term]) -> list[Term]:
    if map_.loops is not None:
        return [inputs[loop] for loop in map_.loops]
    return [join_digits(_term(each)) for each in map_.evaluate([_Index(run, term) for term in inputs])]


@means("affine.apply", "affine.min", "affine.max")
def _affine(run: Interpreter, op: Op, operands: list[Term]) -> list[Term]:
    results = apply_map(run, op.attributes["map"], [*map(in_range, operands)])
    results = [*map(in_range, results)] if len(results) > 1 else results
    return [reduce(minimum if op.name == "affine.min" else maximum, results)]


def _basis(op: Op, dynamic: Sequence[Term]) -> list[Term]:
    return [*map(integer, fill_in(op.attributes["static_basis"], dynamic))]


@means("affine.delinearize_index")
def _delinearize(run: Interpreter, op: Op, operands: list[Term]) -> list[Term]:
    index, basis = in_range(operands[0]), _basis(op, operands[1:])
    run.require(not_empty(basis), "divide by a number below 1")
    if len(basis) < len(op.results):  # The outermost size is optional.
        return delinearize(index, [integer(1), *basis])
    run.promise(within([index], [product(basis)]), "a bound on its index")
    return delinearize(index, [integer(1), *basis[1:]])


@means("affine.linearize_index")
def _linearize(run: Interpreter, op: Op, operands: list[Term]) -> list[Term]:
    digits, dynamic = map(list, op.segments(operands))
    basis = _basis(op, dynamic)
    unbounded = len(digits) - len(basis)
    if op.attributes.get("disjoint"):
        run.promise(within(digits[unbounded:], basis), "a flag disjoint")
    return [linearize(digits, [integer(1), *basis[1 - unbounded :]][: len(digits)])]
