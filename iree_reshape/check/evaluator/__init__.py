"""Runs a function in NumPy."""
