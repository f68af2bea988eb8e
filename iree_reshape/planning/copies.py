"""Finds the ops that only move data, what each is expected to move, and why it is there."""

from collections.abc import Iterator
from typing import NamedTuple

from iree_reshape.core.graph import Graph, Node, Operand, ReshapeKind, View, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Handle, Refusal, Stuck
from iree_reshape.core.size import cuts_of
from iree_reshape.core.traits import only_copies
from iree_reshape.core.window import is_contiguous
from iree_reshape.planning.stuck import is_boundary, reshape_at
from iree_reshape.planning.transposes import NO_MAPS, why_not_folded
from iree_reshape.targets.fusion import Fusion, fusion

_KINDS = {
    Kind.SLICE: "slice",
    Kind.INSERT: "insert",
    Kind.CONCAT: "concat",
    Kind.PAD: "pad",
    Kind.PACK: "pack",
    Kind.UNPACK: "unpack",
}
_IN_PLACE = Refusal("IREE reads it in place")
_LEAVES = Refusal("its result is returned or stored, so it has to be written out")
TO_DESTINATION = Refusal("each piece has to be written to its place in the larger tensor")
_RESHAPED = Refusal("it reads the result through a reshape, which needs the elements side by side")
_PARTS = Refusal("it keeps the ops on its two sides from fusing, and no rewrite moves it")


class Copy(NamedTuple):
    kind: str
    """Such as `transpose`. A reshape counts if it keeps two ops apart, since its tensor is then stored."""
    moved: View
    """What it writes, without the padding of tiles or the rest of an insert's destination."""
    is_free: bool
    stuck: Stuck
    """The reason to give if no rewrite has one of its own."""
    aliases: tuple[Handle, ...] = ()
    """The other ops of a chain of reshapes."""


def find_copies(graph: Graph) -> Iterator[Copy]:
    for node in graph.nodes:
        if (kind := _kind(node)) and (uses := readers(node.results[0])):
            moved = node.inputs[0].view if kind in ("insert", "pack") else node.results[0].view
            reader, refusal = _why_kept(node, kind, uses)
            stuck = Stuck(node.op, reader.op if reader else node.op, node.why_kept() or refusal)
            yield Copy(kind, moved, refusal is _IN_PLACE, stuck)
    seen = set()
    for edge in sorted(graph.operands(), key=_separates, reverse=True):
        if edge.reshape and edge.reshape.chain_kinds is not ReshapeKind.CAST and edge.reshape not in seen:
            seen.add(edge.reshape)
            op, chain = reshape_at(edge), tuple(reshape.op for reshape in edge.reshape.chain())
            yield Copy("reshape", edge.view, not _separates(edge), Stuck(op, op, _PARTS), chain)


def _kind(node: Node) -> str | None:
    if not only_copies(node):
        return "copy" if node.traits.copies else _KINDS.get(node.traits.kind)
    source, result = node.inputs[0].dims, node.results[0].dims
    return "broadcast" if len(source) < len(result) else "copy" if source == result else "transpose"


def _separates(edge: Operand) -> bool:
    """Where one of the two ops is itself a copy, the tensor is counted there."""
    is_counted = any(node and _kind(node) for node in (edge.source.node, edge.node))
    # IREE drops unit dims itself.
    regroups = set(cuts_of(edge.shape)) != set(cuts_of(edge.source.shape))
    return regroups and not is_counted and fusion(edge) is Fusion.EXPECTED


def _why_kept(node: Node, kind: str, uses: list[Operand]) -> tuple[Operand | None, Refusal]:
    """With the reader that needs the copy, unless the reason is the op's own."""
    if kind in ("insert", "concat"):
        return None, TO_DESTINATION
    if kind in ("slice", "broadcast"):
        is_view = kind == "slice" and is_contiguous(node)
        uses = [use for use in uses if not (use.node and (is_view or use.is_direct))]
    elif only_copies(node):
        uses = [use for use in uses if why_not_folded(use)]
    if not uses:
        return None, _IN_PLACE
    reader = next((use for use in uses if not is_boundary(use.wall)), None)
    return (reader, _why_needed(kind, reader)) if reader else (None, _LEAVES)


def _why_needed(kind: str, reader: Operand) -> Refusal:
    is_kernel = reader.node is not None and reader.node.traits.packed
    if kind == "unpack":
        return Refusal("it reads the tensor without those tiles")
    if kind == "pack" or is_kernel:
        return Refusal("it needs the tensor in other tiles than its producer gives")
    if kind == "pad":
        return Refusal("it reads the padding from memory")
    if not reader.is_direct:
        return _RESHAPED
    return why_not_folded(reader) or NO_MAPS
