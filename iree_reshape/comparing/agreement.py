"""Judges whether two builds of one model gave the same results. Sums change their order, so floats round."""

from collections.abc import Mapping
from typing import Literal

import ml_dtypes
import numpy as np

from iree_reshape.check.elements import Array, show_shape, widen
from iree_reshape.check.program import Program
from iree_reshape.comparing.buffers import to_array
from iree_reshape.ops.catalog import KEEPS_FLOATS_EXACT, ROUNDS_FLOATS
from iree_reshape.running.module import Value

# Rounding may take a float this many times over its tolerance, or tip this share of a tensor's integers.
_DOUBTFUL_FACTOR = 4
_DOUBTFUL_SHARE = 0.01

Outcome = Literal["equal", "different", "undecided"]


def tolerance_of(program: Program) -> float:
    """Half the digits of the narrowest float type that an op rounds to. 0 if none does."""
    ops = (op for function in program.functions.values() for op in function.walk())
    rounding = (op for op in ops if op.name.startswith(ROUNDS_FLOATS) and op.name not in KEEPS_FLOATS_EXACT)
    elements = {program.types[value].known_element for op in rounding for value in op.results}
    floats = (element.part or element for element in elements if element and element.kind != "int")
    # No sum is taken in a type of fewer than 16 bits.
    steps = (ml_dtypes.finfo(x.dtype if x.bits >= 16 else ml_dtypes.bfloat16).eps for x in floats)
    return max(map(float, steps), default=0) ** 0.5


def judge(
    expected: Mapping[str, Value], actual: Mapping[str, Value], tolerance: float
) -> tuple[Outcome, str]:
    """A float may be off by `tolerance` times the largest in its tensor. All else must be the same."""
    worst, is_telling, doubt = 0.0, False, ""
    for name in expected:
        old, new = to_array(expected[name]), to_array(actual[name])
        if old.shape != new.shape:
            shapes = f"{show_shape(new.shape)}, and {show_shape(old.shape)}"
            return "different", f"{name} is {shapes} with IREE alone"
        errors = _relative_errors(old, new)
        if (wrong := errors > tolerance).any():
            index = np.unravel_index(errors.argmax(), errors.shape)
            values = (
                f"{name} at {list(map(int, index))} is {new[index]!s}, and {old[index]!s} with IREE alone"
            )
            detail = f"{values}; {wrong.sum()} of {wrong.size} elements differ"
            is_tipped = tolerance and _is_integer(old) and wrong.mean() < _DOUBTFUL_SHARE
            if not is_tipped and errors.max() > _DOUBTFUL_FACTOR * tolerance:
                return "different", detail
            doubt = doubt or f"{detail}. Rounding may be the cause; --prove can tell"
        worst = max(worst, errors.max(initial=0))
        is_telling |= bool((np.isfinite(widen(old)) & (widen(old) != 0)).any())
    if doubt or not is_telling:
        return "undecided", doubt or "all results are 0 or not finite; give real values with --input"
    return "equal", f"within {worst:.1g} of the largest value" if worst else "exactly"


def _is_integer(array: Array) -> bool:
    return array.dtype.kind in "iub"


def _relative_errors(old: Array, new: Array) -> Array:
    if _is_integer(old):
        return np.where(old == new, 0, np.inf)
    old, new = widen(old), widen(new)
    with np.errstate(all="ignore"):
        errors = np.abs(new - old) / np.abs(old[np.isfinite(old)]).max(initial=0)
    return np.where((old == new) | (np.isnan(old) & np.isnan(new)), 0, np.nan_to_num(errors, nan=np.inf))
