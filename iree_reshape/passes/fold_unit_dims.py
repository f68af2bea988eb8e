"""Before and after:

                                %0 = collapse_shape %a : 6x5
%1 = generic(%a) : 6x1x5   =>   %1 = generic(%0) : 6x5
                                %2 = expand_shape %1 : 6x1x5
"""

from collections.abc import Iterator
from dataclasses import dataclass

from iree_reshape.bridge.blame import Stuck
from iree_reshape.core.graph import Graph, Node
from iree_reshape.core.merging import unit_loops
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import drop_loops, rank_reducing_tensor
from iree_reshape.core.size import ONE
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.traits import has_compound_index, is_named
from iree_reshape.passes.graph_pass import GraphPass, Stage


@dataclass(frozen=True)
class FoldUnitDims(GraphPass):
    """Remove loops and dims of size 1 from every op. Function signatures stay as they are."""

    name = "fold-unit-dims"

    def stages(self) -> list[Stage]:
        return [Stage(fold_unit_dims)]

    def why(self, graph: Graph) -> Iterator[Stuck]:
        for node in graph.nodes:
            for refusal in unit_loops(node).values():
                if refusal := refusal or _keep_convolutions(node):
                    yield Stuck(node.op, node.op, refusal)
        for op, refusal in graph.walls.items():
            if any(isinstance(type_, ir.RankedTensorType) and 1 in type_.shape for type_ in op.results.types):
                yield Stuck(op, op, refusal)


def fold_unit_dims(graph: Graph) -> None:
    for node in graph.nodes:
        units = [loop for loop, refusal in unit_loops(node).items() if not refusal]
        window = rank_reducing_tensor(node)
        if (units or (window and ONE in window.shape)) and not _keep_convolutions(node):
            drop_loops(node, units)


def _keep_convolutions(node: Node) -> Refusal | None:
    if is_named(node) and has_compound_index(node):
        return Refusal("it is a named convolution or pooling, which back ends match by name")
    return None
