"""Finds the parameters that a module needs, and makes random values for those that no file holds."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from iree import runtime

from iree_reshape.check.snapshot.attributes import External
from iree_reshape.check.snapshot.elements import Array, ValueType
from iree_reshape.check.snapshot.program import Program
from iree_reshape.comparing.buffers import to_bytes
from iree_reshape.support.errors import UsageError

Files = dict[str, list[str]]
"""By scope."""
Needed = Mapping[tuple[str, str], ValueType]
"""By scope and key."""


def needed_parameters(program: Program) -> Needed:
    functions = (*program.functions.values(), *program.initializers)
    ops = (*program.globals.values(), *(op for function in functions for op in function.walk()))
    return {
        value.parameter: program.types[op.results[0]] if op.results else op.attributes["type"]
        for op in ops
        if isinstance(value := op.attributes.get("value"), External) and value.parameter
    }


def missing_parameters(needed: Needed, files: Files) -> Needed:
    held = set()
    for scope, file in ((scope, file) for scope, each in files.items() for file in each):
        index = runtime.ParameterIndex()
        try:
            index.load(file)
        except (RuntimeError, ValueError, IndexError, OSError) as error:
            raise UsageError(f"cannot read the parameters in '{file}': {error}") from None
        held |= {(scope, key) for key, _ in index.items()}
    missing = {name: type_ for name, type_ in needed.items() if name not in held}
    unused = {key: scope for scope, key in held - needed.keys()}
    for scope, key in missing:
        if key in unused:
            spec = f"{scope}={files[unused[key]][0]}".removeprefix("=")
            raise UsageError(f"the model looks for '{key}' in the scope '{scope}'; give --parameters={spec}")
    return missing


def draw_parameters(missing: Needed, seed: int, folder: Path) -> list[str]:
    """Writes a file for each scope, and returns them as `SCOPE=FILE`."""
    random, indices = (
        np.random.default_rng(seed),
        defaultdict[str, runtime.ParameterIndex](runtime.ParameterIndex),
    )
    for (scope, key), type_ in missing.items():
        indices[scope].add_buffer(key, to_bytes(_draw(random, key, type_), type_))
    files = {scope: folder / f"random{number}.irpa" for number, scope in enumerate(indices)}
    for scope, index in indices.items():
        index.create_archive_file(str(files[scope]))
    return [f"{scope}={file}" for scope, file in files.items()]


def _draw(random: np.random.Generator, key: str, type_: ValueType) -> Array:
    """Activations then stay near 1, so that a wrong layout shows in the results."""
    shape, element = type_.shape_with(()), type_.element
    if element.kind == "int":
        return element.cast(random.integers(2, size=shape, dtype=np.int8))
    noise = random.standard_normal(shape, dtype=np.float32)
    if len(shape) > 1:
        return element.cast(noise / math.sqrt(math.prod(shape[1:]) or 1))
    # A norm's scale or variance must stay positive.
    return element.cast(0.1 * noise + (not key.endswith(("bias", "mean"))))
