"""IREE's ops. Importing a module registers its families."""

from iree_reshape.ops.iree import attention, barriers, bitcast, map_store, scatter_gather, sort_topk_scan

__all__ = ["attention", "barriers", "bitcast", "map_store", "scatter_gather", "sort_topk_scan"]
