"""Runs a rewritten function on the original's argument sets, and gives the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from iree_reshape.check.arguments.trials import ArgumentSet, ArgumentSets, find_trials
from iree_reshape.check.evaluator.machine import GARBAGE, Machine
from iree_reshape.check.evaluator.outputs import Place, Run, run_function
from iree_reshape.check.evaluator.rounding import Rounding, tolerance
from iree_reshape.check.failures import OverLimit, Undecidable, Violation
from iree_reshape.check.judging import comparison
from iree_reshape.check.judging.globals import with_unit_dims_of
from iree_reshape.check.judging.subject import Subject
from iree_reshape.check.snapshot.dataflow import Dependencies, Node, returned_values
from iree_reshape.check.snapshot.elements import Array, ValueType, show_shape
from iree_reshape.check.snapshot.program import CONSTANTS, Program

_ERROR_PATTERNS = 8


@dataclass(frozen=True)
class Verdict:
    """What a check or a proof says of one function."""

    function: str
    outcome: Literal["equal", "proved", "different", "undecided"]
    detail: str


class Judge:
    """With `holds_to_bits`, only a reduction excuses a difference in rounding."""

    def __init__(self, subject: Subject, seed: int, holds_to_bits: bool = True) -> None:
        self.subject, self.seed, self.holds_to_bits = subject, seed, holds_to_bits
        self.program, self.name = subject.program, subject.name
        self.reruns: dict[tuple[ArgumentSet, int, int], Run] = {}
        self.is_over_limit = False
        """Some run was too large to finish."""

    @cached_property
    def trials(self) -> ArgumentSets | str:
        """The argument sets, or why there are none."""
        try:
            return find_trials(self.subject, self.seed)
        except Undecidable as reason:
            self.is_over_limit = isinstance(reason, OverLimit)
            return str(reason)

    def judge(self, candidate: Program) -> Verdict:
        if self.name not in candidate.functions:
            return Verdict(self.name, "different", "the function is gone")
        if self.subject.function.is_public and not candidate.functions[self.name].is_public:
            return Verdict(self.name, "different", "the function is no longer public")
        before, after = signature(self.program, self.name), signature(candidate, self.name)
        if before != after:
            return Verdict(self.name, "different", f"the signature was {before} and is now {after}")
        return self.compare(candidate)

    def compare(self, candidate: Program) -> Verdict:
        if isinstance(self.trials, str):
            return Verdict(self.name, "undecided", self.trials)
        doubts, allowed = [], 0.0
        compared: list[ArgumentSet] = []
        for trial in self.trials.ordinary + self.trials.extreme:
            if trial.style.coarse and allowed:
                continue  # The rewrite rounds differently, which such large values would magnify.
            compared.append(trial)
            activity = f"rewritten, argument set {len(compared)}"
            try:
                actual = self._run(self.subject.machine(candidate, trial.style.garbage, activity), trial)
                allowed = max(allowed, self._compare_runs(trial, actual, trial in self.trials.extreme))
            except Violation as violation:
                return Verdict(
                    self.name,
                    "different",
                    f"{violation}{show_sizes(self.subject.types, trial.expected.arguments)}",
                )
            except Undecidable as reason:
                self.is_over_limit |= isinstance(reason, OverLimit)
                doubts.append(str(reason))
        more_doubts, notes = self._uninformative_outputs(compared)
        if doubts := doubts + more_doubts:
            return Verdict(self.name, "undecided", doubts[0])
        if self.trials.left_out:
            notes.append(f"{self.trials.left_out} more exceeded the size limit")
        sets, given = f"{len(compared)} argument set{'s' if len(compared) > 1 else ''}", self.subject.given
        if given and all(each.values is not None for each in given.values()):
            sets, notes = "the given arguments", []
        closeness = f"within {allowed:g}" if allowed else "bit-exact"
        return Verdict(self.name, "equal", ", but ".join([f"{closeness} on {sets}", *notes[:1]]))

    def _run(self, machine: Machine, trial: ArgumentSet) -> Run:
        state = {
            name: with_unit_dims_of(machine.program, self.program, name, contents)
            for name, contents in trial.state.items()
        }
        return run_function(machine, self.name, trial.expected.arguments, state)

    def _rerun_original(self, trial: ArgumentSet, *, garbage_offset: int = 0, error_pattern: int = 0) -> Run:
        key = (trial, garbage_offset, error_pattern)
        if key not in self.reruns:
            activity = "original, " + ("other rounding" if error_pattern else "other uninitialized contents")
            machine = self.subject.machine(self.program, trial.style.garbage + garbage_offset, activity)
            machine.rounding = Rounding(error_pattern)
            self.reruns[key] = self._run(machine, trial)
        return self.reruns[key]

    def _compare_runs(self, trial: ArgumentSet, actual: Run, is_extreme: bool) -> float:
        """The tolerance that was needed. Raises Violation at the first difference."""
        allowed, doubt = 0.0, None
        for place in {**trial.expected.outputs, **actual.outputs}:
            if not (outputs := self._outputs(trial.expected, actual, place)):
                continue
            want, have = outputs
            if want.shape != have.shape or want.dtype != have.dtype:
                raise Violation(f"{place} was {_show_type(want)} and is now {_show_type(have)}")
            wrong = comparison.differing(want, have)
            if wrong.any() and want.dtype.kind not in "iub":
                wrong, relative = self._beyond_rounding(trial, place, have)
                allowed = max(allowed, relative)
            if not wrong.any():
                continue
            undefined = self._undefined(trial, place)
            if undefined.all() and not is_extreme:  # At size 1 that may be as it should.
                doubt = f"{place} depends entirely on the contents of tensor.empty"
            elif (wrong := wrong & ~undefined).any():
                if (unexplained := wrong & ~self._only_rounded(trial, actual, place, outputs)).any():
                    raise Violation(_show_difference(place, outputs, unexplained))
                doubt = f"{_show_difference(place, outputs, wrong)}, but only by rounding"
        if doubt:
            raise Undecidable(doubt)
        return allowed

    def _outputs(self, expected: Run, actual: Run, place: Place) -> tuple[Array, Array] | None:
        want, have = expected.at(place), actual.at(place)
        if want is None or have is None:
            return None
        if place.kind == "global":
            have = with_unit_dims_of(self.program, actual.machine.program, place.key, np.asarray(have))
        return np.asarray(want), np.asarray(have)

    def _only_rounded(
        self, trial: ArgumentSet, actual: Run, place: Place, outputs: tuple[Array, Array]
    ) -> Array:
        """The elements in which the two programs agree if neither rounds."""
        runs = (trial.expected, actual)
        is_reduced = any(
            Dependencies(x.machine.program).between(
                set(x.machine.rounding.tolerances), x.sources.get(place, [])
            )
            for x in runs
        )
        if self.holds_to_bits and not is_reduced:
            return np.False_
        machines = [self.subject.machine(x.machine.program, trial.style.garbage, "unrounded") for x in runs]
        for machine in machines:
            machine.is_unrounded = True
        try:
            unrounded = self._outputs(self._run(machines[0], trial), self._run(machines[1], trial), place)
        except (Violation, Undecidable):  # Other values led elsewhere, so they explain nothing.
            return np.False_
        if unrounded is None or any(each.shape != outputs[0].shape for each in unrounded):
            return np.False_
        is_folded = not _float_constants(actual.machine.program) <= _float_constants(self.program)
        # Only the start of a sum explains the sign of a zero.
        return comparison.vanishes(outputs, unrounded, is_folded) & (is_reduced | np.not_equal(*outputs))

    def _beyond_rounding(self, trial: ArgumentSet, place: Place, have: Array) -> tuple[Array, float]:
        """The differences that the float reductions before this output don't explain, and their tolerance."""
        want, tolerances = np.asarray(trial.expected.at(place)), trial.expected.machine.rounding.tolerances
        affected = self.subject.dataflow.between(set(tolerances), trial.expected.sources.get(place, []))
        if not affected:
            return comparison.differing(want, have), 0.0
        types = [self.program.types[value] for value in affected]
        coarsest = max(tolerance(t.element) for t in types if t.holds("float") or t.holds("complex"))
        wrong = comparison.beyond_rounding(want, have, self._perturbed(trial, place), coarsest)
        return wrong, max(tolerances.get(value, 0.0) for value in affected)

    def _perturbed(self, trial: ArgumentSet, place: Place) -> Iterator[Array]:
        for pattern in range(1, _ERROR_PATTERNS + 1):
            try:
                yield np.asarray(self._rerun_original(trial, error_pattern=pattern).at(place))
            except Violation:  # The error changed an index, or broke an assertion.
                continue

    def _undefined(self, trial: ArgumentSet, place: Place) -> Array:
        """The elements that change with the contents of tensor.empty. A rewrite may put anything there."""
        want = np.asarray(trial.expected.at(place))
        undefined = np.zeros(want.shape, bool)
        for offset in range(1, len(GARBAGE)):
            try:
                other = np.asarray(self._rerun_original(trial, garbage_offset=offset).at(place))
            except Violation as violation:
                raise Undecidable(
                    f"the original depends on the contents of tensor.empty: {violation}"
                ) from None
            undefined |= other.shape != want.shape or comparison.differing(want, other)
        return undefined

    def _uninformative_outputs(self, trials: list[ArgumentSet]) -> tuple[list[str], list[str]]:
        """Names outputs in which a misplaced element would not show: first those that leave the verdict
        undecided, then those that only earn a note."""
        doubts, notes = [], []
        for place, sources in trials[0].expected.sources.items():
            arrays = [np.asarray(each) for t in trials if (each := t.expected.at(place)) is not None]
            if not (arrays := [array for array in arrays if array.size]):
                continue
            first = arrays[0].flat[0]
            if all(comparison.is_nan(array).all() for array in arrays):
                doubts.append(f"{place} is all NaN")
            elif not any(comparison.is_finite(array).any() for array in arrays):
                if self._depends_on_arguments(sources):
                    doubts.append(f"{place} is all infinite or NaN")
            elif all((array == first).all() for array in arrays) and self._depends_on_arguments(sources):
                notes.append(f"{place} was always {first!s}")
        return doubts, notes

    def _depends_on_arguments(self, sources: list[Node]) -> bool:
        return not self.subject.dataflow.upstream(sources).isdisjoint(self.subject.function.body.arguments)


