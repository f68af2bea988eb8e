"""The layout-convolutions pass."""

from dataclasses import dataclass

from iree_reshape.passes.layout_pass import LayoutPass
from iree_reshape.planning.layouts.convolutions import is_convolution, lay_out_convolution


@dataclass(frozen=True)
class LayoutConvolutions(LayoutPass):
    """Turn convolutions into packed contractions over their patches, or put their channels last."""

    name = "layout-convolutions"
    takes = staticmethod(is_convolution)
    lay_out = staticmethod(lay_out_convolution)
