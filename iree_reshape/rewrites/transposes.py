"""Removes transposes, by folding them into the indexing maps of the ops that read them."""

from iree_reshape.core.graph import Graph, Node, Port, readers
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.route import reassociation
from iree_reshape.ops.attention import ATTENTION
from iree_reshape.ops.linalg import GENERIC, TRANSPOSE
from iree_reshape.ops.slices import EXTRACT_SLICE
from iree_reshape.ops.traits import data_inputs, is_transpose
from iree_reshape.rewrites.copies import extract_before, read_through, slice_before

NO_MAPS = Refusal("it has no indexing map to fold a transpose into")


def absorb_transposes(graph: Graph) -> None:
    for node in graph.nodes:
        absorb_transpose(node)


def absorb_transpose(node: Node) -> None:
    if not is_transpose(node):
        return
    identity = node.inputs[0].dims == node.results[0].dims
    for port in readers(node.results[0]):
        if identity:
            port.redirect(node.inputs[0].source, port.link or node.inputs[0].link)
        elif why_not_absorbed(port):
            continue
        elif port.node is None:
            extract_before(node, port)
        elif port.node.name == EXTRACT_SLICE:
            slice_before(node, port.node)
        else:
            read_through(node, port)


def why_not_absorbed(port: Port) -> Refusal | None:
    """Why the op that reads a transpose at `port` can't read the transpose's input instead."""
    node = port.node
    if port.op.name == "tensor.extract" and reassociation(port.shape, port.source.shape) is not None:
        return None
    if not port.is_direct:
        return Refusal("a reshape stands before it; run bubble-up-expand first")
    if node and node.name == EXTRACT_SLICE:
        takers = readers(node.results[0])
        if any(use.node is None or use.node.name == EXTRACT_SLICE or why_not_absorbed(use) for use in takers):
            return Refusal("an op that reads the slice has no indexing map to fold a transpose into")
        return None
    if node is None or node.name not in (GENERIC, TRANSPOSE, ATTENTION):
        return NO_MAPS
    return None if port in data_inputs(node) else Refusal("the transpose is its destination")
