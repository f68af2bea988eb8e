"""All that one kernel computes. Groups that are alike are equal, so the layers of a model share a kernel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from math import prod
from typing import Literal, NamedTuple

from iree_reshape.core.nest import Dims
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.index import ZERO, Index, Role, Variable, linearize, product_of
from iree_reshape.kernels.formula.terms import KernelTerm, find, substitute, walk

GroupKind = Literal["contraction", "attention", "rows", "running sum", "top-k", "concat", "elementwise"]
"""A convolution and a pooling count as contractions."""


class Packing(NamedTuple):
    """A weight in panels. It is read as `dims`, and `dims[columns]` is cut into pieces that become the last.

    A 384x1536 weight in panels of 16 has the `dims` ((1536, 1), (384, 1536)), and becomes 96x384x16.
    """

    offset: int
    dims: tuple[tuple[int, int], ...]
    """The size of each, and its stride in the weight."""
    columns: int
    width: int
    element: str
    """The type as which it is read, which may be a word of several of its own elements."""

    @property
    def shape(self) -> list[int]:
        sizes = [size for size, _ in self.dims]
        sizes[self.columns] = -(-sizes[self.columns] // self.width)
        return [*sizes, self.width]


class Buffer(NamedTuple):
    """A tensor that a kernel reads or writes."""

    number: int
    is_ours: bool = False
    """Only kernels use it, and it is a weight or the kernel's own result. So its layout may be chosen."""
    shape: tuple[Index, ...] = ()
    packing: Packing | None = None
    summed_dims: Dims = ()
    """Of a result: those that a later contraction sums over. It reads them best if they lie last."""


@dataclass(frozen=True)
class Group:
    """Each load has one index, into its whole buffer. So has each store, once it is `laid_out`."""

    kind: GroupKind
    loops: tuple[tuple[Variable, Index], ...]
    """With their sizes, from the outermost in."""
    stores: tuple[KernelTerm, ...]

    @cached_property
    def sizes(self) -> Mapping[Variable, Index]:
        return dict(self.loops)

    def loops_of(self, role: Role) -> list[Variable]:
        return [loop for loop in self.sizes if loop.role is role]

    def size_of(self, loops: Iterable[Variable]) -> Index:
        return product_of(self.sizes[loop] for loop in loops)

    def typical(self, loops: Iterable[Variable]) -> int:
        return prod(max(self.sizes[loop].typical, 1) for loop in loops)

    def find(self, op: str) -> list[KernelTerm]:
        return find(op, *self.stores)

    @cached_property
    def symbols(self) -> list[Variable]:
        """The dynamic sizes that its kernel takes."""
        indices = [*self.sizes.values(), *(index for term in walk(*self.stores) for index in term.indices)]
        return sorted({x for index in indices for x in index.variables if x.role is Role.SIZE})

    def laid_out(self, orders: Mapping[int, Dims]) -> "Group":
        """Each result that is in `orders`, by its number, has its dims in that order."""

        def flat(store: KernelTerm) -> KernelTerm:
            buffer = store.data
            order = orders.get(buffer.number, range(len(buffer.shape)))
            index = linearize([store.indices[dim] for dim in order], [buffer.shape[dim] for dim in order])
            return store.with_(indices=[index], data=Buffer(buffer.number))

        return replace(self, stores=tuple(map(flat, self.stores)))._merged()

    def replacing(self, replacements: Mapping[KernelTerm, KernelTerm]) -> "Group":
        return replace(self, stores=tuple(terms.replace(store, replacements) for store in self.stores))

    def _merged(self) -> "Group":
        """Two loops become one where all indices run through them in order. The inner one keeps its name."""
        indices = {index for term in walk(*self.stores) for index in term.indices}
        sizes, gone = dict(self.sizes), set()
        strides = {loop: [index.stride(loop) for index in indices] for loop in sizes}
        while pair := next(
            (
                (outer, inner)
                for outer, inner in permutations(sizes, 2)
                if outer.role is inner.role and strides[outer] == [x * sizes[inner] for x in strides[inner]]
            ),
            None,
        ):
            sizes[pair[1]] *= sizes.pop(pair[0])
            gone.add(pair[0])
        return Group(self.kind, tuple(sizes.items()), substitute(self.stores, dict.fromkeys(gone, ZERO)))
