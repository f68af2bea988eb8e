"""A policy: no reshape crosses an op that broadcasts one of its operands.

iree-reshape-opt examples/split_heads.mlir --load-plugin=examples/keep_broadcasts.py \\
    --pass=bubble-up-expand --explain
"""

from iree_reshape import Move, Refusal, ir, register_policy


@register_policy
def keep_broadcasts(move: Move) -> Refusal | None:
    if move.op.name != "linalg.generic":
        return None
    ranks = [value.type.rank for value in move.op.operands if isinstance(value.type, ir.RankedTensorType)]
    # The last operand is a destination, which has a result's rank.
    if min(ranks) < ranks[-1]:
        return Refusal("it broadcasts an operand")
    return None
