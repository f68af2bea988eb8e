"""Iteration spaces: their sizes, their chunks, and operands laid out with one axis for each loop.

A point is one iteration of a loop nest. A chunk is a tile of points, small enough to compute at once.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.evaluator.machine import require_small
from iree_reshape.check.failures import Undecidable, Violation
from iree_reshape.check.snapshot.affine import AffineMap
from iree_reshape.check.snapshot.elements import Array, widen

CHUNK_POINTS = 2**21
PRODUCTS_PER_WORK = 32  # BLAS does this many multiply-adds in the time of one element operation.
_BLAS_FROM_POINTS = 2**14

Chunk = Sequence[range]


def loop_sizes(maps: Sequence[AffineMap], operands: Sequence[Array]) -> list[int]:
    sizes: dict[int, int] = {}
    for number, (map_, operand) in enumerate(zip(maps, operands, strict=True)):
        for result, size in zip(map_.results, operand.shape, strict=True):
            if result.loop is not None and sizes.setdefault(result.loop, size) != size:
                raise Violation(
                    f"loop d{result.loop} has size {sizes[result.loop]}, but {size} in operand {number}"
                )
    if len(sizes) < maps[0].input_count:
        raise Undecidable("unsupported loop whose size no operand gives")
    return [sizes[loop] for loop in range(len(sizes))]


def chunks(sizes: Sequence[int], steps: Sequence[int]) -> Iterator[Chunk]:
    """Tiles of the iteration space, in row-major order."""
    return itertools.product(
        *(
            [range(start, min(start + step, size)) for start in range(0, size, step)]
            for size, step in zip(sizes, steps, strict=True)
        )
    )


def chunk_steps(
    sizes: Sequence[int], footprints: Sequence[Collection[int]], whole: Collection[int] = ()
) -> list[int]:
    """Tile sizes that keep an array over each set of loops in `footprints` within CHUNK_POINTS."""
    steps = [size or 1 for size in sizes]
    for loops in footprints:
        divisible = [loop for loop in loops if loop not in whole]
        while math.prod(steps[loop] for loop in loops) > CHUNK_POINTS:
            longest = max(divisible, key=steps.__getitem__, default=None)
            if longest is None or steps[longest] == 1:
                break
            steps[longest] = (steps[longest] + 1) // 2
    return steps


class LoopIndices(Sequence[Array]):
    """The value of each loop's index in a chunk, made on demand."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk

    def __len__(self) -> int:
        return len(self.chunk)

    def __getitem__(self, loop: Any) -> Array:
        span, shape = self.chunk[loop], [1] * len(self.chunk)
        shape[loop] = len(span)
        return np.arange(span.start, span.stop, dtype=np.int64).reshape(shape)


def addresses(map_: AffineMap, shape: Sequence[int], chunk: Chunk) -> tuple[Array, ...]:
    indices = tuple(np.asarray(index) for index in map_.evaluate(LoopIndices(chunk)))
    for dim, (index, size) in enumerate(zip(indices, shape, strict=True)):
        for extreme in (index.min(), index.max()):
            if not 0 <= extreme < size:
                raise Violation(f"index {extreme} is out of bounds for dim {dim} of size {size}")
    return indices


def revisiting_loops(map_: AffineMap, shape: Sequence[int], sizes: Sequence[int]) -> set[int]:
    """The loops along which several points may address one element."""
    dropped = {loop for loop, size in enumerate(sizes) if size > 1 and loop not in map_.inputs}
    if map_.loops is not None:
        return dropped
    space = [range(size if loop in map_.inputs else 1) for loop, size in enumerate(sizes)]
    points = math.prod(require_small(list(map(len, space))))
    addressed = np.zeros(shape, bool)
    addressed[addresses(map_, shape, space)] = True
    if addressed.sum() == points:
        return dropped
    return dropped | (map_.inputs - {result.loop for result in map_.results})


def read(tensor: Array, map_: AffineMap, chunk: Chunk) -> Array:
    """What each point of `chunk` reads. It is a view if the map only permutes and drops loops."""
    if map_.loops is None:
        values = tensor[addresses(map_, tensor.shape, chunk)]
        return values if values.ndim else values.reshape([1] * len(chunk))
    order = sorted(range(len(map_.loops)), key=map_.loops.__getitem__)
    index = [slice(span.start, span.stop) if loop in map_.inputs else None for loop, span in enumerate(chunk)]
    return np.asarray(tensor).transpose(order)[(*index, ...)]


def write(tensor: Array, map_: AffineMap, chunk: Chunk, values: Array) -> None:
    """Stores what each point yields. Along a loop that the map drops, the last point wins."""
    if values.ndim:
        values = values[tuple(slice(None if loop in map_.inputs else -1, None) for loop in range(len(chunk)))]
    if map_.loops is not None:
        read(tensor, map_, chunk)[...] = values
    else:
        *indices, values = np.broadcast_arrays(*addresses(map_, tensor.shape, chunk), values)
        tensor[tuple(indices)] = values


def contract(left: Array, right: Array, summed: Collection[int]) -> Array:
    """The sum of products over the axes `summed`, in double precision. They keep size 1."""
    shape = np.broadcast_shapes(left.shape, right.shape)
    labels = {axis: label for label, axis in enumerate(a for a, size in enumerate(shape) if size != 1)}
    arguments: list[Any] = []
    for factor in (left, right):
        arguments += [
            widen(factor).squeeze(),
            [labels[a] for a, size in enumerate(factor.shape) if size != 1],
        ]
    kept = [label for axis, label in labels.items() if axis not in summed]
    total = np.einsum(*arguments, kept, optimize=math.prod(shape) >= _BLAS_FROM_POINTS)
    return total.reshape([1 if axis in summed else size for axis, size in enumerate(shape)])
