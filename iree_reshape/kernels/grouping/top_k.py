"""Finds a sort of which only the first few elements are read. Keeping the best so far gives just those."""

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, ZERO
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.index import Index, Role
from iree_reshape.kernels.formula.terms import KernelTerm
from iree_reshape.kernels.grouping.bodies import Bodies
from iree_reshape.kernels.grouping.claims import Claim, root_loops, uses_of
from iree_reshape.kernels.grouping.formulas import Formula

_MAX_KEPT_BYTES = 16384


def claim_top_k(sort: Node) -> Claim | Refusal:
    """The slices come first among its members, because the kernel stands where the sort stood."""
    uses = [use for result in sort.results for use in uses_of(result)]
    counts = {_count(use.node, _along(sort)) if use.node and use.is_direct else None for use in uses}
    if len(counts) != 1 or (count := counts.pop()) is None:
        return Refusal("more than the first few of its results are read")
    if count * 8 * len(sort.results) > _MAX_KEPT_BYTES:
        return Refusal("the results that are read don't fit on the stack")
    claim = Claim("top-k")
    loops = root_loops(sort, lambda _, *loop: claim.space.add(*loop))
    rank = claim.space.add(Role.KEY, Index.of(count))
    ranked = tuple(rank if number == _along(sort) else index for number, index in enumerate(loops))
    claim.members = {use.node: ranked for use in uses if use.node} | {sort: loops}
    return claim


def top_k_stores(claim: Claim, formula: Formula, bodies: Bodies) -> list[KernelTerm]:
    """A term `sorted` has the comparator and an element of each input, and names the one that it gives."""
    *slices, sort = claim.members
    keys = [formula.operand(sort, x, claim.members[sort]) for x in sort.inputs[: len(sort.results)]]
    stores, comparator = [], bodies.of(sort)
    assert isinstance(comparator, KernelTerm)
    for result, source in ((node.results[0], node.inputs[0].source) for node in slices):
        number = sort.results.index(source)
        stores.append(
            terms.store(
                result,
                claim.place(result),
                KernelTerm("sorted", keys[number].type, [comparator, *keys], data=number),
            )
        )
    return stores


def _along(sort: Node) -> int:
    return next(number for number, loop in enumerate(sort.loops) if loop.role == "along")


def _count(node: Node, along: int) -> int | None:
    """How many of each row's first elements a slice takes, if it takes all rows."""
    if node.kind is not Kind.SLICE or not uses_of(node.results[0]) or node.results[0].guarded:
        return None
    takes_rows = all(node.is_whole(loop) for loop in range(len(node.loops)) if loop != along)
    is_prefix = (node.loops[along].low, node.loops[along].stride) == (ZERO, ONE)
    return node.window_length(along).static or None if takes_rows and is_prefix else None
