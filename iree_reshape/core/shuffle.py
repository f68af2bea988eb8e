"""A reshape followed by a transpose: what a pack or an unpack without padding does to its elements."""

from typing import NamedTuple

from iree_reshape.core.nest import Dims
from iree_reshape.core.reassociation import reassociation
from iree_reshape.core.size import ONE, Shape, cuts_of, shape_from_cuts


class Shuffle(NamedTuple):
    """Views a tensor in `shape`, and makes dim `order[i]` dim `i`."""

    shape: Shape
    order: Dims

    @property
    def result(self) -> Shape:
        return tuple(self.shape[dim] for dim in self.order)

    @property
    def moves_nothing(self) -> bool:
        order = self.without_units().order
        return list(order) == sorted(order)

    def without_units(self) -> "Shuffle":
        kept = [dim for dim, size in enumerate(self.shape) if size != ONE]
        order = tuple(kept.index(dim) for dim in self.order if dim in kept)
        return Shuffle(tuple(self.shape[dim] for dim in kept), order)

    def inverse(self) -> "Shuffle":
        return Shuffle(self.result, tuple(map(self.order.index, range(len(self.order)))))

    def then(self, other: "Shuffle") -> "Shuffle | None":
        """Both as one. None if they split the tensor between them in ways that cross, as 2x3 and 3x2 do."""
        first, second = self.without_units(), other.without_units()
        between = shape_from_cuts({*cuts_of(first.result), *cuts_of(second.shape)})
        if between is None:
            return None
        written, read = reassociation(between, first.result), reassociation(between, second.shape)
        if written is None or read is None:
            return None
        # The dims of `between`, in the order that the source and the result have them.
        source = [dim for place in first.inverse().order for dim in written[place]]
        result = [dim for place in second.order for dim in read[place]]
        return Shuffle(tuple(between[dim] for dim in source), tuple(map(source.index, result)))
