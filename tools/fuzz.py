"""The long run of the property tests: our passes on many generated programs, or whole builds of them."""

import gc
import re
import shlex
import signal
import sys
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from multiprocessing import get_context
from os import cpu_count
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from iree_reshape.driver.registry import parse_pass
from iree_reshape.mlir.bindings import stop_importing_dialect_modules
from iree_reshape.support.errors import UsageError

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "test"))

from programs.builds import BuildTrial, stops_for  # type: ignore[import-not-found]  # noqa: E402
from programs.generate import for_build, from_seed, network  # type: ignore[import-not-found]  # noqa: E402
from programs.properties import PASSES, Trial, Violation, sequences, variants  # type: ignore[import-not-found]  # noqa: E402
from programs.toolchain import TARGETS, BuildError  # type: ignore[import-not-found]  # noqa: E402

Pipeline = tuple[str, ...]
SAVED_OF_EACH_KIND = 5
# A pass may rewrite next to nothing, and the search for programs to compare must still end.
MOST_SEEDS_PER_BUILD = 50


@dataclass(frozen=True)
class Evaluations:
    """The evaluator judges the passes' output."""

    max_ops: int = 7
    networks: bool = False
    batch = 200
    hang_seconds = 30

    def program(self, seed: int) -> Any:
        return (network if self.networks else from_seed)(seed, self.max_ops)

    def trial(self, seed: int) -> Any:
        return Trial(self.program(seed))

    def commands(self, failure: "Failure", path: Path) -> list[str]:
        passes = [f"--pass={spec}" for spec in failure.pipeline * (2 if failure.kind == "unstable" else 1)]
        inputs = [f"--input={each}" for each in self.program(failure.seed).inputs]
        return [shlex.join(["iree-reshape-opt", str(path), *passes, "--check", "--function=main", *inputs])]


@dataclass(frozen=True)
class Builds:
    """IREE compiles the passes' output."""

    target: str
    max_ops: int = 2
    networks: bool = False
    batch = 20
    hang_seconds = 240  # Each run of IREE has a shorter limit of its own.

    def program(self, seed: int) -> Any:
        return network(seed, self.max_ops, for_cpu=False) if self.networks else for_build(seed, self.max_ops)

    def trial(self, seed: int) -> Any:
        return BuildTrial(self.program(seed), self.target, stops_for(seed))

    def commands(self, failure: "Failure", path: Path) -> list[str]:
        again = (
            f"tools/fuzz.py --build={self.target} --programs=1 --seed={failure.seed} --max-ops={self.max_ops}"
        )
        passes = shlex.join(["--networks"] * self.networks + [f"--pass={spec}" for spec in failure.pipeline])
        inputs = [f"--input='{each}'" for each in self.program(failure.seed).inputs]
        return [f"{again} {passes}", self.trial(failure.seed).command(path, failure.pipeline), *inputs]


Mode = Evaluations | Builds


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
    # Builds that also fail without our passes, by the kind of failure.
    iree_faults: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.rewritten + other.rewritten,
            self.failures + other.failures,
            self.iree_faults + other.iree_faults,
        )


def _give_up(*_: object) -> None:
    raise TimeoutError("no answer in time")


def try_programs(seeds: range, pipelines: Sequence[Pipeline], mode: Mode) -> Tally:
    signal.signal(signal.SIGALRM, _give_up)
    # As in the command: both save time, and neither changes a result.
    gc.set_threshold(200_000)
    stop_importing_dialect_modules()
    tally = Tally()
    for seed in seeds:
        trial = mode.trial(seed)
        for pipeline in pipelines:
            signal.alarm(mode.hang_seconds)
            try:
                tally.rewritten[pipeline] += trial.check(pipeline)
            except Violation as violation:
                cause = "".join(traceback.format_exception(violation.__cause__)) * bool(violation.__cause__)
                detail = f"{violation.detail}\n{cause}"
                tally.failures.append(Failure(seed, pipeline, violation.kind, detail, violation.outputs))
            except BuildError as error:
                tally.iree_faults[error.kind] += 1
            except Exception as error:
                tally.failures.append(
                    Failure(seed, pipeline, "judge", f"{error!r}\n{traceback.format_exc()}")
                )
    signal.alarm(0)
    return tally


def try_in_own_process(seeds: range, pipelines: Sequence[Pipeline], mode: Mode) -> Tally:
    """A misused MLIR handle kills the process. Halving the work then finds the program and the pipeline."""
    try:
        with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as process:
            return process.submit(try_programs, seeds, pipelines, mode).result()
    except BrokenProcessPool:
        if half := len(seeds) // 2:
            parts = [(seeds[:half], pipelines), (seeds[half:], pipelines)]
        elif half := len(pipelines) // 2:
            parts = [(seeds, pipelines[:half]), (seeds, pipelines[half:])]
        else:
            return Tally(failures=[Failure(seeds[0], pipelines[0], "crash", "the process died")])
        tally = sum((try_in_own_process(*part, mode) for part in parts), Tally())
        if not tally.failures:
            detail = f"the process died, but only when it ran seeds {seeds[0]} to {seeds[-1]} together"
            tally.failures.append(Failure(seeds[0], pipelines[0], "crash", detail))
        return tally


def save(failure: Failure, folder: Path, mode: Mode) -> Path:
    """Writes the program. Its comments hold the command that shows the failure, and what went wrong."""
    name = f"{failure.seed}-{failure.pipeline[0].partition('{')[0]}-{len(failure.pipeline)}.mlir"
    path = folder / (f"{mode.target}-{name}" if isinstance(mode, Builds) else name)
    commands = "\n".join(mode.commands(failure, path))
    report = "\n".join([f"{failure.kind}: {failure.detail}", *failure.outputs])
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"{indent(commands, '// ')}\n{mode.program(failure.seed).text}\n{indent(report, '// ')}\n"
    )
    return path


