"""Writes a group, by its schedule, as vector code."""
