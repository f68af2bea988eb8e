"""Makes the globals that hold weights in a new layout, and the initializers that set them."""

from collections.abc import Iterator
from itertools import count

from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.values import body_of, name_of, ops_in
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.weights import FLOW_CONSTANT, is_dense
from iree_reshape.ops.building.spelling import add_body, apply, before


def symbol_names(module: ir.Module) -> set[str]:
    return {name_of(op) for op in nested_ops(module.operation) if "sym_name" in op.attributes}


def new_names(module: ir.Module) -> Iterator[str]:
    taken = symbol_names(module)
    yield from (name for name in (f"__weight_{number}" for number in count()) if name not in taken)


def first_function(module: ir.Operation) -> ir.Operation:
    return next(op for op in ops_in(body_of(module)) if op.name in catalog.FUNCTIONS)


def private_symbol(name: str) -> dict[str, ir.Attribute]:
    return {"sym_name": ir.StringAttr.get(name), "sym_visibility": ir.StringAttr.get("private")}


def new_global(source: ir.Operation, name: str) -> ir.Operation:
    """Behind the devices, and before any initializer that could call the function. It has no type yet."""
    with before(first_function(catalog.module_of(source)), source.location):
        return ir.Operation.create(catalog.GLOBAL, attributes=private_symbol(name))


def new_initializer(
    global_: ir.Operation, weight: ir.Attribute, type_: ir.Type
) -> tuple[ir.Operation, ir.Value]:
    """One right behind the global, which only reads `weight`. Returns its terminator and that value."""
    signature = {"function_type": ir.TypeAttr.get(ir.Type.parse("() -> ()"))}
    with before(global_):
        initializer = ir.Operation.create(catalog.INITIALIZER, attributes={**signature}, regions=1)
    global_.move_before(initializer)
    _, end = add_body(initializer, [], "util.return")
    with before(end):
        return end, apply(catalog.CONSTANT if is_dense(weight) else FLOW_CONSTANT, type_, value=weight)


def store(value: ir.Value, global_: ir.Operation, end: ir.Operation) -> None:
    with before(end):
        ir.Operation.create(catalog.GLOBAL_STORE, [], [value], {"global": _reference(global_)})


def load_attributes(global_: ir.Operation) -> dict[str, ir.Attribute]:
    return {"global": _reference(global_), "is_immutable": ir.UnitAttr.get()}


def _reference(global_: ir.Operation) -> ir.Attribute:
    return ir.FlatSymbolRefAttr.get(global_.attributes["sym_name"].value)
