"""Recognizes what a linalg body does with its outputs' old values, so that reductions run all at once.

Sums and products of floats accumulate in double precision and round once. So splitting, merging or
permuting their loops almost never changes a bit.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from iree_reshape.check.evaluator.rounding import squared
from iree_reshape.check.evaluator.semantics import loops
from iree_reshape.check.evaluator.semantics.loops import Chunk
from iree_reshape.check.evaluator.semantics.scalars import FORMULAS
from iree_reshape.check.snapshot.affine import AffineMap
from iree_reshape.check.snapshot.elements import Array, ElementType
from iree_reshape.check.snapshot.program import Block, Op

_SUMS = ("arith.addf", "complex.add")
ROUNDING_OPS = (*_SUMS, "arith.mulf", "complex.mul")
_EXTREMES = tuple(
    f"arith.{which}{kind}" for which in ("max", "min") for kind in ("si", "ui", "imumf", "numf")
)
_COMMUTATIVE = (
    *ROUNDING_OPS,
    *_EXTREMES,
    "arith.addi",
    "arith.muli",
    "arith.andi",
    "arith.ori",
    "arith.xori",
)
_SUBTRACTIONS = {"arith.subf": "arith.addf", "arith.subi": "arith.addi", "complex.sub": "complex.add"}


@dataclass(eq=False)
class Reduced:
    """One result while it is computed."""

    tensor: Array
    map: AffineMap
    element: ElementType
    revisiting: set[int]  # The loops along which several iterations address one element.
    old: int | None  # The body's argument for the old value, if the body uses it.
    yielded: int
    squares: Array = None  # In a run that adds rounding errors, the sum of the squares of the terms.

    @property
    def recurs(self) -> bool:
        """Whether iterations that address one element must run in order, unless a fold matches."""
        return bool(self.revisiting) and (self.old is not None or self.map.loops is None)

    @property
    def is_plain_reduction(self) -> bool:
        return self.old is not None and bool(self.revisiting) and self.revisiting.isdisjoint(self.map.inputs)

    @property
    def accumulates_floats(self) -> bool:
        """Also true if the reduced loops have size 1, as a rewrite may pad them."""
        reduces = bool(self.revisiting) or len(self.map.inputs) < self.map.input_count
        return reduces and self.old is not None and self.element.kind != "int"

    def read(self, chunk: Chunk) -> Array:
        return loops.read(self.tensor, self.map, chunk)

    def write(self, chunk: Chunk, values: Array) -> None:
        loops.write(self.tensor, self.map, chunk, values)

    def full_shape(self, chunk: Chunk, *arrays: Array) -> tuple[int, ...]:
        """The arrays' common shape, at full size along the reduced loops: a sum of n ones is n."""
        reduced = tuple(len(span) if loop in self.revisiting else 1 for loop, span in enumerate(chunk))
        return np.broadcast_shapes(reduced, *(array.shape for array in arrays))


class BodyUses:
    def __init__(self, body: Block) -> None:
        self.body = body
        self.definers = {result: op for op in body.ops for result in op.results}
        self.users: dict[int | None, list[Op]] = defaultdict(list)
        for op in (*body.ops, body.terminator):
            for inner in op.walk():
                for value in inner.operands:
                    self.users[value].append(op)

    def only_user(self, value: int | None) -> Op | None:
        return self.users[value][0] if len(self.users[value]) == 1 else None

    def dependents(self, value: int | None) -> set[Op]:
        found = set(self.users[value])
        for op in self.body.ops:
            if op in found:
                found.update(user for result in op.results for user in self.users[result])
        return found

    def without(self, ops: Collection[Op], yielded: list[int]) -> Block:
        return Block(self.body.arguments, [op for op in self.body.ops if op not in ops], Op("", yielded))


