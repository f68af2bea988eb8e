"""Gives each port its tensor in the shape that it wants."""

from collections.abc import Callable
from math import prod

from iree_reshape.bridge.blocks import defining_op
from iree_reshape.bridge.build import Builder
from iree_reshape.bridge.reshapes import COLLAPSE, EXPAND, FLOW_RESHAPE
from iree_reshape.core.graph import Link, Port, Tensor, Via
from iree_reshape.core.route import reassociation, route, why_no_route
from iree_reshape.core.size import Shape
from iree_reshape.mlir.attributes import groups_attribute, i64_array, segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, static_shape, tensor_type

_CAST = "tensor.cast"


class Views:
    """Makes each reshape once, and reuses those that the IR already has."""

    def __init__(self, build: Builder, expand_first: bool) -> None:
        self._build = build
        self._expand_first = expand_first
        self._made: dict[tuple[str, ir.Value, ir.Type, Shape], ir.Value] = {}

    def remember(self, link: Link) -> None:
        op = link.op
        self._made.setdefault((op.name, op.operands[0], op.result.type, link.shape), op.result)

    def view(self, port: Port, type_: ir.Type) -> ir.Value:
        source, shape = port.source, port.shape
        value = source.value
        if source.shape == shape and value.type == type_:
            return value
        if source.uniform and (remade := self._remake(source, shape)) is not None:
            return self._cast(remade, shape, type_)
        if why_flow_reshape(port):
            return self._flow_reshape(value, source.shape, shape, type_)
        current = source.shape
        for step in route(current, shape, self._build.has if self._expand_first else None):
            value = (self._expand if len(step) > len(current) else self._collapse)(value, current, step)
            current = step
        return self._cast(value, shape, type_)

    def _once(
        self, name: str, value: ir.Value, type_: ir.Type, shape: Shape, make: Callable[[], ir.Value]
    ) -> ir.Value:
        key = name, value, type_, shape
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def _cast(self, value: ir.Value, shape: Shape, type_: ir.Type) -> ir.Value:
        if value.type == type_:
            return value
        return self._once(
            _CAST, value, type_, shape, lambda: self._build.create(_CAST, type_, [value]).result
        )

    def _expand(self, value: ir.Value, coarse: Shape, fine: Shape) -> ir.Value:
        groups, element = reassociation(fine, coarse) or [], value.type.element_type
        value = self._cast(value, coarse, _collapsed_type(fine, groups, element))
        type_ = tensor_type(fine, element)

        def make() -> ir.Value:
            attributes = {
                "reassociation": groups_attribute(groups),
                "static_output_shape": i64_array(type_.shape),
            }
            return self._build.create(
                EXPAND, type_, [value, *self._build.dynamic_sizes(fine)], attributes
            ).result

        return self._once(EXPAND, value, type_, fine, make)

    def _collapse(self, value: ir.Value, fine: Shape, coarse: Shape) -> ir.Value:
        groups, element = reassociation(fine, coarse) or [], value.type.element_type
        value = self._cast(value, fine, tensor_type(fine, element))
        type_ = _collapsed_type(fine, groups, element)

        def make() -> ir.Value:
            return self._build.create(
                COLLAPSE, type_, [value], {"reassociation": groups_attribute(groups)}
            ).result

        return self._once(COLLAPSE, value, type_, coarse, make)

    def _flow_reshape(self, value: ir.Value, start: Shape, goal: Shape, type_: ir.Type) -> ir.Value:
        def make() -> ir.Value:
            before, after = (
                self._build.dynamic_sizes(start, value.type),
                self._build.dynamic_sizes(goal, type_),
            )
            counts = segment_sizes(1, len(before), len(after))
            return self._build.create(FLOW_RESHAPE, type_, [value, *before, *after], counts).result

        return self._once(FLOW_RESHAPE, value, type_, goal, make)

    def _remake(self, source: Tensor, shape: Shape) -> ir.Value | None:
        """The same uniform contents in another shape; None for a constant that can't take it."""
        op, build = defining_op(source.value), self._build
        assert op is not None
        type_ = tensor_type(shape, source.value.type.element_type)
        if source.shape == shape and source.value.type == type_:
            return source.value
        if op.name == "arith.constant" and not type_.has_static_shape:
            return None

        def make() -> ir.Value:
            if op.name == "tensor.empty":
                return build.empty(shape, type_.element_type)
            if op.name == "linalg.fill":
                init = build.empty(shape, type_.element_type)
                fill = build.clone(op)
                fill.operands[1] = init
                fill.result.set_type(type_)
                return fill.result
            if op.name == "arith.constant":
                splat = ir.DenseElementsAttr.get_splat(type_, op.attributes["value"].get_splat_value())
                return build.create(op.name, type_, attributes={"value": splat}).result
            return build.create(op.name, type_, [op.operands[0], *build.dynamic_sizes(shape)]).result

        return self._once(op.name, source.value, type_, shape, make)


def _collapsed_type(fine: Shape, groups: list[list[int]], element: ir.Type) -> ir.Type:
    """By the verifier's rule, under which 0 times a dynamic size is dynamic."""
    entries = static_shape(fine)
    grouped = [[entries[dim] for dim in group] for group in groups]
    return ir.RankedTensorType.get(
        [DYNAMIC if DYNAMIC in group else prod(group) for group in grouped], element
    )


def _in_dispatch(op: ir.Operation | None) -> bool:
    while op is not None and not op.name.startswith("flow.dispatch"):
        op = op.parent
    return op is not None


def why_flow_reshape(port: Port) -> str | None:
    """Why the chain that ends at `port` is written as one flow.tensor.reshape, if it is."""
    if port.link is None or Via.FLOW not in port.link.chain_kinds:
        return None
    start, goal = port.source.shape, port.shape
    if _in_dispatch(port.op) or _in_dispatch(defining_op(port.source.value)):
        return "it stands beside a formed dispatch"
    if refusal := why_no_route(start, goal):
        return refusal.reason
    if port.link.chain_kinds in Via.FLOW | Via.CAST and len(route(start, goal)) > 1:
        return "it both splits and merges dims"
    return None
