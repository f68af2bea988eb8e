"""Schedules for a contraction, a convolution, a pooling, or elementwise ops."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from iree_reshape.kernels.choosing import costs
from iree_reshape.kernels.choosing.costs import address_of, ceil_div, even_step, is_access, leaves_first
from iree_reshape.kernels.choosing.packing import with_packed_weights
from iree_reshape.kernels.choosing.schedules import Kernel, Tiles
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Role, Variable
from iree_reshape.kernels.formula.terms import BITS, Term, find, walk
from iree_reshape.kernels.formula.terms import replace as replace_terms
from iree_reshape.targets.vector_units import VectorUnit

SHORT_LOOP = 8
"""An innermost loop that is shorter than this is unrolled in full."""
_UNROLL = 4
_MAX_VECTORS = 8
_MASK_CYCLES = 1
_MAX_HEIGHT = 12
_ADDRESS_REGISTERS = 8
_STAGED_BYTES = 16384
_TRANSPOSED_ROWS = 64
_L1_BYTES = 32768
_MAX_BLOCK_PANELS = 64


def tile_kernels(group: Group, columns: Variable, unit: VectorUnit) -> Iterator[tuple[float, Kernel]]:
    """With their cycles."""
    lanes, reduction = costs.lanes_for(group, columns, unit), _reduction_order(group, columns)
    others = [loop for loop in group.loops_of(Role.PARALLEL) if loop != columns]
    plain = Tiles(columns, lanes, 1, (), 1, reduction)
    if not group.find("reduce"):
        for rows in _row_loops(group, columns, others)[: max(len(others), 1)]:
            tiles = replace(plain, rows=rows, vectors=min(2, ceil_div(group.typical([columns]), lanes)))
            for staged in dict.fromkeys([None, _transposed_input(group, tiles)]):
                cycles, tiles = _Costs(group, replace(tiles, staged=staged), unit).of(
                    replace(tiles, staged=staged)
                )
                yield cycles, Kernel(group, tiles)
        return
    if reduction:
        dots = replace(plain, by_dots=True, unroll=1, rows=tuple(others[-1:]))
        cycles, dots = _Costs(group, dots, unit).of(dots)
        yield cycles, Kernel(group, dots)
    plain = replace(plain, unroll=_unroll(group, plain))
    packed = with_packed_weights(group, plain)
    for rows in _row_loops(group, columns, others):
        for staged in dict.fromkeys([None, _shared_factor(packed, columns, rows) if reduction else None]):
            start = replace(plain, rows=rows, staged=staged)
            estimate = _Costs(packed, start, unit)
            shapes = _shapes(group, start, unit)
            tried = (
                estimate.of(replace(start, height=height, vectors=vectors)) for height, vectors in shapes
            )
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
        x for x in loops if x not in padded | sliding and (sliding or group.typical([x]) >= SHORT_LOOP)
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


def _unroll(group: Group, tiles: Tiles) -> int:
    if not tiles.reduction or tiles.reduction[-1] in _sliding_loops(group, tiles.columns):
        return 1
    size = group.sizes[tiles.reduction[-1]].static
    return size if size is not None and 0 < size <= SHORT_LOOP else _UNROLL


def _row_loops(group: Group, columns: Variable, others: list[Variable]) -> list[tuple[Variable, ...]]:
    along_lanes = [x for x in leaves_first(*group.find("reduce")) if is_access(x) and columns in x.loops]
    free = tuple(loop for loop in others if not any(loop in x.loops for x in along_lanes))
    return list(dict.fromkeys([*((loop,) for loop in reversed(others)), free]))


def _shared_factor(group: Group, columns: Variable, rows: tuple[Variable, ...]) -> Term | None:
    """The factor that all rows of a tile share."""
    (total,) = group.find("reduce")
    shared = [x for x in total.operands[0].operands if columns in x.loops and x.loops.isdisjoint(rows)]
    return shared[0] if rows and len(shared) == 1 and shared[0].type == total.type else None


def _transposed_input(group: Group, tiles: Tiles) -> Term | None:
    """Of elementwise ops: one that lies along the rows."""
    accesses = (
        x for x in leaves_first(*group.stores) if x.op in ("load", "pad") and tiles.columns in x.loops
    )
    lying = (x for x in accesses for row in tiles.rows if address_of(x).indices[0].stride(row).static == 1)
    return next((x for x in lying if BITS[x.type] <= 32 and x.type != "i1"), None)


def _shapes(group: Group, tiles: Tiles, unit: VectorUnit) -> Iterator[tuple[int, int]]:
    """Each row's element needs a register, and so does each vector that the rows share."""
    rows, columns = group.size_of(tiles.rows).static, group.sizes[tiles.columns].static
    most_vectors = _MAX_VECTORS if columns is None else min(_MAX_VECTORS, ceil_div(columns, tiles.lanes))
    # Rows that are no fixed distance apart need an address register each.
    most_rows = _MAX_HEIGHT if len(tiles.rows) == 1 and rows is not None else _ADDRESS_REGISTERS
    is_fused = _is_fused(group.find("reduce")[0], unit)
    # A word of 4-bit weights and its scale stay in registers too.
    shared = 2 * bool(_unpacking_loops(group))
    for height, vectors in product(
        range(min(rows or most_rows, most_rows), 0, -1), range(1, most_vectors + 1)
    ):
        if (height + (height > 1) + shared * (height < 3)) * vectors + 2 - is_fused <= unit.registers:
            yield height, vectors


