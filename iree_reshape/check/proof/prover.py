"""Runs one function of both programs on terms, and compares what they leave behind."""

import sys
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import zip_longest
from threading import Thread, stack_size
from typing import TypeVar

from iree_reshape.check.arguments.given import Given, parameter_types
from iree_reshape.check.evaluator.outputs import Place
from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.comparison import Mismatch, TermComparer
from iree_reshape.check.proof.conditions import negation, not_empty
from iree_reshape.check.proof.examples import Example, where_they_differ
from iree_reshape.check.proof.facts import Facts, given
from iree_reshape.check.proof.interpreter import Interpreter, MayFail, Shared, Unprecedented
from iree_reshape.check.proof.runs import SymbolicRun, run_function, surroundings, variable_globals
from iree_reshape.check.proof.sizes import SizeSymbols
from iree_reshape.check.proof.solver import Solver
from iree_reshape.check.proof.sources import Sources
from iree_reshape.check.proof.tensors import TermTensor, indices_of
from iree_reshape.check.proof.terms import Term, term_table
from iree_reshape.check.proof.twins import Entry, Twins, have_equal_lengths
from iree_reshape.check.snapshot.program import Op, Program
from iree_reshape.support.diagnostics import Position

_MAX_RERUNS = 3
_STEPS, _STEPS_PER_OP = 200_000, 20
_STEPS_PER_QUESTION = 50
_DRAWS = 8
_RECURSION_LIMIT, _STACK_BYTES = 200_000, 1 << 29

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Doubt:
    """Why there is no proof."""

    reason: str
    arguments: dict[int, Given] = field(
        default_factory=dict
    )  # Sizes and integers that may show a difference.
    difference: str | None = None  # What the terms of one element give at those arguments.


def prove(original: Program, rewritten: Program, name: str) -> Doubt | None:
    """None if the two functions of that name, which have one signature, are equal."""
    limit = step_limit(original, rewritten)

    def attempt() -> Doubt | None:
        try:
            with term_table(limit):
                return _Proof(original, rewritten, name, limit).attempt()
        except Undecidable as reason:
            return Doubt(str(reason))
        except OverflowError:
            return Doubt("an integer term grows too large")
        except RecursionError:
            return Doubt("a chain of ops is too long")

    return with_deep_stack(attempt)


def step_limit(*programs: Program) -> int:
    functions = (x for each in programs for x in (*each.functions.values(), *each.initializers))
    return _STEPS + _STEPS_PER_OP * sum(1 for function in functions for _ in function.walk())