def report(failures: Sequence[Failure], folder: Path, mode: Mode, quiet: bool) -> None:
    groups: dict[str, dict[int, Failure]] = defaultdict(dict)
    for failure in failures:
        groups[failure.group].setdefault(failure.seed, failure)
    for group, by_seed in sorted(groups.items(), key=lambda item: -len(item[1])):
        smallest = sorted(by_seed, key=lambda seed: len(mode.program(seed).text))[:SAVED_OF_EACH_KIND]
        paths = [save(by_seed[seed], folder, mode) for seed in smallest]
        print(f"\n{len(by_seed)} x {group}", *paths, sep="\n  ")
        if not quiet:
            print(paths[0].read_text())


def choose_pipelines(specs: Sequence[str]) -> list[Pipeline]:
    if not specs:
        return [*((spec,) for name in PASSES for spec in variants(name)), *sequences()]
    return [(variant,) for spec in specs for variant in ([spec] if "{" in spec else variants(spec))]


def try_seeds(seeds: range, pipelines: Sequence[Pipeline], mode: Mode, jobs: int) -> Tally:
    size = min(mode.batch, -(-len(seeds) // jobs))
    batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    tally = Tally()
    with ThreadPoolExecutor(jobs) as threads:
        tallies = threads.map(lambda batch: try_in_own_process(batch, pipelines, mode), batches)
        with click.progressbar(tallies, length=len(batches), file=sys.stderr) as progress:
            for batch_tally in progress:
                tally += batch_tally
                for failure in {failure.seed: failure for failure in batch_tally.failures}.values():
                    print(f"\nseed {failure.seed}: {failure.group}", flush=True)
    return tally


def fuzz_passes(seeds: range, specs: Sequence[str], mode: Mode, jobs: int) -> tuple[Tally, int, list[str]]:
    """What happened, how many programs passed, and a summary."""
    pipelines = choose_pipelines(specs)
    tally = try_seeds(seeds, pipelines, mode, jobs)
    failed = Counter(failure.pipeline for failure in tally.failures)
    rows = [
        f"{tally.rewritten[each] / len(seeds):9.0%} {failed[each]:7}  {' '.join(each)}" for each in pipelines
    ]
    passed = len(seeds) - len({failure.seed for failure in tally.failures})
    return tally, passed, ["rewritten  failed  pipeline", *rows]


def fuzz_builds(seeds: range, specs: Sequence[str], mode: Mode, jobs: int) -> tuple[Tally, int, list[str]]:
    """As `fuzz_passes`, but it goes on past `seeds` until it has compared as many programs."""
    pipeline, started = tuple(specs) or ("optimize",), time.monotonic()
    tally, end, compared = Tally(), seeds.start, 0
    while compared < len(seeds) and end - seeds.start < MOST_SEEDS_PER_BUILD * len(seeds):
        more = range(end, end + len(seeds) - compared)
        tally += try_seeds(more, [pipeline], mode, jobs)
        end, compared = more.stop, tally.rewritten[pipeline] + len(tally.failures)
    tried, seconds = end - seeds.start, time.monotonic() - started
    summary = [
        f"{tried:6} generated, from seeds {seeds.start} to {end - 1}",
        f"{tried - compared - tally.iree_faults.total():6} not rewritten, so not built",
        *(f"{count:6} fail in IREE alone: {kind}" for kind, count in tally.iree_faults.most_common()),
        f"{compared:6} compared, in {seconds:.0f} s: {seconds / max(compared, 1):.2f} s each",
    ]
    return tally, tally.rewritten[pipeline], summary


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option(
    "--build",
    "target",
    type=click.Choice(list(TARGETS)),
    help="Go through iree-compile for this target. On the CPU, also run the modules.",
)
@click.option(
    "--programs",
    type=click.IntRange(1),
    default=10_000,
    help="With --build, those that are not rewritten or that fail in IREE alone don't count.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="That of the first program; the rest count up."
)
@click.option("--jobs", type=click.IntRange(1), default=cpu_count() or 1)
@click.option(
    "--pass",
    "specs",
    multiple=True,
    help="NAME with each of its options, or just 'NAME{OPTIONS}'. Default: every pass, and some in sequence."
    " With --build, the passes run as given, one after another. Default: optimize.",
)
@click.option(
    "--max-ops",
    type=click.IntRange(1),
    help=f"Per program, besides reshapes and operands. Default: {Evaluations.max_ops}."
    f" With --build: {Builds.max_ops}.",
)
@click.option("--networks", is_flag=True, help="Generate stacks of layers, which the layout passes rewrite.")
@click.option("--save-to", type=click.Path(file_okay=False, path_type=Path), default=ROOT / "build" / "fuzz")
@click.option("--quiet", is_flag=True, help="Don't print the smallest program of each kind of failure.")
def main(
    target: str | None,
    programs: int,
    seed: int,
    jobs: int,
    specs: Sequence[str],
    max_ops: int | None,
    networks: bool,
    save_to: Path,
    quiet: bool,
) -> None:
    for spec in specs:
        try:
            parse_pass(spec)
        except UsageError as error:
            raise click.BadParameter(str(error), param_hint="--pass") from None
    mode: Mode = Builds(target) if target else Evaluations()
    mode = replace(mode, max_ops=max_ops or mode.max_ops, networks=networks)
    fuzz = fuzz_builds if target else fuzz_passes
    tally, passed, summary = fuzz(range(seed, seed + programs), specs, mode, jobs)
    report(tally.failures, save_to, mode, quiet)
    print("", *summary, f"{passed} of {programs} programs passed", sep="\n")
    sys.exit(passed < programs)


if __name__ == "__main__":
    main()
