"""Erases the ops that a rewrite left without users."""

from collections.abc import Iterable

from iree_reshape.bridge.blocks import defining_op
from iree_reshape.mlir.bindings import ir, nested_ops

_PURE = (
    *(f"{dialect}." for dialect in ("arith", "math", "complex", "tensor", "linalg", "iree_linalg_ext")),
    *(f"flow.tensor.{name}" for name in ("reshape", "bitcast", "splat")),
    *(f"affine.{name}" for name in ("apply", "min", "max")),
    "iree_tensor_ext.bitcast",
)


def erase_dead(suspects: Iterable[ir.Value]) -> int:
    """Starts at values that may have lost their last use. Returns how many ops went."""
    pending = list(suspects)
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
        if all(inner.name.startswith(_PURE) for inner in inside):
            dead.append(op)
            condemned.update(result for inner in inside for result in inner.results)
            for operand in (operand for inner in inside for operand in inner.operands):
                uses[operand] = uses_of(operand) - 1
                pending.append(operand)
    for op in dead:
        op.erase()
    return len(dead)
