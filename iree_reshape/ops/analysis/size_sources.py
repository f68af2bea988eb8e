"""The ways to get a dynamic size as an SSA value."""

from typing import NamedTuple

from iree_reshape.core.available import Sum, TileCount
from iree_reshape.core.size import Shape
from iree_reshape.mlir.bindings import ir


class Existing(NamedTuple):
    """A value that the IR already has."""

    value: ir.Value


class DimOf(NamedTuple):
    """A dim of a tensor that no rewrite retypes."""

    tensor: ir.Value
    dim: int


class ShapeEntry(NamedTuple):
    """An element of a tensor.reshape's shape operand."""

    reshape: ir.Operation
    dim: int


class Computed(NamedTuple):
    """A copy of pure arithmetic, which can stand earlier than `op` does. With no `op`, a sum."""

    op: ir.Operation | None
    operands: Shape


How = Existing | DimOf | ShapeEntry | Computed | Sum | TileCount
