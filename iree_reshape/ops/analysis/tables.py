"""A small tensor as scalars. Indices or shapes that don't fit raise KeyError or ValueError."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.building.scalars import Constant, Scalar, Unknown, choose

MAX_ELEMENTS = 32
"""For a tensor, and for the iterations of an op. A shape has far fewer."""
NOT_SMALL = Refusal(f"it works on more than {MAX_ELEMENTS} elements, or on types but i1, i32, i64 and index")
_NO_ELEMENTS = Refusal("it reads a tensor that has no elements")

Index = tuple[int, ...]


class Table(NamedTuple):
    shape: Index
    elements: dict[Index, Scalar]
    """In row-major order."""


class Refused(Exception):
    """Its argument is the `Refusal`."""


def indices(shape: Sequence[int]) -> Iterator[Index]:
    if prod(shape) > MAX_ELEMENTS:
        raise Refused(NOT_SMALL)
    return product(*map(range, shape)) if all(size > 0 for size in shape) else iter(())


def tabulate(shape: Sequence[int], element: Callable[[Index], Scalar]) -> Table:
    return Table(tuple(shape), {index: element(index) for index in indices(shape)})


def from_list(shape: Sequence[int], elements: Sequence[Scalar]) -> Table:
    return Table(tuple(shape), dict(zip(indices(shape), elements, strict=True)))


def updated(table: Table, where: Sequence[Index], elements: Sequence[Scalar]) -> Table:
    # An index that is out of bounds makes the list too long.
    return from_list(table.shape, [*(table.elements | dict(zip(where, elements, strict=True))).values()])


def concat(pieces: Sequence[Table], dim: int) -> Table:
    elements: dict[Index, Scalar] = {}
    start = 0
    for piece in pieces:
        elements |= {(*i[:dim], start + i[dim], *i[dim + 1 :]): x for i, x in piece.elements.items()}
        start += piece.shape[dim]
    return tabulate((*pieces[0].shape[:dim], start, *pieces[0].shape[dim + 1 :]), elements.__getitem__)


def pick(table: Table, index: Sequence[Scalar], anchor: ir.Operation) -> Scalar:
    """An entry of `index` that is no constant takes a chain of selects."""

    def below(prefix: Index) -> Scalar:
        dim = len(prefix)
        if dim == len(index):
            return table.elements[prefix]
        return choose(index[dim], [below((*prefix, i)) for i in range(table.shape[dim])], anchor)

    return below(()) if table.elements else Unknown(anchor, _NO_ELEMENTS)


def gather(anchor: ir.Operation, dims: Sequence[int], table: Table, lookups: Table, init: Table) -> Table:
    """The last dim of `lookups` has an entry for each of the table's `dims`; it may be left out for one."""
    batch = len(init.shape) - (len(table.shape) - len(dims))

    def element(at: Index) -> Scalar:
        entries = [x for where, x in lookups.elements.items() if where[:batch] == at[:batch]]
        picked = dict(zip(dims, entries, strict=True))
        inside = [Constant(number, ir.IndexType.get()) for number in at[batch:]]
        return pick(table, [*(picked[dim] for dim in range(len(dims))), *inside], anchor)

    return tabulate(init.shape, element)
