"""Compares two results element by element."""

from collections.abc import Iterable

import ml_dtypes
import numpy as np

from iree_reshape.check.snapshot.elements import Array, widen

_F64_ROUNDING = 1e-12


def is_nan(values: Array) -> Array:
    return values != values


def is_finite(values: Array) -> Array:
    return np.isfinite(widen(values))


def differing(expected: Array, actual: Array) -> Array:
    """Where the bits differ. All NaNs count as one value, as arithmetic does not fix their bits."""
    if expected.dtype.kind == "c":
        return differing(expected.real, actual.real) | differing(expected.imag, actual.imag)
    bits = f"u{expected.dtype.itemsize}"
    return (expected.view(bits) != actual.view(bits)) & ~(is_nan(expected) & is_nan(actual))


def _is_within(relative: float, error: Array, expected: Array) -> Array:
    """Relative to the element, or to the median magnitude if that is larger."""
    magnitudes = np.abs(expected)
    ordinary = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    typical = np.median(ordinary) if ordinary.size else 0.0
    return np.isfinite(magnitudes) & (error <= relative * np.maximum(magnitudes, typical))


def vanishes(rounded: tuple[Array, Array], unrounded: tuple[Array, Array], is_folded: bool = True) -> Array:
    """Where a difference between two outputs is gone when all floats are computed in double precision.

    A folded constant, as in `x * 0.333` for `x / 3`, is still rounded. So then the last two bits don't count.
    """
    if rounded[0].dtype.kind in "iub":
        return np.equal(*unrounded)
    before, (old, new) = np.abs(widen(rounded[0]) - widen(rounded[1])), map(widen, unrounded)
    error, last_bits = np.abs(new - old), 2 * float(ml_dtypes.finfo(rounded[0].dtype).eps) * is_folded
    has_shrunk = np.isfinite(before) & (error <= before / 1000)
    return ~differing(old, new) | has_shrunk | _is_within(max(last_bits, _F64_ROUNDING), error, old)


def beyond_rounding(expected: Array, actual: Array, perturbed: Iterable[Array], coarsest: float) -> Array:
    """Where `actual` is further from `expected` than a change in the order of reductions explains.

    `perturbed` holds the same output from runs with errors in their reductions; it is read only as far as
    needed. An element may move as far as it does there. But an error may also tip a later rounding, such as
    one to bf16, and it does so in other elements on each run. So as many elements as moved there may also
    be off by `coarsest`, the tolerance of the narrowest type after the reductions.
    """
    wrong, expected = differing(expected, actual), widen(expected)
    error = np.abs(widen(actual) - expected)
    tipped = _is_within(coarsest, error, expected)
    reach = np.zeros(expected.shape)
    for other in perturbed:
        if other.shape == expected.shape:
            reach = np.fmax(reach, np.nan_to_num(np.abs(widen(other) - expected), posinf=0.0))
            # At the edge of overflow, either side is right.
            wrong = wrong & ~(
                (is_finite(other) != is_finite(expected)) & (is_finite(other) == is_finite(actual))
            )
        wrong = wrong & ~(error <= reach)
        if not (wrong & ~tipped).any() and wrong.sum() <= np.count_nonzero(reach):
            return np.zeros_like(wrong)
    return wrong & ~tipped if wrong.sum() <= np.count_nonzero(reach) else wrong
