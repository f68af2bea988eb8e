"""What the passes that lay out contractions and convolutions have in common."""

from dataclasses import dataclass
from functools import partial

from iree_reshape.bridge.whole_module import WeightLayouts
from iree_reshape.core.graph import Graph, Node
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.layouts.contractions import fence_packs
from iree_reshape.targets.backends import Target
from iree_reshape.targets.cpus import Cpu


@dataclass(frozen=True)
class LayoutPass(GraphPass):
    """Rewrites one op at a time, and then has the weights laid out once."""

    after_stages = (WeightLayouts(),)

    @staticmethod
    def takes(node: Node) -> bool:
        raise NotImplementedError

    @staticmethod
    def lay_out(graph: Graph, node: Node, cpu: Cpu) -> Refusal | None:
        raise NotImplementedError

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(partial(self._plan, target=target), inspects=Kind.LINALG)]

    def why(self, graph: Graph, target: Target) -> list[Stuck]:
        with graph.journal.trial():
            return self._plan(graph, target)

    def _plan(self, graph: Graph, target: Target) -> list[Stuck]:
        nodes = list(filter(self.takes, graph.nodes))
        stuck = [
            Stuck(x.op, x.op, why) for x in nodes if (why := self.lay_out(graph, x, target.cpu or Cpu()))
        ]
        fence_packs(graph)
        return stuck
