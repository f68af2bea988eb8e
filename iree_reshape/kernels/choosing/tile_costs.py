"""Estimates the cycles of a kernel in tiles, and sizes its blocks for the caches."""

from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from iree_reshape.kernels.choosing import costs
from iree_reshape.kernels.choosing.costs import address_of, ceil_div, even_step, is_access, leaves_first
from iree_reshape.kernels.choosing.schedules import TileSchedule
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Role
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, walk
from iree_reshape.targets.vector_units import VectorUnit

_MASK_CYCLES = 1
_PART_CYCLES = 20
_STREAMED_BYTES_PER_CYCLE = 64
_STAGED_BYTES = 16384
_TRANSPOSED_ROWS = 64
_L1_BYTES = 32768
_MAX_BLOCK_PANELS = 64


def is_fused(total: KernelTerm, unit: VectorUnit) -> bool:
    """One instruction multiplies and adds."""
    (element,) = total.operands
    if element.op == "dot":
        return element.data.is_one_instruction
    return element.op == "mulf" and total.data == "addf" and unit.has_fma


class _Work(NamedTuple):
    """What one term costs a tile."""

    cycles: float
    each_row: bool
    each_vector: bool
    strides: tuple[int, ...] = ()
    """Of a load that rows may share: from row to row, from vector to vector, and from step to step."""

    def times(self, height: int, vectors: int) -> int:
        return (height if self.each_row else 1) * (vectors if self.each_vector else 1)


