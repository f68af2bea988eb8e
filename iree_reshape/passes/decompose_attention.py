"""The decompose-attention pass."""

from dataclasses import dataclass

from iree_reshape.passes.layout_pass import LayoutPass


@dataclass(frozen=True)
class DecomposeAttention(LayoutPass):
    """Split attention into a contraction, a softmax and a contraction, in blocks if the scores are large."""

    name = "decompose-attention"
    contractions = convolutions = only_if_faster = False
    after_stages = ()
