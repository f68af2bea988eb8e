"""--compare: runs a model as built with and without the tool, on the same arguments and parameters."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import ml_dtypes
import numpy as np

from iree_reshape.check.elements import Array, parse_element, show_shape, widen
from iree_reshape.check.program import read_program
from iree_reshape.compiling.arguments import choose_function, draw_arguments
from iree_reshape.compiling.buffers import to_array
from iree_reshape.compiling.parameters import by_scope, draw_parameters, missing_parameters, needed_parameters
from iree_reshape.compiling.runner import Call, RunFailure, Runner, Value
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.catalog import WRITES_ARGUMENTS

_ROUNDS = range(3, 200)
_SECONDS_TO_TIME = 3
_FLOAT_TENSOR = re.compile(r"tensor<[\d?x]*(b?f\d\w*)")

Outcome = Literal["equal", "different", "undecided"]


class Built(NamedTuple):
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
    with_tool: Figures | None = None
    iree_alone: Figures | None = None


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
        self._writes_arguments = any(sign in text for sign in WRITES_ARGUMENTS)
        self._tolerance = _tolerance(text)

    def compare(
        self, ours: Built, alone: Built | str, device: str, folder: Path, progress: Callable[[str], None]
    ) -> Comparison:
        """`alone` may be the reason why IREE alone could not build the model."""
        missing = missing_parameters(self._missing, by_scope(ours.parameter_files))
        shared = [*self._parameters, *draw_parameters(missing, self._seed, folder)]
        result = Comparison(self._function, "undecided", "", device, self._arguments.drawn, len(missing))
        with ExitStack() as stack:
            runners, firsts, failures = {}, {}, {}
            for side, built in ("with_tool", ours), ("iree_alone", alone):
                if isinstance(built, str):
                    failures[side] = f"IREE alone does not build it: {built}"
                    continue
                progress(f"loading the module {_SIDES[side]}")
                files = dict(by_scope([*built.parameter_files, *shared]))
                call = Call(
                    built.module,
                    self._function,
                    device,
                    self._arguments.values,
                    files,
                    self._writes_arguments,
                )
                runner = stack.enter_context(closing(Runner(call)))
                try:
                    firsts[side], runners[side] = runner.first_call(), runner
                except RunFailure as failure:
                    failures[side] = f"the module {_SIDES[side]} does not run: {failure}"
            progress("timing")
            try:
                seconds = _best_times(runners)
            except RunFailure as failure:
                return replace(result, detail=f"a second call fails: {failure}")
        figures = {side: Figures(seconds[side], firsts[side].peak_bytes) for side in runners}
        result = replace(result, with_tool=figures.get("with_tool"), iree_alone=figures.get("iree_alone"))
        if "iree_alone" in failures:
            return replace(result, detail="; ".join(reversed(failures.values())))
        if failures:
            return replace(result, outcome="different", detail=failures["with_tool"])
        outcome, detail = judge(firsts["iree_alone"].outputs, firsts["with_tool"].outputs, self._tolerance)
        return replace(result, outcome=outcome, detail=detail)


_SIDES = {"with_tool": "built with the tool", "iree_alone": "built by IREE alone"}


def _best_times(runners: Mapping[str, Runner]) -> dict[str, float]:
    """The modules take turns, so that a busy machine slows them alike."""
    rounds: list[list[float]] = []
    while len(rounds) < _ROUNDS.start or (len(rounds) < _ROUNDS.stop and np.sum(rounds) < _SECONDS_TO_TIME):
        rounds.append([runner.seconds() for runner in runners.values()])
    return dict(zip(runners, map(min, zip(*rounds, strict=True)), strict=True))


def _tolerance(text: str) -> float:
    """Sums change their order, so half the digits of the model's narrowest float type must agree."""
    elements = filter(None, map(parse_element, set(_FLOAT_TENSOR.findall(text))))
    # Narrower floats only store weights, and no sum is taken in them.
    steps = [float(ml_dtypes.finfo(element.dtype).eps) for element in elements if element.bits >= 16]
    return max(steps, default=float(np.finfo(np.float32).eps)) ** 0.5


def judge(
    expected: Mapping[str, Value], actual: Mapping[str, Value], tolerance: float
) -> tuple[Outcome, str]:
    """A float may be off by `tolerance` times the largest in its tensor. All else must be the same."""
    worst, compared = 0.0, 0
    for name in expected:
        old, new = to_array(expected[name]), to_array(actual[name])
        if old.shape != new.shape:
            return (
                "different",
                f"{name} is {show_shape(new.shape)}, and {show_shape(old.shape)} with IREE alone",
            )
        errors = _relative_errors(old, new)
        if (wrong := errors > tolerance).any():
            index = np.unravel_index(errors.argmax(), errors.shape)
            values = f"{name} at {list(map(int, index))} is {new[index]}, and {old[index]} with IREE alone"
            return "different", f"{values}; {wrong.sum()} of {wrong.size} elements differ"
        worst, compared = max(worst, errors.max(initial=0)), compared + np.isfinite(widen(old)).sum()
    if not compared:
        return "undecided", "no result holds a finite number; give real values with --input and --parameters"
    return "equal", f"within {worst:.1g} of the largest value" if worst else "exactly"


def _relative_errors(old: Array, new: Array) -> Array:
    if old.dtype.kind in "iub":
        return np.where(old == new, 0, np.inf)
    old, new = widen(old), widen(new)
    with np.errstate(all="ignore"):
        errors = np.abs(new - old) / np.abs(old[np.isfinite(old)]).max(initial=0)
    return np.where((old == new) | (np.isnan(old) & np.isnan(new)), 0, np.nan_to_num(errors, nan=np.inf))
