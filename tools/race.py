"""Races iree_reshape against onnxruntime and OpenVINO on the same ONNX files, and prints a Markdown table.

PATTERNS choose among the models of zoo.py, such as 'minilm*'; the default is all. This needs Linux, and
the `benchmark` extra.

The right values are those of onnxruntime with its graph rewrites off. A runtime is timed only where it
gives them too, and none may lower the model's precision. A time is the best of several rounds, taken in
turns: CPU time on one thread, and wall time on more.
"""

import math
import multiprocessing
import platform
import re
import statistics
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, TypeVar

import click
import numpy as np

import iree_reshape

OURS = "iree_reshape"
# Where activations are rounded to 8 bits, one flipped rounding spreads through the later layers, and the
# peers differ from each other by up to 0.14.
TOLERANCES = {"*_int8": 0.2, "*_qdq": 0.2, "*_fp16": 0.01, "*": 2e-4}
LEAST_ROUNDS, LEAST_SECONDS = 3, 4

Call = Callable[[], Sequence[np.ndarray]]
Result = TypeVar("Result")


class Files(NamedTuple):
    onnx: Path
    module: Path

    def inputs(self) -> list[np.ndarray]:
        return list(np.load(self.onnx.with_suffix(".npz")).values())


def load_ours(files: Files, threads: int) -> Call:
    model, inputs = iree_reshape.load(files.module, threads=threads), files.inputs()
    return lambda: model(*inputs) if len(model.outputs) > 1 else [model(*inputs)]


def load_onnxruntime(files: Files, threads: int, rewrites: bool = True) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    if not rewrites:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(files.onnx, options)
    feed = {value.name: array for value, array in zip(session.get_inputs(), files.inputs(), strict=True)}
    return lambda: session.run(None, feed)


def load_openvino(files: Files, threads: int) -> Call:
    import openvino

    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    }
    request = openvino.Core().compile_model(files.onnx, "CPU", settings).create_infer_request()
    inputs = files.inputs()
    return lambda: list(request.infer(inputs, share_inputs=True, share_outputs=True).values())


RUNTIMES: dict[str, Callable[[Files, int], Call]] = {
    OURS: load_ours,
    "onnxruntime": load_onnxruntime,
    "OpenVINO": load_openvino,
}


