"""The collapse-dims pass."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from iree_reshape.core.graph import Graph
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.merges import merge_in_step, stuck_merges
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class CollapseDims(GraphPass):
    """Merge loops that are of one kind and adjacent in every operand, keeping ops that could fuse in step."""

    name = "collapse-dims"
    max_rounds = 4

    def refuse(self, move: Move) -> Refusal | None:
        traits = move.node.traits
        keeps_its_name = traits.copies and traits.has_maps
        if traits.named and not keeps_its_name:
            return Refusal("it is a named op, which back ends match by name")
        return None

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(partial(merge_in_step, policy=self.refuse))]

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        return stuck_merges(graph, self.refuse)
