"""Finds concats. IREE lowers one to an insert for each piece, so a concat has both forms."""

from typing import NamedTuple

from iree_reshape.core.graph import Node, Operand, View, readers
from iree_reshape.core.nest import Extents, Kind
from iree_reshape.core.size import ONE, Size, with_size, without_units

# Inserts that several chains share are walked for each of them, so only this many are.
_MAX_SHARED_INSERTS = 16


class Concat(NamedTuple):
    """`node`'s result is `pieces`, side by side along `dim`. The pieces have the result's rank."""

    node: Node
    dim: int
    pieces: list[View]

    @property
    def lengths(self) -> list[Size]:
        return [piece.shape[self.dim] for piece in self.pieces]


def find_concat(node: Node) -> Concat | None:
    """Only concats of several pieces, whose lengths are static and not zero. They may be pinned."""
    kind = node.traits.kind
    partial = (
        [loop for loop in range(len(node.loops)) if not node.is_whole(loop)] if kind is Kind.INSERT else []
    )
    if kind is Kind.CONCAT and len(node.inputs) > 1:
        dim = next(number for number, loop in enumerate(node.loops) if loop.extents is Extents.WINDOW)
        pieces = [(operand, operand.shape[dim]) for operand in node.inputs]
    elif len(partial) == 1 and not any(map(_continues_chain, readers(node.results[0]))):
        dim, pieces = partial[0], _inserted_pieces(node, partial[0])
    else:
        return None
    views = [
        operand.view.reshaped(with_size(node.results[0].shape, dim, length)) for operand, length in pieces
    ]
    fit = (
        length.static and without_units(operand.shape) == without_units(view.shape)
        for (operand, length), view in zip(pieces, views, strict=True)
    )
    return Concat(node, dim, views) if len(views) > 1 and all(fit) else None


def _inserted_pieces(last: Node, dim: int) -> list[tuple[Operand, Size]]:
    """The pieces in order, if the chain of inserts that ends at `last` covers `dim` exactly once."""
    total = last.results[0].shape[dim].static
    starts: dict[int, tuple[Operand, int]] = {}
    node: Node | None = last
    covered = shared = 0
    while node and total and covered < total and shared <= _MAX_SHARED_INSERTS:
        start, length = node.loops[dim].low.static, node.window_length(dim).static
        others_whole = all(node.is_whole(loop) for loop in range(len(node.loops)) if loop != dim)
        if (
            start is None
            or not length
            or start in starts
            or node.loops[dim].stride != ONE
            or not others_whole
        ):
            return []
        starts[start] = node.inputs[0], length
        covered += length
        destination = node.inputs[1]
        shared += bool(shared) or len(destination.source.uses) > 1
        node = destination.source.node if _continues_chain(destination) else None
    end = 0
    for start, (_, length) in sorted(starts.items()):
        end = end + length if start == end else -1
    return [(piece, Size(length)) for _, (piece, length) in sorted(starts.items())] if end == total else []


def _continues_chain(edge: Operand) -> bool:
    """It makes one insert the destination of the next."""
    before, after = edge.source.node, edge.node
    both_insert = before and after and before.traits.kind is after.traits.kind is Kind.INSERT
    return bool(both_insert and edge.number == 1 and edge.is_direct)
