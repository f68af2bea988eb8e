"""The executables that IREE has formed, as they are after its `flow` phase."""

from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.values import body_of, name_of, ops_in
from iree_reshape.ops.catalog import CONSTANT, EXTRACT, FILL, FUNCTIONS

FORMED_BY = "iree-flow-deduplicate-executables"
"""They have their final names after this pass of IREE's own build. We only ask for its IR to be printed."""
_ACCESSES = "iree_tensor_ext.dispatch.tensor."
_LOOKUPS = (EXTRACT, "iree_linalg_ext.gather")


def executable_bodies(module: ir.Module) -> dict[str, ir.Block]:
    """By the names of their exports. Generated kernels are not among them."""
    executables = (op for op in ops_in(module.body) if op.name == "flow.executable")
    functions = (op for executable in executables for op in nested_ops(executable) if op.name in FUNCTIONS)
    return {name_of(op): body_of(op) for op in functions}


def accessed_tensors(body: ir.Block) -> list[ir.Value]:
    """What it loads and stores. Of a table it reads about as much as it stores, which stands for that."""
    accesses = [op for op in ops_in(body) if op.name.startswith(_ACCESSES)]
    stored = [op.operands[0] for op in accesses if not len(op.results)]
    loaded = (op.result for op in accesses if len(op.results))
    return stored + [y for x in loaded for y in (stored[:1] if _is_table(x) else [x])]


def computing_ops(body: ir.Block) -> list[ir.Operation]:
    """Those on tensors, and those in their regions. Constants and fills are shared with other layers."""
    ops = (op for op in ops_in(body) if len(op.regions) and op.name != FILL)
    return [inner for op in ops for inner in nested_ops(op) if inner.name != CONSTANT]


def looks_up(body: ir.Block) -> bool:
    return any(op.name in _LOOKUPS for op in nested_ops(body.owner.operation))


def _is_table(tensor: ir.Value) -> bool:
    return all(use.owner.name in _LOOKUPS and use.operand_number == 0 for use in tensor.uses)
