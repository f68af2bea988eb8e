"""Turns a failed question into arguments at which the two programs may differ.

The evaluator then tries them. Where the tensors are too large for it, one element may do: if its terms hold
no cut point, they are evaluated here.
"""

import zlib
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from iree_reshape.check.arguments.given import Given
from iree_reshape.check.evaluator.machine import Machine
from iree_reshape.check.failures import Undecidable, Violation
from iree_reshape.check.judging.comparison import differing, vanishes
from iree_reshape.check.proof.comparison import Mismatch
from iree_reshape.check.proof.conditions import all_of, equal, negation
from iree_reshape.check.proof.facts import Facts
from iree_reshape.check.proof.interpreter import Value
from iree_reshape.check.proof.sources import constant, value_of
from iree_reshape.check.proof.tensors import TermTensor
from iree_reshape.check.proof.terms import Form, Term
from iree_reshape.check.snapshot.elements import ElementType, ValueType
from iree_reshape.check.snapshot.program import Op, Program


def where_they_differ(mismatch: Mismatch) -> list[Term]:
    left, right = mismatch.original, mismatch.rewritten
    if left.is_index and right.is_index:
        return [*mismatch.premises, negation(equal(left, right))]
    if left.kind is right.kind is Form.READ and left.label == right.label:
        return [*mismatch.premises, negation(all_of(map(equal, left.args, right.args)))]
    return [*mismatch.premises]


class Example:
    """A value for each size and index, and drawn values for the arguments' elements."""

    def __init__(self, model: Mapping[Term, int], arguments: Sequence[Value], draw: int = 0) -> None:
        self._model, self._arguments, self._draw = model, arguments, draw
        self._values: dict[Term, Any] = dict(model)
        self._readable = 0
        for argument in filter(None, arguments):
            self._readable |= (argument.term if isinstance(argument, TermTensor) else argument).sources

    @staticmethod
    def where(
        facts: Facts, conditions: list[Term], arguments: Sequence[Value], more: Sequence[Term] = ()
    ) -> "Example | None":
        sizes = [
            x
            for each in filter(None, arguments)
            for x in (each.shape if isinstance(each, TermTensor) else [each])
        ]
        model = facts.solver.example([*conditions, *facts.closed], [*sizes, *more])
        return None if model is None else Example(model, arguments)

    def redrawn(self, draw: int) -> "Example":
        return Example(self._model, self._arguments, draw)

    def given(self, types: Sequence[ValueType]) -> dict[int, Given]:
        """The arguments whose sizes or values the types leave open."""
        given = {}
        for number, (argument, type_) in enumerate(zip(self._arguments, types, strict=True)):
            if None in (type_.shape or ()):
                given[number] = Given(tuple(map(self.value, argument.shape)))
            elif type_.shape is None and type_.holds("int"):
                given[number] = Given((), _held(self.value(argument), type_.element))
        return given

    def difference(self, old: Term, new: Term, element: ElementType) -> tuple[Any, Any] | None:
        try:
            with np.errstate(all="ignore"):
                first, second = (_held(self.value(term), element.unrounded) for term in (old, new))
                rounded = element.cast(first), element.cast(second)
                is_wrong = differing(*rounded) & ~vanishes(rounded, (first, second))
        except (Undecidable, Violation):
            return None
        return rounded if is_wrong.any() else None

    def value(self, term: Term) -> Any:
        """An int for an integer, and an array for any other scalar."""
        if term not in self._values:
            self._values[term] = self._compute(term)
        return self._values[term]

    def _compute(self, term: Term) -> Any:
        if term.kind is Form.CASE:
            return self.value(term.args[1 if self.value(term.args[0]) >= 0 else 2])
        args = [self.value(arg) for arg in term.args]
        if term.kind is Form.SUM:
            return sum(count * prod(map(self.value, factors)) for factors, count in term.products)
        if term.kind in (Form.FLOOR, Form.MOD) and args[1] > 0:
            return divmod(args[0], args[1])[term.kind is Form.MOD]
        if term.kind is Form.CONSTANT:
            return value_of(term)
        if term.kind is Form.READ and term.label.source.table is not None:
            return _plain(term.label.source.table.take(args[0], mode="clip"), term.label.element)
        if term.kind is Form.READ and term.label.source.bit & self._readable:
            random = np.random.default_rng(
                [self._draw, zlib.crc32(f"{term.label.source.name}{args}".encode())]
            )
            is_integer = term.label.element.kind == "int"
            return _plain(
                random.integers(-99, 99) if is_integer else random.uniform(-1, 2), term.label.element
            )
        if term.kind is Form.APPLY:
            return self._run(term.label, args)
        raise Undecidable("it has no value")

    def _run(self, operation: Any, args: list[Any]) -> Any:
        elements = (*operation.operands, operation.result)
        machine = Machine(Program([ValueType(element.name, None, element) for element in elements]))
        machine.is_unrounded = True  # So that rounding can't make the difference.
        machine.values = dict(enumerate(map(_held, args, (element.unrounded for element in elements))))
        last = len(operation.operands)
        machine.run_op(Op(operation.name, list(range(last)), [last], dict(operation.attributes)))
        return _plain(machine.values[last], operation.result.unrounded)


def _held(value: Any, element: ElementType) -> Any:
    """As the evaluator holds it."""
    return element.cast(np.uint64(value % 2**64) if isinstance(value, int) else value)


def _plain(value: Any, element: ElementType) -> Any:
    return constant(value, element).number if element.kind == "int" else element.cast(value)
