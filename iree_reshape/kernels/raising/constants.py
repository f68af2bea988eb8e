"""Computes integer terms at build time, where all that they read are weights in the file."""

import operator
from collections.abc import Callable, Mapping, Sequence
from math import prod

import numpy as np

from iree_reshape.core.graph import Element, Tensor
from iree_reshape.core.size import Size
from iree_reshape.kernels.formula.index import Index, Variable, is_within, linearize
from iree_reshape.kernels.formula.terms import BITS, Term, is_float, load, walk

BitsOf = Callable[[Tensor], np.ndarray | None]
"""The elements of a weight that the file holds, flat."""

_OPERATORS = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul, "andi": operator.and_,
    "ori": operator.or_, "xori": operator.xor, "shli": operator.lshift, "shrsi": operator.rshift,
}  # fmt: skip


def evaluate(root: Term, loops: Mapping[Variable, Index], bits_of: BitsOf) -> np.ndarray | None:
    """With an axis for each of `loops`, as signed integers."""
    sizes = [size.static or 0 for size in loops.values()]
    values: dict[Term, np.ndarray] = {}
    for term in walk(root):
        if is_float(term.type) or term.type == "i1" or not prod(sizes):
            return None
        signed, operands = np.dtype(f"int{BITS[term.type]}"), [values[x] for x in term.operands]
        if term.op == "load":
            value = _strided(term, loops, bits_of)
        elif term.op == "constant":
            value = np.array(term.data)
        elif term.op in ("extui", "shrui"):
            unsigned = [x.view(f"u{x.itemsize}") for x in operands]
            value = unsigned[0] >> unsigned[1] if term.op == "shrui" else unsigned[0]
        elif term.op in ("extsi", "trunci"):
            value = operands[0]
        else:
            value = _OPERATORS[term.op](*operands) if term.op in _OPERATORS else None
        if value is None:
            return None
        values[term] = np.asarray(value).astype(signed, copy=False)
    return np.broadcast_to(values[root], sizes)


def _strided(weight: Term, loops: Mapping[Variable, Index], bits_of: BitsOf) -> np.ndarray | None:
    bits, index = bits_of(weight.data), linearize(weight.indices, weight.data.shape[: len(weight.indices)])
    if (
        bits is None
        or not index.variables <= loops.keys()
        or not is_within(index, Index.of(bits.size), loops)
    ):
        return None
    sizes = [size.typical if loop in index.variables else 1 for loop, size in loops.items()]
    strides = [index.stride(loop).typical * bits.itemsize for loop in loops]
    return np.lib.stride_tricks.as_strided(bits[index.constant :], sizes, strides)


def new_weight(array: np.ndarray, loops: Sequence[Variable]) -> Term:
    """A load of it, with an axis for each of `loops`. Its tensor's `value` is the array."""
    bits, shape = array.itemsize * 8, tuple(map(Size, array.shape))
    tensor = Tensor(np.ascontiguousarray(array).ravel(), shape, Element("signless", bits, name=f"i{bits}"))
    return load(tensor, tensor.element.name, [linearize(loops, shape)])


def bounds_of(term: Term) -> tuple[int, int]:
    """The lowest and highest value that an integer term can have, as a signed number."""
    lowest = -(1 << BITS[term.type] - 1)
    if term.op == "constant":
        return term.data, term.data
    if term.op in ("extsi", "extui") and term.operands[0].type != "i1":
        low, high = bounds_of(term.operands[0])
        return (low, high) if term.op == "extsi" or low >= 0 else (0, (1 << BITS[term.operands[0].type]) - 1)
    if term.op in ("subi", "trunci"):
        (low, high), (least, most) = *map(bounds_of, term.operands), *[(0, 0)] * (term.op == "trunci")
        if lowest <= low - most and high - least < -lowest:
            return low - most, high - least
    return lowest, -lowest - 1
