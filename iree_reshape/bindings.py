"""The only module that imports MLIR. What few runs need is imported when it is called."""

from typing import Any

from iree.compiler import ir
from iree.compiler._mlir_libs._mlir import register_dialect, register_operation

__all__ = ["ir", "linalg_indexing_maps", "register_dialect", "register_operation"]


def linalg_indexing_maps(op: ir.Operation) -> Any:
    """The indexing maps of any structured linalg op, as an ArrayAttr; None for other ops."""
    # The native module alone: the linalg Python package takes 0.1 s to import.
    from iree.compiler._mlir_libs._mlirDialectsLinalg import get_indexing_maps

    return get_indexing_maps(op)
