"""The loops of a group that is being formed. They are split wherever a reshape cuts them.

Seen as 6x64, a dim that follows a loop of 384 follows two loops. `Group` merges again what needs no split.
"""

from collections.abc import Iterable, Sequence
from itertools import count, pairwise

from iree_reshape.core.size import ONE, Shape, Size, cuts_of
from iree_reshape.kernels.formula.index import ZERO, Index, Role, Variable, is_within, linearize

Indices = tuple[Index, ...]


class Space:
    def __init__(self) -> None:
        self.sizes: dict[Variable, Index] = {}
        """From the outermost loop in."""
        self.splits: dict[Variable, Index] = {}
        """What each loop that was split has become."""
        self._numbers = count()

    def add(self, role: Role, size: Size | Index) -> Index:
        if Index.of(size).static == 1:
            return ZERO
        loop = Variable(role, next(self._numbers))
        self.sizes[loop] = Index.of(size)
        return Index.of(loop)

    def loops(self, role: Role) -> list[Variable]:
        return [loop for loop in self.sizes if loop.role is role]

    def resolve(self, indices: Iterable[Index]) -> Indices:
        """In terms of the loops as they are now."""
        return tuple(index.substitute(self.splits) for index in indices) if self.splits else tuple(indices)

    def set_role(self, loop: Variable, role: Role) -> None:
        self._replace(loop, {Variable(role, loop.number): self.sizes[loop]})

    def reshape(self, indices: Sequence[Index], start: Shape, goal: Shape) -> Indices | None:
        """Where the element at `indices` of the shape `start` lies in `goal`. None if that would divide."""
        if start == goal:
            return self.resolve(indices)
        before, after = cuts_of(start), cuts_of(goal)
        shared = [cut for cut in dict.fromkeys(before) if cut in after]
        if shared[0] != before[0] or before[0] != after[0]:
            return None
        found = [ZERO] * len(goal)
        for outer, inner in pairwise(shared):
            old, new = (
                [dim for dim in range(cuts.index(outer), cuts.index(inner)) if shape[dim] != ONE]
                for cuts, shape in ((before, start), (after, goal))
            )
            position = linearize([indices[dim] for dim in old], [start[dim] for dim in old])
            if (parts := self.delinearize(position, tuple(goal[dim] for dim in new))) is None:
                return None
            for dim, part in zip(new, parts, strict=True):
                found[dim] = part
        return self.resolve(found)

    def delinearize(self, position: Index, shape: Shape) -> Indices | None:
        parts = []
        for size in reversed(shape[1:]):
            self._cut(position, Index.of(size))
            (position,) = self.resolve([position])
            each = [Index((product,)) for product in position.products]
            inner = sum((x for x in each if x.over(size) is None), ZERO)
            if size.static:
                inner += inner.constant % size.static - inner.constant
            outer = (position - inner).over(size)
            if outer is None or not is_within(inner, Index.of(size), self.sizes):
                return None
            parts.append(inner)
            position = outer
        return self.resolve([position, *reversed(parts)][: len(shape)])

    def _cut(self, position: Index, cut: Index) -> None:
        """Splits the loop that steps across `cut`."""
        (position,) = self.resolve([position])
        for loop in position.loops:
            stride = position.stride(loop)
            inner = cut.over(stride) if len(stride.products) == 1 and stride.typical > 0 else None
            outer = inner and self.sizes[loop].over(inner)
            if inner and outer and 1 not in (inner.static, outer.static):
                self._replace(loop, {Variable(loop.role, next(self._numbers)): x for x in (outer, inner)})

    def _replace(self, loop: Variable, parts: dict[Variable, Index]) -> None:
        change = {loop: linearize(parts, list(parts.values()))}
        self.splits = {old: new.substitute(change) for old, new in self.splits.items()} | change
        self.sizes = {
            new: size
            for old, old_size in self.sizes.items()
            for new, size in (parts.items() if old == loop else [(old, old_size)])
        }
