"""Runs both programs on those arguments, and gives the verdict."""
