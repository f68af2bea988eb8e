"""Shares a kernel's work among workgroups, which IREE's runtime hands to its threads."""

from collections.abc import Iterator, Sequence

from iree_reshape.kernels.emitting.code import Code, Register
from iree_reshape.kernels.formula.index import Index, product_of
from iree_reshape.mlir.bindings import ir

Grid = Sequence[tuple[Index, int]]
"""For each of its dims, a size and a step. A task is one step in each."""


class Tasks:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._grid: Grid = ()
        self._per_workgroup = 1

    def of(self, grid: Grid, per_workgroup: int) -> Iterator[list[Index]]:
        """Where each task of this workgroup starts. The last dim changes fastest."""
        code, self._grid, self._per_workgroup = self._code, grid, per_workgroup
        counts, dimension = _counts(code, grid), ir.IntegerAttr.get(code.type_of("index"), 0)
        workgroup = code.op("stream.dispatch.workgroup.id", "index", 0, dimension=dimension)
        first = code.name(workgroup.cast("index_cast", "i64")) * per_workgroup
        for task in code.loop(first, self.end(first, per_workgroup, product_of(counts))):
            yield [
                index * step for index, (_, step) in zip(code.delinearize(task, counts), grid, strict=True)
            ]

    def end(self, start: Index, step: int, size: Index) -> Index:
        return self.end_of(self._code, start, step, size)

    @staticmethod
    def end_of(code: Code, start: Index, step: int, size: Index) -> Index:
        """Of the step from `start`, which is a multiple of it."""
        return start + step if size.over(step) is not None else code.minimum(start + step, size)

    def count(self, code: Code) -> Register:
        """How many workgroups there are, computed in other code that knows the same sizes."""
        tasks = product_of(_counts(code, self._grid))
        return code.index(code.divide(tasks + (self._per_workgroup - 1), self._per_workgroup))


def _counts(code: Code, grid: Grid) -> list[Index]:
    return [code.divide(size + (step - 1), step) for size, step in grid]
