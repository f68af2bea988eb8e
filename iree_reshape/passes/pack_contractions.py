"""The pack-contractions pass."""

from dataclasses import dataclass

from iree_reshape.passes.layout_pass import LayoutPass
from iree_reshape.planning.layouts.contractions import is_plain_contraction, pack_contraction


@dataclass(frozen=True)
class PackContractions(LayoutPass):
    """Turn contractions into pack, mmt4d and unpack, with the tiles of the CPU. Weights are packed once."""

    name = "pack-contractions"
    takes = staticmethod(is_plain_contraction)
    lay_out = staticmethod(pack_contraction)
