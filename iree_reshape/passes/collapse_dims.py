"""Before and after:

                                %0 = collapse_shape %a : 60
%1 = generic(%a) : 3x4x5   =>   %1 = generic(%0) : 60
                                %2 = expand_shape %1 : 3x4x5
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from iree_reshape.bridge.blame import Stuck
from iree_reshape.bridge.blocks import defining_op
from iree_reshape.core.graph import Graph, Port
from iree_reshape.core.merging import blocked_seams, merge_in_step, seams_of
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import cuts_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.linalg import TRANSPOSE
from iree_reshape.ops.traits import data_inputs, is_named
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.passes.stuck import stuck_between_nodes

# Ops that IREE fuses with, though the engine can't change them.
_FUSING_WALLS = ("linalg.", "iree_linalg_ext.", "iree_encoding.")


@dataclass(frozen=True)
class CollapseDims(GraphPass):
    """Merge loops that are of one kind and adjacent in every operand, without parting ops that could fuse."""

    name = "collapse-dims"
    max_rounds = 4

    def stages(self) -> list[Stage]:
        return [Stage(lambda graph: merge_in_step(graph, _keep_named_ops, _could_fuse))]

    def why(self, graph: Graph) -> Iterable[Stuck]:
        verdicts = blocked_seams(graph, _keep_named_ops, _could_fuse)

        def blockers(port: Port) -> Iterator[tuple[ir.Operation, Refusal]]:
            for end, other in ((port, port.source), (port.source, port)):
                assert end.node is not None
                for seam, cut in zip(seams_of(end.node, end), cuts_of(end.shape)[1:], strict=False):
                    refusal = verdicts[seam]
                    if refusal and cuts_of(end.shape).count(cut) > cuts_of(other.shape).count(cut):
                        yield end.node.op, refusal

        return stuck_between_nodes(graph, blockers)


def _keep_named_ops(move: Move) -> Refusal | None:
    if is_named(move.node) and move.node.name != TRANSPOSE:
        return Refusal("it is a named op, which back ends match by name")
    return None


def _could_fuse(port: Port) -> bool:
    producer, consumer = port.source.node, port.node
    if producer is None or consumer is None:
        above = defining_op(port.source.value)
        if port.op.name == "tensor.extract":
            return True  # It is in the body of a gather, which its producer can join.
        if above is None or port.source.uniform or above.block != port.op.block:
            return False
        return (port.op if producer else above).name.startswith(_FUSING_WALLS)
    # Two ops that each need a dispatch of their own, such as a matmul and then another.
    both_roots = producer.has_reduction and consumer.has_reduction
    return not (both_roots and len(data_inputs(consumer)) > 1)
