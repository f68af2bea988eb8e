"""Finds what an exporter spelled out in a formula, and gives it the form that a kernel runs fastest."""
