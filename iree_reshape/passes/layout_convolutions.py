"""The layout-convolutions pass."""

from dataclasses import dataclass

from iree_reshape.passes.layout_pass import LayoutPass


@dataclass(frozen=True)
class LayoutConvolutions(LayoutPass):
    """Turn convolutions into packed contractions over their patches, or put their channels last."""

    name = "layout-convolutions"
    contractions = False
