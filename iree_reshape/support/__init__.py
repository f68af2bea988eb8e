"""Diagnostics and errors, which every layer uses."""
