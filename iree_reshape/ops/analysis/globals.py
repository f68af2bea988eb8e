"""Finds a module's globals, and what refers to them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from iree_reshape.mlir.attributes import optional_attribute
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of, name_of, ops_in
from iree_reshape.ops import catalog
from iree_reshape.support.symbols import symbol_name

_REFERENCE = re.compile(r'@(?:"(?:[^"\\\n]|\\.)*"|[\w$.-]+)')
_MAY_WRITE = (catalog.GLOBAL_STORE, "util.global.address")


def constant_loads(
    module: ir.Module, ops: Sequence[ir.Operation], wanted: Callable[[ir.Type], bool]
) -> dict[ir.Operation, ir.Attribute]:
    """The value of each load in `ops` that reads an integer constant of a `wanted` type.

    IREE's global optimization hoists constant shapes into globals.
    """
    values = {
        (op.parent, name_of(op)): value
        for op in globals_in(module.operation)
        if wanted(op.attributes["type"].value) and (value := _constant_value(op)) is not None
    }
    if not values:
        return {}
    written = {target_of(op) for op in ops if op.name in _MAY_WRITE}
    loads = ((op, target_of(op)) for op in ops if op.name == catalog.GLOBAL_LOAD)
    return {
        op: values[x]
        for op, x in loads
        if x in values and x not in written and values[x].type == op.result.type
    }


def globals_in(module: ir.Operation) -> Iterator[ir.Operation]:
    for op in ops_in(body_of(module)):
        if op.name == catalog.MODULE:
            yield from globals_in(op)
        elif op.name == catalog.GLOBAL:
            yield op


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


def target_of(access: ir.Operation) -> tuple[ir.Operation | None, str]:
    """The module and the name of the global that is loaded or stored."""
    return catalog.module_of(access), symbol_name(access.attributes["global"])


def count_references(module: ir.Module) -> Counter[str]:
    """The bindings can't list a symbol's uses, but the generic form spells each with an `@`."""
    text = module.operation.get_asm(
        print_generic_op_form=True, assume_verified=True, large_elements_limit=0, large_resource_limit=0
    )
    return Counter(map(symbol_name, _REFERENCE.findall(text)))
