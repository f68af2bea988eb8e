"""The bubble-up-expand pass."""

from collections.abc import Iterable
from dataclasses import dataclass

from iree_reshape.core.graph import Graph
from iree_reshape.core.nest import Kind
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.traits import is_bit_extend
from iree_reshape.passes.base import option
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.splits import spread_splits, stuck_splits
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class BubbleUpExpand(GraphPass):
    """Move expand_shape up and collapse_shape down, so that neighbouring ops can fuse."""

    name = "bubble-up-expand"
    expand_first = True
    needs_every_dialect = False
    multi_use: bool = option(False, "move above a linalg op whose result has another user")
    reductions: bool = option(False, "cross generics that have reduction loops")
    named_ops: bool = option(False, "cross named linalg ops, generalizing those that change")
    bit_extend: bool = option(False, "move below ops that widen their elements, such as a dequantization")
    split_k2: bool = option(False, "split attention's k2 loop")

    def refuse(self, move: Move) -> Refusal | None:
        node = move.node
        if move.loop.role == "k2" and not self.split_k2:
            return Refusal("it would split the k2 loop, which GPU code generation may fail on", "split-k2")
        if node.kind is not Kind.LINALG:
            return None
        if node.traits.named:
            if not self.named_ops:
                return Refusal("it is a named op", "named-ops")
        elif not self.reductions and node.has_reduction:
            return Refusal("it has a reduction loop", "reductions")
        if move.other_users and not self.multi_use:
            return Refusal("its result has another user", "multi-use")
        if move.direction == "down" and not self.bit_extend and is_bit_extend(node):
            return Refusal("it widens its elements, and fuses best with its consumer", "bit-extend")
        return None

    def stages(self, target: Target) -> list[Stage]:
        return [Stage(lambda graph: spread_splits(graph, self.refuse))]

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        return stuck_splits(graph, self.refuse)
