"""What the benchmarks share: running the tools, timing, and comparing results."""

import subprocess
import sysconfig
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from iree_reshape.compiling.build import Build
from iree_reshape.compiling.flags import Flags
from iree_reshape.compiling.inputs import read_input
from iree_reshape.rewriting.options import Options
from iree_reshape.support.errors import ReshapeError


class Failure(Exception):
    """One model or workload could not be measured. The message is one line."""


def tool(name: str, *arguments: object, stdin: str = "") -> str:
    command = [str(Path(sysconfig.get_path("scripts"), name)), *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"exit {done.returncode}"]
        raise Failure(f"{name}: {next((line for line in lines if 'error' in line), lines[-1])[:200]}")
    return done.stdout


def build(model: Path, flags: Sequence[str], passes: Sequence[str], folder: Path) -> Path:
    """As iree-reshape-compile builds it. With no passes, that is IREE alone."""
    try:
        built = Build(
            read_input(str(model), folder), Flags(tuple(flags)), folder, Options(tuple(passes))
        ).run()
    except ReshapeError as error:
        raise Failure(error.diagnostics[0].message[:200]) from None
    if built.lost:
        raise Failure(built.lost.message[:200])
    assert built.output, "only a proof can withhold it"
    return built.output


def best_times(jobs: Sequence[Callable[[], object]], rounds: int, calls: int = 1) -> list[float]:
    """The jobs take turns, so that a busy machine slows them alike."""
    times = [[timeit.timeit(job, number=calls) / calls for job in jobs] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def results_of(call: Callable[[], object]) -> list[np.ndarray]:
    returned = call()
    results = returned if isinstance(returned, tuple | list) else [returned]
    return [np.asarray(each).astype(np.float64) for each in results]


def require_agreement(results: Sequence[np.ndarray], by_iree_alone: Sequence[np.ndarray]) -> None:
    """The time of a wrong answer means nothing."""
    for number, (got, expected) in enumerate(zip(results, by_iree_alone, strict=True)):
        slack = 1e-4 * np.abs(expected[np.isfinite(expected)]).max(initial=1)
        if got.shape != expected.shape or not np.allclose(got, expected, rtol=0, atol=slack, equal_nan=True):
            raise Failure(f"result {number} differs from what IREE alone computes")
