"""Writes the sizes that reading a block has inferred into the types.

%0 = cast %a : 4x8 to ?x8
%1 = generic(%0) : ?x8      =>   %1 = generic(%a) : 4x8
"""

from iree_reshape.core.edits import touch
from iree_reshape.core.graph import Graph


def reveal_static_sizes(graph: Graph) -> None:
    for node in graph.nodes:
        if node.hides_sizes and not node.pinned:
            touch(graph, node)
