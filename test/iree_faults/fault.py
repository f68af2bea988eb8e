"""What the index says about one fault."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Fault(NamedTuple):
    name: str
    what: str
    """What IREE alone does wrong."""
    workarounds: list[str]
    """Each is a file under `iree_reshape/`, and a symbol in it."""
    reproduce: Callable[[], None]
    symptom: str
    """A pattern for the reproducer's error, so that no other failure passes for the fault."""
    seen_on: tuple[str, ...] = ("3.10", "3.11", "3.12", "3.13", "3.14")
    right_on: tuple[str, ...] = ()
    """They get this reproducer right. A release in neither list can't run it, or was not tried."""


def illegal(op):
    """IREE 3.10 does not say which op a `torch.operator` stands for."""
    return f"failed to legalize .*({op}|'torch.operator' that was explicitly marked illegal$)"


def _array_of(dtype):
    return lambda *values: np.array(values, dtype)


f32, i64, u8 = map(_array_of, (np.float32, np.int64, np.uint8))
HALVES = np.full(4096, 1.3, np.float16)
