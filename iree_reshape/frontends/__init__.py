"""Turns models, as people have them, into MLIR that iree-compile takes."""
