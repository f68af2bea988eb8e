"""The decompose-attention pass."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from iree_reshape.core.graph import Graph
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Stuck
from iree_reshape.ops.families.attention import note_zeroed_rows
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.layouts.attention import (
    cut_large_attention,
    decompose_attention,
    stuck_attention,
    zero_masked_rows,
)
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class DecomposeAttention(GraphPass):
    """Split attention into a contraction, a softmax and a contraction, in blocks if the scores are large."""

    name = "decompose-attention"
    leaves_pieces_to_iree: ClassVar[bool] = True

    def stages(self, target: Target) -> list[Stage]:
        split = partial(_split, is_fenced=self.leaves_pieces_to_iree and target.cpu is not None)
        return [Stage(plan, inspects=Kind.ATTENTION) for plan in (split, cut_large_attention)]

    def why(self, graph: Graph, target: Target) -> list[Stuck]:
        return stuck_attention(graph)


def _split(graph: Graph, is_fenced: bool) -> None:
    for node in zero_masked_rows(graph):
        note_zeroed_rows(node.op)
    decompose_attention(graph, is_fenced)
