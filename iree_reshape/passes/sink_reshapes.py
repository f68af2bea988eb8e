"""The sink-reshapes pass."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from iree_reshape.core.graph import Graph
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.sinking import lift_collapses, sink_expands, stuck_above_epilogues
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class SinkReshapes(GraphPass):
    """Move an expand down or a collapse up, where a matmul or a reduction can then fuse with its epilogue."""

    name = "sink-reshapes"
    max_rounds = 8

    def refuse(self, move: Move) -> Refusal | None:
        if move.node.traits.named and move.has_reduction:
            return Refusal("it is a named op, which back ends match by name")
        return None

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(partial(plan, policy=self.refuse)) for plan in (sink_expands, lift_collapses)]

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        return stuck_above_epilogues(graph, self.refuse)
