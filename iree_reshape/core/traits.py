"""Questions about what a node computes, answered from its traits and its loops as they are now."""

from dataclasses import replace

from iree_reshape.core.contraction import Contraction, find_contraction
from iree_reshape.core.graph import Node, Operand
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import Size


def is_elementwise(node: Node) -> bool:
    return node.kind is Kind.LINALG and not node.has_reduction


def has_maps(node: Node) -> bool:
    return node.traits.has_maps and not node.pinned


def has_compound_index(node: Node) -> bool:
    """As a convolution has. A constant index other than 0 counts too."""
    return any(loop.access is not None and loop.access != Size(0) for loop in node.loops)


def data_inputs(node: Node) -> list[Operand]:
    """The inputs of an op in destination-passing style, less its destinations."""
    if node.added and not node.is_clone and not node.has_reduction and node.kind is Kind.LINALG:
        return node.inputs
    return node.inputs[: len(node.inputs) - len(node.results)]


def contraction_of(node: Node) -> Contraction | None:
    if not node.traits.multiply_adds:
        return None
    now = replace(node.nest, loops=node.loops, operands={x.number: x.dims for x in node.inputs})
    return find_contraction(now, [size.static for size in node.loop_sizes()])


def is_batch_loop(node: Node, loop: int) -> bool:
    """Every operand and result follows it."""
    return all(loop in tensor.dims for tensor in node.tensors())


def is_copy(node: Node) -> bool:
    """A copy that a rewrite may remove."""
    return only_copies(node) and not node.why_kept()


def only_copies(node: Node) -> bool:
    """It copies one tensor, maybe transposed or broadcast, and computes nothing."""
    if not node.traits.copies:
        return False
    source, result = node.inputs[0], node.results[0]
    reads_diagonal = len(set(source.dims)) < len(source.dims)
    has_pseudo_loop = any(loop.access is not None for loop in node.loops)
    return len(result.dims) == len(node.loops) and not reads_diagonal and not has_pseudo_loop


def is_transpose(node: Node) -> bool:
    """A copy that does not broadcast. It may be the identity."""
    return is_copy(node) and len(node.inputs[0].dims) == len(node.loops)


def keeps_rows(node: Node) -> bool:
    """The loop along the result's last dim runs along no other than the last of each input."""
    return all(set(node.results[0].dims[-1:]).isdisjoint(x.dims[:-1]) for x in node.inputs)


def is_bit_extend(node: Node) -> bool:
    return node.traits.widens and is_elementwise(node)
