"""Finds the reshapes that stayed between two ops, and the op to blame. Says why an op keeps its layout."""

from collections.abc import Callable, Iterable, Iterator

from iree_reshape.core.graph import Graph, Node, Operand, ReshapeKind, Wall, WallKind
from iree_reshape.core.nest import Extents
from iree_reshape.core.refusal import UNDESCRIBED, Handle, Refusal, Stuck


def walled_reshapes(graph: Graph) -> Iterator[Stuck]:
    """The reshapes that can't move at all."""
    walls = (wall for wall in graph.refused if wall.kind is WallKind.RESHAPE)
    return (Stuck(wall.op, wall.op, why_wall(wall)) for wall in walls)


def stuck_between_nodes(
    graph: Graph, why: Callable[[Operand], Iterable[tuple[Handle, Refusal]]]
) -> Iterator[Stuck]:
    """`why` explains the edges between two nodes; a wall at either end explains itself."""
    yield from walled_reshapes(graph)
    for edge in filter(has_reshape_between_ops, graph.operands()):
        reshape = reshape_at(edge)
        if wall := edge.wall or edge.source.wall:
            yield Stuck(reshape, wall.op, why_wall(wall))
        else:
            yield from (Stuck(reshape, blocker, refusal) for blocker, refusal in why(edge))


def is_boundary(wall: Wall | None) -> bool:
    """A reshape that has reached one is out of the way."""
    return wall is not None and wall.kind is WallKind.BOUNDARY


def has_reshape_between_ops(edge: Operand) -> bool:
    source = edge.source
    if not edge.reshape or ReshapeKind.REASSOCIATIVE not in edge.reshape.chain_kinds:
        return False
    if edge.only_size or source.uniform or not (source.node or source.wall):
        return False
    return not is_boundary(source.wall) and not is_boundary(edge.wall)


def reshape_at(edge: Operand, expand: bool = True) -> Handle:
    """The op to name for an edge: an expand, or else a collapse, where its chain has one."""
    assert edge.reshape is not None
    chain = [reshape for reshape in edge.reshape.chain() if reshape.kind is not ReshapeKind.CAST]
    return next((reshape for reshape in chain if reshape.expands == expand), chain[0]).op


def why_layout_is_fixed(graph: Graph, node: Node, harmless: Refusal | None = None) -> Refusal | None:
    """What keeps any op from taking its tensors in another layout. A `harmless` guard on one does not."""
    if refusal := node.why_kept():
        return refusal
    sizes = [size for tensor in node.tensors() for size in tensor.shape]
    if any(size.static == 0 for size in sizes):
        return Refusal("it has no elements")
    if not all(graph.sizes.has(size, node.position) for size in sizes):
        return Refusal("one of its sizes is not known before it")
    equal = (number for number, loop in enumerate(node.loops) if loop.extents is Extents.EQUAL)
    if any(len(set(node.extents(loop))) > 1 for loop in equal):
        return Refusal("its operands' sizes for a loop can't be shown to be equal")
    if any(len(set(tensor.dims)) < len(tensor.dims) for tensor in node.tensors()):
        return Refusal("it reads a diagonal")
    if {x.guarded for x in (*node.results, *(x.source for x in node.inputs))} - {None, harmless}:
        return Refusal("it is on the way from a buffer that is updated in place")
    return None


def why_wall(wall: Wall, unknown: Refusal = UNDESCRIBED) -> Refusal:
    if wall.refusal:
        return wall.refusal
    if wall.kind is WallKind.EXTRACT:
        return Refusal("it picks single elements by their indices")
    return unknown if wall.in_block else Refusal("it is in another block, and no rewrite crosses blocks")
