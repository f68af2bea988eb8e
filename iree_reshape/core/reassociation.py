"""The shortest way from one shape to another by expands and collapses."""

from collections import Counter
from collections.abc import Callable, Sequence

from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, Shape, Size, cuts_of, missing_cuts, remembered, shape_from_cuts


@remembered
def reassociation(fine: Shape, coarse: Shape) -> Sequence[Sequence[int]] | None:
    """Which dims of `fine` make each dim of `coarse`; None unless one collapse does it."""
    groups: list[list[int]] = []
    dim = 0
    for size in coarse:
        group: list[int] = []
        covered = ONE
        while not group or covered != size:
            if dim == len(fine):
                return None
            covered = covered.times(fine[dim])
            group.append(dim)
            dim += 1
        groups.append(group)
    if any(size != ONE for size in fine[dim:]):
        return None
    if groups:
        groups[-1] += range(dim, len(fine))
    return groups


@remembered
def why_not_reassociable(start: Shape, goal: Shape) -> Refusal | None:
    before, after = cuts_of(start)[0], cuts_of(goal)[0]
    if before == after:
        return None
    if before.static == 0:
        return Refusal("it has no elements, so its sizes don't tell which dims it splits or merges")
    return Refusal("its source and result sizes can't be shown to line up")


def reshape_steps(start: Shape, goal: Shape, available: Callable[[Size], bool] | None = None) -> list[Shape]:
    """The shapes after each step, two at most. Both shapes must have the same symbolic total.

    Where one side splits some dims and merges others, the expand comes first if its sizes are
    `available`: it is then free to go up, and the collapse to go down.
    """
    if start == goal:
        return []
    if reassociation(start, goal) is not None or reassociation(goal, start) is not None:
        return [goal]
    first, second = Counter(cuts_of(start)), Counter(cuts_of(goal))
    if available and missing_cuts(start, goal) and missing_cuts(goal, start):
        finest = shape_from_cuts((first | second).elements())
        if finest is not None and all(map(available, finest)):
            return [finest, goal]
    coarsest = shape_from_cuts((first & second).elements())
    assert coarsest is not None, "the cuts of one shape never cross"
    return [coarsest, goal]
