"""What the dispatch of a generated kernel says about itself."""

from collections.abc import Sequence
from enum import Enum

from iree_reshape.core.graph import Node
from iree_reshape.core.size import Size
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.analysis.size_formulas import SizeFormulas
from iree_reshape.ops.catalog import DISPATCHES
from iree_reshape.support.symbols import symbol_name
from iree_reshape.targets.costs import operations

SCHEDULE = "iree_reshape.schedule"
"""What `--explain` prints."""
OPERATIONS, COPIED = "iree_reshape.operations", "iree_reshape.copied_elements"
"""The work of the ops that it replaced, as `--stats` counts it. Each is a formula."""
PRODUCTS = "iree_reshape.products"
"""`i8` or `bf16`, if it sums with dot products."""
_SUM = "iree_reshape.sum"


class ByteSum(Enum):
    """How a kernel's sum of bytes relates to the program's."""

    EXACT = "exact"
    MOVED_SCALES = "moved scales"


def note_sum(op: ir.Operation, sum_: ByteSum) -> None:
    op.attributes[_SUM] = ir.StringAttr.get(sum_.value)


def sum_of(op: ir.Operation) -> ByteSum | None:
    return ByteSum(op.attributes[_SUM].value) if _SUM in op.attributes else None


def is_kernel_call(op: ir.Operation) -> bool:
    return op.name == DISPATCHES and SCHEDULE in op.attributes


def kernel_name(op: ir.Operation) -> str:
    return symbol_name(op.attributes["entry_points"][0]).rpartition("::")[2]


def workload_of(op: ir.Operation) -> list[ir.Value]:
    return list(op.operands)[: next(iter(op.attributes["operandSegmentSizes"]))]


def tensors_of(op: ir.Operation) -> list[ir.Value]:
    """Those that it reads or writes. A result that is tied to an operand is that operand."""
    untied = (x for x, tie in zip(op.results, op.attributes["tied_operands"], strict=True) if tie.value < 0)
    return [value for value in (*op.operands, *untied) if isinstance(value.type, ir.ShapedType)]


def note_work(
    op: ir.Operation, nodes: Sequence[Node], parts: int, copied: Sequence[Size], formulas: SizeFormulas
) -> None:
    """`op` is one of the `parts` dispatches that replace `nodes`, and only copies the sum of `copied`."""
    count = formulas.total(term for node in nodes for term in operations(node))
    if count != "0":
        op.attributes[OPERATIONS] = ir.StringAttr.get(f"({count}) // {parts}" if parts > 1 else count)
    if copied:
        op.attributes[COPIED] = ir.StringAttr.get(formulas.total(copied))


def noted(op: ir.Operation, name: str, default: str = "0") -> str:
    return op.attributes[name].value if name in op.attributes else default
