"""Writes a concat, or a chain of inserts into a new tensor, as one copy for each piece.

IREE's own copies are slow, and would want every piece in the plain layout.
"""

from collections.abc import Callable, Iterator

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Extents, Kind
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.index import ZERO, Index, Role
from iree_reshape.kernels.formula.terms import KernelTerm
from iree_reshape.kernels.grouping.claims import Claim, uses_of
from iree_reshape.kernels.grouping.formulas import Formula

_MAX_PIECES = 8
"""Each is a kernel to compile."""


def ops_of_concat(node: Node) -> list[Node]:
    """Those that end in `node`. One insert alone is a pad, which kernels read through."""
    if node.kind is Kind.CONCAT:
        return [node] * (len(node.inputs) <= _MAX_PIECES)
    if node.kind is not Kind.INSERT or _next_insert(node):
        return []
    chain = [node]
    while (before := chain[0].inputs[1].source.node) and _next_insert(before):
        chain.insert(0, before)
    return chain if 1 < len(chain) <= _MAX_PIECES else []


def _next_insert(node: Node) -> Node | None:
    uses = uses_of(node.results[0]) if node.kind is Kind.INSERT else []
    after = uses[0].node if len(uses) == 1 and uses[0].number == 1 and uses[0].is_direct else None
    return after if after and after.kind is Kind.INSERT else None


def copies(
    claim: Claim, start: KernelTerm | None, formula_of: Callable[[Claim], Formula]
) -> Iterator[tuple[Formula, KernelTerm]]:
    """Each with its store. The result is first filled with `start`, if there is one."""
    result, offset = claim.last.results[0], ZERO
    if start:
        part = Claim(claim.kind)
        yield (
            formula_of(part),
            terms.store(result, [part.space.add(Role.PARALLEL, x) for x in result.shape], start),
        )
    for node in claim.members:
        for piece in node.inputs if node.kind is Kind.CONCAT else node.inputs[:1]:
            part, sizes = (
                Claim(claim.kind, absorbed=claim.absorbed),
                dict(zip(piece.dims, piece.shape, strict=True)),
            )
            loops = [part.space.add(Role.PARALLEL, sizes.get(x, Index.of(1))) for x in range(len(node.loops))]
            place = [index * loop.stride + loop.low for index, loop in zip(loops, node.loops, strict=True)]
            if node.kind is Kind.CONCAT:
                dim = next((n for n, x in enumerate(node.loops) if x.extents is Extents.WINDOW), 0)
                place[dim], offset = place[dim] + offset, offset + piece.shape[dim]
            formula = formula_of(part)
            yield formula, terms.store(result, place, formula.operand(node, piece, loops))
