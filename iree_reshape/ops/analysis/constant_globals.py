"""Finds the loads that give a constant. IREE's global optimization hoists constant shapes into globals."""

from collections.abc import Callable, Iterator, Sequence

from iree_reshape.mlir.attributes import optional_attribute
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of
from iree_reshape.ops import catalog
from iree_reshape.support.symbols import symbol_name

_MAY_WRITE = (catalog.GLOBAL_STORE, "util.global.address")


def constant_loads(
    module: ir.Module, ops: Sequence[ir.Operation], wanted: Callable[[ir.Type], bool]
) -> dict[ir.Operation, ir.Attribute]:
    """The value of each load in `ops` that reads an integer constant of a `wanted` type."""
    values = {
        (op.parent, symbol_name(op.attributes["sym_name"])): value
        for op in globals_in(module.operation)
        if wanted(op.attributes["type"].value) and (value := _constant_value(op)) is not None
    }
    if not values:
        return {}
    written = {_target(op) for op in ops if op.name in _MAY_WRITE}
    loads = ((op, _target(op)) for op in ops if op.name == catalog.GLOBAL_LOAD)
    return {
        op: values[x]
        for op, x in loads
        if x in values and x not in written and values[x].type == op.result.type
    }


def globals_in(module: ir.Operation) -> Iterator[ir.Operation]:
    for op in (view.operation for view in body_of(module).operations):
        if op.name == catalog.MODULE:
            yield from globals_in(op)
        elif op.name == catalog.GLOBAL:
            yield op


def module_of(op: ir.Operation | None) -> ir.Operation | None:
    while op is not None and op.name != catalog.MODULE:
        op = op.parent
    return op


def is_private(op: ir.Operation) -> bool:
    visibility = optional_attribute(op, "sym_visibility")
    return visibility is not None and visibility.value == "private"


def _constant_value(op: ir.Operation) -> ir.IntegerAttr | ir.DenseIntElementsAttr | None:
    if not is_private(op) or any(
        name in op.attributes for name in ("is_mutable", "inlining_policy", "noinline")
    ):
        return None
    value = optional_attribute(op, "initial_value")
    return value if isinstance(value, ir.IntegerAttr | ir.DenseIntElementsAttr) else None


def _target(access: ir.Operation) -> tuple[ir.Operation | None, str]:
    return module_of(access), symbol_name(access.attributes["global"])
