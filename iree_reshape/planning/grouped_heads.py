"""Lets attention read keys and values that a group of heads shares, with no copy for each head.

%k2 = broadcast %k : 3x1024x64 -> 3x3x1024x64
%v2 = broadcast %v : 3x1024x64 -> 3x3x1024x64   =>   attention(%q : 3x3x64, %k, %v)
attention(%q : 3x3x64, %k2, %v2)

The loop over a group's heads stops being a batch loop, and becomes one more m loop.
"""

from iree_reshape.core.graph import Graph, Operand
from iree_reshape.core.nest import Kind
from iree_reshape.core.traits import is_copy
from iree_reshape.planning.transposes import input_order, read_through


def fold_grouped_heads(graph: Graph) -> None:
    for node in graph.nodes:
        if node.kind is Kind.ATTENTION:
            query, key, value = node.inputs[:3]
            shared = _broadcast_loops(key)
            is_batch = all(node.loops[loop].role == "batch" and loop in query.dims for loop in shared)
            if shared and is_batch and shared == _broadcast_loops(value):
                for operand in (key, value):
                    assert operand.source.node is not None
                    read_through(graph, operand.source.node, operand)


def _broadcast_loops(operand: Operand) -> set[int]:
    copy = operand.source.node
    if copy is None or not operand.is_direct or not is_copy(copy):
        return set()
    return set(operand.dims) - {operand.dims[dim] for dim in input_order(copy)}
