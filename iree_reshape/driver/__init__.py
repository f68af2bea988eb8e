"""Finds passes and plugins, runs them, and records what happened."""
