"""Run time, dispatches and pass time of models on the CPU, with our passes and with IREE alone.

MODELS are files or folders, by default the small models of the tests. A model is run only if
NAME.inputs.json describes its arguments. The passes run after iree-compile's global-optimization phase.
IR that names no device yet is first compiled that far.

Run time is the best of several rounds, taken in turns. Pass time is the best of 3 whole processes, beside
iree-opt with IREE's bubble-up-expand-shapes pass.
"""

import gc
import json
import re
import statistics
import sys
import tempfile
import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
from iree import runtime
from measuring import Failure, best_times, build, require_agreement, results_of, tool
from sidecars import draw_arguments
from synthetic import WORKLOADS, Workload

from iree_reshape.driver.pipeline import run_pass
from iree_reshape.driver.registry import parse_pass
from iree_reshape.mlir.bindings import ir

DATA = Path(__file__).resolve().parent.parent / "test" / "data"
# The flags that gave IREE 3.14 its fewest dispatches on the default models.
O3 = [
    "--iree-opt-level=O3",
    "--iree-dispatch-creation-enable-aggressive-reshape-movement",
    "--iree-dispatch-creation-propagate-collapse-across-expands",
]
IREE_PASS = "--pass-pipeline=builtin.module(any(iree-dispatch-creation-bubble-up-expand-shapes))"
DISPATCH = re.compile(r"flow\.dispatch(?:\.workgroups| @)")
SMALL, LARGE = 1_000, 10_000


@dataclass(frozen=True)
class Row:
    """Each pair is IREE's figure, then ours."""

    dispatches: Sequence[int]
    pass_seconds: Sequence[float]
    run_seconds: Sequence[float] | None


def pass_times(text: str, passes: Sequence[str]) -> list[float]:
    theirs = partial(tool, "iree-opt", "-", IREE_PASS, stdin=text)
    ours = partial(tool, "iree-reshape-opt", "-", *(f"--pass={spec}" for spec in passes), stdin=text)
    return best_times([theirs, ours], rounds=3)


def run_times(binaries: Sequence[Path], sidecar: Path) -> list[float]:
    described, config = json.loads(sidecar.read_text()), runtime.Config("local-sync")
    arguments = draw_arguments(sidecar)
    calls = []
    for binary in binaries:
        module = runtime.VmModule.copy_buffer(config.vm_instance, binary.read_bytes())
        function = runtime.load_vm_module(module, config)[described.get("function", "main")]
        # Each gets its own copies, since a model may update an argument in place.
        calls.append(
            partial(function, *(runtime.asdevicearray(config.device, each.copy()) for each in arguments))
        )
    theirs, ours = map(results_of, calls)
    require_agreement(ours, theirs)
    is_slow = timeit.timeit(calls[0], number=1) > 0.05
    return best_times(calls, rounds=5) if is_slow else best_times(calls, rounds=40, calls=5)


def measure_model(model: Path, sidecar: Path, passes: Sequence[str], flags: Sequence[str]) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        if "#hal.device.target" not in tool("iree-opt", model):
            model = build(model, [*flags, "--compile-to=global-optimization"], (), Path(scratch))

        def both(*more: str) -> list[Path]:
            words = [*flags, "--compile-from=global-optimization", *more]
            return [build(model, words, each, Path(scratch)) for each in ((), passes)]

        formed = both("--compile-to=dispatch-creation")
        dispatches = [len(DISPATCH.findall(file.read_text())) for file in formed]
        run_seconds = run_times(both(), sidecar) if sidecar.exists() else None
        return Row(dispatches, pass_times(tool("iree-opt", model), passes), run_seconds)


def columns(pair: Sequence[float] | None, digits: int, scale: int = 1) -> str:
    if pair is None:
        return f"{'-':>8} {'-':>8} {'':6}"
    ratio = f"x{pair[1] / pair[0]:.2f}" if pair[0] else ""
    return f"{pair[0] * scale:8.{digits}f} {pair[1] * scale:8.{digits}f} {ratio:>6}"


