"""Finds concats. IREE lowers one to an insert for each piece, so a concat has both forms."""

from typing import NamedTuple

from iree_reshape.core.graph import Graph, Node, Operand, View, readers
from iree_reshape.core.nest import Extents, Kind
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, Shape, Size, with_size, without_units

# Inserts that several chains share are walked for each of them, so only this many are.
_MAX_SHARED_INSERTS = 16


class Concat(NamedTuple):
    """`node`'s result is `pieces`, side by side along `dim`. The pieces have the result's rank."""

    node: Node
    dim: int
    pieces: list[View]
    why_kept: Refusal | None = None
    """One of its ops is pinned or placed."""

    @property
    def lengths(self) -> list[Size]:
        return [piece.shape[self.dim] for piece in self.pieces]

    @property
    def shape(self) -> Shape:
        return self.node.results[0].shape


def find_concat(graph: Graph, node: Node) -> Concat | None:
    """Only concats of several pieces, none of them known to be empty."""
    if node.traits.kind is Kind.CONCAT and len(node.inputs) > 1:
        dim = next(number for number, loop in enumerate(node.loops) if loop.extents is Extents.WINDOW)
        pieces = [(operand, operand.shape[dim]) for operand in node.inputs]
    elif node.traits.kind is Kind.INSERT and not any(map(_continues_chain, readers(node.results[0]))):
        dim = next((loop for loop in range(len(node.loops)) if not node.is_whole(loop)), -1)
        pieces = _inserted_pieces(graph, node, dim) if dim >= 0 else []
    else:
        return None
    views = [piece.view.reshaped(with_size(node.results[0].shape, dim, length)) for piece, length in pieces]
    fit = (
        length.static != 0 and without_units(piece.shape) == without_units(view.shape)
        for (piece, length), view in zip(pieces, views, strict=True)
    )
    stays = next(filter(None, (piece.node.why_kept() for piece, _ in pieces if piece.node)), None)
    return Concat(node, dim, views, stays) if len(views) > 1 and all(fit) else None


def _inserted_pieces(graph: Graph, last: Node, dim: int) -> list[tuple[Operand, Size]]:
    """The pieces in order, if the chain of inserts that ends at `last` covers `dim` exactly once."""
    terms = graph.sizes.terms
    by_start: dict[Shape, tuple[Operand, Size]] = {}
    node: Node | None = last
    uncovered, shared = terms(last.results[0].shape[dim]), 0
    while node and uncovered and shared <= _MAX_SHARED_INSERTS:
        start, length = terms(node.loops[dim].low), node.window_length(dim)
        others_whole = all(node.is_whole(loop) for loop in range(len(node.loops)) if loop != dim)
        if start in by_start or node.loops[dim].stride != ONE or not others_whole:
            return []
        by_start[start] = node.inputs[0], length
        uncovered = terms(*uncovered, minus=[length])
        destination = node.inputs[1]
        shared += bool(shared) or len(destination.source.uses) > 1
        node = destination.source.node if _continues_chain(destination) else None
    pieces, end = [], terms()
    while end in by_start:
        pieces.append(by_start.pop(end))
        end = terms(*end, pieces[-1][1])
    return [] if uncovered or by_start else pieces


def _continues_chain(edge: Operand) -> bool:
    """It makes one insert the destination of the next."""
    before, after = edge.source.node, edge.node
    both_insert = before and after and before.traits.kind is after.traits.kind is Kind.INSERT
    return bool(both_insert and edge.number == 1 and edge.is_direct)
