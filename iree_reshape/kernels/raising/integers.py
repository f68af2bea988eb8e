"""Finds a contraction of 8-bit numbers by its arithmetic, and has it use the CPU's integer dot products.

Scales move out of the sum, which is then exact:

    sum(float(a) * s * float(w) * t)    =>    float(sum(a * w)) * (s * t)

Here `a` and `w` are bytes less their zero points. Each is shifted into the range that the instruction takes:

    sum(a * w) = sum((a + p) * (w + q)) - p * sum(w) - q * sum(a + p)

That the instruction reads just `a + p` and `w + q` is shown by trying every byte, or the weight's own values.
"""

from typing import NamedTuple

import numpy as np

from iree_reshape.core.refusal import Refusal
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Role
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, apply, constant, convert
from iree_reshape.kernels.grouping.bodies import input_
from iree_reshape.kernels.raising.activations import Activation, Temporaries
from iree_reshape.kernels.raising.constants import BitsOf, EveryByte, evaluate, new_weight
from iree_reshape.kernels.raising.words import Words
from iree_reshape.targets.vector_units import Dot

_MOST = 255
"""No byte is further than this from a zero point that is a byte too."""
_ZERO, _BYTE, _SIGN_BIT = constant(0, "i32"), input_(0, "i8"), -128


class Raised(NamedTuple):
    group: Group
    moves_scales: bool = False


class _Weight(NamedTuple):
    """The words of `w + q`; and for each column, `q` and `sum(w)`."""

    words: KernelTerm
    shift: KernelTerm
    total: KernelTerm | None = None


def is_of_bytes(factor: KernelTerm) -> bool:
    return any(x.type == "i8" and x.loops for x in terms.find("load", factor))


def raise_integers(
    group: Group,
    factor: KernelTerm,
    weight: KernelTerm,
    dots: list[Dot],
    bits_of: BitsOf,
    temporaries: Temporaries,
) -> Raised | Refusal:
    """`group` sums the products of `factor` and `weight`."""
    (total,), summed = group.find("reduce"), group.loops_of(Role.REDUCTION)
    (left, left_scale), (right, right_scale) = _unscaled(factor), _unscaled(weight)
    if right is None:
        return Refusal("its weight's scale varies along k")
    if left is None:
        return Refusal("its input is not bytes times one scale for each row")
    if (activation := Activation.of(left)) is None:
        return Refusal("its input has more than one zero point")
    if not _is_small(activation.function, activation.padding):
        return Refusal("its input, less its zero point, may need more than 9 bits")
    steps = group.size_of(summed).static
    if steps is None or (total.type != "i32" and steps * _MOST * _MOST >= 2**31):
        return Refusal("its sums may not fit in 32 bits")
    if not summed or not right.loops >= set(summed):
        return Refusal("its weight does not vary along k")
    for dot in dots:
        found = _with_dot(group, activation, right, dot, bits_of, temporaries)
        if isinstance(found, Refusal):
            return found
        if found:
            scales = [x for x in (left_scale, right_scale) if x]
            raised = found[0].replacing({total: _scaled(found[1], total.type, scales)})
            return Raised(raised, moves_scales=terms.is_float(total.type))
    return Refusal("its zero point varies along k")


def _scaled(total: KernelTerm, type_: str, scales: list[KernelTerm]) -> KernelTerm:
    value = KernelTerm("sitofp", type_, [total]) if terms.is_float(type_) else convert(total, type_)
    return apply("mulf", value, apply("mulf", *scales) if scales[1:] else scales[0]) if scales else value


def _is_small(*integers: KernelTerm) -> bool:
    tables = (EveryByte(x).values(x) for x in integers)
    return all(x is not None and int(x.min()) >= -_MOST and int(x.max()) <= _MOST for x in tables)


def _unscaled(term: KernelTerm) -> tuple[KernelTerm | None, KernelTerm | None]:
    """The integer that it is made from, and the scale of that, which is the same all along the sum."""
    if term.op == "select" and term.operands[0].op == "inside":
        (inner, scale), (padding, other_scale) = map(_unscaled, term.operands[1:])
        if inner and padding and (scale is other_scale or padding is _ZERO):
            return apply("select", term.operands[0], inner, convert(padding, inner.type)), scale
        return None, None
    if not terms.is_float(term.type):
        return term, None
    if term.op == "constant" and abs(term.data) <= _MOST and term.data == int(term.data):
        return constant(term.data, "i32"), None
    if term.type != "f32":
        return None, None
    if term.op == "sitofp":
        return term.operands[0], None
    if term.op == "uitofp" and BITS[term.operands[0].type] < 32:
        return KernelTerm("extui", "i32", term.operands), None
    if term.op == "subf":
        (first, first_scale), (second, second_scale) = map(_unscaled, term.operands)
        if first and second and _is_small(first, second) and not (first_scale or second_scale):
            return apply("subi", convert(first, "i32"), convert(second, "i32")), None
    for scaled, scale in (term.operands, term.operands[::-1]) if term.op == "mulf" else ():
        is_fixed = all(x.role is Role.PARALLEL for x in scale.loops)
        if is_fixed and (found := _unscaled(scaled))[0] and not found[1]:
            return found[0], scale
    return None, None


