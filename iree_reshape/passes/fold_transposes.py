"""Before and after:

%0 = transpose %a [1, 0]
%1 = generic(%0 by (i, j))   =>   %1 = generic(%a by (j, i))
"""

from collections.abc import Iterator
from dataclasses import dataclass

from iree_reshape.bridge.blame import Stuck
from iree_reshape.core.graph import Graph, Node, Port, readers
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import permute_loops
from iree_reshape.core.splitting import spread_splits
from iree_reshape.ops.linalg import GENERIC
from iree_reshape.ops.scatter_gather import SCATTER
from iree_reshape.ops.traits import is_elementwise, is_transpose
from iree_reshape.passes.base import option
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.passes.stuck import is_boundary, why_wall
from iree_reshape.rewrites.into_indices import fold_into_indices, why_not_into_indices
from iree_reshape.rewrites.transposes import NO_MAPS, absorb_transpose, why_not_absorbed


@dataclass(frozen=True)
class FoldTransposes(GraphPass):
    """Compose transposes, fold them into the ops that read them, and give generics identity result maps."""

    name = "fold-transposes"
    max_rounds = 4
    into_indices: bool = option(False, "remove a transpose of a scatter's updates by rearranging its indices")

    def stages(self) -> list[Stage]:
        stages = [Stage(fold_transposes)]
        if self.into_indices:
            stages += [Stage(_bring_scatters_to_transposes), Stage(fold_into_indices)]
        return stages

    def why(self, graph: Graph) -> Iterator[Stuck]:
        for node in filter(is_transpose, graph.nodes):
            for port in readers(node.results[0]):
                if not is_boundary(port.op):
                    yield Stuck(node.op, port.op, self._why_kept(graph, node, port))

    def _why_kept(self, graph: Graph, transpose: Node, port: Port) -> Refusal:
        if port.node is None and port.op.name != "tensor.extract":
            return why_wall(graph, port.op, transpose.op, NO_MAPS)
        if port.node and port.node.name == SCATTER and port.index == 0:
            if not self.into_indices:
                return Refusal("a scatter has no maps to fold a transpose into", "into-indices")
            if port.is_direct:
                return why_not_into_indices(port.node) or NO_MAPS
        return why_not_absorbed(port) or NO_MAPS


def fold_transposes(graph: Graph) -> None:
    for node in graph.nodes:
        absorb_transpose(node)
        if node.name == GENERIC and is_elementwise(node):
            _order_loops_by_result(node)


def _order_loops_by_result(node: Node) -> None:
    order = node.results[0].dims
    if len(set(order)) == len(order) and order != tuple(sorted(order)):
        permute_loops(node, (*order, *(loop for loop in range(len(node.loops)) if loop not in order)))


def _bring_scatters_to_transposes(graph: Graph) -> None:
    """A collapse between a transpose and a scatter goes below the scatter."""

    def refuse(move: Move) -> Refusal | None:
        updates = move.node.inputs[0]
        if move.node.name == SCATTER and updates.source.node and is_transpose(updates.source.node):
            return None
        return Refusal("it is no scatter of a transpose")

    spread_splits(graph, refuse)
