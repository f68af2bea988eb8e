"""The judge: runs two programs on the same arguments and gives a verdict for each function."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from iree_reshape.bindings import ir
from iree_reshape.check import comparison
from iree_reshape.check.arguments import ArgumentSource
from iree_reshape.check.dataflow import Dataflow, Node, returned_values
from iree_reshape.check.elements import Array, show_shape
from iree_reshape.check.failures import BadData, Undecidable, Violation
from iree_reshape.check.inputs import Given, bind_inputs, convert, parameter_types
from iree_reshape.check.machine import GARBAGE, MAX_WORK, Machine
from iree_reshape.check.program import Program, read_program
from iree_reshape.check.semantics.control import load_global
from iree_reshape.errors import UsageError

ARGUMENT_SETS = 3
_SIZE_ROUNDS = 16
_DRAWS_PER_ROUND = 20
_SECONDS_BETWEEN_REPORTS = 0.25


@dataclass(frozen=True)
class Verdict:
    function: str
    outcome: Literal["equal", "different", "undecided"]
    detail: str


@dataclass
class _Run:
    """What a function left behind: its results by number, and the globals that it stored by name."""

    outputs: dict[int | str, Any]
    machine: Machine


@dataclass
class _Trial:
    """Arguments that the reference accepts, and what it makes of them."""

    arguments: list[Any]
    garbage: int
    expected: _Run
    other_garbage: list[_Run] | None = None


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
    name = name.removeprefix("@")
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
            return self._find_trials()
        except Undecidable as reason:
            return str(reason)

    def _find_trials(self) -> list[_Trial]:
        source = ArgumentSource(self.program, self.function, self.types, self.given, self.seed)
        trials: list[_Trial] = []
        refusal, work = "no sizes meet the program's demands", 0
        for round_ in range(_SIZE_ROUNDS):
            if not source.choose_sizes(round_):
                break
            source.forget()
            for _ in range(_DRAWS_PER_ROUND):
                machine = self._machine(
                    self.program, len(trials), f"original, argument set {len(trials) + 1}"
                )
                try:
                    arguments = source.draw(len(trials))
                    trials.append(_Trial(arguments, len(trials), self._run(machine, arguments)))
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
            if len(trials) == ARGUMENT_SETS or work >= MAX_WORK:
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

    def _run(self, machine: Machine, arguments: list[Any]) -> _Run:
        outputs: dict[int | str, Any] = dict(enumerate(machine.run(self.name, arguments)))
        outputs.update({name: machine.globals[name] for name in sorted(machine.stored_globals)})
        return _Run(outputs, machine)

    def judge(self, candidate: Program) -> Verdict:
        if self.name not in candidate.functions:
            return Verdict(self.name, "different", "the function is gone")
        before, after = _signature(self.program, self.name), _signature(candidate, self.name)
        if before != after:
            return Verdict(self.name, "different", f"the signature was {before} and is now {after}")
        if isinstance(self.trials, str):
            return Verdict(self.name, "undecided", self.trials)
        doubts, allowed = [], 0.0
        for number, trial in enumerate(self.trials, 1):
            machine = self._machine(candidate, trial.garbage, f"rewritten, argument set {number}")
            try:
                allowed = max(allowed, self._compare_runs(trial, self._run(machine, trial.arguments)))
            except Violation as violation:
                return Verdict(self.name, "different", f"{violation}{self._show_sizes(trial)}")
            except Undecidable as reason:
                doubts.append(str(reason))
        doubts += self._uninformative_outputs(self.trials)
        if doubts:
            return Verdict(self.name, "undecided", doubts[0])
        sets = f"{len(self.trials)} argument set{'s' if len(self.trials) > 1 else ''}"
        return Verdict(
            self.name, "equal", f"within {allowed:g} on {sets}" if allowed else f"bit-exact on {sets}"
        )

    def _compare_runs(self, trial: _Trial, actual: _Run) -> float:
        """The tolerance that was needed. Raises Violation at the first difference."""
        allowed, doubt = 0.0, None
        for key in {**trial.expected.outputs, **actual.outputs}:
            want, have = _output(trial.expected, key), _output(actual, key)
            if want is None or have is None:
                continue
            want, have, label = np.asarray(want), np.asarray(have), _label(key)
            if want.shape != have.shape or want.dtype != have.dtype:
                raise Violation(f"{label} was {_show_type(want)} and is now {_show_type(have)}")
            wrong = comparison.differing(want, have)
            if wrong.any() and want.dtype.kind not in "iub" and (relative := self._tolerance(key, trial)):
                wrong, allowed = wrong & ~comparison.close(want, have, relative), max(allowed, relative)
            if not wrong.any():
                continue
            undefined = self._undefined(trial, key)
            if undefined.all():
                doubt = f"{label} depends entirely on the contents of tensor.empty"
            elif (wrong := wrong & ~undefined).any():
                first = tuple(map(int, np.argwhere(wrong)[0]))
                raise Violation(
                    f"{label}{f' at {list(first)}' if first else ''} was {want[first]!s} and is now"
                    f" {have[first]!s}; {wrong.sum()} of {wrong.size} elements differ"
                )
        if doubt:
            raise Undecidable(doubt)
        return allowed

    def _tolerance(self, key: int | str, trial: _Trial) -> float:
        """Zero unless a rounding reduction feeds this output in the reference."""
        returned: list[Node] = (
            [key] if isinstance(key, str) else [v[key] for v in returned_values(self.function)]
        )
        # A tiny change in a sum may also flip the rounding of any narrower type after it.
        affected = self.dataflow.between(trial.expected.machine.order_dependent, returned)
        types = [self.program.types[value] for value in affected]
        rounded = [type_.element for type_ in types if type_.holds("float") or type_.holds("complex")]
        return max(map(comparison.tolerance, rounded), default=0.0)

    def _undefined(self, trial: _Trial, key: int | str) -> Array:
        """The elements that change with the contents of tensor.empty. A rewrite may put anything there."""
        if trial.other_garbage is None:
            machines = [
                self._machine(self.program, trial.garbage + offset, "original, other uninitialized contents")
                for offset in range(1, len(GARBAGE))
            ]
            try:
                trial.other_garbage = [self._run(machine, trial.arguments) for machine in machines]
            except Violation as violation:
                raise Undecidable(
                    f"the original depends on the contents of tensor.empty: {violation}"
                ) from None
        want = np.asarray(_output(trial.expected, key))
        undefined = np.zeros(want.shape, bool)
        for run in trial.other_garbage:
            other = np.asarray(_output(run, key))
            undefined |= other.shape != want.shape or comparison.differing(want, other)
        return undefined

    def _uninformative_outputs(self, trials: list[_Trial]) -> list[str]:
        def is_all_nan(values: Any) -> bool:
            return values is not None and values.size > 0 and bool(comparison.is_nan(values).all())

        return [
            f"{_label(key)} is all NaN"
            for key in trials[0].expected.outputs
            if all(is_all_nan(trial.expected.outputs.get(key)) for trial in trials)
        ]

    def _show_sizes(self, trial: _Trial) -> str:
        """The arguments that the signature leaves open."""
        shown = [
            f"argument {position} is {show_shape(value.shape) if type_.shape else value}"
            for position, (type_, value) in enumerate(zip(self.types, trial.arguments, strict=True))
            if (type_.holds("int") if type_.shape is None else None in type_.shape)
        ]
        return f" ({', '.join(shown)})" if shown else ""


def _output(run: _Run, key: int | str) -> Any:
    if key in run.outputs or not isinstance(key, str):
        return run.outputs[key]
    return load_global(run.machine, key) if key in run.machine.program.globals else None


def _label(key: int | str) -> str:
    return f"result {key}" if isinstance(key, int) else f"global @{key}"


def _show_type(values: Array) -> str:
    return f"{show_shape(values.shape)} of {values.dtype}"


def _signature(program: Program, name: str) -> str:
    function = program.functions[name]
    sides = (function.body.arguments, next(iter(returned_values(function)), []))
    return " -> ".join(f"({', '.join(program.types[value].text for value in side)})" for side in sides)