def report_models(models: Sequence[tuple[Path, Path]], passes: Sequence[str], flags: Sequence[str]) -> bool:
    print(f"{'':24}", *(f"{title:^24}" for title in ("dispatches", "run time, ms", "pass time, s")))
    print(f"{'model':24}", *[f"{'IREE':>8} {'ours':>8} {'':6}"] * 3)
    rows = []
    for model, sidecar in models:
        try:
            rows.append(row := measure_model(model, sidecar, passes, flags))
        except Failure as failure:
            print(f"{model.stem:24} {failure}", flush=True)
            continue
        figures = columns(row.dispatches, 0), columns(row.run_seconds, 3, 1000), columns(row.pass_seconds, 2)
        print(f"{model.stem:24}", *figures, flush=True)
    if rows:
        totals = [sum(row.dispatches[side] for row in rows) for side in (0, 1)]
        runs = [row.run_seconds for row in rows if row.run_seconds]
        means = geometric_means(runs), geometric_means([row.pass_seconds for row in rows])
        print(
            f"{'total; geometric mean':24}",
            columns(totals, 0),
            columns(means[0], 3, 1000),
            columns(means[1], 2),
        )
    return len(rows) == len(models)


def geometric_means(pairs: Sequence[Sequence[float]]) -> list[float] | None:
    return [statistics.geometric_mean(side) for side in zip(*pairs, strict=True)] or None


def rewrite_time(workload: Workload, ops: int) -> float:
    """The best of 3, without parsing and printing, which would hide a pass that grows too fast."""
    text, context, times = workload.program(ops), ir.Context(), []
    for _ in range(3):
        changed, seconds = run_pass(parse_pass(workload.pass_), ir.Module.parse(text, context))
        if changed < ops // 8:
            raise Failure(f"the pass changed only {changed} of {ops:,} ops")
        times.append(seconds)
    return min(times)


def report_growth(passes: Sequence[str]) -> bool:
    gc.set_threshold(1_000_000)  # As the command does.
    names = [spec.partition("{")[0] for spec in passes]
    workloads = [each for each in WORKLOADS if not names or each.pass_.partition("{")[0] in names]
    if not workloads:
        raise click.BadParameter(f"no synthetic program is made for {', '.join(names)}", param_hint="--pass")
    print(f"{'':46}", f"{'the rewrite alone, s':^24}", f"{f'process, {SMALL:,} ops, s':^24}")
    print(f"{'pass':33} {'program':12} {SMALL:8,} {LARGE:8,} {'':6} {'IREE':>8} {'ours':>8}")
    measured = 0
    for workload in workloads:
        try:
            growth = [rewrite_time(workload, ops) for ops in (SMALL, LARGE)]
            has_peer = workload.pass_.startswith("bubble-up-expand")
            beside = pass_times(workload.program(SMALL), [workload.pass_]) if has_peer else None
            figures = f"{columns(growth, 3)} {columns(beside, 2)}"
            measured += 1
        except Failure as failure:
            figures = str(failure)
        print(f"{workload.pass_:33} {workload.name:12} {figures}", flush=True)
    return measured == len(workloads)


@click.command(help=__doc__)
@click.argument("models", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--pass", "passes", multiple=True, help="Repeat it for a pipeline. Default: optimize.")
@click.option("--o3", is_flag=True, help="Use IREE's strongest flags. Only early IR gets their full effect.")
@click.option(
    "--sidecars",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the NAME.inputs.json files. Default: each model's own.",
)
@click.option("--cpu", default="generic", show_default=True, help="LLVM's name for the CPU.")
@click.option("--growth", is_flag=True, help="Instead, time each pass on programs of 1,000 and 10,000 ops.")
def main(
    models: Sequence[Path],
    passes: Sequence[str],
    o3: bool,
    sidecars: Path | None,
    cpu: str,
    growth: bool,
) -> None:
    if growth:
        sys.exit(not report_growth(passes))
    paths = models or [DATA / "models"]
    files = [file for path in paths for file in (sorted(path.glob("*.mlir*")) if path.is_dir() else [path])]
    if not files:
        raise click.BadParameter("found no .mlir or .mlirbc file", param_hint="MODELS")
    pairs = [(file, (sidecars or file.parent) / f"{file.stem}.inputs.json") for file in files]
    passes = passes or ["optimize"]
    flags = [f"--iree-llvmcpu-target-cpu={cpu}", *O3 * o3]
    sys.exit(not report_models(pairs, passes, flags))


if __name__ == "__main__":
    main()
