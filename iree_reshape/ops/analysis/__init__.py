"""Reads facts from the IR, such as sizes, weights and targets. It changes nothing."""
