"""The pack-contractions pass."""

from dataclasses import dataclass

from iree_reshape.passes.layout_pass import LayoutPass


@dataclass(frozen=True)
class PackContractions(LayoutPass):
    """Turn contractions into pack, mmt4d and unpack, with the tiles of the CPU. Weights are packed once."""

    name = "pack-contractions"
    convolutions = False
