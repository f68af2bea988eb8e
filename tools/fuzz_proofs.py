"""The long run of the prover's tests: it should prove generated rewrites, and must prove no faulty mutant."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from os import cpu_count
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))

from programs.mutants import MUTATIONS, WrongVerdict, try_proofs  # type: ignore[import-not-found]


def try_seed(seed: int, tries: int) -> Counter[str]:
    try:
        return try_proofs(seed, tries)
    except WrongVerdict as failure:
        print(failure, flush=True)
        return Counter(["wrong"])
    except Exception as error:
        raise RuntimeError(f"seed {seed}") from error


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--programs", type=click.IntRange(1), default=1000)
@click.option("--seed", type=click.IntRange(0), default=0, help="That of the first program.")
@click.option("--tries", type=click.IntRange(0), default=40, help="Mutations to try on each rewrite.")
@click.option("--jobs", type=click.IntRange(1), default=cpu_count() or 1)
def main(programs: int, seed: int, tries: int, jobs: int) -> None:
    with ProcessPoolExecutor(jobs, mp_context=get_context("forkserver")) as pool:
        results = pool.map(partial(try_seed, tries=tries), range(seed, seed + programs))
        with click.progressbar(results, length=programs, file=sys.stderr) as progress:
            counts = sum(progress, Counter[str]())
    print(f"{counts['proved']} of {counts['proved'] + counts['undecided']} rewrites proved")
    kinds = ", ".join(f"{kind} {counts[kind]}" for kind in MUTATIONS)
    print(f"{sum(counts[kind] for kind in MUTATIONS)} mutants that the evaluator tells apart: {kinds}")
    print(f"{counts['wrong']} programs had such a mutant proved, or their rewrite different")
    sys.exit(counts["wrong"] > 0)


if __name__ == "__main__":
    main()
