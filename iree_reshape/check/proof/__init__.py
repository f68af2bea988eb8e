"""Shows two functions equal for all values and sizes. docs/proving.md follows one proof through."""
