"""The judge: runs two programs on the same arguments and gives a verdict for each function."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from iree_reshape.check import comparison
from iree_reshape.check.arguments import STYLES, ArgumentSource, Style
from iree_reshape.check.dataflow import Dataflow, Node, returned_values
from iree_reshape.check.elements import Array, show_shape
from iree_reshape.check.failures import BadData, Undecidable, Violation
from iree_reshape.check.inputs import Given, bind_inputs, convert, parameter_types
from iree_reshape.check.machine import GARBAGE, MAX_WORK, Machine
from iree_reshape.check.outputs import Place, Run, run_function
from iree_reshape.check.program import Program, read_program
from iree_reshape.mlir.bindings import ir
from iree_reshape.support.errors import UsageError
from iree_reshape.support.symbols import symbol_name

_SIZE_ROUNDS = 16
_DRAWS_PER_ROUND = 20
_SECONDS_BETWEEN_REPORTS = 0.25


@dataclass(frozen=True)
class Verdict:
    function: str
    outcome: Literal["equal", "different", "undecided"]
    detail: str


@dataclass
class _Trial:
    """Arguments that the reference accepts, and what it makes of them."""

    style: Style
    state: dict[str, Array]
    expected: Run
    other_garbage: list[Run] | None = None

    @property
    def garbage(self) -> int:
        return STYLES.index(self.style)


class Checker:
    """Compares rewrites of `reference` with it. The module may change once the constructor returns."""

    def __init__(
        self,
        reference: ir.Module,
        *,
        function: str | None = None,
        inputs: Sequence[str] = (),
        seed: int = 0,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        program = read_program(reference)
        names = program.public_functions() if function is None else [_find_function(program, function)]
        if inputs and not names:
            raise UsageError("--input was given, but there is no public function; name one with --function")
        self._judges = []
        for name in names:
            try:
                self._judges.append(_Judge(program, name, inputs, seed, progress))
            except UsageError as error:
                if len(names) == 1:
                    raise
                raise UsageError(f"{error} (--function picks one of the {len(names)} functions)") from None

    def compare(self, candidate: ir.Module) -> list[Verdict]:
        if not self._judges:
            return [Verdict("", "undecided", "there is no public function to check")]
        program = read_program(candidate)
        with np.errstate(all="ignore"):
            return [judge.judge(program) for judge in self._judges]


def evaluate(module: ir.Module, function: str, arguments: Sequence[Any]) -> list[Any]:
    """The results of one call. Fences take no argument. Raises Violation or Undecidable."""
    program = read_program(module)
    name = _find_function(program, function)
    types = parameter_types(program, program.functions[name])
    wanted = sum(not type_.is_handle for type_ in types)
    if len(arguments) != wanted:
        raise UsageError(f"@{name} takes {wanted} argument(s), not {len(arguments)}")
    supplied, values = iter(arguments), []
    for position, type_ in enumerate(types):
        try:
            value = None if type_.is_handle else convert(np.asarray(next(supplied)), type_)
            if value is not None and not type_.admits(value.shape):
                raise ValueError(f"it is {show_shape(value.shape)}")
        except ValueError as error:
            raise UsageError(f"argument {position} of @{name} is not a {type_.text}: {error}") from None
        values.append(value)
    return [None if result is None else np.array(result) for result in Machine(program).run(name, values)]


def _find_function(program: Program, name: str) -> str:
    name = symbol_name(name)
    if name not in program.functions:
        known = ", ".join(f"@{known}" for known in program.functions) or "none"
        raise UsageError(f"there is no function @{name} with a body; the input has {known}")
    return name


class _Judge:
    """Everything about one function of the reference."""

    def __init__(
        self,
        program: Program,
        name: str,
        inputs: Sequence[str],
        seed: int,
        progress: Callable[[str], None] | None,
    ) -> None:
        self.program, self.name, self.seed, self.progress = program, name, seed, progress
        self.function = program.functions[name]
        self.types = parameter_types(program, self.function)
        self.given: dict[int, Given] = bind_inputs(name, self.types, inputs) if inputs else {}

    @cached_property
    def dataflow(self) -> Dataflow:
        return Dataflow(self.program)

    @cached_property
    def trials(self) -> list[_Trial] | str:
        """The argument sets, or why there are none."""
        try:
            return sorted(self._find_trials(), key=lambda trial: trial.garbage)
        except Undecidable as reason:
            return str(reason)

    def _find_trials(self) -> list[_Trial]:
        source = ArgumentSource(self.program, self.function, self.types, self.given, self.seed)
        trials: list[_Trial] = []
        refusal, work = "no sizes meet the program's demands", 0
        styles = list(STYLES)
        for round_ in range(_SIZE_ROUNDS):
            if not source.choose_sizes(round_):
                break
            source.forget()
            # A style that the program refuses goes to the back, so that the others get their turn.
            style = styles.pop(0)
            styles.append(style)
            for _ in range(_DRAWS_PER_ROUND):
                activity = f"original, argument set {len(trials) + 1}"
                machine = self._machine(self.program, STYLES.index(style), activity)
                try:
                    arguments, state = source.draw(style), source.draw_state(style)
                    trials.append(_Trial(style, state, run_function(machine, self.name, arguments, state)))
                    styles.remove(style)
                except Violation as violation:
                    refusal, work = str(violation), work + machine.work
                    if source.is_fixed and not trials:
                        raise Undecidable(f"the original fails on its arguments: {refusal}") from None
                    if (
                        isinstance(violation, BadData)
                        and source.learn(violation, self.dataflow)
                        and work < MAX_WORK
                    ):
                        continue
                except Undecidable as reason:
                    # Larger sizes may pass a limit that the first ones kept; anything else stays unknown.
                    if not trials or "size limit" not in str(reason):
                        raise
                    return trials
                break
            if not styles or work >= MAX_WORK:
                break
        if not trials:
            raise Undecidable(f"no valid arguments found ({refusal}); supply them with --input")
        return trials

    def _machine(self, program: Program, garbage: int, activity: str) -> Machine:
        progress, due = self.progress, time.monotonic() + _SECONDS_BETWEEN_REPORTS
        if progress is None:
            return Machine(program, garbage)

        def tick() -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
                progress(f"@{self.name}: {activity}, {machine.work // 10**6:,} million operations")

        progress(f"@{self.name}: {activity}")
        machine = Machine(program, garbage, tick)
        return machine

    def _rerun(self, machine: Machine, trial: _Trial) -> Run:
        return run_function(machine, self.name, trial.expected.arguments, trial.state)

    def judge(self, candidate: Program) -> Verdict:
        if self.name not in candidate.functions:
            return Verdict(self.name, "different", "the function is gone")
        before, after = _signature(self.program, self.name), _signature(candidate, self.name)
        if before != after:
            return Verdict(self.name, "different", f"the signature was {before} and is now {after}")
        if isinstance(self.trials, str):
            return Verdict(self.name, "undecided", self.trials)
        doubts, allowed, compared = [], 0.0, 0
        for trial in self.trials:
            if trial.style.coarse and allowed:
                continue  # The rewrite rounds differently, which such large values would magnify.
            compared += 1
            machine = self._machine(candidate, trial.garbage, f"rewritten, argument set {compared}")
            try:
                allowed = max(allowed, self._compare_runs(trial, self._rerun(machine, trial)))
            except Violation as violation:
                return Verdict(self.name, "different", f"{violation}{self._show_sizes(trial)}")
            except Undecidable as reason:
                doubts.append(str(reason))
        more_doubts, notes = self._uninformative_outputs(self.trials[:compared])
        if doubts := doubts + more_doubts:
            return Verdict(self.name, "undecided", doubts[0])
        sets = f"{compared} argument set{'s' if compared > 1 else ''}"
        if self.given and all(given.values is not None for given in self.given.values()):
            sets, notes = "the given arguments", []
        closeness = f"within {allowed:g}" if allowed else "bit-exact"
        return Verdict(self.name, "equal", ", but ".join([f"{closeness} on {sets}", *notes[:1]]))

    def _compare_runs(self, trial: _Trial, actual: Run) -> float:
        """The tolerance that was needed. Raises Violation at the first difference."""
        allowed, doubt = 0.0, None
        for place in {**trial.expected.outputs, **actual.outputs}:
            want, have = trial.expected.at(place), actual.at(place)
            if want is None or have is None:
                continue
            want, have = np.asarray(want), np.asarray(have)
            if want.shape != have.shape or want.dtype != have.dtype:
                raise Violation(f"{place} was {_show_type(want)} and is now {_show_type(have)}")
            wrong = comparison.differing(want, have)
            if wrong.any() and want.dtype.kind not in "iub" and (relative := self._tolerance(place, trial)):
                wrong, allowed = wrong & ~comparison.close(want, have, relative), max(allowed, relative)
            if not wrong.any():
                continue
            undefined = self._undefined(trial, place)
            if undefined.all():
                doubt = f"{place} depends entirely on the contents of tensor.empty"
            elif (wrong := wrong & ~undefined).any():
                first = tuple(map(int, np.argwhere(wrong)[0]))
                raise Violation(
                    f"{place}{f' at {list(first)}' if first else ''} was {want[first]!s} and is now"
                    f" {have[first]!s}; {wrong.sum()} of {wrong.size} elements differ"
                )
        if doubt:
            raise Undecidable(doubt)
        return allowed

    def _tolerance(self, place: Place, trial: _Trial) -> float:
        """Zero unless a rounding reduction feeds this output in the reference."""
        returned = trial.expected.sources.get(place, [])
        # A tiny change in a sum may also flip the rounding of any narrower type after it.
        affected = self.dataflow.between(trial.expected.machine.order_dependent, returned)
        types = [self.program.types[value] for value in affected]
        rounded = [type_.element for type_ in types if type_.holds("float") or type_.holds("complex")]
        return max(map(comparison.tolerance, rounded), default=0.0)

    def _undefined(self, trial: _Trial, place: Place) -> Array:
        """The elements that change with the contents of tensor.empty. A rewrite may put anything there."""
        if trial.other_garbage is None:
            machines = [
                self._machine(self.program, trial.garbage + offset, "original, other uninitialized contents")
                for offset in range(1, len(GARBAGE))
            ]
            try:
                trial.other_garbage = [self._rerun(machine, trial) for machine in machines]
            except Violation as violation:
                raise Undecidable(
                    f"the original depends on the contents of tensor.empty: {violation}"
                ) from None
        want = np.asarray(trial.expected.at(place))
        undefined = np.zeros(want.shape, bool)
        for run in trial.other_garbage:
            other = np.asarray(run.at(place))
            undefined |= other.shape != want.shape or comparison.differing(want, other)
        return undefined

    def _uninformative_outputs(self, trials: list[_Trial]) -> tuple[list[str], list[str]]:
        """Outputs in which a misplaced element would not show: reasons to abstain, and milder ones."""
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
        return not self.dataflow.upstream(sources).isdisjoint(self.function.body.arguments)

    def _show_sizes(self, trial: _Trial) -> str:
        """The arguments that the signature leaves open."""
        shown = [
            f"argument {position} is {show_shape(value.shape) if type_.shape else value}"
            for position, (type_, value) in enumerate(zip(self.types, trial.expected.arguments, strict=True))
            if (type_.holds("int") if type_.shape is None else None in type_.shape)
        ]
        return f" ({', '.join(shown)})" if shown else ""


def _show_type(values: Array) -> str:
    return f"{show_shape(values.shape)} of {values.dtype}"


def _signature(program: Program, name: str) -> str:
    function = program.functions[name]
    sides = (function.body.arguments, next(iter(returned_values(function)), []))
    return " -> ".join(f"({', '.join(program.types[value].text for value in side)})" for side in sides)
