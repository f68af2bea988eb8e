"""Finds the ops that each kernel replaces, and writes them as one formula."""
