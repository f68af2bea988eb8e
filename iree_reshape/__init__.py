"""Moves reshapes out of the way in MLIR, so that IREE can fuse the ops around them."""
