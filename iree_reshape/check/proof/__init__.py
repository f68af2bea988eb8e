"""Shows two functions equal for all values and sizes. docs/architecture.md lists the steps."""
