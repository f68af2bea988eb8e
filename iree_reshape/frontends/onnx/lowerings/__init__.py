"""One function for each ONNX op, which states it in ops that IREE builds rightly.

An op that has none is built from ONNX's own function body, or else refused.
"""

from iree_reshape.frontends.onnx.lowerings import (
    control,
    elementwise,
    indexing,
    linear,
    microsoft,
    quantized,
    recurrent,
    reductions,
    sampling,
    shapes,
    signals,
    windows,
)

__all__ = [
    "control", "elementwise", "indexing", "linear", "microsoft", "quantized", "recurrent", "reductions",
    "sampling", "shapes", "signals", "windows",
]  # fmt: skip
