"""Gives each operand its tensor in the shape that it wants."""

from collections.abc import Callable
from itertools import takewhile
from math import prod

from iree_reshape.core.graph import Operand, Reshape, Tensor
from iree_reshape.core.reassociation import reassociation, reshape_steps
from iree_reshape.core.size import Shape
from iree_reshape.mlir.attributes import other_attributes, set_attributes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, static_shape, tensor_type
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.families import uniform
from iree_reshape.ops.families.reshapes import (
    CAST,
    COLLAPSE,
    EXPAND,
    FLOW_RESHAPE,
    OWN_ATTRIBUTES,
    build_reshape,
)
from iree_reshape.planning.flow_reshapes import why_flow_reshape


class Views:
    """Makes each reshape once, and reuses those that the IR already has."""

    def __init__(self, build: Builder, expand_first: bool) -> None:
        self._build = build
        self._expand_first = expand_first
        self._made: dict[tuple[str, ir.Value, ir.Type, Shape], ir.Value] = {}
        self._attributes: dict[Reshape | None, dict[str, ir.Attribute]] = {None: {}}

    def remember(self, reshape: Reshape) -> None:
        op = reshape.op
        self._made.setdefault((op.name, op.operands[0], op.result.type, reshape.shape), op.result)

    def view(self, edge: Operand, type_: ir.ShapedType, origin: Reshape | None) -> ir.Value:
        """New reshapes take the attributes of `origin`, the reshape that moved here, and of its chain."""
        source, shape = edge.source, edge.shape
        value, current = source.value, source.shape
        if current == shape and value.type == type_:
            return value
        if source.uniform and uniform.is_better_remade(source.op, current, shape):
            return self._cast(self._remake(source, shape), shape, type_)
        if why_flow_reshape(edge):
            return self._reshape(FLOW_RESHAPE, value, current, shape, type_, origin)
        element = value.type.element_type
        for step in reshape_steps(current, shape, self._build.has if self._expand_first else None):
            expands = len(step) > len(current)
            fine, coarse = (step, current) if expands else (current, step)
            types = _collapsed_type(fine, coarse, element), tensor_type(fine, element)
            before, after = types if expands else types[::-1]
            value = self._cast(value, current, before)
            value = self._reshape(EXPAND if expands else COLLAPSE, value, current, step, after, origin)
            current = step
        return self._cast(value, shape, type_)

    def _once(self, key: tuple[str, ir.Value, ir.Type, Shape], make: Callable[[], ir.Operation]) -> ir.Value:
        if key not in self._made:
            self._made[key] = make().result
        return self._made[key]

    def _reshape(
        self,
        name: str,
        value: ir.Value,
        start: Shape,
        goal: Shape,
        type_: ir.ShapedType,
        origin: Reshape | None,
    ) -> ir.Value:
        def make() -> ir.Operation:
            op = build_reshape(name, value, start, goal, type_, self._build)
            set_attributes(op, self._attributes_of(origin))
            return op

        return self._once((name, value, type_, goal), make)

    def _attributes_of(self, origin: Reshape | None) -> dict[str, ir.Attribute]:
        unread = (
            list(takewhile(lambda reshape: reshape not in self._attributes, origin.chain())) if origin else []
        )
        for reshape in reversed(unread):
            own = other_attributes(reshape.op, OWN_ATTRIBUTES)
            self._attributes[reshape] = self._attributes[reshape.previous] | own
        return self._attributes[origin]

    def _cast(self, value: ir.Value, shape: Shape, type_: ir.ShapedType) -> ir.Value:
        return value if value.type == type_ else self._reshape(CAST, value, shape, shape, type_, None)

    def _remake(self, source: Tensor, shape: Shape) -> ir.Value:
        op, type_ = source.op, tensor_type(shape, source.element.type)
        if source.shape == shape and source.value.type == type_:
            return source.value
        return self._once(
            (op.name, source.value, type_, shape), lambda: uniform.remake(op, shape, self._build)
        )


def _collapsed_type(fine: Shape, coarse: Shape, element: ir.Type) -> ir.ShapedType:
    """By the verifier's rule, under which 0 times a dynamic size is dynamic."""
    entries = static_shape(fine)
    grouped = [[entries[dim] for dim in group] for group in reassociation(fine, coarse) or []]
    return ir.RankedTensorType.get([DYNAMIC if DYNAMIC in x else prod(x) for x in grouped], element)
