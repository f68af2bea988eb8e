"""Diagnostics, errors and files, which every layer uses."""
