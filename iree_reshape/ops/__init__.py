"""One file for each op family: how to describe it as loops, and how to rebuild it."""

from iree_reshape.ops import attention, bitcast, concat, indexed, linalg, pad, slices, softmax

__all__ = ["attention", "bitcast", "concat", "indexed", "linalg", "pad", "slices", "softmax"]
