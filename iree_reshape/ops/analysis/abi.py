"""Reads what a module's public functions take and return."""

from collections.abc import Iterator, Sequence

from iree_reshape.mlir.attributes import optional_attribute
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of, defining_op, last_op, name_of, ops_in, users
from iree_reshape.ops.catalog import EXPORT, FUNCTIONS, IMPORT, INITIALIZER

_ASYNC = "$async"
Values = list[tuple[str | None, str]]
"""For each, its name if it has one, and its type as text."""


def entry_points(module: ir.Module) -> Iterator[tuple[str, Values, Values]]:
    """Each one's name, arguments and results. A buffer view counts as the tensor that it holds."""
    ops = ops_in(body_of(module.operation))
    functions = {
        name_of(op): op
        for op in ops
        if op.name in FUNCTIONS and op.name != INITIALIZER and len(op.regions[0].blocks)
    }
    for name, function in functions.items():
        is_private = "private" in str(optional_attribute(function, "sym_visibility"))
        if is_private or "coarse-fences" in str(optional_attribute(function, "iree.abi.model")):
            continue
        # Once lowered, a Torch function only waits for its twin, which also takes two fences.
        twin = functions.get(name + _ASYNC, function)
        arguments = list(body_of(twin).arguments)[: len(body_of(function).arguments)]
        returns = map(last_op, twin.regions[0].blocks)
        results = next((list(op.operands) for op in returns if op.name.endswith(".return")), [])
        yield name, _described(function, "arg_attrs", arguments), _described(function, "res_attrs", results)


def _described(function: ir.Operation, key: str, values: Sequence[ir.Value]) -> Values:
    attributes = optional_attribute(function, key) or [{}] * len(values)
    names = (each["iree.abi.name"].value if "iree.abi.name" in each else None for each in attributes)
    return list(zip(names, map(_tensor_type, values), strict=True))


def _tensor_type(value: ir.Value) -> str:
    if str(value.type).startswith("!hal."):
        if (maker := defining_op(value)) is not None and maker.name == EXPORT:
            return str(maker.attributes["source_encoding"])
        for user in users(value):
            if user.name == IMPORT:
                return str(user.attributes["target_encoding"])
    return str(value.type)
