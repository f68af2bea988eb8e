"""Questions about what a node computes, for policies to ask."""

from iree_reshape.bridge.blocks import body_of
from iree_reshape.core.graph import Node, Port
from iree_reshape.mlir.types import bit_width
from iree_reshape.ops.linalg import GENERIC, Access, Generic, Linalg


def is_linalg(node: Node) -> bool:
    """A generic, or a named op that could be written as one."""
    return isinstance(node.family, Generic | Linalg)


def is_named(node: Node) -> bool:
    return isinstance(node.family, Linalg)


def is_elementwise(node: Node) -> bool:
    return is_linalg(node) and not node.has_reduction


def has_compound_index(node: Node) -> bool:
    return any(isinstance(loop, Access) and loop.fixed for loop in node.loops)


def data_inputs(node: Node) -> list[Port]:
    """The inputs of an op in destination-passing style, less its destinations."""
    return node.inputs[: len(node.inputs) - len(node.results)]


def is_product(node: Node) -> bool:
    """It reduces over several tensors at once, as a matmul, a convolution and attention do."""
    reduced = {number for number, loop in enumerate(node.loops) if loop.reduction}
    if not reduced:
        return False
    return len({port.dims for port in data_inputs(node) if not reduced.isdisjoint(port.dims)}) > 1


def is_batch_loop(node: Node, loop: int) -> bool:
    """Every operand and result follows it."""
    return all(loop in tensor.dims for tensor in node.tensors())


def is_copy(node: Node) -> bool:
    """It copies one tensor, maybe transposed or broadcast, and computes nothing."""
    if not is_elementwise(node) or len(node.inputs) != 2 or len(node.results) != 1:
        return False
    (source, _), result = node.inputs, node.results[0]
    if any(isinstance(loop, Access) for loop in node.loops) or len(node.op.operands) != 2:
        return False
    if len(set(source.dims)) < len(source.dims) or len(result.dims) != len(node.loops):
        return False
    body = body_of(node.op)
    return len(body.operations) == 1 and body.operations[0].operands[0] == body.arguments[0]


def is_transpose(node: Node) -> bool:
    """A copy that neither broadcasts nor drops; it may be the identity."""
    return len(node.inputs[0].dims) == len(node.loops) and is_copy(node)


def is_bit_extend(node: Node) -> bool:
    """An elementwise generic with no `math` op, whose highest-rank inputs are narrower than its result."""
    inputs = data_inputs(node)
    if node.name != GENERIC or node.has_reduction or not inputs:
        return False
    rank = max(len(port.dims) for port in inputs)
    result = bit_width(node.results[0].value.type.element_type) or 0
    widths = (bit_width(port.value.type.element_type) or result for port in inputs if len(port.dims) == rank)
    if any(width >= result for width in widths):
        return False
    return not any(op.operation.name.startswith("math.") for op in body_of(node.op).operations)
