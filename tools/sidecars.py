"""Draws a model's arguments as its NAME.inputs.json describes them.

{"function": "main", "inputs": [{"shape": [2, 6, 48], "dtype": "f32", "low": -1.0, "high": 1.0}]}
"""

import json
from pathlib import Path

import numpy as np

DTYPES = {"f64": "float64", "f32": "float32", "f16": "float16", "i1": "bool"} | {
    f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)
}


def draw_arguments(sidecar: Path) -> list[np.ndarray]:
    """An integer's `high` is inclusive, and with `"unique": true` no value comes twice."""
    random, arguments = np.random.default_rng(0), []
    for spec in json.loads(sidecar.read_text())["inputs"]:
        shape, low, high = spec["shape"], spec["low"], spec["high"]
        values: np.ndarray
        if spec["dtype"].startswith("f"):
            values = random.uniform(low, high, shape)
        elif spec.get("unique"):
            values = random.permutation(np.arange(low, high + 1))[: int(np.prod(shape))].reshape(shape)
        else:
            values = random.integers(low, high + 1, shape)
        arguments.append(np.asarray(values).astype(DTYPES[spec["dtype"]]))
    return arguments
