"""Before and after:

%0 = matmul : 12x5                  %0 = matmul : 12x5
%1 = expand_shape %0 : 3x4x5   =>   %1 = generic(%0) : 12x5
%2 = generic(%1) : 3x4x5            %2 = expand_shape %1 : 3x4x5
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from iree_reshape.bridge.blame import Stuck
from iree_reshape.core.graph import Graph, Port, readers
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.traits import is_named
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.passes.stuck import stuck_between_nodes
from iree_reshape.rewrites.sinking import Fit, find_roots, joins_epilogue, lift_collapses, sink_expands


@dataclass(frozen=True)
class SinkReshapes(GraphPass):
    """Move an expand down or a collapse up, where a matmul or a reduction can then fuse with its epilogue."""

    name = "sink-reshapes"
    max_rounds = 8

    def refuse(self, move: Move) -> Refusal | None:
        if is_named(move.node) and move.has_reduction:
            return Refusal("it is a named op, which back ends match by name")
        return None

    def stages(self) -> list[Stage]:
        return [Stage(partial(plan, policy=self.refuse)) for plan in (sink_expands, lift_collapses)]

    def why(self, graph: Graph) -> Iterable[Stuck]:
        roots = find_roots(graph)

        def blockers(port: Port) -> Iterator[tuple[ir.Operation, Refusal]]:
            producer, consumer = port.source.node, port.node
            assert producer is not None and consumer is not None
            if not joins_epilogue(port, roots):
                yield consumer.op, Refusal("it is not the elementwise epilogue of a matmul or a reduction")
                return
            down = Fit(consumer, port, port.source.shape, "down", self.refuse)
            up = Fit(producer, port.source, port.shape, "up", self.refuse)
            refusals = [(fit.node.op, refusal) for fit in (down, up) for refusal in fit.refusals]
            if not up.refusals and len(readers(port.source)) > 1:
                refusals.append((producer.op, Refusal("its result has another user")))
            yield from refusals or [(consumer.op, Refusal("that would part ops that can fuse as they are"))]

        return stuck_between_nodes(graph, blockers)
