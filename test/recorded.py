"""The recorded cases and models in test/data, with their arguments and expected results."""

from pathlib import Path

import numpy as np
from sidecars import draw_arguments

DATA = Path(__file__).parent / "data"
CASES = sorted(record.with_suffix(".mlir") for record in (DATA / "cases").glob("*.npz"))
MODELS = sorted((DATA / "models").glob("*.mlir"))


def recorded_arguments(program: Path) -> list[np.ndarray]:
    """The arguments of @main in a case or a model."""
    sidecar = program.with_suffix(".inputs.json")
    if sidecar.exists():
        return draw_arguments(sidecar)
    with np.load(program.with_suffix(".npz")) as arrays:
        return [arrays[key] for key in arrays if key.startswith("arg")]


def recorded_call(program: Path) -> tuple[str, list]:
    """As `execute` takes it."""
    arrays = recorded_arguments(program)
    return "main", [(f"{x.dtype.kind}{8 * x.itemsize}", x) if x.ndim else x.item() for x in arrays]


def recorded_results(program: Path) -> list[np.ndarray]:
    with np.load(program.with_suffix(".npz")) as arrays:
        return [arrays[key] for key in arrays if not key.startswith("arg")]


def recorded_inputs(program: Path, folder: Path) -> list[str]:
    """The recorded arguments as values for `--input=`, saved in `folder`."""
    inputs = []
    for position, argument in enumerate(recorded_arguments(program)):
        np.save(folder / f"arg{position}.npy", argument)
        inputs.append(f"@{folder / f'arg{position}.npy'}")
    return inputs
