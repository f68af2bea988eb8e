"""The bubble-up-slices pass."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from iree_reshape.core.graph import Graph
from iree_reshape.core.refusal import Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.slices.bubble import bubble_up_slices, stuck_slices
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class BubbleUpSlices(GraphPass):
    """Move slices and row lookups above their producers, which then compute only what is read."""

    name = "bubble-up-slices"
    max_rounds = 16

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(partial(bubble_up_slices, target=target))]

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        return stuck_slices(graph, target)
