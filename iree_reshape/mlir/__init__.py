"""The MLIR bindings, and their attributes and types as plain Python. No op is named here."""
