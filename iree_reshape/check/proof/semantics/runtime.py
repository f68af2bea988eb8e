"""IREE's flow, hal, util and encoding ops. A buffer view is a tensor; other handles are None."""

from collections.abc import Iterator, Sequence

from iree_reshape.check.elements import ValueType
from iree_reshape.check.failures import Undecidable
from iree_reshape.check.program import Op
from iree_reshape.check.proof.indices import floor, mod
from iree_reshape.check.proof.interpreter import Interpreter, NoFormula, Value, means
from iree_reshape.check.proof.scalars import INDEX, Operation, apply
from iree_reshape.check.proof.semantics.movement import Window, reshape
from iree_reshape.check.proof.tensors import Tensor
from iree_reshape.check.proof.terms import Term, integer, product
from iree_reshape.check.semantics.runtime import (
    HANDLES,
    IDENTITIES,
    NO_EFFECT,
    RESHAPES,
    SHAPE_CARRIERS,
    require_no_byte_offset,
)


def _with_dims(run: Interpreter, tensor: Tensor, type_: ValueType, dims: Iterator[Term]) -> Tensor:
    run.require_shape(tensor.shape, run.new_shape(type_.shape, dims))
    return tensor


@means(*IDENTITIES)
def _identity(_: Interpreter, op: Op, operands: list[Value]) -> list[Value]:
    return operands[: len(op.results)]


@means("hal.tensor.alias")
def _alias(run: Interpreter, op: Op, operands: list[Value]) -> list[Tensor]:
    (source,), dims, (buffer,), *_ = op.segments(operands)
    if buffer is None:
        raise Undecidable("unsupported hal.tensor.alias of a buffer that is never imported")
    run.state.buffers[buffer] = _with_dims(run, source, run.types[op.operands[0]], iter(dims))
    return [source]


@means(*SHAPE_CARRIERS, "hal.tensor.export")
def _carry_shape(run: Interpreter, op: Op, operands: list[Value]) -> list[Tensor]:
    source = run.types[op.operands[0]]
    tensor, encoding = (
        _with_dims(run, operands[0], source, iter(operands[1:])),
        op.attributes.get("source_encoding", source),
    )
    if encoding.text == source.text:
        return [tensor]
    return [_reinterpreted(run, tensor, source, encoding, run.new_shape(encoding.shape, iter(operands[1:])))]


@means("hal.tensor.import")
def _import(run: Interpreter, op: Op, operands: list[Value]) -> list[Tensor]:
    buffer, target, encoding = operands[0], run.types[op.results[0]], op.attributes["target_encoding"]
    if buffer is None or buffer.element != encoding.element:
        raise Undecidable("unsupported hal.tensor.import of a buffer that is no argument of that type")
    require_no_byte_offset(op)
    _with_dims(run, buffer, encoding, iter(operands[1:]))
    if encoding.text == target.text:
        return [Tensor(buffer.shape, buffer.element, buffer.term)]
    return [_reinterpreted(run, buffer, encoding, target, run.new_shape(target.shape, iter(operands[1:])))]


@means(*RESHAPES)
def _reshape(run: Interpreter, op: Op, operands: list[Value]) -> list[Tensor]:
    source, target, dims = run.types[op.operands[0]], run.types[op.results[0]], iter(operands[1:])
    tensor = _with_dims(run, operands[0], source, dims)
    return [_reinterpreted(run, tensor, source, target, run.new_shape(target.shape, dims))]


def _reinterpreted(
    run: Interpreter, tensor: Tensor, source: ValueType, target: ValueType, shape: Sequence[Term]
) -> Tensor:
    """An element of a bitcast is a part of one of the source, or is joined from several."""
    if source.stored == target.stored:
        return reshape(run, tensor, shape)
    old, new = source.stored.bits, target.stored.bits
    if source.element == target.element or (old % new and new % old):
        raise NoFormula
    run.require_shape([tensor.count * old], [product(shape) * new])
    count = integer(max(old, new) // min(old, new))

    def at(address: Term) -> Term:
        operands: tuple[Term, ...]
        if new < old:
            operands = (tensor.at_address(floor(address, count)), mod(address, count))
        else:
            operands = tuple(tensor.at_address(address * count + part) for part in range(new // old))
        return apply(
            Operation("a bitcast", (source.element, INDEX), target.element, (("bits", (old, new)),)), operands
        )

    return Tensor.flat(shape, target.element, at)


@means("flow.tensor.slice")
def _slice(run: Interpreter, op: Op, operands: list[Value]) -> list[Tensor]:
    (source,), source_dims, starts, lengths, result_dims = op.segments(operands)
    _with_dims(run, source, run.types[op.operands[0]], iter(source_dims))
    result = Window(run, source.shape, starts, lengths).extract(source)
    return [_with_dims(run, result, run.types[op.results[0]], iter(result_dims))]


@means("flow.tensor.update")
def _update(run: Interpreter, op: Op, operands: list[Value]) -> list[Tensor]:
    (target,), target_dims, starts, (update,), update_dims = op.segments(operands)
    _with_dims(run, target, run.types[op.operands[0]], iter(target_dims))
    _with_dims(run, update, run.types[op.segments(op.operands)[3][0]], iter(update_dims))
    return [Window(run, target.shape, starts, update.shape).insert(update, target)]


@means("flow.dispatch.region")
def _dispatch_region(run: Interpreter, op: Op, operands: list[Term]) -> list[Tensor]:
    results, dims = run.run_region(op.regions[0], []), iter(operands)
    return [_with_dims(run, x, run.types[value], dims) for value, x in zip(op.results, results, strict=True)]


@means("hal.buffer_view.dim")
def _buffer_dim(_: Interpreter, op: Op, operands: list[Value]) -> list[Term]:
    if operands[0] is None or op.attributes["index"] >= len(operands[0].shape):
        raise Undecidable("unsupported hal.buffer_view.dim of a dim that is never imported")
    return [operands[0].shape[op.attributes["index"]]]


@means(*HANDLES, *NO_EFFECT)
def _no_value(_: Interpreter, op: Op, __: list[Value]) -> list[None]:
    return [None] * len(op.results)


@means("hal.fence.await")
def _await(_: Interpreter, __: Op, ___: list[Value]) -> list[Term]:
    return [integer(0)]  # Everything runs in order, so a wait always succeeds.
