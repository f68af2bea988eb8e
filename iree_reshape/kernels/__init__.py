"""Generates CPU kernels in three steps: group ops into formulas, choose a schedule for each, and emit it."""
