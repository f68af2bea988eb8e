"""Computes each piece of a concat just before it is inserted, so that IREE writes it in place.

%a = exp(%x)                    %a = exp(%x)
%b = exp(%y)                    %0 = insert %a into empty
%0 = insert %a into empty  =>   %b = exp(%y)
%1 = insert %b into %0          %1 = insert %b into %0
"""

from iree_reshape.core.edits import sink, touch
from iree_reshape.core.graph import Graph, Node
from iree_reshape.core.nest import Kind
from iree_reshape.targets.fusion import Epilogues, waits_for_destination


def compute_pieces_last(graph: Graph) -> None:
    concats: set[Node | None] = set()
    late = []
    for node in graph.nodes:
        # Only in a new tensor: to read a buffer after it is updated, IREE would have to copy it.
        if node.kind is Kind.INSERT and (
            node.inputs[1].source.uniform or node.inputs[1].source.node in concats
        ):
            concats.add(node)
            late += [node] if waits_for_destination(node) else []
    epilogues = Epilogues(graph).roots if late else {}
    for insert in late:
        producer = insert.inputs[0].source.node
        if producer and producer not in epilogues:
            sink(graph, producer, insert.position)
            touch(graph, producer)
