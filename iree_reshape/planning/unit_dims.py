"""Drops loops of size 1.

                                %0 = collapse_shape %a : 6x5
%1 = generic(%a) : 6x1x5   =>   %1 = generic(%0) : 6x5
                                %2 = expand_shape %1 : 6x1x5
"""

from collections.abc import Iterator

from iree_reshape.core.edits import drop_loops
from iree_reshape.core.graph import Graph, Node
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.size import ONE
from iree_reshape.core.traits import has_compound_index


def fold_unit_dims(graph: Graph) -> None:
    for node in graph.nodes:
        units = [loop for loop, refusal in unit_loops(node).items() if not refusal]
        window_has_units = node.window and ONE in node.window.shape
        if (units or window_has_units) and not _why_kept(node):
            drop_loops(graph, node, units)


def drop_unit_loops(graph: Graph, node: Node) -> None:
    """Also those of a named convolution."""
    if units := [loop for loop, refusal in unit_loops(node).items() if not refusal]:
        drop_loops(graph, node, units)


def stuck_unit_dims(graph: Graph) -> Iterator[Stuck]:
    for node in graph.nodes:
        for refusal in unit_loops(node).values():
            if refusal := refusal or _why_kept(node):
                yield Stuck(node.op, node.op, refusal)
    yield from (
        Stuck(wall.op, wall.op, wall.refusal) for wall in graph.refused if wall.has_unit_dim and wall.refusal
    )


def unit_loops(node: Node) -> dict[int, Refusal | None]:
    """Each loop of size 1, with the reason why it must stay, if it must."""
    units = {loop for t in node.tensors() for loop, size in zip(t.dims, t.shape, strict=True) if size == ONE}
    verdicts = {
        loop: node.why_fixed(loop)
        for loop in sorted(units)
        if all(size == ONE for size in node.extents(loop))
    }
    for role in node.nest.needed_roles:
        members = [number for number, loop in enumerate(node.loops) if loop.role == role]
        if members and all(verdicts.get(number, True) is None for number in members):
            verdicts[members[-1]] = Refusal(f"it needs one {role} loop")
    return verdicts


def _why_kept(node: Node) -> Refusal | None:
    if node.traits.named and has_compound_index(node):
        return Refusal("it is a named convolution or pooling, which back ends match by name")
    return node.pinned
