"""Finds arguments that a function accepts: given ones, and random ones."""
