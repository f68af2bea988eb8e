"""IREE drops an init that the body does not read, even if the op writes only some elements, as on a diagonal.

    linalg.yield %x   =>   linalg.yield (select %true, %x, %out)

`%true` comes from a barrier, so the init counts as read.
"""

from collections.abc import Sequence

from iree_reshape.core.size import Size
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import is_plain_tensor
from iree_reshape.mlir.values import body_of, defining_op, has_uses, last_op
from iree_reshape.ops.building.spelling import apply, before, number
from iree_reshape.ops.catalog import BARRIER, EMPTY, GENERIC
from iree_reshape.ops.maps import read_map


def keep_partly_written_inits(ops: Sequence[ir.Operation]) -> int:
    generics = (op for op in ops if op.name == GENERIC)
    lost = [(op, back) for op in generics for back in range(1, len(op.results) + 1) if _is_lost(op, back)]
    for op, back in lost:
        boolean, end = ir.IntegerType.get_signless(1), last_op(body_of(op))
        out, place = list(body_of(op).arguments)[-back], len(end.operands) - back
        with before(op):
            true = apply(BARRIER, boolean, number(1, boolean))
        with before(end):
            end.operands[place] = apply("arith.select", out.type, true, end.operands[place], out)
    return len(lost)


def _is_lost(op: ir.Operation, back: int) -> bool:
    """Of the init that stands `back` places from the end."""
    place = len(op.operands) - back
    init, maker = op.operands[place], defining_op(op.operands[place])
    if (
        (maker and maker.name == EMPTY)
        or has_uses(body_of(op).arguments[place])
        or not is_plain_tensor(init.type)
    ):
        return False
    pairs = zip(read_map(op.attributes["indexing_maps"][place].value), init.type.shape, strict=True)
    indices = [index for index, size in pairs if (index, size) != (Size(0), 1)]
    return len(set(indices)) < len(indices) or not all(isinstance(index, int) for index in indices)
