"""Erases the ops that a rewrite left without users."""

from collections.abc import Container, Iterable

from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops.catalog import PURE


def erase_dead(maybe_dead: Iterable[ir.Value], removed: Container[ir.Operation] = ()) -> int:
    """Starts at values that may have lost their last use. Returns how many ops went.

    An op with side effects stays, unless a plan has `removed` it.
    """
    pending = list(maybe_dead)
    uses: dict[ir.Value, int] = {}
    condemned: set[ir.Value] = set()
    dead: list[ir.Operation] = []

    def uses_of(value: ir.Value) -> int:
        if value not in uses:
            uses[value] = sum(1 for _ in value.uses)
        return uses[value]

    # Nothing is erased until all is decided: a handle to an erased op's value would dangle.
    while pending:
        value = pending.pop()
        op = None if value in condemned or uses_of(value) else defining_op(value)
        if op is None or any(map(uses_of, op.results)):
            continue
        inside = nested_ops(op) if len(op.regions) else [op]
        inside = [inner for inner in inside if condemned.isdisjoint(inner.results)]
        if op in removed or all(inner.name.startswith(PURE) for inner in inside):
            dead.append(op)
            condemned.update(result for inner in inside for result in inner.results)
            for operand in (operand for inner in inside for operand in inner.operands):
                uses[operand] = uses_of(operand) - 1
                pending.append(operand)
    for op in dead:
        op.erase()
    return len(dead)
