"""The `iree-reshape-opt` command."""
