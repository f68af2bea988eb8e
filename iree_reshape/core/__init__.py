"""Sizes, the graph of a block, and the edits to it. All plain data: nothing here imports MLIR."""