@dataclass
class Fold:
    """`old ∘ term ∘ term ...` for one commutative ∘. A term of a sum may be negated, or be a product."""

    combiner: str = ""
    terms: list[tuple[int, list[int]]] = field(default_factory=list)  # Each is a sign and factors.
    ops: list[Op] = field(default_factory=list)  # The body's ops that the fold replaces.

    @property
    def inputs(self) -> list[int]:
        return [factor for _, factors in self.terms for factor in factors]

    @property
    def rounds(self) -> bool:
        return self.combiner in ROUNDING_OPS

    @property
    def is_contraction(self) -> bool:
        return all(len(factors) == 2 for _, factors in self.terms)

    def apply(self, output: Reduced, chunk: Chunk, values: dict[int, Array]) -> Array:
        total, axes = output.read(chunk), tuple(sorted(output.revisiting))
        for sign, factors in self.terms:
            arrays = [values[factor].reshape(values[factor].shape or [1] * len(chunk)) for factor in factors]
            shape = output.full_shape(chunk, *arrays)
            if len(arrays) == 2:
                repeats = math.prod(shape) // math.prod(np.broadcast_shapes(arrays[0].shape, arrays[1].shape))
                term = loops.contract(arrays[0], arrays[1], axes) * repeats
            else:
                term = np.broadcast_to(arrays[0], shape).astype(total.dtype)
                for axis in axes:
                    term = self._reduce(output.element, term, axis)
            if sign < 0 and term.dtype != bool:
                term = -term
            total = self.combine(output.element, total, term)
        return total

    def add_squares(self, output: Reduced, chunk: Chunk, values: dict[int, Array]) -> None:
        if self.combiner in _SUMS:
            fold = Fold("arith.addf", [(1, factors) for _, factors in self.terms])
            squares = replace(output, tensor=output.squares)
            squares.write(chunk, fold.apply(squares, chunk, {v: squared(values[v]) for v in self.inputs}))

    def combine(self, element: ElementType, left: Array, right: Array) -> Array:
        combined = FORMULAS[self.combiner](element, left, right)
        return combined if self.rounds else element.cast(combined)

    def _reduce(self, element: ElementType, values: Array, axis: int) -> Array:
        if self.combiner in _SUMS:
            return values.sum(axis, keepdims=True)
        while (size := values.shape[axis]) > 1:
            first, second, odd = np.split(values, [size // 2, size // 2 * 2], axis)
            values = np.concatenate([self.combine(element, first, second), odd], axis)
        return values


def match_fold(uses: BodyUses, output: Reduced) -> Fold | None:
    if output.old is None or not output.revisiting.isdisjoint(output.map.inputs):
        return None
    fold, total = Fold(), output.old
    while (op := uses.only_user(total)) is not uses.body.terminator:
        if op is None or op.regions:
            return None
        others = [operand for operand in op.operands if operand != total]
        if op.name in _COMMUTATIVE:
            combiner, sign = op.name, 1
        elif op.name in _SUBTRACTIONS and op.operands[0] == total:
            combiner, sign = _SUBTRACTIONS[op.name], -1
        elif op.name == "math.fma" and op.operands[2] == total:
            combiner, sign = "arith.addf", 1
        else:
            return None
        if fold.combiner not in ("", combiner):
            return None
        product = uses.definers.get(others[0]) if len(others) == 1 and uses.only_user(others[0]) else None
        if combiner == "arith.addf" and product is not None and product.name == "arith.mulf":
            others = product.operands
            fold.ops.append(product)
        fold.combiner, total = combiner, op.results[0]
        fold.terms.append((sign, others))
        fold.ops.append(op)
    return fold if fold.terms and total == output.yielded else None


@dataclass
class Argmax:
    """One output is a running maximum or minimum. Each other one is `select(test, new, old)`, where the
    test may read that running value."""

    extreme: Reduced
    fold: Fold
    selected: list[tuple[Reduced, Op]]  # Each with its arith.select.
    term_body: Block
    select_body: Block

    def scan(self, chunk: Chunk, values: dict[int, Array]) -> Array:
        """Stores the extreme, and returns what it was before each point."""
        output, (term,) = self.extreme, values.values()
        old = output.read(chunk)
        shape = output.full_shape(chunk, old, term)
        running = np.concatenate([self._rows(old), self._rows(np.broadcast_to(term, shape))], axis=-1)
        for distance in (2**power for power in range((running.shape[-1] - 1).bit_length())):
            running[..., distance:] = self.fold.combine(
                output.element, running[..., :-distance], running[..., distance:]
            )
        output.write(chunk, running[..., -1].reshape(old.shape))
        axes = sorted(output.revisiting)
        before = running[..., :-1].reshape(running.shape[:-1] + tuple(shape[axis] for axis in axes))
        return np.moveaxis(before, range(-len(axes), 0), axes)

    def select(self, chunk: Chunk, values: dict[int, Array]) -> None:
        for output, select in self.selected:
            test, if_true, if_false = select.operands
            takes, new = (values[test], if_true) if if_false == output.old else (~values[test], if_false)
            old = output.read(chunk)
            shape = output.full_shape(chunk, old)
            takes, offers = (
                self._rows(np.broadcast_to(array, shape))[..., ::-1] for array in (takes, values[new])
            )
            last = np.take_along_axis(offers, takes.argmax(-1, keepdims=True), -1)
            output.write(chunk, np.where(takes.any(-1).reshape(old.shape), last.reshape(old.shape), old))

    def _rows(self, values: Array) -> Array:
        """Flattens the reduced loops into a last axis, in the order in which they run."""
        axes = sorted(self.extreme.revisiting)
        moved = np.moveaxis(values, axes, range(-len(axes), 0))
        return moved.reshape((*moved.shape[: -len(axes)], -1))


def match_argmax(uses: BodyUses, outputs: list[Reduced]) -> Argmax | None:
    extremes, selected = [], []
    for output in outputs:
        op = uses.definers.get(output.yielded)
        if op is None or not output.is_plain_reduction or output.revisiting != outputs[0].revisiting:
            return None
        if op.name in _EXTREMES and sum(operand == output.old for operand in op.operands) == 1:
            extremes.append((output, op))
        elif op.name == "arith.select" and uses.only_user(output.old) is op and op.operands[0] != output.old:
            selected.append((output, op))
    if len(extremes) != 1 or len(selected) != len(outputs) - 1:
        return None
    ((extreme, combiner),) = extremes
    (term,) = (operand for operand in combiner.operands if operand != extreme.old)
    dependents = uses.dependents(extreme.old)
    if uses.definers.get(term) in dependents:
        return None
    if any(uses.only_user(op.results[0]) is not uses.body.terminator for _, op in selected):
        return None
    selects = {op for _, op in selected}
    tested = [operand for output, op in selected for operand in op.operands if operand != output.old]
    term_body, select_body = uses.without(dependents | selects, [term]), uses.without(selects, tested)
    return Argmax(extreme, Fold(combiner.name), selected, term_body, select_body)
