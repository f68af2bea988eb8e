"""Judges whether two runs of one model gave the same results. Sums change their order, so floats round."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import ml_dtypes
import numpy as np

from iree_reshape.check.snapshot.elements import Array, show_shape, widen
from iree_reshape.check.snapshot.program import Program
from iree_reshape.ops.catalog import KEEPS_FLOATS_EXACT, QUANTIZES, ROUNDS_FLOATS

# Rounding may take a float this many times over its tolerance, or tip this share of a tensor's integers.
_DOUBTFUL_FACTOR = 4
_DOUBTFUL_SHARE = 0.01
# In a quantized model, each tipped rounding tips more in the next layer. Runtimes end up to 0.14 apart.
_TIPPED_SHARE = 0.1
_DOUBTFUL_DISTANCE = 0.25

Outcome = Literal["equal", "different", "undecided"]


class Tolerance(NamedTuple):
    relative: float
    is_quantized: bool = False


def tolerance_of(program: Program) -> Tolerance:
    """Half the digits of the narrowest float type that an op rounds to. 0 if none does."""
    ops = [op for function in program.functions.values() for op in function.walk()]
    rounding = (op for op in ops if op.name.startswith(ROUNDS_FLOATS) and op.name not in KEEPS_FLOATS_EXACT)
    elements = {program.types[value].known_element for op in rounding for value in op.results}
    floats = (element.part or element for element in elements if element and element.kind != "int")
    # No sum is taken in a type of fewer than 16 bits.
    steps = (ml_dtypes.finfo(x.dtype if x.bits >= 16 else ml_dtypes.bfloat16).eps for x in floats)
    return Tolerance(max(map(float, steps), default=0) ** 0.5, any(op.name in QUANTIZES for op in ops))


def judge(
    expected: Mapping[str, Array], actual: Mapping[str, Array], tolerance: Tolerance, origin: str
) -> tuple[Outcome, str]:
    """`origin` says where the expected values come from, as in `with IREE alone`."""
    worst, is_tipped, is_telling, doubt = 0.0, False, False, ""
    for name, old in expected.items():
        new = actual[name]
        if old.shape != new.shape:
            return "different", f"{name} is {show_shape(new.shape)}, and {show_shape(old.shape)} {origin}"
        is_telling |= bool((np.isfinite(widen(old)) & (widen(old) != 0)).any())
        errors = _relative_errors(old, new)
        if not (wrong := errors > tolerance.relative).any():
            worst = max(worst, errors.max(initial=0))
        elif tolerance.is_quantized and wrong.mean() <= _TIPPED_SHARE and _is_one_step(old, new):
            is_tipped = True
        else:
            index = np.unravel_index(errors.argmax(), errors.shape)
            values = f"{name} at {list(map(int, index))} is {new[index]!s}, and {old[index]!s} {origin}"
            detail = f"{values}; {wrong.sum()} of {wrong.size} elements differ"
            if not _may_be_rounding(old, new, errors, tolerance):
                return "different", detail
            doubt = doubt or f"{detail}. Rounding may be the cause; --prove can tell"
    if doubt or not is_telling:
        return "undecided", doubt or "all results are 0 or not finite; give real values with --input"
    if is_tipped:
        return "equal", "within one step of its quantization"
    return "equal", f"within {worst:.1g} of the values' size" if worst else "exactly"


def _is_integer(array: Array) -> bool:
    return array.dtype.kind in "iub"


def _relative_errors(old: Array, new: Array) -> Array:
    if _is_integer(old):
        return np.where(old == new, 0, np.inf)
    old, new = widen(old), widen(new)
    with np.errstate(all="ignore"):
        errors = np.abs(new - old) / np.maximum(np.abs(old), _largest_ordinary(old))
    return np.where((old == new) | (np.isnan(old) & np.isnan(new)), 0, np.nan_to_num(errors, nan=np.inf))


def _largest_ordinary(values: Array) -> float:
    """A sum's error goes with the size of its terms, which the other values show, but for outliers.

    An outlier, such as a masked logit, is above 16 and 200 times the size of the smallest fiftieth.
    """
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not (lesser := sizes[sizes < sizes.max(initial=0)]).size:
        return float(sizes.max(initial=0))
    return float(sizes[sizes <= max(16, 200 * np.quantile(lesser, 0.02, method="lower"))].max())


def _is_one_step(old: Array, new: Array) -> bool:
    """For floats, a step is the least distance between two of the values."""
    if _is_integer(old):
        # This wraps, so it holds for unsigned numbers that are read as signed.
        return old.dtype.kind != "b" and bool(((old == new) | (old - new == 1) | (new - old == 1)).all())
    levels = np.unique(widen(old))
    return levels.size > 2 and bool((np.abs(widen(new) - widen(old)) < 1.5 * np.diff(levels).min()).all())


def _may_be_rounding(old: Array, new: Array, errors: Array, tolerance: Tolerance) -> bool:
    if errors.max() <= _DOUBTFUL_FACTOR * tolerance.relative:
        return True
    if _is_integer(old) and tolerance.relative and (errors > 0).mean() < _DOUBTFUL_SHARE:
        return True
    if not tolerance.is_quantized:
        return False
    if _is_integer(old):
        errors = np.abs(old.astype(float) - new) / max(np.ptp(old.astype(float)) / 2, 1)
    # A typical value is about a quarter of the largest.
    return bool(4 * np.sqrt(np.mean(np.minimum(errors, 1e9) ** 2)) <= _DOUBTFUL_DISTANCE)
