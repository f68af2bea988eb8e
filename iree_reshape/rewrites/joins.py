"""Finds tensors that are joined from pieces.

IREE lowers `tensor.concat` to one `tensor.insert_slice` for each piece, so a join has both forms.
"""

from typing import NamedTuple

from iree_reshape.core.graph import Node, Port, readers
from iree_reshape.core.regroup import covers_loop, window_length
from iree_reshape.core.size import ONE, Shape, Size, without_units
from iree_reshape.ops.concat import CONCAT
from iree_reshape.ops.slices import INSERT_SLICE


class Piece(NamedTuple):
    port: Port
    length: int


class Join(NamedTuple):
    """`node`'s result is `pieces`, side by side along `dim`."""

    node: Node
    dim: int
    pieces: list[Piece]

    def piece_shape(self, piece: Piece) -> Shape:
        shape = self.node.results[0].shape
        return (*shape[: self.dim], Size(piece.length), *shape[self.dim + 1 :])


def find_join(node: Node) -> Join | None:
    """Only joins of several pieces, whose lengths are static and not zero."""
    join = _inserted_pieces(node) if node.name == INSERT_SLICE else None
    if node.name == CONCAT:
        dim = node.op.attributes["dim"].value
        join = Join(node, dim, [Piece(port, port.shape[dim].static or 0) for port in node.inputs])
    if join is None or len(join.pieces) < 2:
        return None
    fit = (
        p.length and without_units(p.port.shape) == without_units(join.piece_shape(p)) for p in join.pieces
    )
    return join if all(fit) else None


def _inserted_pieces(last: Node) -> Join | None:
    partial = [loop for loop in range(len(last.loops)) if not covers_loop(last, loop)]
    if len(partial) != 1 or any(_continues(port) for port in readers(last.results[0])):
        return None
    dim = partial[0]
    total = last.results[0].shape[dim].static
    starts: dict[int, Piece] = {}
    node: Node | None = last
    covered = 0
    while node and total and covered < total:
        start, length = node.loops[dim].margins[0].static, window_length(node, dim).static
        others_whole = all(covers_loop(node, loop) for loop in range(len(node.loops)) if loop != dim)
        if start is None or not length or start in starts or node.loops[dim].step != ONE or not others_whole:
            return None
        starts[start] = Piece(node.inputs[0], length)
        covered += length
        destination = node.inputs[1]
        node = destination.source.node if _continues(destination) else None
    end = 0
    for start, piece in sorted(starts.items()):
        if start != end:
            return None
        end += piece.length
    pieces = [starts[start] for start in sorted(starts)]
    return Join(last, dim, pieces) if end == total else None


def _continues(port: Port) -> bool:
    """It makes one insert the destination of the next."""
    before, after = port.source.node, port.node
    both_insert = before and after and before.name == after.name == INSERT_SLICE
    return bool(both_insert and port.index == 1 and port.is_direct)
