"""MLIR's own ops. Importing a module registers its families."""

from iree_reshape.ops.upstream import concat, linalg, pack, pad, slices, softmax

__all__ = ["concat", "linalg", "pack", "pad", "slices", "softmax"]
