"""Loads compiled modules into IREE's runtime, and calls them. It needs none of MLIR's bindings."""
