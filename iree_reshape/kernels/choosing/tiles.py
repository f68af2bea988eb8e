"""Schedules for a contraction, a convolution, a pooling, or elementwise ops."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product, starmap

from iree_reshape.kernels.choosing import costs
from iree_reshape.kernels.choosing.costs import address_of, ceil_div, is_access, leaves_first
from iree_reshape.kernels.choosing.packing import with_packed_weights
from iree_reshape.kernels.choosing.schedules import Kernel, TileSchedule
from iree_reshape.kernels.choosing.tile_costs import TileCosts, is_fused
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Index, Role, Variable
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, find
from iree_reshape.targets.vector_units import VectorUnit

SHORT_LOOP = 8
"""An innermost loop that is shorter than this is unrolled in full."""
_MAX_VECTORS = 8
_MAX_HEIGHT = 12
_ADDRESS_REGISTERS = 8


def tile_kernels(group: Group, columns: Variable, unit: VectorUnit) -> Iterator[tuple[float, Kernel]]:
    """With their cycles."""
    lanes, reduction = costs.lanes_for(group, columns, unit), _reduction_order(group, columns)
    others = [loop for loop in group.loops_of(Role.PARALLEL) if loop != columns]
    plain = TileSchedule(columns, lanes, 1, (), 1, reduction)
    if not group.find("reduce"):
        for rows in _row_loops(group, columns, others)[: max(len(others), 1)]:
            tiles, vectors = replace(plain, rows=rows), min(2, ceil_div(group.typical([columns]), lanes))
            for staged in dict.fromkeys([None, _transposed_input(group, tiles)]):
                cycles, tiles = TileCosts(group, replace(tiles, staged=staged), unit).of(1, vectors)
                yield cycles, Kernel(group, tiles)
        return
    if reduction:
        dots = replace(plain, by_dots=True, unroll=1, rows=tuple(others[-1:]))
        cycles, dots = TileCosts(group, dots, unit).of(1, 1)
        yield cycles, Kernel(group, dots)
    plain = replace(plain, unroll=_unroll(group, plain, unit))
    packed = with_packed_weights(group, plain)
    for rows in _row_loops(group, columns, others):
        for staged in dict.fromkeys([None, _shared_factor(packed, columns, rows) if reduction else None]):
            start = replace(plain, rows=rows, staged=staged)
            tried = starmap(TileCosts(packed, start, unit).of, _shapes(group, start, unit))
            cycles, best = min(tried, key=lambda x: x[0])
            final = with_packed_weights(group, best)
            yield cycles, Kernel(final, replace(best, staged=staged and _shared_factor(final, columns, rows)))


def _reduction_order(group: Group, columns: Variable) -> tuple[Variable, ...]:
    """A convolution's channels run innermost, since they meet no padding. Few do so only if broadcast."""
    loops = group.loops_of(Role.REDUCTION)
    if shifts := _unpacking_loops(group):
        return tuple(sorted(loops, key=shifts.__contains__))
    sliding = _sliding_loops(group, columns)
    padded = {loop for pad in group.find("pad") for index in pad.indices for loop in index.loops}
    fitting = [
        x for x in loops if x not in padded | sliding and group.typical([x]) >= (2 if sliding else SHORT_LOOP)
    ]
    inner = max(reversed(fitting), key=lambda loop: group.typical([loop]), default=None)
    return tuple(sorted(loops, key=lambda loop: loop == inner))


def _unpacking_loops(group: Group) -> set[Variable]:
    """Those that pick a part of a word. Unrolled, each step has a constant shift."""
    loops = {
        loop for x in find("index", *group.find("reduce")) for loop in x.loops if loop.role is Role.REDUCTION
    }
    return {loop for loop in loops if group.sizes[loop].static == SHORT_LOOP}


