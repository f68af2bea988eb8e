"""Finds dynamic sizes and integer arguments that a function accepts."""

from iree_reshape.check.sizes import rules

__all__ = ["rules"]