class TileCosts:
    """For tiles that differ from `tiles` only in their height and vectors."""

    def __init__(self, group: Group, tiles: TileSchedule, unit: VectorUnit) -> None:
        self._group, self._tiles, self._unit = group, tiles, unit
        self._rows, self._columns = group.typical(tiles.rows), group.typical([tiles.columns])
        self._has_static_rows = group.size_of(tiles.rows).static is not None
        self._steps, self._inner = group.typical(tiles.reduction), group.typical(tiles.reduction[-1:])
        self._batch = group.typical(group.loops_of(Role.PARALLEL)) // (self._rows * self._columns)
        self._total = next(iter(group.find("reduce")), None)
        inside = set(walk(self._total)) if self._total else set()
        after = (x for x in leaves_first(*group.stores) if x not in inside and x is not tiles.staged)
        self._epilogue = list(map(self._work, after))

    def of(self, height: int, vectors: int) -> tuple[float, TileSchedule]:
        """Its cycles, and the schedule with its blocks filled in."""
        tiles = self._blocked(replace(self._tiles, height=height, vectors=vectors))
        row_tiles = ceil_div(self._rows, height) if self._has_static_rows else self._rows / height + 0.5
        all_vectors, blocks = ceil_div(self._columns, tiles.lanes), ceil_div(self._rows, tiles.block_rows)
        full, rest = divmod(all_vectors, vectors)
        cycles = row_tiles * (full * self._tile(tiles, vectors) + (self._tile(tiles, rest) if rest else 0))
        if tiles.staged:
            cycles += (blocks * self._steps if self._total else self._rows) * all_vectors * self._staging
        cycles += blocks * self._streaming
        tasks = blocks * ceil_div(all_vectors, tiles.block_panels * vectors)
        return cycles * self._batch, replace(
            tiles, tasks_per_workgroup=costs.tasks_per_workgroup(cycles / tasks)
        )

    def _work(self, term: KernelTerm) -> _Work:
        tiles = self._tiles
        cycles = costs.cycles(term, tiles.columns, tiles.lanes, self._unit)
        return _Work(cycles, not term.loops.isdisjoint(tiles.rows), tiles.columns in term.loops)

    def _tile(self, tiles: TileSchedule, vectors: int) -> float:
        epilogue = sum(x.cycles * x.times(tiles.height, vectors) for x in self._epilogue)
        setup: float = 4 + tiles.height * (4 * len(tiles.rows) - 4 if tiles.rows else 0)
        if self._total is None:
            return epilogue + 1
        if tiles.by_dots:
            return self._dots(self._total) + epilogue + setup
        if tiles.depth:  # For each part, the sums are loaded and stored again.
            setup = (setup + _PART_CYCLES + tiles.height * vectors) * self._steps / tiles.depth
        return (self._step(tiles.height, vectors) + 6 / self._inner) * self._steps + epilogue + setup

    def _step(self, height: int, vectors: int) -> float:
        """One step of the reduction."""
        arithmetic = sum(x.cycles * x.times(height, vectors) for x in self._each_step[0])
        loads = sum(x.cycles * self._distinct(x, height, vectors) for x in self._each_step[1])
        # A panel comes from the second-level cache, and a loop that is not unrolled has more to count.
        return max(arithmetic, loads, costs.LATENCY) + 0.15 * loads + 0.1 * vectors + 0.5 / self._tiles.unroll

    @cached_property
    def _each_step(self) -> tuple[list[_Work], list[_Work]]:
        """The arithmetic, and the loads."""
        assert self._total is not None
        tiles, (element,) = self._tiles, self._total.operands
        arithmetic = [_Work(0.5, True, True)] * (not is_fused(self._total, self._unit))
        loads = [_Work(0.5, False, True)] * bool(tiles.staged)
        if tiles.staged:
            element = terms.replace(element, {tiles.staged: KernelTerm("index", tiles.staged.type)})
        for term in leaves_first(element):
            work = self._work(term)
            cycles = work.cycles / (1 if term.loops & set(tiles.reduction[-1:]) else tiles.unroll)
            if is_access(term):
                arithmetic += [_Work(_MASK_CYCLES, False, True)] * costs.is_masked(term, tiles.columns)
                loads.append(work._replace(cycles=cycles * self._misses(term), strides=self._strides(term)))
            elif term is element:
                arithmetic.append(_Work(work.cycles, True, True))
            elif term.loops:
                arithmetic.append(work._replace(cycles=cycles))
        return arithmetic, loads

    def _strides(self, access: KernelTerm) -> tuple[int, ...]:
        tiles, (index,) = self._tiles, address_of(access).indices
        if (
            len(tiles.rows) != 1
            or not tiles.reduction
            or not {*tiles.rows, tiles.reduction[-1]} <= access.loops
        ):
            return ()
        row, lane, step = (index.stride(x).typical for x in (*tiles.rows, tiles.columns, tiles.reduction[-1]))
        return row, lane * tiles.lanes, step

    def _distinct(self, load: _Work, height: int, vectors: int) -> float:
        """The rows of a convolution share the loads of neighbouring taps."""
        if not load.strides:
            return load.times(height, vectors)
        (row, vector, step), unroll = load.strides, self._tiles.unroll
        places = product(range(height), range(vectors), range(unroll))
        return len({r * row + v * vector + u * step for r, v, u in places}) / unroll

    def _misses(self, access: KernelTerm) -> float:
        """A factor whose every step lies in another cache line is slow to read."""
        tiles = self._tiles
        step = address_of(access).indices[0].stride(tiles.reduction[-1]).typical if tiles.reduction else 0
        is_far = step * BITS[access.type] // 8 > 256 and self._inner > 16
        is_slow = tiles.columns in access.loops or costs.evicts_itself(step, access)
        return (4 if is_slow else 1.3) if is_far else 1

    def _dots(self, total: KernelTerm) -> float:
        tiles, inner = self._tiles, self._tiles.reduction[-1]
        lanes = costs.lanes_for(self._group, inner, self._unit)
        each = {term: costs.cycles(term, inner, lanes, self._unit) for term in leaves_first(total)}
        counted = {term: x * (tiles.lanes if tiles.columns in term.loops else 1) for term, x in each.items()}
        loads = sum(x for term, x in counted.items() if is_access(term))
        additions = (not is_fused(total, self._unit)) + (total.operands[0].op == "dot")
        arithmetic = sum(counted.values()) - loads + 0.5 * tiles.lanes * additions
        step = max(arithmetic, loads, costs.LATENCY) + 0.15 * loads
        return self._steps // self._inner * ceil_div(self._inner, lanes) * step + 3 * tiles.lanes

    @cached_property
    def _panel_loads(self) -> list[KernelTerm]:
        """Those that all rows share, as in a matmul. None in a pooling."""
        accesses = filter(is_access, leaves_first(self._total)) if self._total else ()
        loads = [x for x in accesses if self._tiles.columns in x.loops]
        return loads if all(x.loops.isdisjoint(self._tiles.rows) for x in loads) else []

    @cached_property
    def _streaming(self) -> float:
        """Each block of rows reads all panels. If they don't fit the cache, the core waits for some."""
        loops = {self._tiles.columns, *self._tiles.reduction}
        size = sum(self._group.typical(x.loops & loops) * BITS[x.type] // 8 for x in self._panel_loads)
        return size / _STREAMED_BYTES_PER_CYCLE * (size > self._unit.cache_bytes // 2)

    @cached_property
    def _staging(self) -> float:
        """For one vector. A factor that lies along the reduction is transposed in registers."""
        tiles = self._tiles
        assert tiles.staged is not None
        along_columns, along_steps = (
            costs.total_cycles(leaves_first(tiles.staged), loop, tiles.lanes, self._unit)
            for loop in (tiles.columns, (tiles.reduction or tiles.rows)[-1])
        )
        return 2 + min(along_columns, along_steps + 2)

    def _blocked(self, tiles: TileSchedule) -> TileSchedule:
        """Keeps what a tile reads in the second-level cache, and partial sums in scratch memory."""
        unit, panel = self._unit, tiles.vectors * tiles.lanes
        panel_bytes = panel * (BITS[self._total.type] // 8 if self._total else 4)
        is_long = self._steps * panel_bytes > unit.cache_bytes // 2 and self._rows > tiles.height
        depth, panels = 0, 1
        if tiles.staged and self._total is None:
            rows = _TRANSPOSED_ROWS
        elif tiles.staged or (is_long and not tiles.by_dots):
            most = (_STAGED_BYTES if tiles.staged else unit.cache_bytes // 8) // panel_bytes
            depth = even_step(self._inner, most, max(tiles.lanes, 4))
            rows = (unit.scratch_bytes - depth * panel_bytes * bool(tiles.staged)) // panel_bytes
        elif self._steps * self._columns * 4 <= _L1_BYTES or not self._panel_loads:
            # All that the rows share stays near, so the results may as well be written in order.
            rows, panels = tiles.height, min(ceil_div(self._columns, panel), _MAX_BLOCK_PANELS)
        else:
            rows = max(unit.cache_bytes // 2 // (4 * self._inner), 16 * tiles.height)
        multiple = tiles.lanes if tiles.staged and self._total is None else tiles.height
        rows = even_step(self._rows if self._has_static_rows else rows // multiple * multiple, rows, multiple)
        return replace(tiles, depth=depth, prefetches=panels == 1, block_rows=rows, block_panels=panels)
