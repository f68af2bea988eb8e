"""Reads the factors of a contraction as words, each with as many steps of the sum as a dot product takes.

Before: reduce(muli(load(x[i, k]), load(w[k, j])))      for k < 384, of bytes
After:  reduce(dot(load(x'[i, k]), load(w'[j, k])))     for k < 96, of i32
"""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Index, Role, Variable
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, apply, constant
from iree_reshape.kernels.grouping.bodies import input_
from iree_reshape.kernels.raising.activations import Activation, Converted, Temporaries
from iree_reshape.kernels.raising.constants import flat_index, new_weight
from iree_reshape.targets.vector_units import Dot


class Words:
    """Where steps can't share a word, as in a depthwise convolution, each has its own, filled with zeros."""

    def __init__(
        self, group: Group, activation: Activation, weight: KernelTerm, dot: Dot, may_fill: bool
    ) -> None:
        """With `may_fill`, the last word may be filled with zeros of the weight."""
        self._dot, converted = dot, Converted.for_(activation, dot.steps)
        index = converted.place(activation.load.indices)
        self._inner = inner = min(group.loops_of(Role.REDUCTION), key=lambda x: abs(index.stride(x).typical))
        size, channels = group.sizes[inner], converted.source_shape[converted.order[-1]]
        shares_words = (
            index.stride(inner).static == 1
            and index.without([inner]).over(dot.steps) is not None
            and (size.over(dot.steps) is not None or (may_fill and channels.static == size.static))
            and not any(inner in x.loops for x, _ in activation.bounds)
            and not weight.loops <= activation.load.loops
        )
        self.steps = dot.steps if shares_words else 1
        count = size.over(self.steps) or Index.of(-(-size.typical // self.steps))
        self.group = replace(group, loops=tuple({**group.sizes, inner: count}.items()))
        self.loops = sorted(weight.loops, key=lambda loop: (loop == inner, loop))
        """The weight's. The parallel ones come first, and a word runs along the last."""

    def sum(self, left: KernelTerm, right: KernelTerm) -> KernelTerm:
        combiner, type_ = ("addf", "f32") if self._dot.is_float else ("addi", "i32")
        return terms.reduce(combiner, KernelTerm("dot", type_, [left, right], data=self._dot))

    def of_activation(self, activation: Activation, temporaries: Temporaries) -> KernelTerm:
        """Its function and its padding give the dot product's left type, the padding as an integer."""
        if self.steps == 1:
            element = terms.replace(activation.function, {input_(0, activation.load.type): activation.load})
            return _unsigned(terms.padded(element, activation.padding, list(activation.bounds)), "i32")
        converted = Converted.for_(activation, self.steps)
        words = self._load(temporaries.converted(converted), converted.place(activation.load.indices), "i32")
        assert words is not None
        return terms.pad(words, _joined([activation.padding] * self.steps, "i32"), activation.bounds)

    def of_values(self, values: np.ndarray, loops: list[Variable]) -> KernelTerm:
        """A new weight. `values` are of the dot product's right type, with an axis for each of `loops`."""
        words = self.filled(values).view(f"<i{self.steps * values.itemsize}")
        return _unsigned(new_weight(words, loops), self._dot.right_word)

    def filled(self, values: np.ndarray) -> np.ndarray:
        if missing := -values.shape[-1] % self.steps:
            values = np.pad(values, [*[(0, 0)] * (values.ndim - 1), (0, missing)])
        return np.ascontiguousarray(values)

    def of_load(self, loaded: KernelTerm, flips: int = 0) -> KernelTerm:
        """A weight that is read where it lies. Each element is xor'ed with `flips`."""
        word, element = self._dot.right_word, f"i{BITS[loaded.type]}"
        words = self._load(loaded.data, flat_index(loaded), word) if self.steps > 1 else None
        if words is None:
            places = ({self._inner: Index.of(self._inner) * self.steps + x} for x in range(self.steps))
            each = ([index.substitute(place) for index in loaded.indices] for place in places)
            words = _joined([terms.load(loaded.data, element, indices) for indices in each], word)
        return (
            apply("xori", words, _joined([constant(flips, element)] * self.steps, word)) if flips else words
        )

    def _load(self, tensor: object, index: Index, word: str) -> KernelTerm | None:
        """None unless the steps lie side by side."""
        first = index.without([self._inner]).over(self.steps)
        is_run = first is not None and index.stride(self._inner).static == 1
        return terms.load(tensor, word, [first + self._inner]) if first and is_run else None


def _unsigned(term: KernelTerm, type_: str) -> KernelTerm:
    return term if term.type == type_ else KernelTerm("extui", type_, [term])


def _joined(parts: list[KernelTerm], word: str) -> KernelTerm:
    first, *others = (_unsigned(x, word) for x in parts)
    shifted = (apply("shli", x, constant(n * BITS[parts[0].type], word)) for n, x in enumerate(others, 1))
    return reduce(partial(apply, "ori"), shifted, first)
