"""The fold-unit-dims pass."""

from collections.abc import Iterable
from dataclasses import dataclass

from iree_reshape.bridge.whole_module import GlobalUnitDims
from iree_reshape.core.graph import Graph
from iree_reshape.core.refusal import Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.unit_dims import fold_unit_dims, stuck_unit_dims
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class FoldUnitDims(GraphPass):
    """Remove loops and dims of size 1 from every op and private global. Function signatures stay."""

    name = "fold-unit-dims"
    before_stages = (GlobalUnitDims(every=True),)

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(fold_unit_dims)]

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        return stuck_unit_dims(graph)
