"""Which of our passes does the work of each of IREE's and MLIR's. Only errors name theirs; none is run."""

_COUNTERPARTS = {
    "bubble-up-expand": (
        "iree-dispatch-creation-bubble-up-expand-shapes",
        "iree-codegen-propagate-reshapes-by-expansion",
        "iree-linalg-ext-test-reshape-fusion",
    ),
    "bubble-up-slices": ("iree-dispatch-creation-bubble-up-extract-slices",),
    "sink-reshapes": ("iree-dispatch-creation-sink-reshapes",),
    "collapse-dims": (
        "iree-dispatch-creation-collapse-dimensions",
        "iree-dispatch-creation-collapse-contraction-dimensions",
    ),
    "fold-unit-dims": (
        "iree-dispatch-creation-fold-unit-extent-dims",
        "iree-dispatch-creation-fold-unit-extent-dims-for-func",
        "iree-linalg-ext-fold-unit-extent-dims",
        "linalg-fold-unit-extent-dims",
    ),
    "fold-transposes": (
        "iree-global-opt-propagate-linalg-transpose",
        "iree-preprocessing-fold-attention-with-transpose",
    ),
    "canonicalize-reshapes": ("iree-flow-canonicalize", "iree-global-opt-simplify-pack-unpack"),
    "pack-contractions": (
        "iree-global-opt-early-data-tiling",
        "iree-dispatch-creation-assign-data-tiling-encodings",
        "linalg-block-pack-matmul",
    ),
    "decompose-attention": ("iree-linalg-ext-decompose-attention",),
    "layout-convolutions": (
        "iree-global-opt-convert-conv-to-im2col",
        "iree-linalg-ext-convert-conv-to-im2col-op",
        "iree-preprocessing-convert-conv-filter-to-channels-last",
        "iree-preprocessing-convert-conv-to-channels-last",
    ),
    "optimize": ("iree-global-opt-decompose-concat",),
}


def counterpart_advice(name: str) -> str | None:
    """The end of a message about the unknown pass `name`, if it is one of iree-opt's."""
    for ours, theirs in _COUNTERPARTS.items():
        if name in theirs:
            return f"it is one of iree-opt's, and ours is '{ours}'"
    return "none of ours does its work, so run it with iree-opt" if name.startswith("iree-") else None
