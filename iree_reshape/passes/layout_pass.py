"""What the passes that lay tensors out for the CPU have in common."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from iree_reshape.bridge.whole_module import ModuleRewrite, WeightLayouts
from iree_reshape.core.graph import Graph
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.layouts.contractions import Packing
from iree_reshape.planning.layouts.plan import plan_layouts
from iree_reshape.targets.backends import Target
from iree_reshape.targets.cpus import Cpu


@dataclass(frozen=True)
class LayoutPass(GraphPass):
    """A subclass does one part."""

    after_stages: ClassVar[tuple[ModuleRewrite, ...]] = (WeightLayouts(),)
    contractions: ClassVar[bool] = True
    convolutions: ClassVar[bool] = True

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(partial(self._plan, target=target), inspects=frozenset(Kind))]

    def why(self, graph: Graph, target: Target) -> list[Stuck]:
        with graph.journal.trial():
            return self._plan(graph, target)

    def _plan(self, graph: Graph, target: Target) -> list[Stuck]:
        return plan_layouts(graph, Packing(target.cpu or Cpu(), False), self.contractions, self.convolutions)
