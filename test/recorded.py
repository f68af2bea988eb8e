"""The recorded cases and models in test/data, with their arguments and expected results."""

import json
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
CASES = sorted(record.with_suffix(".mlir") for record in (DATA / "cases").glob("*.npz"))
MODELS = sorted((DATA / "models").glob("*.mlir"))

_DTYPES = {"f32": "f4", "f16": "f2", "i64": "i8", "i32": "i4", "i8": "i1", "i1": "?"}


def draw_arguments(sidecar: Path) -> list[np.ndarray]:
    """The arguments that a model's results were recorded with. An integer's `high` is inclusive."""
    random, arguments = np.random.default_rng(0), []
    for spec in json.loads(sidecar.read_text())["inputs"]:
        shape, low, high = spec["shape"], spec["low"], spec["high"]
        if spec["dtype"].startswith("f"):
            values = random.uniform(low, high, shape)
        elif spec.get("unique"):
            values = random.permutation(np.arange(low, high + 1))[: int(np.prod(shape))].reshape(shape)
        else:
            values = random.integers(low, high + 1, shape)
        arguments.append(np.asarray(values).astype(_DTYPES[spec["dtype"]]))
    return arguments


def recorded_arguments(program: Path) -> list[np.ndarray]:
    """The arguments of @main in a case or a model."""
    sidecar = program.with_suffix(".inputs.json")
    if sidecar.exists():
        return draw_arguments(sidecar)
    with np.load(program.with_suffix(".npz")) as arrays:
        return [arrays[key] for key in arrays if key.startswith("arg")]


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
