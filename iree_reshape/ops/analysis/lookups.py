"""Recognizes the ops that look rows up in a table: gathers, and generics that only extract."""

from iree_reshape.core.expr import Expr, Inlined, Input
from iree_reshape.core.graph import Lookup, Node, Operand
from iree_reshape.core.nest import Kind
from iree_reshape.core.traits import data_inputs, is_elementwise
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.values import body_of, defining_op, has_uses, ops_in, users
from iree_reshape.ops.catalog import EXTRACT, LINALG_INDEX


def extract_lookup(node: Node, table: Operand) -> Lookup | None:
    """`table` is the operand of an extract that stands directly in the node's body."""
    extract, body = table.op, body_of(node.op)
    *ops, terminator = ops_in(body)
    is_plain = (
        node.kind is Kind.LINALG and is_elementwise(node) and len(node.results[0].dims) == len(node.loops)
    )
    if not is_plain or list(terminator.operands) != [extract.result] or len(list(extract.result.uses)) > 1:
        return None
    inputs = data_inputs(node)
    if any(map(has_uses, list(body.arguments)[len(node.op.operands) - 1 :])):
        return None
    if any(inner.name == EXTRACT and inner != extract for inner in nested_ops(node.op)):
        return None
    arguments = tuple((operand.number, Input(place)) for place, operand in enumerate(inputs))
    computed = Inlined(node.op, arguments, tuple(range(len(node.loops))))
    indices: list[Expr] = []
    for dim, index in enumerate(list(extract.operands)[1:]):
        maker = defining_op(index)
        is_loop = maker is not None and maker.name == LINALG_INDEX and maker in ops
        indices.append(
            maker.attributes["dim"].value if maker and is_loop else computed._replace(extract_index=dim)
        )
    row_loops = {loop for operand in inputs for loop in operand.dims}
    for op in ops:
        if op.name == LINALG_INDEX and any(user != extract for user in users(op.result)):
            row_loops.add(op.attributes["dim"].value)
    return Lookup(table, tuple(indices), tuple(loop for loop in node.results[0].dims if loop in row_loops))


def gather_lookup(node: Node) -> Lookup | None:
    """Only a gather with no mask, whose index is one signless integer."""
    table, indices, *masks, _ = node.inputs
    roles = [node.loops[loop].role for loop in table.dims]
    if masks or roles.count("indexed") != 1 or indices.source.element.kind == "signed":
        return None
    batch = tuple(loop for loop in indices.dims if node.loops[loop].role == "batch")
    return Lookup(table, (Input(0), *table.dims[1:]), batch)


def reads_indices(op: ir.Operation) -> bool:
    """For ops of any family, so it goes by form: an op named `index`, or an argument of that type."""
    if not len(op.regions):
        return False
    takes_index = any(isinstance(x.type, ir.IndexType) and has_uses(x) for x in body_of(op).arguments)
    return takes_index or any(inner.name.endswith(".index") for inner in nested_ops(op))
