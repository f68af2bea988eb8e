"""Writes a function whose text does not depend on its dynamic sizes, so one build serves many of them."""

from math import prod

import numpy as np
from programs.builder import Builder
from programs.values import Dim, Scalar, tensor_type

from iree_reshape.check.snapshot.elements import parse_element

FLOATS = ("f32", "f16", "bf16", "f64")
INTEGERS = ("i32", "i8", "i16", "i64")
_EXACT_BITS = 22


class GroupBuilder(Builder):
    """`resize` picks the dynamic sizes, and `choose` all else."""

    def __init__(self, choose, resize):
        super().__init__(choose)
        self.dynamic_percent = choose.one_of((0, 0, 30, 70))
        self._resize, self._bits = resize, 4
        self.weights, self.resources = set(), []
        self.is_finite = False
        """No argument gets a NaN or an infinity."""
        self.is_valid = True

    def free(self, *sizes):
        """A dim with one of `sizes`. A dynamic one may also be 0 or 1, and a static one seldom."""
        if self.choose.chance(self.dynamic_percent):
            return Dim(self._resize(sizes), True)
        return Dim(0 if self.choose.between(0, 249) == 249 else self.choose.one_of(sizes))

    def scaled_dim(self, dim, times=1, plus=0, over=1):
        """The size `max(dim * times + plus, 0) // over`, as the program computes it."""
        size = max(dim.size * times + plus, 0) // over
        if not dim.dynamic or not dim.sources:
            return Dim(size, dim.dynamic)
        value = self.size(dim)
        steps = [("muli", times)] * (times != 1) + [("addi", plus)] * (plus != 0)
        for name, number in steps + [("maxsi", 0)] * (plus < 0) + [("divui", over)] * (over != 1):
            value = self.op(f"arith.{name} {value}, {self.op(f'arith.constant {number} : index')} : index")
        return Dim(size, True, (value,))

    def require(self, condition):
        """Dynamic sizes for which it does not hold are not tried."""
        self.is_valid &= condition

    def spend(self, bits):
        """Inputs are multiples of 1/8, so sums are exact in any order until their digits fill an f32."""
        self._bits += bits
        self.rounds |= self._bits > _EXACT_BITS

    def initialized(self, type_, value):
        """A global that an initializer sets."""
        symbol = f"@g{len(self._globals)}"
        self._globals.append(
            f"util.global private {symbol} : {type_}\n"
            f"util.initializer {{\n  %0 = arith.constant {value} : {type_}\n"
            f"  util.global.store %0, {symbol} : {type_}\n  util.return\n}}\n"
        )
        return symbol

    def opaque_index(self, value):
        return self.parameter("index", value)

    def argument(self, dims, element, values=None):
        """`values` names a way to draw them: see `draw`."""
        dims, values = [Dim(dim.size, dim.dynamic) for dim in dims], values or "finite" * self.is_finite
        input_ = "".join(f"{dim.size}x" for dim in dims) + element + (f"={values}" if values else "")
        return self.offer(self.parameter(tensor_type(dims, element), input_), dims, element)

    def number(self, element, value=None):
        if element not in FLOATS:
            return super().number(element, value)
        value = self.choose.between(0, 3) if value is None else value
        bits = parse_element(element).cast(value)
        return Scalar(self.constant(f"0x{int(bits.view(f'u{bits.itemsize}')):X}", element), element)


def draw(random, shape, element, style=None, special=False):
    """Integers often have the extreme values of their type. With `special`, a few floats are not finite."""
    type_ = parse_element(element)
    if style in ("causal", "ragged", "scattered"):
        seen = _seen(random, shape, style)
        if type_.kind == "int":
            return type_.cast(seen)
        hidden = random.choice([-np.inf, np.finfo(np.float32).min])
        with np.errstate(over="ignore"):
            return type_.cast(np.where(seen, random.integers(-1, 1, shape) * random.integers(2), hidden))
    if type_.kind == "int":
        low, high = (0, 1) if element == "i1" else (-(1 << type_.bits - 1), (1 << type_.bits - 1) - 1)
        extremes = random.choice([low, high, -1][random.integers(3) :], shape)
        is_extreme = random.random(shape) < random.choice([0.1, 0.1, 1])
        return type_.cast(np.where(is_extreme, extremes, random.integers(low, high, shape, endpoint=True)))
    values = np.array(random.integers(-8, 9, shape) / 8)
    if special and style != "finite" and prod(shape) and random.random() < 0.6:
        places = random.integers(prod(shape), size=2)
        values.flat[places] = random.choice([np.nan, np.inf, -np.inf], 2)
    return type_.cast(values)


def _seen(random, shape, style):
    """A mask whose last dim is the keys'. Some rows may see nothing."""
    keys, rows = np.arange(shape[-1]), (*shape[:-1], 1)
    if style == "causal" and len(shape) > 1:
        return np.broadcast_to(np.tri(*shape[-2:], random.integers(-2, 3), bool), shape)
    if style == "scattered":
        return (random.random(shape) < 0.5) & (random.random(rows) < 0.9)
    # Padding at the start, or at the end.
    return (keys < random.integers(shape[-1] + 1) - random.integers(3, size=rows)) ^ (random.random() < 0.4)
