"""Recognizes what the body of a linalg op computes."""

from iree_reshape.mlir.bindings import ir

_MULTIPLY_FOR_ADD = {
    "arith.addf": "arith.mulf",
    "arith.addi": "arith.muli",
    "complex.add": "complex.mul",
    "arith.ori": "arith.andi",
}
_CASTS = {
    f"arith.{name}"
    for name in ("extf", "extsi", "extui", "truncf", "trunci", "sitofp", "uitofp", "fptosi", "fptoui")
} | {"arith.index_cast", "arith.index_castui"}
_CASTS_AND_NEGATIONS = _CASTS | {"arith.negf", "complex.neg"}


def yields_its_input(body: ir.Block) -> bool:
    ops = body.operations
    return len(ops) == 1 and list(ops[0].operands) == [body.arguments[0]]


def is_cheap(body: ir.Block) -> bool:
    return not any(op.operation.name.startswith("math.") for op in body.operations)


def multiply_adds(body: ir.Block) -> bool:
    """Any value may be cast. The factors and the product may be negated, but the sum may not."""
    *ops, terminator = (op.operation for op in body.operations)
    if len(body.arguments) != 3 or len(terminator.operands) != 1:
        return False
    producers = {op.results[0]: op for op in ops if len(op.results) == 1}

    def before(names: set[str], value: ir.Value) -> ir.Value:
        while value in producers and producers[value].name in names:
            value = producers[value].operands[0]
        return value

    lhs, rhs, accumulator = body.arguments
    add = producers.get(before(_CASTS, terminator.operands[0]))
    if add is None or add.name not in _MULTIPLY_FOR_ADD:
        return False
    # `or` and `and` add and multiply only booleans.
    if add.name == "arith.ori" and str(add.results[0].type) != "i1":
        return False
    terms = [operand for operand in add.operands if before(_CASTS, operand) != accumulator]
    multiply = producers.get(before(_CASTS_AND_NEGATIONS, terms[0])) if len(terms) == 1 else None
    return (
        multiply is not None
        and multiply.name == _MULTIPLY_FOR_ADD[add.name]
        and {before(_CASTS_AND_NEGATIONS, operand) for operand in multiply.operands} == {lhs, rhs}
    )
