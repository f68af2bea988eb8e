"""The fold-transposes pass."""

from collections.abc import Iterable
from dataclasses import dataclass

from iree_reshape.core.graph import Graph
from iree_reshape.core.refusal import Stuck
from iree_reshape.passes.base import option
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.crossing import cross_with_transposes
from iree_reshape.planning.into_indices import (
    bring_scatters_to_transposes,
    fold_into_indices,
    stuck_transposes_and_scatters,
)
from iree_reshape.planning.transposes import fold_into_producers, fold_transposes, order_loops_by_result
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class FoldTransposes(GraphPass):
    """Compose transposes, fold them into the ops that read them, and give generics identity result maps."""

    name = "fold-transposes"
    max_rounds = 8
    into_indices: bool = option(False, "remove a transpose of a scatter's updates by rearranging its indices")

    def stages(self, target: Target) -> list[Stage]:
        stages = [Stage(_fold_and_order), Stage(cross_with_transposes), Stage(fold_into_producers)]
        if self.into_indices:
            stages += [Stage(bring_scatters_to_transposes), Stage(fold_into_indices)]
        return stages

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        return stuck_transposes_and_scatters(graph, self.into_indices)


def _fold_and_order(graph: Graph) -> None:
    fold_transposes(graph)
    order_loops_by_result(graph)
