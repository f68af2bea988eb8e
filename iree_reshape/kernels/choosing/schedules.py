"""How a kernel runs through its loops. Every schedule gives the same results, but for the order of sums."""

from dataclasses import dataclass
from typing import NamedTuple

from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Role, Variable
from iree_reshape.kernels.formula.terms import KernelTerm

PANEL = Variable(Role.VALUE, -1)
"""In the index of a packed weight: the column at which the current panel starts."""


@dataclass(frozen=True)
class TileSchedule:
    """For a contraction, or for elementwise ops. A tile of sums stays in registers while the reduction runs.

    A *panel* is as many columns as a tile has. A *task* is a block of rows by a block of panels.
    """

    columns: Variable
    """The loop that lies along the lanes of the tile."""
    lanes: int
    vectors: int
    rows: tuple[Variable, ...]
    """The loops that the tile's rows run through, as if they were one."""
    height: int
    reduction: tuple[Variable, ...]
    """The innermost comes last."""
    unroll: int = 1
    by_dots: bool = False
    """Each sum is a dot product along the innermost reduction loop, for operands that lie that way."""
    staged: KernelTerm | None = None
    """A factor that is first copied to scratch memory, one panel and `depth` at a time."""
    depth: int = 0
    """How much of the innermost reduction loop runs before the next tile's turn. 0 for all loops in full."""
    prefetches: bool = False
    """Its packed weights are too large to stay in the caches."""
    block_rows: int = 1
    block_panels: int = 1
    tasks_per_workgroup: int = 1

    def describe(self, group: Group) -> str:
        parts = [f"tiles of {self.height} x {self.vectors * self.lanes}"]
        parts += [
            f"{'bf16' if x.data.is_float else 'integer'} dot products of {x.data.steps}"
            for x in group.find("dot")
        ]
        parts += ["dot products along the lanes"] * self.by_dots
        parts += ["a packed weight"] * any(x.data.packing for x in group.find("load"))
        parts += ["panels copied to scratch memory"] * (self.staged is not None)
        parts += [f"sums in parts of {self.depth}"] * bool(self.depth)
        return ", ".join(
            [*parts, f"blocks of {self.block_rows} x {self.block_panels * self.vectors * self.lanes}"]
        )


@dataclass(frozen=True)
class RowSchedule:
    """For reductions along a row. Independent ones share a pass over it, and a last stores the results."""

    along: Variable
    """The loop that lies along the lanes: the row's own, or one across the rows."""
    lanes: int
    vectors: int
    tasks_per_workgroup: int

    def describe(self, group: Group) -> str:
        direction = "along each row" if self.along.role is Role.REDUCTION else "across the rows"
        return f"{self.vectors * self.lanes} lanes {direction}"


@dataclass(frozen=True)
class AttentionSchedule:
    """Queries lie along the lanes, so the softmax needs no sum across them. Keys come a block at a time."""

    queries: Variable
    lanes: int
    vectors: int
    sums: int
    """How many vectors of sums the registers hold."""
    block_keys: int
    skips_masked: bool
    tasks_per_workgroup: int

    def describe(self, group: Group) -> str:
        skipping = ", of which masked ones are skipped" * self.skips_masked
        return f"{self.vectors * self.lanes} queries at a time, keys in blocks of {self.block_keys}{skipping}"


@dataclass(frozen=True)
class TopKSchedule:
    """A vector of elements is tested at once, and only one that has a winner is looked at more closely."""

    lanes: int

    def describe(self, group: Group) -> str:
        return f"{self.lanes} elements tested at a time"


Schedule = TileSchedule | RowSchedule | AttentionSchedule | TopKSchedule


class Kernel(NamedTuple):
    group: Group
    schedule: Schedule
