"""A new pass, with one option.

iree-reshape-opt examples/sorted_rows.mlir --load-plugin=examples/drop_barriers.py --pass=drop-barriers
"""

from collections.abc import Iterator
from dataclasses import dataclass

from iree_reshape import Pass, ir, option, register_pass


def nested_ops(op: ir.Operation) -> Iterator[ir.Operation]:
    for inner in (inner.operation for region in op.regions for block in region for inner in block):
        yield inner
        yield from nested_ops(inner)


@register_pass
@dataclass(frozen=True)
class DropBarriers(Pass):
    """Remove the ops that only hide a value from the optimizer."""

    name = "drop-barriers"
    op_name: str = option("util.optimization_barrier", "the op to remove; it must return its operands")

    def run(self, module: ir.Module) -> int:
        barriers = [op for op in nested_ops(module.operation) if op.name == self.op_name]
        for barrier in barriers:
            for result, operand in zip(barrier.results, barrier.operands, strict=False):
                result.replace_all_uses_with(operand)
            barrier.erase()
        return len(barriers)
