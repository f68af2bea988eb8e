"""Sizes, loop nests and planning. Plain Python: nothing here imports MLIR or changes the IR."""
