"""The long run of the kernels' tests: generated groups against the evaluator, with their bounds checked."""

import gc
import re
import sys
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from iree_reshape.targets.vector_units import VECTOR_UNITS

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "test"))

from groups.cases import FAMILIES, Case, module_text  # type: ignore[import-not-found]  # noqa: E402
from groups.trials import Trial, features  # type: ignore[import-not-found]  # noqa: E402
from programs import toolchain  # type: ignore[import-not-found]  # noqa: E402


def trial_for(seed: int) -> Any:
    """As the seeds go on, each kind of CPU meets each way to build."""
    number, row = divmod(seed, len(VECTOR_UNITS))
    unit = VECTOR_UNITS[row]
    return Trial(
        unit.name,
        "host" if unit.needs else "cpu",
        (seed + number) % 2 == 0,
        (seed // 2 + number // 2) % 2 == 1,
    )


def try_case(family: str, seed: int) -> Counter[str] | str:
    """What its schedules have, or what went wrong."""
    gc.set_threshold(200_000)
    trial, case = trial_for(seed), Case.generate(family, seed)
    outcome = _outcome(trial, case)
    if not isinstance(outcome, str):
        return outcome
    alone = _outcome(replace(trial, unit=None, checks_bounds=False), case)
    if isinstance(alone, str) and _without_place(alone) == _without_place(outcome):
        return Counter(["cases that fail in the same way with IREE alone"])
    return f"{outcome}\nWith IREE alone: {alone if isinstance(alone, str) else 'right'}"


def _outcome(trial: Any, case: Any) -> Counter[str] | str:
    try:
        return features(trial.check([case]))
    except toolchain.BuildError as error:
        return str(error)
    except Exception as error:
        return f"{error!r}\n{traceback.format_exc()}"


def _without_place(message: str) -> str:
    return re.sub(r"<stdin>\S*", "", message)


def save(family: str, seed: int, failure: str, folder: Path) -> Path:
    case, path = Case.generate(family, seed), folder / f"{family}-{seed}.mlir"
    header = f"tools/fuzz_kernels.py --family={family} --seed={seed} --seeds=1\n{trial_for(seed)}\n{failure}"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{indent(header, '// ')}\n{module_text([case])}")
    return path


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--seeds", type=click.IntRange(1), default=160, help="Each gives one case of each family.")
@click.option("--seed", "first", type=click.IntRange(0), default=0, help="The first; the rest count up.")
@click.option("--family", "families", type=click.Choice(list(FAMILIES)), multiple=True, help="Default: all.")
@click.option("--save-to", type=click.Path(file_okay=False, path_type=Path), default=ROOT / "build" / "fuzz")
def main(seeds: int, first: int, families: Sequence[str], save_to: Path) -> None:
    cases = [(family, seed) for seed in range(first, first + seeds) for family in families or FAMILIES]
    reached, failed, started, process = Counter[str](), 0, time.monotonic(), None
    with click.progressbar(cases, file=sys.stderr) as progress:
        for family, seed in progress:
            # A misused MLIR handle kills the process.
            process = process or ProcessPoolExecutor(1, mp_context=get_context("fork"))
            try:
                outcome = process.submit(try_case, family, seed).result()
            except BrokenProcessPool:
                outcome, process = "the process died", None
            if isinstance(outcome, str):
                failed += 1
                message = outcome.partition("\n")[0]
                print(f"\n{save(family, seed, outcome, save_to)}: {message}", flush=True)
            else:
                reached += outcome or Counter(["cases with no kernel"])
    if process:
        process.shutdown()
    print("", *(f"{count:6} {feature}" for feature, count in reached.most_common()), sep="\n")
    print(f"{len(cases) - failed} of {len(cases)} cases passed, in {time.monotonic() - started:.0f} s")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
