"""Runs kernels for AArch64 under qemu, and checks that no kind of CPU spills vectors in its inner loops."""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory
from typing import Any

import click
import iree.runtime as rt
import numpy as np

from iree_reshape.targets.vector_units import VECTOR_UNITS

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "test"))

from groups.cases import FAMILIES, Case, module_text  # type: ignore[import-not-found]  # noqa: E402
from groups.layers import LAYERS  # type: ignore[import-not-found]  # noqa: E402
from groups.schedules import SCHEDULES  # type: ignore[import-not-found]  # noqa: E402
from groups.trials import Trial  # type: ignore[import-not-found]  # noqa: E402
from programs.toolchain import BuildError  # type: ignore[import-not-found]  # noqa: E402

LIBRARIES = Path("/usr/aarch64-linux-gnu")
_BRANCH = re.compile(r"\s(?:j\w+|b|b\.\w+|[ct]bn?z)\s.*?(\.LBB\w+)")
_MULTIPLY = re.compile(
    r"\s(?:v?fmadd\w+ps|v?mulps|v?pmul\w+|v?pmadd\w+|vpdp\w+|fmla|[su]?m(?:la|ul)l?2?|[su]+dot)\s"
)
# Scratch memory is on the stack too, but its address changes from step to step.
_STACK_SLOT = re.compile(r"\(%r[sb]p\)|\[(?:sp|x29)(?:, #-?\d+)?\]")
_VECTOR = re.compile(r"%[xyz]mm\d|\b[qdsv]\d")


def inner_loops(assembly: str) -> Iterator[list[str]]:
    """The instructions from a label to a branch back to it, if no other such loop lies between."""
    lines, labels, last_end = assembly.splitlines(), {}, -1
    for number, line in enumerate(lines):
        if line.startswith(".LBB"):
            labels[line.partition(":")[0]] = number
        elif (branch := _BRANCH.match(line)) and (start := labels.get(branch[1], -1)) > last_end:
            last_end = number
            yield lines[start : number + 1]


def spills(unit: str, case: Any) -> tuple[int, int, int]:
    """The multiplies, and the stack accesses of vectors and of addresses, in the busiest inner loop."""
    trial = Trial(unit, unit, is_late=True)
    with TemporaryDirectory() as folder:
        trial.compiled(
            trial.rewritten(module_text([case])), f"--iree-hal-dump-executable-intermediates-to={folder}"
        )
        loops = [loop for path in Path(folder).glob("*.s") for loop in inner_loops(path.read_text())]
    counts = []
    for loop in loops:
        on_stack = [bool(_VECTOR.search(x)) for x in loop if _STACK_SLOT.search(x) and "lea" not in x]
        counts.append((sum(bool(_MULTIPLY.match(x)) for x in loop), sum(on_stack), on_stack.count(False)))
    busiest = max(multiplies for multiplies, _, _ in counts)
    # A loop that does at least half as much counts too, as an attention has two.
    return max((x for x in counts if 2 * x[0] >= busiest), key=lambda x: (x[1], x[0]))


def check_spills() -> bool:
    print("In the inner loop: multiplies / stack accesses of vectors / of addresses")
    print(f"{'':24}", *(f"{unit.name:>14}" for unit in VECTOR_UNITS))
    spilled = 0
    for name, add_ops in LAYERS.items():
        counts = [spills(unit.name, Case.build(name, add_ops)) for unit in VECTOR_UNITS]
        print(f"{name:24}", *(f"{' / '.join(map(str, each)):>14}" for each in counts), flush=True)
        spilled += sum(vectors > 0 for _, vectors, _ in counts)
    print(f"{spilled} of {len(LAYERS) * len(VECTOR_UNITS)} builds spill vectors")
    return not spilled


def arm_runner() -> Path:
    """That of the AArch64 wheel of the runtime that is installed."""
    if not which("qemu-aarch64") or not LIBRARIES.exists():
        raise click.ClickException(
            "this needs Debian's qemu-user, libc6-arm64-cross and libstdc++6-arm64-cross"
        )
    release = version("iree-base-runtime")
    folder = ROOT / "build" / f"aarch64-runtime-{release}"
    if not folder.exists():
        wheel = ["--platform=manylinux_2_28_aarch64", "--only-binary=:all:", f"iree-base-runtime=={release}"]
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", f"--target={folder}", *wheel],
            check=True,
        )
    return folder / "iree" / "_runtime_libs" / "iree-run-module"


def emulate(
    runner: Path, result_count: int, module: bytes, calls: Sequence[Any], parameters: Any
) -> Iterator[Any]:
    """As the toolchain's `execute`."""
    with TemporaryDirectory() as name:
        folder, index = Path(name), rt.ParameterIndex()
        (folder / "module.vmfb").write_bytes(module)
        for key, values in parameters.items():
            index.add_buffer(key, values.tobytes())
        index.create_archive_file(str(folder / "model.irpa"))
        outputs = [f"result{number}.npy" for number in range(result_count)]
        for function, arguments in calls:
            flags = ["--module=module.vmfb", "--parameters=model=model.irpa", "--device=local-task"]
            flags += [f"--function={function}", *(f"--output=@{x}" for x in outputs)]
            flags += [f"--input={_input(x, folder / f'input{n}.bin')}" for n, x in enumerate(arguments)]
            done = subprocess.run(
                ["qemu-aarch64", "-L", LIBRARIES, runner, *flags], cwd=folder, capture_output=True, text=True
            )
            if done.returncode:
                raise BuildError("module fails", done.stderr)
            yield [np.load(folder / x) for x in outputs], arguments


def _input(argument: Any, path: Path) -> str:
    if not isinstance(argument, tuple):
        return str(argument)
    element, values = argument
    path.write_bytes(values.tobytes())
    return "".join(f"{size}x" for size in values.shape) + element + f"=@{path.name}" * bool(values.size)


def check_values(seeds: int) -> bool:
    runner = arm_runner()
    cases = [Case.build(remark, add_ops) for remark, add_ops in SCHEDULES.items()]
    cases += [Case.generate(family, seed) for seed in range(seeds) for family in FAMILIES]
    # NumPy's files can't hold bf16.
    cases, failed = [case for case in cases if not any("bf16" in x for x in case.result_types)], 0
    for number, case in enumerate(cases):
        unit = ("NEON-dotprod", "NEON")[number % 3 == 2]
        try:
            Trial(unit, unit, is_late=True).check([case], partial(emulate, runner, len(case.result_types)))
        except BuildError as error:
            failed += 1
            print(f"{case.name}: {error}", flush=True)
    print(f"{len(cases) - failed} of {len(cases)} cases are right under qemu")
    return not failed


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--seeds", type=click.IntRange(0), default=2, help="Each gives one case of each family.")
@click.option("--only", type=click.Choice(["values", "spills"]), help="The spills need no qemu.")
def main(seeds: int, only: str | None) -> None:
    passed = [only == "spills" or check_values(seeds), only == "values" or check_spills()]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
