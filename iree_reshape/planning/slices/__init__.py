"""Moves slices and lookups above the ops whose results they take a part of."""
