"""Before and after:

    %0 = flow.tensor.reshape %a : 4x8 -> ?x8{%c4}
    %1 = expand_shape %0 : ?x2x4                   =>   %2 = expand_shape %a : 4x2x4
    %2 = flow.tensor.reshape %1 : 4x2x4

Reading a block already infers every size that its ops assert. This pass writes what is known into
the types, and has each chain of reshapes, opaque ones included, written again in its shortest form.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from iree_reshape.bridge.blame import Stuck
from iree_reshape.bridge.views import why_flow_reshape
from iree_reshape.core.graph import Graph, Via
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.types import static_shape
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.passes.stuck import walled_reshapes


@dataclass(frozen=True)
class CanonicalizeReshapes(GraphPass):
    """Infer static sizes, and raise flow.tensor.reshape and tensor.reshape to expands and collapses."""

    name = "canonicalize-reshapes"
    # A bitcast is described only once its types show that its sizes line up.
    max_rounds = 4

    def stages(self) -> list[Stage]:
        return [Stage(reveal_static_sizes, raise_opaque=True)]

    def why(self, graph: Graph) -> Iterator[Stuck]:
        yield from walled_reshapes(graph)
        for port in graph.ports():
            if port.link and port.link.kind is Via.FLOW and (reason := why_flow_reshape(port)):
                yield Stuck(port.link.op, port.link.op, Refusal(reason))


def reveal_static_sizes(graph: Graph) -> None:
    for node in graph.nodes:
        node.changed = any(
            tensor.value.type.shape != static_shape(shape) for tensor, shape in node.declared_shapes().items()
        )
