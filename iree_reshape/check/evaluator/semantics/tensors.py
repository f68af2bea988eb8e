"""The tensor dialect, and the other ops that only move elements."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, evaluates, require_small, splat
from iree_reshape.check.failures import BadData, Violation
from iree_reshape.check.snapshot.elements import Array, fill_in, show_shape
from iree_reshape.check.snapshot.operands import kept_dims, padding, slice_parameters, tile_sizes
from iree_reshape.check.snapshot.program import Op


def window(
    shape: Sequence[int], offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int] | None = None
) -> tuple[Any, ...]:
    """The NumPy index of a slice, which must lie inside `shape`."""
    slices = []
    for dim, (extent, offset, size) in enumerate(zip(shape, offsets, sizes, strict=True)):
        stride = 1 if strides is None else strides[dim]
        last = offset + (size - 1) * stride
        inside = 0 <= offset <= extent if size == 0 else 0 <= offset < extent and 0 <= last < extent
        if size < 0 or not inside or (stride == 0 and size > 1):
            raise Violation(
                f"offset {offset}, size {size} and stride {stride} are out of bounds"
                f" for dim {dim} of {show_shape(shape)}"
            )
        stop = offset + size * (stride or 1)
        slices.append(slice(offset, stop if stop >= 0 else None, stride or 1))
    return (*slices, ...)


def slice_window(machine: Machine, op: Op, operands: list[Array], whole: Array, part: int) -> Any:
    offsets, sizes, strides = (list(map(int, group)) for group in slice_parameters(op, operands))
    kept = kept_dims(op.attributes["static_sizes"], machine.types[part].shape or ())
    try:
        return window(whole.shape, offsets, sizes, strides), tuple(sizes[dim] for dim in kept)
    except Violation as violation:
        dynamic = [value for group in op.segments(op.operands)[-3:] for value in group]
        raise BadData(str(violation), dynamic) from None


@evaluates("tensor.extract_slice")
def _extract_slice(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    index, shape = slice_window(machine, op, operands, operands[0], op.results[0])
    return [operands[0][index].reshape(shape)]


def store_slice(machine: Machine, op: Op, operands: list[Array], target: Array) -> None:
    source = operands[0]
    index, shape = slice_window(machine, op, operands, target, op.operands[0])
    if source.shape != shape:
        raise Violation(f"the source is {show_shape(source.shape)}, but the slice is {show_shape(shape)}")
    target[index] = source.reshape(target[index].shape)


@evaluates("tensor.insert_slice")
def _insert_slice(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    result = np.array(operands[1])
    store_slice(machine, op, operands, result)
    return [result]


@evaluates("tensor.collapse_shape")
def _collapse(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    source, groups = operands[0], op.attributes["reassociation"]
    return [source.reshape([math.prod(source.shape[dim] for dim in group) for group in groups])]


@evaluates("tensor.expand_shape")
def _expand(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    shape = fill_in(op.attributes["static_output_shape"], machine.integers(operands[1:]))
    for size, group in zip(operands[0].shape, op.attributes["reassociation"], strict=True):
        factors = [shape[dim] for dim in group]
        if math.prod(factors) != size:
            raise BadData(
                f"output_shape {show_shape(factors)} does not multiply out to {size}", op.operands[1:]
            )
    return [operands[0].reshape(require_small(shape))]


@evaluates("tensor.reshape")
def _reshape(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    source, shape = operands[0], operands[1].tolist()
    if math.prod(shape) != source.size:
        raise BadData(f"shape {show_shape(shape)} does not multiply out to {source.size}", op.operands[1:])
    return [source.reshape(require_small(shape))]


@evaluates("tensor.dim")
def _dim(machine: Machine, _: Op, operands: list[Array]) -> list[Array]:
    tensor, dim = operands[0], machine.integer(operands[1])
    if not 0 <= dim < tensor.ndim:
        raise Violation(f"a tensor of rank {tensor.ndim} has no dim {dim}")
    return [np.int64(tensor.shape[dim])]


@evaluates("tensor.rank")
def _rank(_: Machine, __: Op, operands: list[Array]) -> list[Array]:
    return [np.int64(operands[0].ndim)]


def _point(machine: Machine, op: Op, operands: list[Array], tensor_position: int) -> tuple[Array, ...]:
    """The indices that follow a tensor operand."""
    return tuple(
        machine.checked_index(op.operands[position], operands[position], size)
        for position, size in enumerate(operands[tensor_position].shape, tensor_position + 1)
    )


@evaluates("tensor.extract")
def extract(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    tensor, point = operands[0], _point(machine, op, operands, 0)
    return [tensor[point] if tensor.size else np.zeros((), tensor.dtype)]


@evaluates("tensor.insert")
def insert(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    result = np.array(operands[1])
    result[_point(machine, op, operands, 1)] = operands[0]
    return [result]


@evaluates("tensor.from_elements")
def _from_elements(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    (result,) = op.results
    return [np.array(operands, machine.element(result).dtype).reshape(machine.types[result].shape_with(()))]


@evaluates("tensor.concat")
def _concat(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    dim = op.attributes["dim"]
    if len({tensor.shape[:dim] + tensor.shape[dim + 1 :] for tensor in operands}) > 1:
        raise Violation(
            f"the shapes {', '.join(show_shape(tensor.shape) for tensor in operands)} don't line up"
        )
    require_small([sum(tensor.size for tensor in operands)])
    return [np.concatenate(operands, axis=dim)]


def _generate(machine: Machine, op: Op, shape: Sequence[int], wanted: Array) -> Array:
    indices = np.indices(require_small(shape), np.int64, sparse=True)
    with machine.scalar_body(), machine.only_where(wanted):
        return np.array(splat(machine.run_block(op.body, indices)[0], shape))


@evaluates("tensor.generate")
def _generate_op(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    return [
        _generate(machine, op, machine.types[op.results[0]].shape_with(machine.integers(operands)), np.True_)
    ]


@evaluates("tensor.pad")
def _pad(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    source, (low, high) = operands[0], (list(map(int, side)) for side in padding(op, operands))
    shape = require_small([sum(parts) for parts in zip(low, source.shape, high, strict=True)])
    inside, is_padding = window(shape, low, source.shape), np.ones(shape, bool)
    is_padding[inside] = False
    result = _generate(machine, op, shape, is_padding)
    result[inside] = source
    return [result]


def _tiling(
    op: Op, operands: list[Array], plain: Array, packed: Array
) -> tuple[list[int], list[int], list[int]]:
    """The padded shape, that shape with its tiles split off in place, and the order that packs it."""
    tiled_dims = op.attributes["inner_dims_pos"]
    tiles = dict(zip(tiled_dims, map(int, tile_sizes(op, operands)), strict=True))
    if tuple(tiles.values()) != packed.shape[plain.ndim :]:
        raise Violation(f"{show_shape(packed.shape)} has no tiles of {show_shape(list(tiles.values()))}")
    if 0 in tiles.values():
        raise Violation("a tile is empty")
    counts = [-(-size // tiles.get(dim, 1)) for dim, size in enumerate(plain.shape)]
    split = [size for dim, count in enumerate(counts) for size in (count, tiles.get(dim, 1))]
    outer = op.attributes.get("outer_dims_perm") or range(plain.ndim)
    if [counts[dim] for dim in outer] != list(packed.shape[: plain.ndim]):
        raise Violation(f"{show_shape(plain.shape)} does not pack into {show_shape(packed.shape)}")
    untiled_dims = [dim for dim in range(plain.ndim) if dim not in tiles]
    order = [2 * dim for dim in outer] + [2 * dim + 1 for dim in (*tiled_dims, *untiled_dims)]
    return [count * tiles.get(dim, 1) for dim, count in enumerate(counts)], split, order


@evaluates("linalg.pack")
def _pack(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    (source,), (destination,), padding_value, _tiles = op.segments(operands)
    shape, split, order = _tiling(op, operands, source, destination)
    if tuple(shape) != source.shape:
        if not padding_value:
            raise Violation(f"the tiles don't divide {show_shape(source.shape)}")
        padded = np.full(shape, padding_value[0], source.dtype)
        padded[tuple(map(slice, source.shape))] = source
        source = padded
    return [source.reshape(split).transpose(order).reshape(destination.shape)]


@evaluates("linalg.unpack")
def _unpack(_: Machine, op: Op, operands: list[Array]) -> list[Array]:
    source, destination = operands[:2]
    shape, split, order = _tiling(op, operands, destination, source)
    padded = source.reshape([split[axis] for axis in order]).transpose(np.argsort(order)).reshape(shape)
    return [padded[tuple(map(slice, destination.shape))]]
