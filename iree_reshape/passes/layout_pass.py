"""What the passes that lay tensors out for the CPU have in common."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from iree_reshape.bridge.whole_module import ModuleRewrite, WeightLayouts
from iree_reshape.core.graph import Graph
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Stuck
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.layouts.attention import cut_large_attention, decompose_attention
from iree_reshape.planning.layouts.contractions import Packing
from iree_reshape.planning.layouts.plan import plan_layouts
from iree_reshape.targets.backends import Target
from iree_reshape.targets.cpus import Cpu


@dataclass(frozen=True)
class LayoutPass(GraphPass):
    """`optimize` ends with this, which does every part where it is faster. A subclass does one, always."""

    after_stages: ClassVar[tuple[ModuleRewrite, ...]] = (WeightLayouts(),)
    attention: ClassVar[bool] = True
    contractions: ClassVar[bool] = True
    convolutions: ClassVar[bool] = True
    only_if_faster: ClassVar[bool] = True

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(plan, inspects=frozenset(kinds)) for plan, kinds in self._plans(target)]

    def why(self, graph: Graph, target: Target) -> Iterator[Stuck]:
        for plan, _ in self._plans(target):
            with graph.journal.trial():
                stuck = plan(graph)
            yield from stuck

    def _plans(self, target: Target) -> Iterator[tuple[Callable[[Graph], list[Stuck]], Iterable[Kind]]]:
        """Each with the kinds of op that it inspects."""
        if self.attention:
            split = partial(decompose_attention, cpu=target.cpu, only_if_faster=self.only_if_faster)
            yield split, [Kind.ATTENTION]
        lays_out = self.contractions or self.convolutions
        yield partial(self._finish, target=target), Kind if lays_out else [Kind.ATTENTION]

    def _finish(self, graph: Graph, target: Target) -> list[Stuck]:
        """Cutting changes no other op, so it needs no stage of its own."""
        packing = Packing(target.cpu or Cpu(), self.only_if_faster)
        stuck = []
        if self.contractions or self.convolutions:
            stuck = plan_layouts(graph, packing, self.contractions, self.convolutions)
        if self.attention:
            cut_large_attention(graph)
        return stuck
