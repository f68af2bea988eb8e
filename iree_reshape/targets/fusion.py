"""Which ops IREE 3.14 puts in one dispatch, and which loops its code generation wants whole.

IREE starts a dispatch at a *root*, such as a matmul or a reduction. It adds the root's *epilogue*, the
elementwise ops that read it, and some of its producers. A reshape between two ops keeps them apart.
"""

from enum import IntEnum

from iree_reshape.core.graph import Graph, Node, Operand, View, WallKind, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, Shape
from iree_reshape.core.traits import (
    contraction_of,
    data_inputs,
    has_compound_index,
    is_batch_loop,
    is_bit_extend,
    is_copy,
    is_elementwise,
    is_transpose,
)

_TAKES_ELEMENTWISE_PRODUCER = (Kind.LINALG, Kind.PAD, Kind.INSERT, Kind.SCATTER, Kind.MAP_STORE, Kind.OTHER)


class Fusion(IntEnum):
    NEVER = 0
    POSSIBLE = 1
    """With some flags or on some targets. Worth keeping, but not worth a rewrite."""
    EXPECTED = 2


def fusion(edge: Operand) -> Fusion:
    """Whether both ends of an edge would share a dispatch, if no reshape stood between them."""
    producer, consumer = edge.source.node, edge.node
    if producer is None or consumer is None:
        return Fusion.POSSIBLE if _wall_may_fuse(edge) else Fusion.NEVER
    if _is_expected(producer, consumer):
        return Fusion.EXPECTED
    return Fusion.NEVER if producer.has_reduction and is_matmul_like(consumer) else Fusion.POSSIBLE


def is_root(node: Node) -> bool:
    return node.has_reduction or node.kind in (Kind.OTHER, Kind.UNPACK)


class Epilogues:
    """Which root each elementwise op can join: the last that feeds it, as the others must have finished."""

    def __init__(self, graph: Graph) -> None:
        self.roots: dict[Node | None, Node] = {}
        """For each root and each op of an epilogue."""
        for node in graph.nodes:
            if is_root(node):
                self.roots[node] = node
            elif edge := self.edge_to_root(node):
                self.roots[node] = self.roots[edge.source.node]

    def continues(self, edge: Operand) -> bool:
        """Whether `edge` leads from a root or its epilogue to an op that could join them."""
        producer, consumer = edge.source.node, edge.node
        if producer is None or consumer is None or producer not in self.roots:
            return False
        if consumer.kind is Kind.PACK:
            return _joins_pack(producer)
        # A pack ends its dispatch.
        return is_elementwise(consumer) and producer.kind is not Kind.PACK

    def edge_to_root(self, node: Node) -> Operand | None:
        edges = filter(self.continues, node.inputs)
        return max(edges, key=lambda edge: self.roots[edge.source.node].position, default=None)


def is_matmul_like(node: Node) -> bool:
    """A contraction, or a root that rereads its inputs as a matmul does: attention, or a convolution."""
    reduced = {number for number, loop in enumerate(node.loops) if loop.reduction}
    if not reduced:
        return False
    orders = {operand.dims for operand in data_inputs(node) if not reduced.isdisjoint(operand.dims)}
    return len(orders) > 1 or contraction_of(node) is not None


def reductions_beside(edge: Operand) -> list[Operand]:
    """The reductions that read what `edge` reads. A norm fuses only if both read it in one shape."""
    others = (use for use in readers(edge.source) if use is not edge and use.shape == edge.shape)
    return [use for use in others if use.node and use.node.has_reduction]


def concatenates_in_place(shape: Shape, dim: int) -> bool:
    """Pieces that are contiguous in the result are written there by their producers, with no copy."""
    return all(size == ONE for size in shape[:dim])


def needs_dispatch_to_be_inserted(piece: View) -> bool:
    """IREE fuses an insert only with an elementwise op above it, and only if it inserts into a fill."""
    return not (piece.source.node and is_elementwise(piece.source.node))


def why_split_hurts(node: Node, loop: int) -> Refusal | None:
    reduction = node.loops[loop].reduction
    if node.kind is Kind.ATTENTION:
        return Refusal("GPU code generation may fail on a split k1 or k2 loop") if reduction else None
    if has_compound_index(node):
        return Refusal("back ends match a convolution or a pooling by its loops")
    if node.kind is Kind.PAD and any(x.node and x.node.kind is Kind.PAD for x in readers(node.results[0])):
        return Refusal("IREE fails to compile two pads in a row that it fuses with their producer")
    if not is_matmul_like(node) or is_batch_loop(node, loop):
        return None
    # A dequantization fuses into a matmul only if k is split into the groups that share a scale.
    if reduction and any(x.source.node and is_bit_extend(x.source.node) for x in node.inputs):
        return None
    return Refusal("a matmul with a split m, n or k loop runs slower, or overflows the stack")


def _is_expected(producer: Node, consumer: Node) -> bool:
    if producer.pinned or consumer.pinned:
        return False
    # A dispatch reads a slice in place, but a reshaped slice is copied first.
    if producer.kind is Kind.SLICE:
        return True
    if consumer.kind is Kind.SLICE:
        return is_transpose(producer)
    if consumer.kind is Kind.PACK:
        return _joins_pack(producer)
    if not is_elementwise(producer):
        return is_root(producer) and is_elementwise(consumer)
    # A matmul reads each element many times, so IREE recomputes only copies and widenings in it.
    if is_matmul_like(consumer):
        return is_copy(producer) or is_bit_extend(producer)
    return consumer.kind in _TAKES_ELEMENTWISE_PRODUCER


def _joins_pack(producer: Node) -> bool:
    """An unpack does not, unless an elementwise op stands between the two."""
    return producer.kind is Kind.LINALG


def _wall_may_fuse(edge: Operand) -> bool:
    # An extract stands in the body of a gather, which its table's producer can join.
    if edge.wall and edge.wall.kind is WallKind.EXTRACT:
        return True
    wall = edge.wall if edge.source.node else edge.source.wall
    return bool(wall and wall.kind is WallKind.COMPUTE and wall.in_block and not edge.source.uniform)
