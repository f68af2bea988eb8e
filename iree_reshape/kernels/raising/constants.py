"""Computes integer terms at build time: from the weights in the file, or for every byte that they can get."""

from collections.abc import Callable, Mapping, Sequence
from math import prod

import numpy as np

from iree_reshape.core.graph import Element, Tensor
from iree_reshape.core.size import Size
from iree_reshape.kernels.formula.index import Index, Variable, is_within, linearize
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, find, is_float, load
from iree_reshape.ops.arith import INTEGER_OPS

BitsOf = Callable[[Tensor], np.ndarray | None]
"""The elements of a weight that the file holds, flat."""

_ON_ARRAYS = (
    "addi",
    "subi",
    "muli",
    "andi",
    "ori",
    "xori",
    "shli",
    "shrsi",
    "shrui",
    "extsi",
    "extui",
    "trunci",
)
_BYTES = np.arange(-128, 128, dtype=np.int8)


def evaluate(root: KernelTerm, loops: Mapping[Variable, Index], bits_of: BitsOf) -> np.ndarray | None:
    """With an axis for each of `loops`, as signed integers."""
    sizes = [size.static or 0 for size in loops.values()]
    if not prod(sizes):
        return None
    value = _computed(root, {x: _strided(x, loops, bits_of) for x in find("load", root)})
    return None if value is None else np.broadcast_to(value, sizes)


class EveryByte:
    """Decides a claim about some terms by trying all values of their element and their zero point."""

    def __init__(self, *integers: KernelTerm) -> None:
        unknown = list(dict.fromkeys(x for integer in integers for x in _unknown_bytes(integer)))
        self._values = dict(zip(unknown, (_BYTES, _BYTES[:, None]), strict=False))

    def values(self, integer: KernelTerm) -> np.ndarray | None:
        """None if it depends on more than those two bytes."""
        return _computed(integer, dict(self._values))

    def are_equal(self, first: KernelTerm, second: KernelTerm) -> bool:
        ones, others = self.values(first), self.values(second)
        return ones is not None and others is not None and bool((ones == others).all())


def _unknown_bytes(term: KernelTerm) -> list[KernelTerm]:
    if term.type == "i8" and term.op != "constant" and (term.op == "input" or not find("input", term)):
        return [term]
    return [x for operand in term.operands for x in _unknown_bytes(operand)]


def _computed(term: KernelTerm, known: dict[KernelTerm, np.ndarray | None]) -> np.ndarray | None:
    if is_float(term.type) or term.type == "i1":
        return None
    if term not in known:
        operands = [x for operand in term.operands if (x := _computed(operand, known)) is not None]
        known[term] = _applied(term, operands) if len(operands) == len(term.operands) else None
    value = known[term]
    return None if value is None else np.asarray(value).astype(f"int{BITS[term.type]}", copy=False)


def _applied(term: KernelTerm, operands: list[np.ndarray]) -> np.ndarray | None:
    if term.op == "constant":
        return np.array(term.data)
    if term.op.endswith("ui"):
        operands = [x.view(f"u{x.itemsize}") for x in operands]
    with np.errstate(over="ignore"):
        return INTEGER_OPS[f"arith.{term.op}"].compute(*operands) if term.op in _ON_ARRAYS else None


def _strided(weight: KernelTerm, loops: Mapping[Variable, Index], bits_of: BitsOf) -> np.ndarray | None:
    bits, index = bits_of(weight.data), flat_index(weight)
    if (
        bits is None
        or not index.variables <= loops.keys()
        or not is_within(index, Index.of(bits.size), loops)
    ):
        return None
    sizes = [size.typical if loop in index.variables else 1 for loop, size in loops.items()]
    strides = [index.stride(loop).typical * bits.itemsize for loop in loops]
    return np.lib.stride_tricks.as_strided(bits[index.constant :], sizes, strides)


def flat_index(loaded: KernelTerm) -> Index:
    """Into the tensor in its plain layout."""
    return linearize(loaded.indices, loaded.data.shape[: len(loaded.indices)])


def new_weight(array: np.ndarray, loops: Sequence[Variable]) -> KernelTerm:
    """A load of it, with an axis for each of `loops`. Its tensor's `value` is the array."""
    bits, shape = array.itemsize * 8, tuple(map(Size, array.shape))
    tensor = Tensor(np.ascontiguousarray(array).ravel(), shape, Element("signless", bits, name=f"i{bits}"))
    return load(tensor, tensor.element.name, [linearize(loops, shape)])
