"""Describes the loops of each kind of op, and rebuilds it. Importing a module here registers its families."""

from importlib import import_module

for _module in (
    "attention", "barriers", "bitcast", "concat", "linalg", "map_store", "pack", "pad", "scatter_gather",
    "slices", "softmax", "sort_topk_scan",
):  # fmt: skip
    import_module(f"{__name__}.{_module}")
