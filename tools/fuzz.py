"""The long run of the property tests: every pass and option on many generated programs."""

import gc
import re
import shlex
import signal
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from multiprocessing import get_context
from os import cpu_count
from pathlib import Path
from textwrap import indent

import click

from iree_reshape.driver.registry import parse_pass
from iree_reshape.mlir.bindings import stop_importing_dialect_modules
from iree_reshape.support.errors import UsageError

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "test"))

from programs.generate import from_seed  # type: ignore[import-not-found]  # noqa: E402
from programs.properties import PASSES, Trial, Violation, sequences, variants  # type: ignore[import-not-found]  # noqa: E402

Pipeline = tuple[str, ...]
BATCH = 200
HANG_SECONDS = 30
SAVED_OF_EACH_KIND = 5


@dataclass(frozen=True)
class Failure:
    seed: int
    pipeline: Pipeline
    kind: str
    detail: str
    outputs: tuple[str, ...] = ()

    @property
    def group(self) -> str:
        """The same for failures that probably have one cause."""
        passes = " ".join(spec.partition("{")[0] for spec in self.pipeline)
        message = self.detail.partition("\n")[0].rpartition("error: ")[2]
        return f"{passes}: {self.kind}: " + re.sub(r"tensor<\S*>|\[.*?\]|-?\d[\d.e+-]*", "_", message)[:110]


@dataclass
class Tally:
    rewritten: Counter[Pipeline] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.rewritten + other.rewritten, self.failures + other.failures)


def _give_up(*_: object) -> None:
    raise TimeoutError(f"no answer in {HANG_SECONDS} s")


def try_programs(seeds: range, pipelines: Sequence[Pipeline], max_ops: int) -> Tally:
    signal.signal(signal.SIGALRM, _give_up)
    # As in the command: both save time, and neither changes a result.
    gc.set_threshold(200_000)
    stop_importing_dialect_modules()
    tally = Tally()
    for seed in seeds:
        trial = Trial(from_seed(seed, max_ops))
        for pipeline in pipelines:
            signal.alarm(HANG_SECONDS)
            try:
                tally.rewritten[pipeline] += trial.check(pipeline)
            except Violation as violation:
                cause = "".join(traceback.format_exception(violation.__cause__)) * bool(violation.__cause__)
                detail = f"{violation.detail}\n{cause}"
                tally.failures.append(Failure(seed, pipeline, violation.kind, detail, violation.outputs))
            except Exception as error:
                tally.failures.append(
                    Failure(seed, pipeline, "judge", f"{error!r}\n{traceback.format_exc()}")
                )
    signal.alarm(0)
    return tally


def try_in_own_process(seeds: range, pipelines: Sequence[Pipeline], max_ops: int) -> Tally:
    """A misused MLIR handle kills the process. Halving the work then finds the program and the pipeline."""
    try:
        with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as process:
            return process.submit(try_programs, seeds, pipelines, max_ops).result()
    except BrokenProcessPool:
        if half := len(seeds) // 2:
            parts = [(seeds[:half], pipelines), (seeds[half:], pipelines)]
        elif half := len(pipelines) // 2:
            parts = [(seeds, pipelines[:half]), (seeds, pipelines[half:])]
        else:
            return Tally(failures=[Failure(seeds[0], pipelines[0], "crash", "the process died")])
        tally = sum((try_in_own_process(*part, max_ops) for part in parts), Tally())
        if not tally.failures:
            detail = f"the process died, but only when it ran seeds {seeds[0]} to {seeds[-1]} together"
            tally.failures.append(Failure(seeds[0], pipelines[0], "crash", detail))
        return tally


def save(failure: Failure, folder: Path, max_ops: int) -> Path:
    """Writes the program. Its comments hold the command that shows the failure, and what went wrong."""
    program = from_seed(failure.seed, max_ops)
    path = folder / f"{failure.seed}-{failure.pipeline[0].partition('{')[0]}-{len(failure.pipeline)}.mlir"
    passes = [f"--pass={spec}" for spec in failure.pipeline * (2 if failure.kind == "unstable" else 1)]
    command = ["iree-reshape-opt", str(path), *passes, "--check", *(f"--input={x}" for x in program.inputs)]
    report = "\n".join([f"{failure.kind}: {failure.detail}", *failure.outputs])
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(f"// {shlex.join(command)}\n{program.text}\n{indent(report, '// ')}\n")
    return path


def report(failures: Sequence[Failure], folder: Path, max_ops: int, quiet: bool) -> None:
    groups: dict[str, dict[int, Failure]] = defaultdict(dict)
    for failure in failures:
        groups[failure.group].setdefault(failure.seed, failure)
    for group, by_seed in sorted(groups.items(), key=lambda item: -len(item[1])):
        smallest = sorted(by_seed, key=lambda seed: len(from_seed(seed, max_ops).text))[:SAVED_OF_EACH_KIND]
        paths = [save(by_seed[seed], folder, max_ops) for seed in smallest]
        print(f"\n{len(by_seed)} x {group}", *paths, sep="\n  ")
        if not quiet:
            print(paths[0].read_text())


def choose_pipelines(specs: Sequence[str]) -> list[Pipeline]:
    if not specs:
        return [*((spec,) for name in PASSES for spec in variants(name)), *sequences()]
    for spec in specs:
        try:
            parse_pass(spec)
        except UsageError as error:
            raise click.BadParameter(str(error), param_hint="--pass") from None
    return [(variant,) for spec in specs for variant in ([spec] if "{" in spec else variants(spec))]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--programs", type=click.IntRange(1), default=10_000)
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="That of the first program; the rest count up."
)
@click.option("--jobs", type=click.IntRange(1), default=cpu_count() or 1)
@click.option(
    "--pass",
    "specs",
    multiple=True,
    help="NAME with each of its options, or just 'NAME{OPTIONS}'. Default: every pass, and some in sequence.",
)
@click.option(
    "--max-ops", type=click.IntRange(1), default=7, help="Per program, besides reshapes and operands."
)
@click.option("--save-to", type=click.Path(file_okay=False, path_type=Path), default=ROOT / "build" / "fuzz")
@click.option("--quiet", is_flag=True, help="Don't print the smallest program of each kind of failure.")
def main(
    programs: int, seed: int, jobs: int, specs: Sequence[str], max_ops: int, save_to: Path, quiet: bool
) -> None:
    pipelines, seeds = choose_pipelines(specs), range(seed, seed + programs)
    size = min(BATCH, -(-programs // jobs))
    batches = [seeds[start : start + size] for start in range(0, programs, size)]
    with ThreadPoolExecutor(jobs) as threads:
        tallies = threads.map(lambda batch: try_in_own_process(batch, pipelines, max_ops), batches)
        with click.progressbar(tallies, length=len(batches), file=sys.stderr) as progress:
            tally = Tally()
            for batch_tally in progress:
                tally += batch_tally
                for failure in {failure.seed: failure for failure in batch_tally.failures}.values():
                    print(f"\nseed {failure.seed}: {failure.group}", flush=True)
    report(tally.failures, save_to, max_ops, quiet)
    failed = Counter(failure.pipeline for failure in tally.failures)
    print("\nrewritten  failed  pipeline")
    for pipeline in pipelines:
        print(f"{tally.rewritten[pipeline] / programs:9.0%} {failed[pipeline]:7}  {' '.join(pipeline)}")
    passed = programs - len({failure.seed for failure in tally.failures})
    print(f"{passed} of {programs} programs passed")
    sys.exit(passed < programs)


if __name__ == "__main__":
    main()