def show_sizes(types: Sequence[ValueType], arguments: Sequence[Array]) -> str:
    """The arguments that the signature leaves open. Of a tensor, only the shape is read."""
    shown = [
        f"argument {position} is {show_shape(value.shape) if type_.shape else value}"
        for position, (type_, value) in enumerate(zip(types, arguments, strict=True))
        if (type_.holds("int") if type_.shape is None else None in type_.shape)
    ]
    return f" ({', '.join(shown)})" if shown else ""


def _float_constants(program: Program) -> set[bytes]:
    ops = (op for function in program.functions.values() for op in function.walk() if op.name in CONSTANTS)
    values = (op.attributes["value"] for op in ops if not program.types[op.results[0]].holds("int"))
    return {np.unique(value).tobytes() for value in values if isinstance(value, np.ndarray | np.generic)}


def _show_difference(place: Place, outputs: tuple[Array, Array], wrong: Array) -> str:
    first = tuple(map(int, np.argwhere(wrong)[0]))
    return (
        f"{place}{f' at {list(first)}' if first else ''} was {outputs[0][first]!s} and is now"
        f" {outputs[1][first]!s}; {wrong.sum()} of {wrong.size} elements differ"
    )


def _show_type(values: Array) -> str:
    return f"{show_shape(values.shape)} of {values.dtype}"


def signature(program: Program, name: str) -> str:
    function = program.functions[name]
    sides = (function.body.arguments, next(iter(returned_values(function)), []))
    return " -> ".join(f"({', '.join(program.types[value].text for value in side)})" for side in sides)
