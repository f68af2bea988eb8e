"""Compares two results element by element."""

import numpy as np

from iree_reshape.check.elements import Array, Element, widen


def tolerance(element: Element) -> float:
    """The relative error allowed after a reduction in `element` whose order may have changed."""
    part = element.part or element
    return {"f64": 1e-12, "f32": 2e-5, "f16": 4e-3, "bf16": 3e-2}.get(part.name, 0.25)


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


def close(expected: Array, actual: Array, relative: float) -> Array:
    """The error is relative to the element, or to the median one if cancellation made it smaller."""
    expected, actual = widen(expected), widen(actual)
    magnitudes = np.abs(expected)
    ordinary = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    typical = np.median(ordinary) if ordinary.size else 0.0
    return np.isfinite(magnitudes) & (np.abs(expected - actual) <= relative * np.maximum(magnitudes, typical))