def _sliding_loops(group: Group, columns: Variable) -> set[Variable]:
    """The taps along which the rows of a tile would broadcast the same elements.

    Unrolled, they would share those, and a full tile has no registers to keep them in.
    """
    indices = [x.indices[0] for x in find("load", *group.find("reduce")) if columns not in x.loops]
    return {
        tap
        for index, tap, row in product(indices, group.loops_of(Role.REDUCTION), group.loops_of(Role.PARALLEL))
        if index.stride(tap).typical
        <= index.stride(row).typical
        < (index.stride(tap) * group.sizes[tap]).typical
    }


def _unroll(group: Group, tiles: TileSchedule, unit: VectorUnit) -> int:
    if not tiles.reduction or tiles.reduction[-1] in _sliding_loops(group, tiles.columns):
        return 1
    size = group.sizes[tiles.reduction[-1]].static
    broadcasts = any(x.loops and tiles.columns not in x.loops for x in find("load", *group.find("reduce")))
    has_room = unit.unroll > 1 or not broadcasts or _unpacking_loops(group)
    return size if size is not None and 0 < size <= SHORT_LOOP and has_room else unit.unroll


def _row_loops(group: Group, columns: Variable, others: list[Variable]) -> list[tuple[Variable, ...]]:
    along_lanes = [x for x in leaves_first(*group.find("reduce")) if is_access(x) and columns in x.loops]
    free = tuple(loop for loop in others if not any(loop in x.loops for x in along_lanes))
    return list(dict.fromkeys([*((loop,) for loop in reversed(others)), free]))


def _shared_factor(group: Group, columns: Variable, rows: tuple[Variable, ...]) -> KernelTerm | None:
    """The factor that all rows of a tile share."""
    (total,) = group.find("reduce")
    shared = [x for x in total.operands[0].operands if columns in x.loops and x.loops.isdisjoint(rows)]
    fits = len(shared) == 1 and (shared[0].type == total.type or total.operands[0].op == "dot")
    return shared[0] if rows and fits else None


def _transposed_input(group: Group, tiles: TileSchedule) -> KernelTerm | None:
    """Of elementwise ops: one that lies along the rows."""
    accesses = (
        x for x in leaves_first(*group.stores) if x.op in ("load", "pad") and tiles.columns in x.loops
    )
    lying = (x for x in accesses for row in tiles.rows if address_of(x).indices[0].stride(row).static == 1)
    return next((x for x in lying if BITS[x.type] <= 32 and x.type != "i1"), None)


def _slides(index: Index, tiles: TileSchedule) -> bool:
    if len(tiles.rows) != 1 or tiles.unroll == 1 or tiles.columns not in index.loops:
        return False
    step, row = (index.stride(loop).typical for loop in (tiles.reduction[-1], *tiles.rows))
    return 0 < step <= row < step * tiles.unroll


def _shapes(group: Group, tiles: TileSchedule, unit: VectorUnit) -> Iterator[tuple[int, int]]:
    """Each row's element needs a register, and so does each vector that the rows share."""
    rows, columns = group.size_of(tiles.rows).static, group.sizes[tiles.columns].static
    most_vectors = _MAX_VECTORS if columns is None else min(_MAX_VECTORS, ceil_div(columns, tiles.lanes))
    # Rows that are no fixed distance apart need an address register each.
    most_rows = _MAX_HEIGHT if len(tiles.rows) == 1 and rows is not None else _ADDRESS_REGISTERS
    (total,) = group.find("reduce")
    spare = 1 if is_fused(total, unit) else 2 if not find("dot", total) else unit.registers // 4
    # What one row loads, the next tap of its neighbour needs again.
    per_sum = 1 + any(_slides(x.indices[0], tiles) for x in find("load", total))
    # A word of 4-bit weights and its scale stay in registers too.
    shared = 2 * bool(_unpacking_loops(group))
    for height, vectors in product(
        range(min(rows or most_rows, most_rows), 0, -1), range(1, most_vectors + 1)
    ):
        if (per_sum * height + (height > 1) + shared * (height < 3)) * vectors + spare <= unit.registers:
            yield height, vectors
