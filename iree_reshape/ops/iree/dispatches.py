"""What the dispatch of a generated kernel says about itself."""

from collections.abc import Callable, Iterable

from iree_reshape.core.graph import Node
from iree_reshape.core.size import Size
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.targets.costs import operations

SCHEDULE = "iree_reshape.schedule"
"""What `--explain` prints."""
_OPERATIONS = "iree_reshape.operations"
"""Those of the ops that it replaced, as `--stats` counts them."""


def schedule_of(op: ir.Operation) -> str | None:
    """None unless `op` runs a generated kernel."""
    return op.attributes[SCHEDULE].value if SCHEDULE in op.attributes else None


def note_operations(
    op: ir.Operation, nodes: Iterable[Node], typical: Callable[[Size], int], parts: int
) -> None:
    """`op` is one of the `parts` dispatches that replace `nodes`."""
    op.attributes[_OPERATIONS] = i64(min(sum(operations(x, typical) for x in nodes) // parts, 2**63 - 1))


def operations_of(op: ir.Operation) -> int:
    return op.attributes[_OPERATIONS].value if _OPERATIONS in op.attributes else 0


def kernel_name(op: ir.Operation) -> str:
    return op.attributes["entry_points"][0].value[0]