def _with_dot(
    group: Group,
    activation: Activation,
    right: KernelTerm,
    dot: Dot,
    bits_of: BitsOf,
    temporaries: Temporaries,
) -> tuple[Group, KernelTerm] | Refusal | None:
    """The group, whose innermost loop now counts words, and the sum. None if the numbers don't fit `dot`."""
    if not (found := _shifted_activation(activation, dot)):
        return None
    activation, offset = found
    is_in_file = all(bits_of(x.data) is not None for x in terms.find("load", right))
    words = Words(group, activation, right, dot, may_fill=is_in_file)
    values = evaluate(right, {x: group.sizes[x] for x in words.loops}, bits_of) if is_in_file else None
    if values is not None and max(-int(values.min()), int(values.max())) > _MOST:
        return Refusal("its weight is wider than 8 bits")
    if values is not None:
        weight = _known_weight(values, words, dot)
    else:
        weight = None if is_in_file or dot.pairs_with else _unknown_weight(right, words)
    if weight is None or (offset is not _ZERO and weight.total is None):
        return None
    left = words.of_activation(activation, temporaries)
    total = words.sum(left, weight.words)
    if weight.total and offset is not _ZERO:
        total = apply("subi", total, apply("muli", offset, weight.total))
    if weight.shift is not _ZERO:
        summed = [x for x in words.loops if x.role is Role.REDUCTION]
        ones = words.of_values(np.ones([group.typical([x]) for x in summed], np.int8), summed)
        sums = temporaries.computed(words.sum(left, ones), words.group)
        total = apply("subi", total, apply("muli", sums, weight.shift))
    return words.group, total


def _shifted_activation(activation: Activation, dot: Dot) -> tuple[Activation, KernelTerm] | None:
    """`a + p` in the dot product's left type, and `p`."""
    function, padding = convert(activation.function, "i32"), convert(activation.padding, "i32")
    if dot.left_type == "i16":
        return activation._replace(function=convert(function, "i16"), padding=convert(padding, "i16")), _ZERO
    extension = "extsi" if dot.lowest else "extui"
    if activation.load.type != "i8" or not (found := _as_byte(function, extension)):
        return None
    flips, offset = found
    shifted = apply("addi", padding, offset)
    stored = convert(shifted, "i8")
    if activation.bounds and not EveryByte(shifted).are_equal(
        KernelTerm(extension, "i32", [stored]), shifted
    ):
        return None
    return activation._replace(function=_flipped(flips), padding=stored), offset


def _flipped(flips: int) -> KernelTerm:
    return apply("xori", _BYTE, constant(flips, "i8")) if flips else _BYTE


def _as_byte(integer: KernelTerm, extension: str) -> tuple[int, KernelTerm] | None:
    """The bits to flip in its byte, which once extended is then `integer` plus an offset; and the offset."""
    every = EveryByte(integer)
    for flips in (0, _SIGN_BIT):
        difference = apply("subi", KernelTerm(extension, "i32", [_flipped(flips)]), integer)
        offset = terms.replace(difference, {_BYTE: constant(0, "i8")})
        if every.are_equal(difference, offset):
            return flips, _ZERO if every.are_equal(offset, _ZERO) else offset
    return None


def _unknown_weight(integer: KernelTerm, words: Words) -> _Weight | None:
    """A parameter, an argument or another activation. Its sums are not known."""
    varying = [x for x in terms.find("load", integer) if any(y.role is Role.REDUCTION for y in x.loops)]
    if len(varying) != 1 or varying[0].type != "i8":
        return None
    function = terms.replace(integer, {varying[0]: _BYTE})
    found = _as_byte(convert(function, "i32"), "extsi") if _is_small(function) else None
    return found and _Weight(words.of_load(varying[0], flips=found[0]), found[1])


def _known_weight(values: np.ndarray, words: Words, dot: Dot) -> _Weight | None:
    """Each column is shifted into the range of a signed byte, unless all lie there."""
    columns = [x for x in words.loops if x.role is Role.PARALLEL]
    summed = tuple(range(len(columns), values.ndim))
    low, high = (ends(values, summed, keepdims=True).astype(np.int32) for ends in (np.min, np.max))
    for shifts in np.zeros_like(low), -((low + high + 1) // 2):
        if (low + shifts).min() < -128 or (high + shifts).max() > 127:
            continue
        codes = (values + shifts).astype(np.int8)
        if not (dot.pairs_with and words.steps > 1 and _saturates(words.filled(codes))):
            return _Weight(
                words.of_values(codes, words.loops),
                new_weight(shifts.squeeze(summed), columns) if shifts.any() else _ZERO,
                new_weight(values.sum(summed).astype(np.int32), columns),
            )
    return None


def _saturates(codes: np.ndarray) -> bool:
    """Whether two neighbouring products can exceed 16 bits."""
    pairs = codes.reshape(-1, 2).astype(np.int16)
    return max(int((sign * pairs).clip(0).sum(1).max()) for sign in (1, -1)) * _MOST >= 2**15