def _is_fused(total: Term, unit: VectorUnit) -> bool:
    """One instruction multiplies and adds."""
    (element,) = total.operands
    return (
        element.data.is_one_instruction
        if element.op == "dot"
        else element.op == "mulf" and total.data == "addf" and unit.has_fma
    )


def _count(term: Term, tiles: Tiles, vectors: int) -> int:
    """How often a tile computes it."""
    return (1 if term.loops.isdisjoint(tiles.rows) else tiles.height) * (
        vectors if tiles.columns in term.loops else 1
    )


class _Costs:
    """For tiles that differ only in their height and vectors."""

    def __init__(self, group: Group, tiles: Tiles, unit: VectorUnit) -> None:
        self._group, self._unit = group, unit
        self._rows, self._columns = group.typical(tiles.rows), group.typical([tiles.columns])
        self._steps = group.typical(tiles.reduction)
        self._batch = group.typical(group.loops_of(Role.PARALLEL)) // (self._rows * self._columns)
        self._total = next(iter(group.find("reduce")), None)
        inside = set(walk(self._total)) if self._total else set()
        after = [
            term for term in leaves_first(*group.stores) if term not in inside and term is not tiles.staged
        ]
        self._epilogue = [(term, costs.cycles(term, tiles.columns, tiles.lanes, unit)) for term in after]

    def of(self, tiles: Tiles) -> tuple[float, Tiles]:
        """Its cycles, and the schedule with its blocks filled in."""
        tiles = self._blocked(tiles)
        is_static = self._group.size_of(tiles.rows).static is not None
        row_tiles = ceil_div(self._rows, tiles.height) if is_static else self._rows / tiles.height + 0.5
        full, rest = divmod(ceil_div(self._columns, tiles.lanes), tiles.vectors)
        panels = full * self._tile(tiles, tiles.vectors) + (self._tile(tiles, rest) if rest else 0)
        cycles = row_tiles * panels
        blocks = ceil_div(self._rows, tiles.block_rows)
        if tiles.staged:
            vectors = ceil_div(self._columns, tiles.lanes)
            cycles += (blocks * self._steps if self._total else self._rows) * vectors * self._staging(tiles)
        tasks = blocks * ceil_div(self._columns, tiles.block_panels * tiles.vectors * tiles.lanes)
        tiles = replace(tiles, tasks_per_workgroup=costs.tasks_per_workgroup(cycles / tasks))
        return cycles * self._batch, tiles

    def _tile(self, tiles: Tiles, vectors: int) -> float:
        epilogue = sum(each * _count(term, tiles, vectors) for term, each in self._epilogue)
        setup = 4 + tiles.height * (4 * len(tiles.rows) - 4 if tiles.rows else 0)
        if self._total is None:
            return epilogue + 1
        if tiles.by_dots:
            return self._dots(tiles) + epilogue + setup
        passes = self._steps / self._group.typical(tiles.reduction[-1:])
        return self._step(tiles, vectors) * self._steps + epilogue + setup + 6 * passes

    def _step(self, tiles: Tiles, vectors: int) -> float:
        """One step of the reduction."""
        assert self._total is not None
        element, unit = self._total.operands[0], self._unit
        is_fused = _is_fused(self._total, unit)
        arithmetic, loads = 0.0 if is_fused else 0.5 * tiles.height * vectors, 0.0
        if tiles.staged:
            element = replace_terms(element, {tiles.staged: Term("index", tiles.staged.type, indices=[])})
            loads += 0.5 * vectors
        for term in leaves_first(element):
            each = costs.cycles(term, tiles.columns, tiles.lanes, unit)
            count = _count(term, tiles, vectors) / (
                1 if term.loops & set(tiles.reduction[-1:]) else tiles.unroll
            )
            if is_access(term):
                arithmetic += _MASK_CYCLES * vectors * costs.is_masked(term, tiles.columns)
                loads += (
                    each * min(count, self._distinct(term, tiles, vectors)) * self._miss_factor(term, tiles)
                )
            elif term.loops or term is element:
                arithmetic += each * (tiles.height * vectors if term is element else count)
        # A panel comes from the second-level cache, and a loop that is not unrolled has more to count.
        return max(arithmetic, loads, costs.LATENCY) + 0.15 * loads + 0.1 * vectors + 0.5 / tiles.unroll

    def _distinct(self, access: Term, tiles: Tiles, vectors: int) -> float:
        """Loads for each step. The rows of a convolution share those of neighbouring taps."""
        index = address_of(access).indices[0]
        loops = [*tiles.rows[-1:], tiles.columns, *tiles.reduction[-1:]]
        if len(loops) < 3 or len(tiles.rows) > 1 or loops[0] not in access.loops:
            return tiles.height * vectors
        row, column, step = (index.stride(loop).typical for loop in loops)
        places = product(range(tiles.height), range(vectors), range(tiles.unroll))
        distinct = len({r * row + v * tiles.lanes * column + u * step for r, v, u in places}) / tiles.unroll
        # What is shared waits in registers, or is spilled.
        return distinct if 2 * tiles.height * vectors < self._unit.registers else tiles.height * vectors

    def _miss_factor(self, access: Term, tiles: Tiles) -> float:
        """A factor whose every step lies in another cache line is slow to read."""
        step = address_of(access).indices[0].stride(tiles.reduction[-1]).typical if tiles.reduction else 0
        is_far = step * BITS[access.type] // 8 > 256 and self._group.typical(tiles.reduction[-1:]) > 16
        is_slow = tiles.columns in access.loops or costs.evicts_itself(step, access)
        return (4 if is_slow else 1.3) if is_far else 1

    def _dots(self, tiles: Tiles) -> float:
        assert self._total is not None
        inner, lanes = tiles.reduction[-1], costs.lanes_for(self._group, tiles.reduction[-1], self._unit)
        each = {term: costs.cycles(term, inner, lanes, self._unit) for term in leaves_first(self._total)}
        counted = {term: x * (tiles.lanes if tiles.columns in term.loops else 1) for term, x in each.items()}
        loads = sum(x for term, x in counted.items() if is_access(term))
        arithmetic = (
            sum(counted.values()) - loads + 0.5 * tiles.lanes * (not _is_fused(self._total, self._unit))
        )
        arithmetic += 0.5 * tiles.lanes * (self._total.operands[0].op == "dot")
        step = max(arithmetic, loads, costs.LATENCY) + 0.15 * loads
        steps = self._group.typical(tiles.reduction[:-1]) * ceil_div(self._group.typical([inner]), lanes)
        return steps * step + 3 * tiles.lanes

    def _staging(self, tiles: Tiles) -> float:
        """For one vector. A factor that lies along the reduction is transposed in registers."""
        assert tiles.staged is not None
        terms = list(leaves_first(tiles.staged))
        along_columns, along_steps = (
            costs.total_cycles(terms, loop, tiles.lanes, self._unit)
            for loop in (tiles.columns, (tiles.reduction or tiles.rows)[-1])
        )
        return 2 + min(along_columns, along_steps + 2)

    def _blocked(self, tiles: Tiles) -> Tiles:
        """Keeps what a tile reads in the second-level cache, and partial sums in scratch memory."""
        group, unit, panel = self._group, self._unit, tiles.vectors * tiles.lanes
        panel_bytes = panel * (BITS[self._total.type] // 8 if self._total else 4)
        inner = group.typical(tiles.reduction[-1:])
        is_long = self._steps * panel_bytes > unit.cache_bytes // 2 and self._rows > tiles.height
        depth, panels = 0, 1
        if tiles.staged and self._total is None:
            rows = _TRANSPOSED_ROWS
        elif tiles.staged or (is_long and not tiles.by_dots):
            most = (_STAGED_BYTES if tiles.staged else unit.cache_bytes // 8) // panel_bytes
            depth = even_step(inner, most, max(tiles.lanes, _UNROLL))
            rows = (unit.scratch_bytes - depth * panel_bytes * bool(tiles.staged)) // panel_bytes
        elif self._steps * self._columns * 4 <= _L1_BYTES or not self._shares_columns(tiles):
            # All that the rows share stays near, so the results may as well be written in order.
            rows, panels = tiles.height, min(ceil_div(self._columns, panel), _MAX_BLOCK_PANELS)
        else:
            rows = max(unit.cache_bytes // 2 // (4 * inner), 16 * tiles.height)
        is_static = group.size_of(tiles.rows).static is not None
        multiple = tiles.lanes if tiles.staged and self._total is None else tiles.height
        rows = even_step(self._rows if is_static else rows // multiple * multiple, rows, multiple)
        return replace(tiles, depth=depth, prefetches=panels == 1, block_rows=rows, block_panels=panels)

    def _shares_columns(self, tiles: Tiles) -> bool:
        """Whether the next rows read the same panel, as in a matmul and unlike in a pooling."""
        loads = [x for x in leaves_first(self._total) if is_access(x)] if self._total else []
        return all(x.loops.isdisjoint(tiles.rows) for x in loads if tiles.columns in x.loops) and bool(loads)
