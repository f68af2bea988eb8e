"""MLIR's own ops. Importing a module registers its families."""

from iree_reshape.ops.upstream import concat, linalg, pad, slices, softmax

__all__ = ["concat", "linalg", "pad", "slices", "softmax"]
