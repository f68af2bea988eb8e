"""Asks z3 the questions about integers that simplifying leaves open."""

from collections.abc import Collection
from functools import cached_property
from math import isinf
from typing import Any

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.terms import Form, Term, by_age, subterms

# z3 counts its steps alike on every machine. The time limit is for those that it does not count.
_STEPS_PER_QUESTION = 2_000_000
_MILLISECONDS_PER_QUESTION = 5_000
_MAX_UNANSWERED = 12
_SMALL_SIZES = (8, 256, 65_536)

Model = dict[Term, int]


class Solver:
    def __init__(self, max_questions: int) -> None:
        self._max_questions, self._questions = max_questions, 0
        self._translated: dict[Term, Any] = {}
        self._functions: dict[Any, Any] = {}
        self._unanswered = 0

    @cached_property
    def _z3(self) -> Any:
        import z3  # Late, as many proofs need no solver.

        return z3

    @cached_property
    def _context(self) -> Any:
        return self._z3.Context()

    def is_impossible(self, conditions: Collection[Term]) -> bool:
        """Whether the conditions can't all hold, with their variables in range. False if z3 gives up."""
        self._questions += 1
        if self._questions > self._max_questions:
            raise Undecidable(f"the proof needs more than {self._max_questions:,} questions to the solver")
        answer = self.holding(conditions).check()
        self._unanswered += answer == self._z3.unknown
        if self._unanswered > _MAX_UNANSWERED:
            raise Undecidable(f"the solver gave up on {_MAX_UNANSWERED} questions about indices")
        return bool(answer == self._z3.unsat)

    def example(self, conditions: Collection[Term], wanted: Collection[Term]) -> Model | None:
        """Values of the unknowns under which the conditions hold, with small symbols if possible."""
        solver = self.holding(conditions, wanted)
        unknowns = by_age({each for term in (*conditions, *wanted) for each in term.unknowns})
        symbols = [self.translate(each) for each in unknowns if each.kind is Form.SYMBOL]
        for limit in (*_SMALL_SIZES, None):
            bounds = [self._z3.And(-limit <= each, each <= limit) for each in symbols] if limit else []
            answer = solver.check(*bounds)
            if answer == self._z3.unknown:
                break
            if answer == self._z3.sat:
                model = solver.model()
                return {each: model.eval(self.translate(each), True).as_long() for each in unknowns}
        return None

    def for_all(self, symbols: Collection[Term], condition: Term) -> Any:
        z3, values = self._z3, list(map(self.translate, symbols))
        ends = [
            (end, x * sign)
            for each, x in zip(symbols, values, strict=True)
            for end, sign in ((-each.low, -1), (each.high, 1))
        ]
        in_range = z3.And(*(x <= end for end, x in ends if not isinf(end)), self._context)
        return z3.ForAll(values, z3.Implies(in_range, self._truth(condition)))

    def holding(self, conditions: Collection[Term], others: Collection[Term] = ()) -> Any:
        """A solver of z3 that knows the conditions, and the ranges of what they and `others` are made of."""
        solver = self._z3.SimpleSolver(ctx=self._context)
        solver.set(rlimit=_STEPS_PER_QUESTION, timeout=_MILLISECONDS_PER_QUESTION)
        for term in by_age(subterms([*conditions, *others])):
            value = self.translate(term)
            if term.kind is Form.VARIABLE:
                solver.add(value >= 0, value < self.translate(term.extent))
            elif term.kind in (Form.SYMBOL, Form.READ, Form.APPLY, Form.UNDEFINED):
                solver.add(*([] if isinf(term.low) else [value >= term.low]))
                solver.add(*([] if isinf(term.high) else [value <= term.high]))
        solver.add(*(self._truth(condition) for condition in by_age(conditions)))
        return solver

    def _truth(self, condition: Term) -> Any:
        if condition.kind is not Form.CASE:
            return self.translate(condition) >= 1
        return self._z3.simplify(self.translate(condition) >= 1, push_ite_arith=True, ite_extra_rules=True)

    def translate(self, term: Term) -> Any:
        if term not in self._translated:
            self._translated[term] = self._expression(term, [self.translate(arg) for arg in term.args])
        return self._translated[term]

    def _expression(self, term: Term, args: list[Any]) -> Any:
        """A value of any type is an integer here, and a read or a scalar op an unknown function."""
        z3, sort = self._z3, self._z3.IntSort(self._context)
        if term.kind is Form.SUM:
            total = z3.IntVal(0, self._context)
            for factors, count in term.products:
                total += z3.Product([z3.IntVal(count, self._context), *map(self.translate, factors)])
            return total
        if term.kind is Form.FLOOR:
            return args[0] / args[1]
        if term.kind is Form.MOD:
            return args[0] % args[1]
        if term.kind is Form.CASE:
            return z3.If(args[0] >= 0, args[1], args[2])
        if term.kind is Form.VARIABLE or not args:
            return z3.Const(f"t{term.serial}", sort)
        key = (term.kind, term.label, len(args))
        if key not in self._functions:
            self._functions[key] = z3.Function(f"f{len(self._functions)}", *[sort] * (len(args) + 1))
        return self._functions[key](*args)
