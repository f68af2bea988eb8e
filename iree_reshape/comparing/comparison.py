"""--compare: runs a model as built with and without the tool, on the same arguments and parameters."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iree_reshape.check.program import read_program
from iree_reshape.comparing.agreement import Outcome, judge, tolerance_of
from iree_reshape.comparing.arguments import choose_function, draw_arguments
from iree_reshape.comparing.parameters import draw_parameters, missing_parameters, needed_parameters
from iree_reshape.comparing.runner import Call, Runner
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.catalog import WRITES_ARGUMENTS
from iree_reshape.running.module import RunFailure, by_scope
from iree_reshape.support.errors import UsageError

_ROUNDS = range(3, 200)
_SECONDS_TO_TIME = 3
_MUTABLE_GLOBAL = re.compile(r"util\.global \w+ mutable ")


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


class Comparer:
    """Made from the model before any rewrite, so that a wrong argument shows before the long builds."""

    def __init__(
        self,
        model: ir.Module,
        function: str | None,
        inputs: Sequence[str],
        parameters: Sequence[str],
        seed: int,
    ) -> None:
        program = read_program(model)
        text = model.operation.get_asm(large_elements_limit=0, large_resource_limit=0, assume_verified=True)
        self._function = choose_function(program, function)
        self._arguments = draw_arguments(program, self._function, inputs, seed)
        self._parameters, self._seed = parameters, seed
        self._missing = missing_parameters(needed_parameters(text), by_scope(parameters))
        self._effects = (
            any(sign in text for sign in WRITES_ARGUMENTS),
            _MUTABLE_GLOBAL.search(text) is not None,
        )
        self._tolerance = tolerance_of(program)

    def compare(self, ours: Side, alone: Side | str, device: str, folder: Path) -> Comparison:
        """`alone` may be the reason why IREE alone could not build the model."""
        missing = missing_parameters(self._missing, by_scope(ours.parameter_files))
        shared = [*self._parameters, *draw_parameters(missing, self._seed, folder)]
        with ExitStack() as stack:
            runs = [self._start(built, device, shared, stack) for built in (ours, alone)]
            started = [run for run in runs if not isinstance(run, str)]
            try:
                seconds = dict(zip(started, _best_times(started), strict=True))
            except RunFailure as failure:
                raise UsageError(
                    f"@{self._function} can't be timed, as a later call fails: {failure}"
                ) from None
        figures = [None if isinstance(run, str) else Figures(seconds[run], run.peak_bytes) for run in runs]
        outcome, detail = self._verdict(*runs)
        return Comparison(
            self._function, outcome, detail, device, self._arguments.drawn, len(missing), *figures
        )

    def _start(
        self, built: Side | str, device: str, parameters: Sequence[str], stack: ExitStack
    ) -> Runner | str:
        """A runner that has made its first call, or why there is none."""
        if isinstance(built, str):
            return f"does not compile: {built}"
        files = by_scope([*built.parameter_files, *parameters])
        call = Call(built.module, self._function, device, self._arguments.values, files, *self._effects)
        runner = stack.enter_context(closing(Runner(call)))
        try:
            runner.wait_for_outputs()
        except RunFailure as failure:
            return f"does not run: {failure}"
        return runner

    def _verdict(self, ours: Runner | str, alone: Runner | str) -> tuple[Outcome, str]:
        if isinstance(alone, str):
            ending = f"; with the tool, it {ours}" if isinstance(ours, str) and ours != alone else ""
            return "undecided", f"with IREE alone, the model {alone}{ending}"
        if isinstance(ours, str):
            return "different", f"with the tool, the model {ours}"
        return judge(alone.outputs, ours.outputs, self._tolerance)


def _best_times(runners: Sequence[Runner]) -> list[float]:
    """The modules take turns, so that a busy machine slows them alike."""
    rounds: list[list[float]] = []
    while len(rounds) < _ROUNDS.start or (len(rounds) < _ROUNDS.stop and np.sum(rounds) < _SECONDS_TO_TIME):
        rounds.append([runner.seconds() for runner in runners])
    return [min(column) for column in zip(*rounds, strict=True)]
