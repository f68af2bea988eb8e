"""Builds an `Expr` as scalar ops, and keeps a body that reads loop indices right when its loops change."""

from collections.abc import Callable
from functools import cache

from iree_reshape.core.expr import Apply, Binary, Choice, Expr, Inlined, Input
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Dims
from iree_reshape.core.size import Size
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import element_type
from iree_reshape.mlir.values import body_of, defining_op, has_uses, ops_in
from iree_reshape.ops.arith import FLOAT_PREDICATES, INTEGER_PREDICATES
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.spelling import apply, before, convert, inline

# Indices are never negative.
_ARITH = {"+": "addi", "*": "muli", "floordiv": "divui", "ceildiv": "ceildivui", "mod": "remui"}
_FLOAT_OPS = {"max": "arith.maximumf", "exp": "math.exp"}


class ExprBuilder:
    """Inserts before `anchor`, which may stand in a body. Each subexpression is built once."""

    def __init__(
        self,
        build: Builder,
        anchor: ir.Operation,
        loop_index: Callable[[int], ir.Value],
        input_element: Callable[[int], ir.Value] | None = None,
    ) -> None:
        self._build, self._anchor = build, anchor
        self._loop_index, self._input_element = loop_index, input_element
        self._built = cache(self._value)

    def value(self, expr: Expr, type_: ir.Type) -> ir.Value:
        with before(self._anchor, self._build.location):
            return self._built(expr, type_)

    def index(self, expr: Expr) -> ir.Value:
        return self.value(expr, self._build.index_type)

    def _value(self, expr: Expr, type_: ir.Type) -> ir.Value:
        build = self._build
        if isinstance(expr, Choice):
            chosen = self.value(expr.options[-1], type_)
            for bound, option in reversed(list(zip(expr.bounds, expr.options, strict=False))):
                operands = self.index(expr.selector), build.size(bound)
                below = apply(
                    "arith.cmpi",
                    build.boolean_type,
                    *operands,
                    predicate=i64(INTEGER_PREDICATES["unsigned <"]),
                )
                chosen = apply("arith.select", type_, below, self.value(option, type_), chosen)
            return chosen
        if isinstance(expr, Apply):
            value = self._applied(expr, type_)
        elif isinstance(expr, Inlined):
            value = self._inlined(expr)
        elif isinstance(expr, Input):
            assert self._input_element is not None
            value = self._input_element(expr.number)
        elif type_ != build.index_type:
            value = self.index(expr)
        elif isinstance(expr, Binary):
            value = apply(f"arith.{_ARITH[expr.operator]}", type_, self.index(expr.lhs), self.index(expr.rhs))
        else:
            value = build.size(expr) if isinstance(expr, Size) else self._loop_index(expr)
        return convert(value, type_)

    def _applied(self, expr: Apply, type_: ir.Type) -> ir.Value:
        name, data, types = expr.operator, expr.data, [type_] * len(expr.operands)
        if name == "number":
            return self._build.number(data, type_)
        if name == "widen":
            return self.value(expr.operands[0], element_type(data))
        if name == "operand":
            return data[0].operands[data[1]]
        if name == "clone":
            operand = self.value(expr.operands[0], data.operands[0].type)
            clone = data.clone().operation
            clone.operands[0] = operand
            return clone.result
        if name == "unequal":
            operands = (self.value(x, element_type(data)) for x in expr.operands)
            return apply("arith.cmpf", type_, *operands, predicate=i64(FLOAT_PREDICATES["!="]))
        if name == "select":
            full_name, types[0] = "arith.select", self._build.boolean_type
        elif isinstance(type_, ir.FloatType):
            full_name = _FLOAT_OPS.get(name, f"arith.{name}f")
        else:
            full_name = f"arith.{name}i"
        return apply(full_name, type_, *map(self.value, expr.operands, types))

    def _inlined(self, expr: Inlined) -> ir.Value:
        op, body = expr.op, body_of(expr.op)
        *ops, terminator = ops_in(body)
        wanted = terminator.operands[0]
        if expr.extract_index is not None:
            extract = defining_op(wanted)
            assert extract is not None
            ops.remove(extract)
            wanted = extract.operands[expr.extract_index + 1]
        # A scalar operand is no part of the graph, and is its own argument.
        values: dict[ir.Value, ir.Value] = dict(zip(body.arguments, op.operands, strict=False))
        for number, argument in expr.arguments:
            if number < len(body.arguments) and has_uses(body.arguments[number]):
                values[body.arguments[number]] = self.value(argument, body.arguments[number].type)
        inline(ops, values, lambda loop: self.index(expr.indices[loop]))
        return values.get(wanted, wanted)


def index_op(name: str, build: Builder, before: ir.Operation) -> Callable[[int], ir.Value]:
    """Makes `linalg.index` ops, or their like."""
    return lambda loop: build.create(name, build.index_type, [], {"dim": i64(loop)}, before=before).result


def remap_index_ops(node: Node, name: str, build: Builder) -> None:
    """For `linalg.index` and its like, which always stand directly in their op's body."""
    if node.old_indices is None:
        return
    for op in [op for op in ops_in(body_of(node.op)) if op.name == name]:
        old_index = node.old_indices[op.attributes["dim"].value]
        op.result.replace_all_uses_with(ExprBuilder(build, op, index_op(name, build, op)).index(old_index))
        op.erase()


def remap_index_arguments(node: Node, loops: Dims, build: Builder) -> None:
    """For a body whose arguments were the indices of the op's first loops, and are now those of `loops`."""
    if node.old_indices is None:
        return
    body = body_of(node.op)
    old = list(body.arguments)
    new = {loop: body.add_argument(build.index_type, node.op.location) for loop in loops}
    exprs = ExprBuilder(build, body.operations[0].operation, new.__getitem__)
    for argument, index in zip(old, node.old_indices, strict=False):
        if has_uses(argument):
            argument.replace_all_uses_with(exprs.index(index))
    for _ in old:
        body.erase_argument(0)
