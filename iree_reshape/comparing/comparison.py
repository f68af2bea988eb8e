"""--compare: runs a model as built with and without the tool, and as its source, on the same arguments."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iree_reshape.check import Undecidable, Violation, evaluate
from iree_reshape.comparing.agreement import Outcome, tolerance_of
from iree_reshape.comparing.buffers import PLACEHOLDER, to_array
from iree_reshape.comparing.example_call import ExampleCall
from iree_reshape.comparing.runner import Call, Job, Runner
from iree_reshape.comparing.sources import SourceCall, source_argument
from iree_reshape.comparing.verdict import Outputs, Referee, updates_arguments
from iree_reshape.compiling.inputs import BuildInput
from iree_reshape.mlir.bindings import ir
from iree_reshape.running.module import RunFailure, by_scope, cores
from iree_reshape.support.errors import UsageError

_ROUNDS = range(3, 200)
_SECONDS_TO_TIME = 3
_EVALUATOR = "the evaluator"


class Side(NamedTuple):
    module: Path
    parameter_files: Sequence[str]
    """Those that its build read or wrote."""


@dataclass(frozen=True)
class Figures:
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Comparison:
    function: str
    outcome: Outcome
    detail: str
    device: str
    drawn_arguments: Sequence[str]
    drawn_parameters: int
    with_tool: Figures | None
    iree_alone: Figures | None
    source: str | None
    """What the builds were judged against, if not against each other."""
    source_figures: Figures | None
    wrong: Sequence[str]
    """Those of `with_tool` and `iree_alone` that the source shows to be wrong."""


class Comparer:
    def __init__(self, model: BuildInput, lowered: ir.Module, call: ExampleCall) -> None:
        program, self._example, self._function, self._arguments = (
            call.program,
            call,
            call.function,
            call.arguments,
        )
        self._has_state = any("is_mutable" in op.attributes for op in program.globals.values())
        given = {f"argument {number}": to_array(x) for number, x in enumerate(self._arguments.values)}
        self._referee = Referee(given, tolerance_of(program), updates_arguments(program))
        self._model = model
        # The evaluator makes up its own values for parameters.
        self._evaluated = None if model.original or call.needed_parameters else self._evaluate(lowered)

    def compare(self, ours: Side, alone: Side | str, device: str, folder: Path) -> Comparison:
        """`alone` may be the reason why IREE alone could not build the model."""
        shared, random_parameters = self._example.parameters(ours.parameter_files, folder)
        source_call = self._source_call(device)
        jobs = [self._call(side, device, shared) for side in (ours, alone)]
        with ExitStack() as stack:
            runs = [_start(job, stack) for job in (*jobs, source_call or "")]
            started = [run for run in runs if not isinstance(run, str)]
            try:
                seconds = dict(zip(started, _best_times(started), strict=True))
            except RunFailure as failure:
                raise UsageError(
                    f"@{self._function} can't be timed, as a later call fails: {failure}"
                ) from None
        figures = [None if isinstance(run, str) else Figures(seconds[run], run.peak_bytes) for run in runs]
        source, expected = (_EVALUATOR, self._evaluated) if self._evaluated else (None, {})
        if source_call and not isinstance(runs[2], str):
            source, expected = source_call.runtime, runs[2].outputs
        outcome, detail, wrong = self._referee.verdict(
            self._outputs(runs[0]), self._outputs(runs[1]), source, expected
        )
        if source_call and not source:
            detail += f"; in {source_call.runtime}, the model {runs[2]}"
        drawn = self._arguments.drawn, random_parameters
        return Comparison(
            self._function, outcome, detail, device, *drawn, figures[0], figures[1], source, figures[2], wrong
        )

    def _evaluate(self, lowered: ir.Module) -> Outputs | None:
        arguments = [to_array(x) for x in self._arguments.values if x is not PLACEHOLDER]
        with suppress(Undecidable, Violation):
            results = evaluate(lowered, self._function, arguments)
            return {f"result {number}": x for number, x in enumerate(results) if x is not None}
        return None

    def _source_call(self, device: str) -> SourceCall | None:
        if not (self._model.original and self._model.imported):
            return None
        pairs = zip(self._arguments.values, self._model.imported.inputs, strict=False)
        arguments = [source_argument(value, info, value is PLACEHOLDER) for value, info in pairs]
        return SourceCall(self._model.original, arguments, 1 if device == "local-sync" else cores())

    def _call(self, built: Side | str, device: str, parameters: Sequence[str]) -> Call | str:
        if isinstance(built, str):
            return f"does not compile: {built}"
        files = by_scope([*built.parameter_files, *parameters])
        return Call(built.module, self._function, device, self._arguments.values, files, self._has_state)

    def _outputs(self, run: Runner | str) -> Outputs | str:
        return run if isinstance(run, str) else {name: to_array(x) for name, x in run.outputs.items()}


def _start(job: Job | str, stack: ExitStack) -> Runner | str:
    """A runner that has made its first call, or why there is none."""
    if isinstance(job, str):
        return job
    runner = stack.enter_context(closing(Runner(job)))
    try:
        runner.wait_for_outputs()
    except RunFailure as failure:
        return f"does not run: {failure}"
    return runner


def _best_times(runners: Sequence[Runner]) -> list[float]:
    """They take turns, so that a busy machine slows them alike."""
    rounds: list[list[float]] = []
    while len(rounds) < _ROUNDS.start or (len(rounds) < _ROUNDS.stop and np.sum(rounds) < _SECONDS_TO_TIME):
        rounds.append([runner.seconds() for runner in runners])
    return [min(column) for column in zip(*rounds, strict=True)]
