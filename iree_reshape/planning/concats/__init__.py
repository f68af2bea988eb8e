"""Rewrites of tensors that are put together from pieces."""