def new_shared(solver: Solver, limit: int) -> Shared:
    facts, sources = Facts(solver), Sources()
    comparer = TermComparer(facts, limit)
    return Shared(facts, sources, comparer, Twins(comparer, sources), limit)


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    """Comparing terms recurses as deeply as they differ. Only a new thread can have the stack."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    limit, size = sys.getrecursionlimit(), stack_size(_STACK_BYTES)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        Thread(target=run, daemon=True).start()  # A daemon, so that Ctrl-C does not wait for it.
        return future.result()
    finally:
        stack_size(size)
        sys.setrecursionlimit(limit)


class _Proof:
    def __init__(self, original: Program, rewritten: Program, name: str, limit: int) -> None:
        self.original, self.rewritten, self.name, self.limit = original, rewritten, name, limit
        self.types = parameter_types(original, original.functions[name])
        self.sizes, self.solver = SizeSymbols(), Solver(limit // _STEPS_PER_QUESTION)
        self.variable_globals = variable_globals(original) | variable_globals(rewritten)
        self._run_original()
        # Terms are simplified as they are made, so better symbols for the sizes take another run.
        for _ in range(_MAX_RERUNS):
            if not self.sizes.learn(self.facts.closed):
                break
            self._run_original()

    def _run_original(self) -> None:
        self.shared = new_shared(self.solver, self.limit)
        self.facts = self.shared.facts
        self.expected = self._run(self.original, is_original=True)

    def _run(self, program: Program, is_original: bool) -> SymbolicRun:
        run = Interpreter(program, self.shared, is_original)
        return run_function(run, self.name, self.types, self.sizes, self.variable_globals)

    def attempt(self) -> Doubt | None:
        if self.facts.closed and self.solver.is_impossible(self.facts.closed):
            return Doubt("the original accepts no arguments")
        for old, new in zip_longest(surroundings(self.original), surroundings(self.rewritten)):
            if old != new:
                return Doubt(f"the programs differ in how they declare {(old or new)[0]}")
        try:
            actual = self._run(self.rewritten, is_original=False)
        except Unprecedented as novelty:
            return Doubt(f"{_show(novelty.op)} has {novelty} that the original does not have")
        except MayFail as failure:
            reason = f"{_show(failure.op)} may {failure} where the original does not"
            return self._doubt(reason, failure.condition, [*failure.premises, negation(failure.condition)])
        for place in self.expected.outputs | actual.outputs:
            if place not in self.expected.outputs or place not in actual.outputs:
                return Doubt(f"only one of the programs has {place}")
            if doubt := self._compare(place, self.expected.outputs[place], actual.outputs[place]):
                return doubt
        return self._compare_effects(actual)

    def _compare_effects(self, actual: SymbolicRun) -> Doubt | None:
        for old, new in zip_longest(self.expected.effects, actual.effects):
            if not (old and new):
                return Doubt(f"only one of the programs runs {_show((old or new).op)}")
            reason = f"could not match {_show(old.op)} with {_show(new.op)}"
            if old.key != new.key or len(old.values) != len(new.values):
                return Doubt(reason)
            for pair in zip(old.values, new.values, strict=True):
                if doubt := self._compare(Place("an operand of", old.op.name), *pair):
                    return Doubt(
                        f"{reason}: they may differ in an operand, or in when they run", doubt.arguments
                    )
        return None

    def _compare(self, place: Place, old: TermTensor, new: TermTensor) -> Doubt | None:
        if (old.element, len(old.shape)) != (new.element, len(new.shape)):
            return Doubt(f"{place} changed its type")
        comparer, nothing = self.shared.comparer, frozenset[Term]()
        pair = f"could not match {_show(old.op)} with {_show(new.op)}" if old.op or new.op else "no match"
        for dim, (size, other) in enumerate(zip(old.shape, new.shape, strict=True)):
            if mismatch := comparer.mismatch(size, other, nothing):
                reason = f"{pair} in {place}: they may differ in the size of dim {dim}"
                return self._doubt(reason, other, where_they_differ(mismatch))
        if not_empty(old.shape).number == 0:
            return None
        term, premises = new.at(indices_of(old.shape)), given(nothing, not_empty(old.shape))
        if not (mismatch := comparer.mismatch(old.term, term, premises, is_output=True)):
            return None
        doubt = self._doubt(f"{pair} in {place}: {mismatch}", mismatch.rewritten, where_they_differ(mismatch))
        return self._confirmed(doubt, place, old, term, mismatch)

    def _doubt(self, reason: str, term: Term, conditions: list[Term]) -> Doubt:
        """`term` is the rewrite's, and `conditions` say where it may be wrong."""
        if entry := self._first_without_twin(term):
            reason = f"{_show(entry.cut.op)} matches no op of the original"
            if entry.nearest:
                why = entry.mismatch or "they may differ in their sizes"
                reason = f"could not match {_show(entry.nearest.cut.op)} with {_show(entry.cut.op)}: {why}"
                conditions = (
                    where_they_differ(entry.mismatch)
                    if entry.mismatch
                    else [negation(have_equal_lengths(entry.nearest.cut, entry.cut))]
                )
        example = Example.where(self.facts, conditions, self.expected.arguments)
        return Doubt(reason, example.given(self.types) if example else {})

    def _first_without_twin(self, term: Term) -> Entry | None:
        """Among the cut points of the rewrite that `term` depends on."""
        first, sources = None, term.sources
        for bit, entry in reversed(self.shared.twins.entries.items()):
            if sources & bit and not entry.is_original:
                first, sources = entry, sources | entry.cut.sources
        return first

    def _confirmed(self, doubt: Doubt, place: Place, old: TermTensor, new: Term, mismatch: Mismatch) -> Doubt:
        """Evaluates one element, if the original is known to accept the arguments."""
        entries = self.shared.twins.entries.values()
        if not self.facts.are_all_about_sizes or any(x.cut.may_fail or not x.cut.any_order for x in entries):
            return doubt
        indices = indices_of(old.shape)
        example = Example.where(self.facts, where_they_differ(mismatch), self.expected.arguments, indices)
        for draw in range(_DRAWS):
            if example and (values := example.redrawn(draw).difference(old.term, new, old.element)):
                at = f" at {[example.value(index) for index in indices]}" if indices else ""
                difference = f"{place}{at} was {values[0]!s} and is now {values[1]!s}"
                return Doubt(doubt.reason, example.given(self.types), difference)
        return doubt


def _show(op: Op | None) -> str:
    if op is None:
        return "an argument"
    position = Position.of(op.location)
    return f"{op.name} at {position}" if position else op.name
