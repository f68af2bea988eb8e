"""Finds a contraction of 8-bit numbers by its arithmetic, and has it use the CPU's integer dot products.

Scales move out of the sum, which is then exact:

    sum(float(a) * s * float(w) * t)    =>    float(sum(a * w)) * (s * t)

Here `a` and `w` are bytes less their zero points. Each is shifted into the range that the instruction takes:

    sum(a * w) = sum((a + p) * (w + q)) - p * sum(w) - q * sum(a + p)
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iree_reshape.core.refusal import Refusal
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Index, Role, Variable
from iree_reshape.kernels.formula.terms import BITS, Term, apply, constant, convert
from iree_reshape.kernels.raising.activations import Activation, Converted, Temporaries
from iree_reshape.kernels.raising.constants import BitsOf, bounds_of, evaluate, new_weight
from iree_reshape.targets.vector_units import Dot

_MOST = 255
"""No byte is further than this from a zero point that is a byte too."""
_ZERO = constant(0, "i32")


class _Weight(NamedTuple):
    values: np.ndarray
    """With an axis for each of `loops`."""
    loops: list[Variable]
    """The parallel ones come first. The dot products run along the last."""

    @property
    def columns(self) -> list[Variable]:
        return [loop for loop in self.loops if loop.role is Role.PARALLEL]

    @property
    def summed_axes(self) -> tuple[int, ...]:
        return tuple(range(len(self.columns), len(self.loops)))


def is_of_bytes(factor: Term) -> bool:
    return any(x.type == "i8" and x.loops for x in terms.find("load", factor))


def raise_integers(
    group: Group, factor: Term, weight: Term, dots: tuple[Dot, ...], bits_of: BitsOf, temporaries: Temporaries
) -> Group | Refusal:
    """`group` sums the products of `factor` and `weight`."""
    (total,), activation, summed = group.find("reduce"), Activation.of(factor), group.loops_of(Role.REDUCTION)
    if activation is None:
        return Refusal("its input has more than one scale or zero point")
    (left, left_scale), (right, right_scale) = _unscaled(activation.function), _unscaled(weight)
    padding, steps = _unscaled(activation.padding)[0], group.size_of(summed).static
    if right is None:
        return Refusal("its weight's scale varies along k")
    if left is None or padding is None or not _is_small(left, padding):
        return Refusal("its input is not bytes times a scale")
    if steps is None or (total.type != "i32" and steps * _MOST * _MOST >= 2**31):
        return Refusal("its sums may not fit in 32 bits")
    if not summed or not weight.loops >= set(summed) or weight.loops <= activation.load.loops:
        return Refusal("no two of its results share an input, as in a depthwise convolution")
    index = Converted.for_(activation).place(activation.load.indices)
    inner = min(summed, key=lambda loop: abs(index.stride(loop).typical))
    loops = sorted(weight.loops, key=lambda loop: (loop == inner, loop))
    values = evaluate(right, {loop: group.sizes[loop] for loop in loops}, bits_of)
    if values is None:
        return Refusal("its weight is not in the file")
    if max(-int(values.min()), int(values.max())) > _MOST:
        return Refusal("its weight is wider than 8 bits")
    activation = activation._replace(function=convert(left, "i32"), padding=convert(padding, "i32"))
    refusal = Refusal("its zero point varies along k")
    for dot in dots:
        raised = _with_dot(group, activation, _Weight(values, loops), dot, temporaries)
        if isinstance(raised, tuple):
            scales = [x for x in (left_scale, right_scale) if x]
            return raised[0].replacing({total: _scaled(raised[1], total.type, scales)})
        refusal = raised or refusal
    return refusal


def _scaled(total: Term, type_: str, scales: list[Term]) -> Term:
    value = Term("sitofp", type_, [total]) if terms.is_float(type_) else convert(total, type_)
    return apply("mulf", value, apply("mulf", *scales) if scales[1:] else scales[0]) if scales else value


def _is_small(*integers: Term) -> bool:
    return all(abs(bound) <= _MOST for integer in integers for bound in bounds_of(integer))


def _unscaled(term: Term) -> tuple[Term | None, Term | None]:
    """The integer that it is made from, and the scale of that, which is the same all along the sum."""
    if not terms.is_float(term.type):
        return term, None
    if term.op == "constant" and abs(term.data) <= _MOST and term.data == int(term.data):
        return constant(term.data, "i32"), None
    if term.type != "f32":
        return None, None
    if term.op == "sitofp":
        return term.operands[0], None
    if term.op == "uitofp" and BITS[term.operands[0].type] < 32:
        return Term("extui", "i32", term.operands), None
    if term.op == "subf":
        (first, first_scale), (second, second_scale) = map(_unscaled, term.operands)
        if first and second and _is_small(first, second) and not (first_scale or second_scale):
            return apply("subi", convert(first, "i32"), convert(second, "i32")), None
    for scaled, scale in (term.operands, term.operands[::-1]) if term.op == "mulf" else ():
        is_fixed = not terms.find("input", scale) and all(x.role is Role.PARALLEL for x in scale.loops)
        if is_fixed and (found := _unscaled(scaled))[0] and not found[1]:
            return found[0], scale
    return None, None


def _with_dot(
    group: Group, activation: Activation, weight: _Weight, dot: Dot, temporaries: Temporaries
) -> tuple[Group, Term] | Refusal | None:
    """The group, whose innermost loop now counts words, and the sum. None if the numbers don't fit `dot`."""
    inner, size = weight.loops[-1], weight.values.shape[-1]
    offset, shifts = _offset(activation.function, dot), _shifts(weight, dot)
    if offset is None or shifts is None:
        return None

    def stored(term: Term) -> Term:
        return convert(apply("addi", term, offset), dot.left_type)

    converted = Converted.for_(activation._replace(function=stored(activation.function)), dot.steps)
    index = converted.place(activation.load.indices)
    first = index.without([inner]).over(dot.steps)
    # What lies behind the last channel meets weights of 0.
    is_whole = not size % dot.steps or converted.source_shape[converted.order[-1]].static == size
    is_padded = any(inner in x.loops for x, _ in activation.bounds)
    if first is None or index.stride(inner).static != 1 or not is_whole or is_padded:
        return Refusal("its channels don't come in whole groups for the CPU's dot product")
    group = replace(group, loops=tuple({**group.sizes, inner: Index.of(-(-size // dot.steps))}.items()))
    in_each_step = constant(sum(1 << shift for shift in range(0, 32, 32 // dot.steps)), "i32")
    padding = apply("muli", Term("extui", "i32", [stored(activation.padding)]), in_each_step)
    words = terms.load(temporaries.converted(converted), "i32", [first + inner])
    left = terms.pad(words, padding, activation.bounds)

    def dot_with(codes: np.ndarray, loops: list[Variable]) -> Term:
        right = new_weight(_in_steps(codes, dot).view(f"<i{dot.steps}"), loops)
        return terms.reduce("addi", Term("dot", "i32", [left, right], data=dot))

    def less(total: Term, factor: Term, per_column: np.ndarray) -> Term:
        others = new_weight(per_column.astype(np.int32), weight.columns)
        return apply("subi", total, apply("muli", factor, others))

    total = dot_with(weight.values + shifts, weight.loops)
    if offset is not _ZERO:
        total = less(total, offset, weight.values.sum(weight.summed_axes))
    if shifts.any():
        count = len(weight.columns)
        sums = dot_with(np.ones(weight.values.shape[count:]), weight.loops[count:])
        total = less(total, temporaries.computed(sums, group), shifts.squeeze(weight.summed_axes))
    return group, total


def _in_steps(codes: np.ndarray, dot: Dot) -> np.ndarray:
    filling = [*[(0, 0)] * (codes.ndim - 1), (0, -codes.shape[-1] % dot.steps)]
    return np.ascontiguousarray(np.pad(codes.astype(np.int8), filling))


def _offset(integer: Term, dot: Dot) -> Term | None:
    """What brings the activation into the range of the dot product's left type."""
    if dot.left_type == "i16":
        return _ZERO
    raw, zero = integer.operands if integer.op == "subi" else (integer, _ZERO)
    low, high = bounds_of(raw)
    if high - low > _MOST or terms.find("input", zero):
        return None
    return zero if low == dot.lowest else apply("addi", zero, constant(dot.lowest - low, "i32"))


def _shifts(weight: _Weight, dot: Dot) -> np.ndarray | None:
    """What brings each column of the weight into the range of a signed byte. Zeros, if they will do."""
    low, high = (
        ends(weight.values, weight.summed_axes, keepdims=True).astype(np.int32) for ends in (np.min, np.max)
    )
    for shifts in np.zeros_like(low), -((low + high + 1) // 2):
        if (
            (low + shifts).min() >= -128
            and (high + shifts).max() <= 127
            and not _saturates(weight.values + shifts, dot)
        ):
            return shifts
    return None


def _saturates(codes: np.ndarray, dot: Dot) -> bool:
    """Whether two neighbouring products can exceed 16 bits."""
    pairs = _in_steps(codes, dot).reshape(-1, 2).astype(np.int16) if dot.pairs_with else np.zeros((1, 2))
    return max(int((sign * pairs).clip(0).sum(1).max()) for sign in (1, -1)) * _MOST >= 2**15
