"""One file for each op family: how to describe it as loops, and how to rebuild it."""

from iree_reshape.ops import attention, bitcast, concat, linalg, pad, scatter_gather, slices, softmax

__all__ = ["attention", "bitcast", "concat", "linalg", "pad", "scatter_gather", "slices", "softmax"]
