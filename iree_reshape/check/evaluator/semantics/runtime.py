"""IREE's flow, hal, util and encoding ops. A buffer view is an array; other handles are None."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, evaluates, require_small, splat
from iree_reshape.check.evaluator.semantics.tensors import extract, insert, window
from iree_reshape.check.failures import BadData, Undecidable, Violation
from iree_reshape.check.snapshot.elements import Array, ValueType, show_shape
from iree_reshape.check.snapshot.operands import HANDLES, IDENTITIES, NO_VALUE, RESHAPES, SHAPE_CARRIERS
from iree_reshape.check.snapshot.program import Op


def take_shape(type_: ValueType, dims: Iterator[Array]) -> tuple[int, ...]:
    return tuple(int(next(dims)) if size is None else size for size in type_.shape or ())


def require_dims(type_: ValueType, dims: Iterator[Array], tensor: Array) -> None:
    claimed = take_shape(type_, dims)
    if claimed != tensor.shape:
        raise Violation(f"the dims say {show_shape(claimed)}, but the tensor is {show_shape(tensor.shape)}")


@evaluates(*IDENTITIES)
def _identity(_: Machine, op: Op, operands: list[Any]) -> list[Any]:
    return operands[: len(op.results)]


@evaluates("hal.tensor.alias")
def _alias(machine: Machine, op: Op, operands: list[Any]) -> list[Array]:
    (source,), dims, (buffer,), *_ = op.segments(operands)
    require_dims(machine.types[op.operands[0]], iter(dims), source)
    if buffer is not None:
        machine.written_buffers.append((buffer, op.operands[0], source))
    return [source]


@evaluates(*SHAPE_CARRIERS, "hal.tensor.export")
def _carry_shape(machine: Machine, op: Op, operands: list[Any]) -> list[Any]:
    source = machine.types[op.operands[0]]
    require_dims(source, iter(operands[1:]), operands[0])
    encoding = op.attributes.get("source_encoding", source)
    if encoding.shape != source.shape and encoding.element == source.element:
        return [_reinterpret(operands[0], source, encoding, take_shape(encoding, iter(operands[1:])))]
    return operands[:1]


@evaluates("hal.tensor.import")
def _import(machine: Machine, op: Op, operands: list[Any]) -> list[Array]:
    target, encoding = machine.types[op.results[0]], op.attributes["target_encoding"]
    if operands[0] is None:
        raise Undecidable("unsupported hal.tensor.import of a buffer that is no argument")
    # The operands are the buffer, the dims, a fence, and in newer releases an offset.
    if any(op.attributes["operandSegmentSizes"][3:]):
        raise Undecidable("unsupported hal.tensor.import with an offset")
    require_dims(encoding, iter(operands[1:]), operands[0])
    return [_reinterpret(operands[0], encoding, target, take_shape(target, iter(operands[1:])))]


@evaluates(*RESHAPES)
def _reshape(machine: Machine, op: Op, operands: list[Any]) -> list[Array]:
    source, target, dims = machine.types[op.operands[0]], machine.types[op.results[0]], iter(operands[1:])
    require_dims(source, dims, operands[0])
    return [_reinterpret(operands[0], source, target, take_shape(target, dims))]


def _reinterpret(tensor: Array, source: ValueType, target: ValueType, shape: tuple[int, ...]) -> Array:
    count = math.prod(shape)
    if source.element == target.element and tensor.size == count:
        return tensor.reshape(require_small(shape))
    if tensor.size * source.stored.bits != count * target.stored.bits:
        raise Violation(f"{show_shape(tensor.shape)} does not fill a {target.text} of {show_shape(shape)}")
    return target.from_bytes(source.stored.to_bytes(tensor), require_small(shape))


@evaluates("flow.tensor.empty", "flow.tensor.alloca", "tensor.empty")
def _empty(machine: Machine, op: Op, dims: list[Array]) -> list[Array]:
    type_ = machine.types[op.results[0]]
    return [machine.uninitialized(take_shape(type_, iter(dims)), type_.element)]


@evaluates("flow.tensor.splat", "tensor.splat")
def _splat(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    return [splat(operands[0], take_shape(machine.types[op.results[0]], iter(operands[1:])))]


@evaluates("flow.tensor.load", "flow.tensor.store")
def _load_or_store(machine: Machine, op: Op, operands: list[Array]) -> Sequence[Array]:
    """They are tensor.extract and tensor.insert, with the tensor's dims before the indices."""
    (*_, dims, indices), count = op.segments(operands), len(op.attributes["operandSegmentSizes"]) - 2
    require_dims(machine.types[op.operands[count - 1]], iter(dims), operands[count - 1])
    plain = Op(op.name, [*op.operands[:count], *op.segments(op.operands)[-1]])
    return (extract if count == 1 else insert)(machine, plain, [*operands[:count], *indices])


def _range(shape: Sequence[int], starts: Sequence[int], lengths: Sequence[int]) -> tuple[Any, ...]:
    """A flow op copies one range of bytes."""
    first = next((dim for dim, length in enumerate(lengths) if length > 1), len(lengths))
    if 0 not in lengths and tuple(lengths[first + 1 :]) != tuple(shape[first + 1 :]):
        raise Violation(f"a window of {show_shape(lengths)} in {show_shape(shape)} is not contiguous")
    return window(shape, starts, lengths)


@evaluates("flow.tensor.slice")
def _slice(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    (source,), source_dims, starts, lengths, result_dims = op.segments(operands)
    require_dims(machine.types[op.operands[0]], iter(source_dims), source)
    result = source[_range(source.shape, machine.integers(starts), machine.integers(lengths))]
    require_dims(machine.types[op.results[0]], iter(result_dims), result)
    return [result]


@evaluates("flow.tensor.update")
def _update(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    (target,), target_dims, starts, (update,), update_dims = op.segments(operands)
    require_dims(machine.types[op.operands[0]], iter(target_dims), target)
    require_dims(machine.types[op.segments(op.operands)[3][0]], iter(update_dims), update)
    result = np.array(target)
    result[_range(target.shape, machine.integers(starts), update.shape)] = update
    return [result]


@evaluates("hal.buffer_view.dim")
def _buffer_dim(_: Machine, op: Op, operands: list[Any]) -> list[Array]:
    if operands[0] is None:
        raise Undecidable("unsupported hal.buffer_view.dim of a buffer that is never imported")
    if op.attributes["index"] >= operands[0].ndim:
        raise Violation(f"a buffer of rank {operands[0].ndim} has no dim {op.attributes['index']}")
    return [np.int64(operands[0].shape[op.attributes["index"]])]


@evaluates(*HANDLES)
def _handle(*_: Any) -> list[None]:
    return [None]


@evaluates("hal.fence.await")
def _await(*_: Any) -> list[Array]:
    return [np.int32(0)]  # Everything runs in order, so a wait always succeeds.


@evaluates(*NO_VALUE)
def _no_value(machine: Machine, op: Op, operands: list[Any]) -> list[Any]:
    if op.name == "util.status.check_ok" and machine.anywhere(operands[0] != 0):
        raise BadData("the status is not 0", op.operands)
    return []
