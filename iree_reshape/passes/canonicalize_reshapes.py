"""The canonicalize-reshapes pass."""

from collections.abc import Iterable
from dataclasses import dataclass

from iree_reshape.bridge.whole_module import ScalarShapes
from iree_reshape.core.graph import Graph
from iree_reshape.core.refusal import Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.flow_reshapes import stuck_opaque_reshapes
from iree_reshape.planning.packs import fold_packs, stuck_packs
from iree_reshape.planning.static_sizes import reveal_static_sizes
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class CanonicalizeReshapes(GraphPass):
    """Infer static sizes, and raise flow.tensor.reshape and tensor.reshape to expands and collapses."""

    name = "canonicalize-reshapes"
    # A bitcast is described only once its types show that its sizes line up.
    max_rounds = 4
    before_stages = (ScalarShapes(),)

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(_simplify, canonicalizes=True)]

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        return [*stuck_opaque_reshapes(graph), *stuck_packs(graph)]


def _simplify(graph: Graph) -> None:
    reveal_static_sizes(graph)
    fold_packs(graph)
