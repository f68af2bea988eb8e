"""Runs a function on symbolic sizes, to collect what it demands of them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from iree_reshape.check.elements import ValueType
from iree_reshape.check.machine import STRUCTURED
from iree_reshape.check.program import Block, Op, Program
from iree_reshape.check.sizes.terms import OPAQUE, Size, System, apply

MAX_TRACKED_ELEMENTS = 8


class Shape(tuple[Size, ...]):
    """What is known of a tensor: its sizes and, for a small one that may hold a shape, its elements."""

    elements: Sequence[Size] = ()

    def holding(self, elements: Sequence[Size]) -> "Shape":
        shape = Shape(self)
        shape.elements = elements
        return shape


Rule = Callable[["Tracer", Op, list[Any]], Sequence[Any]]
RULES: dict[str, Rule] = {}
ANY_OTHER_OP = "any other op"


def size_rule(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, rule))
        return rule

    return register


class Tracer:
    """A tensor is traced as a Shape, and a scalar as a Size."""

    def __init__(self, program: Program, system: System) -> None:
        self.program, self.types, self.system = program, program.types, system
        self.values: dict[int, Any] = {}
        self.conditions = system.required
        self.depth = 0

    def trace(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        self.values.update(zip(block.arguments, arguments, strict=False))
        for op in block.ops:
            operands = [self.value(value) for value in op.operands]
            rule = RULES.get(STRUCTURED if op.is_structured else op.name, RULES[ANY_OTHER_OP])
            known = all(
                self.types[v].known_element or self.types[v].is_handle for v in op.operands + op.results
            )
            for value, result in zip(op.results, rule(self, op, operands) if known else (), strict=False):
                self.values[value] = self.refine(result, self.types[value])
        return [self.value(value) for value in block.terminator.operands]

    def trace_guarded(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        outer, self.conditions = self.conditions, self.system.guarded
        results = self.trace(block, arguments)
        self.conditions = outer
        return results

    def value(self, value: int) -> Any:
        return self.values[value] if value in self.values else self.refine(OPAQUE, self.types[value])

    def refine(self, traced: Any, type_: ValueType) -> Any:
        """Makes `traced` agree with the static sizes of its type."""
        if type_.shape is None:
            return traced if type_.is_handle or type_.holds("int") else OPAQUE
        if not isinstance(traced, tuple) or len(traced) != len(type_.shape):
            traced = (OPAQUE,) * len(type_.shape)
        sizes = []
        for size, static in zip(traced, type_.shape, strict=True):
            if static is None:
                self.at_most(0, size)
                self.system.preferred.append(apply(operator.le, 2, size))
                self.system.dynamic_sizes.append(size)
            else:
                self.equal(size, static)
            sizes.append(size if static is None else static)
        return Shape(sizes).holding(getattr(traced, "elements", ()))

    def equal(self, left: Size, right: Size) -> None:
        if left is not right:
            self.conditions.append(apply(operator.eq, left, right))

    def at_most(self, low: Size, high: Size) -> None:
        self.conditions.append(apply(operator.le, low, high))

    def same_shape(self, left: Sequence[Size], right: Sequence[Size]) -> None:
        for pair in zip(left, right, strict=False):
            self.equal(*pair)

    def inside(
        self, shape: Shape, offsets: Sequence[Size], sizes: Sequence[Size], strides: Sequence[Size]
    ) -> None:
        for extent, offset, size, stride in zip(shape, offsets, sizes, strides, strict=False):
            self.at_most(0, offset)
            self.at_most(offset + (size - 1) * stride + 1, extent)