def in_own_process(function: Callable[..., Result], *arguments: object) -> Result:
    """A crash then ends one model only, and memory is counted afresh."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def build(files: Files) -> float:
    """Returns the seconds that it took. A build that fell back to less rewriting fails."""
    warnings.filterwarnings("error", "the model is built")
    start = time.perf_counter()
    iree_reshape.compile(files.onnx, cache=False).save(files.module)
    return time.perf_counter() - start


def distance(results: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> float:
    """The largest relative error of a result, by the Euclidean norm. Infinite for a wrong shape or a NaN."""
    if [x.shape for x in results] != [x.shape for x in expected]:
        return math.inf
    pairs = zip(results, (x.astype(np.float64) for x in expected), strict=True)
    errors = [np.linalg.norm(have - want) / np.linalg.norm(want) for have, want in pairs]
    return float(np.nan_to_num(errors, nan=math.inf).max())


def race(files: Files, threads: int) -> dict[str, float]:
    """The seconds for one call of each runtime that is right."""
    tolerance = next(limit for pattern, limit in TOLERANCES.items() if fnmatch(files.onnx.stem, pattern))
    expected, calls = load_onnxruntime(files, 1, rewrites=False)(), {}
    for name, load in RUNTIMES.items():
        try:
            call = load(files, threads)
            if (error := distance(call(), expected)) > tolerance:
                raise ValueError(f"wrong values, off by {error:.1e}")
            calls[name] = call
        except Exception as failure:
            if name == OURS:
                raise
            report_failure(f"{files.onnx.stem}, {name}", failure)
    clock, best = time.process_time if threads == 1 else time.perf_counter, dict.fromkeys(calls, math.inf)
    end, rounds = time.perf_counter() + LEAST_SECONDS, 0
    while (rounds := rounds + 1) <= LEAST_ROUNDS or time.perf_counter() < end:
        for name, call in calls.items():
            time.sleep(0.1 * (threads > 1))  # Lets the last runtime's workers stop spinning.
            best[name] = min(best[name], *timeit.repeat(call, timer=clock, repeat=2, number=1))
    return best


def peak_megabytes(files: Files, runtime: str) -> float:
    call = RUNTIMES[runtime](files, 1)
    call()
    call()
    # getrusage would count the peak of the parent too.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


class Row(NamedTuple):
    seconds: list[dict[str, float]]
    """For each number of threads."""
    megabytes: dict[str, float]
    build_seconds: float

    @property
    def ratios(self) -> list[float]:
        """To the faster peer."""
        peers = (
            min((x for name, x in each.items() if name != OURS), default=math.nan) for each in self.seconds
        )
        return [each[OURS] / peer for each, peer in zip(self.seconds, peers, strict=True)]

    def cells(self) -> list[str]:
        times = (
            (side_by_side(x, 1000), shown_ratio(y)) for x, y in zip(self.seconds, self.ratios, strict=True)
        )
        return [
            *(x for pair in times for x in pair),
            side_by_side(self.megabytes),
            f"{self.build_seconds:.0f}",
        ]


def measure(model: Path, threads: Sequence[int]) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        files = Files(model, Path(scratch, "model.vmfb"))
        build_seconds = in_own_process(build, files)
        seconds = [in_own_process(race, files, count) for count in threads]
        return Row(seconds, {x: in_own_process(peak_megabytes, files, x) for x in seconds[0]}, build_seconds)


def side_by_side(figures: dict[str, float], scale: int = 1) -> str:
    scaled = (figures[name] * scale if name in figures else None for name in RUNTIMES)
    return " / ".join("fails" if x is None else f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in scaled)


def shown_ratio(ratio: float) -> str:
    return "no peer" if math.isnan(ratio) else f"{ratio:.2f}" + " (slower)" * (round(ratio, 2) > 1)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def report_failure(subject: str, failure: Exception) -> None:
    print(f"{subject}: {type(failure).__name__}: {' '.join(str(failure).split())[:200]}", file=sys.stderr)


def cpu_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("patterns", nargs=-1)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).resolve().parent.parent / "build" / "zoo",
    help="Each model is made once, and kept here as NAME.onnx with its inputs in NAME.npz.",
)
@click.option("--threads", type=click.IntRange(1), multiple=True, default=(1, 2), help="Repeats.")
def main(patterns: Sequence[str], cache: Path, threads: Sequence[int]) -> None:
    from zoo import MODELS  # Not at the top, where PyTorch would count towards every peak of memory.

    makers = [make for make in MODELS if any(fnmatch(make.__name__, x) for x in patterns or ["*"])]
    if not makers:
        raise click.BadParameter(
            f"choose among {', '.join(x.__name__ for x in MODELS)}", param_hint="PATTERNS"
        )
    cache.mkdir(parents=True, exist_ok=True)
    releases = (version(name) for name in ("iree-base-compiler", "onnxruntime", "openvino"))
    print("{}; IREE {}, onnxruntime {}, OpenVINO {}.".format(cpu_name(), *releases))
    print(f"Figures side by side are {' / '.join(RUNTIMES)}.\n")
    titles = [x for n in threads for x in (f"ms on {n} thread{'s' * (n > 1)}", "Of the faster peer")]
    print_row("Model", *titles, "Peak MB", "Build, s")
    print("|---" * (len(titles) + 3) + "|")
    rows = []
    for make in makers:
        model = cache / f"{make.__name__}.onnx"
        try:
            if not model.with_suffix(".npz").exists():
                np.savez(model.with_suffix(".npz"), *in_own_process(make, model))
            rows.append(measure(model, threads))
            print_row(f"`{model.stem}`", *rows[-1].cells())
        except Exception as failure:
            report_failure(model.stem, failure)
            print_row(f"`{model.stem}`", "fails", *[""] * (len(titles) + 1))
    if rows:
        columns = zip(*(row.ratios for row in rows), strict=True)
        means = (statistics.geometric_mean(list(filter(math.isfinite, x)) or [math.nan]) for x in columns)
        print_row("Geometric mean", *(x for mean in means for x in ("", f"**{shown_ratio(mean)}**")), "", "")
    sys.exit(len(rows) < len(makers))


if __name__ == "__main__":
    main()
