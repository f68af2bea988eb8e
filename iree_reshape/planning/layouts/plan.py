"""One sweep from the top of a block, which lays out contractions, convolutions and all between them."""

from iree_reshape.core.edits import redirect, replace_uses
from iree_reshape.core.graph import Graph, Node, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.traits import has_compound_index
from iree_reshape.planning.layouts.contractions import Packing, pack_contraction
from iree_reshape.planning.layouts.convolutions import is_convolution, lay_out_convolution
from iree_reshape.planning.layouts.flow import can_carry, carry, is_broadcast
from iree_reshape.planning.layouts.forms import Forms
from iree_reshape.planning.new_ops import add_barrier
from iree_reshape.targets.fusion import Epilogues


def plan_layouts(graph: Graph, packing: Packing, contractions: bool, convolutions: bool) -> list[Stuck]:
    """Returns the contractions and convolutions that stay."""

    def is_chosen(node: Node) -> bool:
        return convolutions if is_convolution(node) else contractions and _is_contraction(node)

    # A layout is carried only towards an op that gains from it. A reduction does, as less is left to unpack.
    wanted: set[Node | None] = set()
    for node in reversed(graph.nodes):
        passes_on = can_carry(node) or node.kind is Kind.PAD
        gains = is_chosen(node) or (can_carry(node) and node.has_reduction)
        if gains or (passes_on and any(x.node in wanted for y in node.results for x in readers(y))):
            wanted.add(node)
    forms, stuck = Forms(graph), []
    for node in [node for node in graph.nodes if node in wanted]:
        refusal: Refusal | None = None
        if is_chosen(node):
            refusal = (lay_out_convolution if is_convolution(node) else pack_contraction)(
                forms, node, packing
            )
        elif can_carry(node) and not is_broadcast(node):
            carry(forms, node)
        stuck += [Stuck(node.op, node.op, refusal)] if refusal else []
    _fence_shared_unpacks(graph)
    _fence_packs_after_softmax(graph)
    return stuck


def _fence_shared_unpacks(graph: Graph) -> None:
    """At O3, IREE fuses an unpack with one of several readers, and then fails to compile that dispatch."""
    for unpack in [node for node in graph.nodes if node.added and node.kind is Kind.UNPACK]:
        result = unpack.results[0]
        if len({use.node or use.wall for use in readers(result)}) > 1:
            replace_uses(graph, result, add_barrier(graph, unpack, result.view))


def _fence_packs_after_softmax(graph: Graph) -> None:
    """IREE fuses a softmax, its epilogue and a pack, and can't tile that if the normalized dim is dynamic."""
    for node, root in Epilogues(graph).roots.items():
        if node and node.added and node.kind is Kind.PACK and root.kind is Kind.SOFTMAX:
            redirect(graph, node.inputs[0], add_barrier(graph, node, node.inputs[0].view))


def _is_contraction(node: Node) -> bool:
    traits = node.traits
    return (
        traits.multiply_adds and len(node.inputs) == 3 and not traits.packed and not has_compound_index(node)
    )
