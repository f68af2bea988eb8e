"""IREE's flow, hal, util and encoding ops. A buffer view that is imported or exported is a tensor."""

from collections.abc import Iterator, Sequence

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.accounting import remaining_attributes
from iree_reshape.check.proof.conditions import all_of, at_least, equal, implication, not_empty
from iree_reshape.check.proof.indices import floor, mod
from iree_reshape.check.proof.interpreter import Interpreter, NoFormula, Value, means
from iree_reshape.check.proof.scalars import INDEX, Operation, apply
from iree_reshape.check.proof.semantics.movement import SliceBounds, extract, insert, reshape
from iree_reshape.check.proof.tensors import TermTensor
from iree_reshape.check.proof.terms import Term, integer, product, remembered
from iree_reshape.check.snapshot.dataflow import live_values
from iree_reshape.check.snapshot.elements import ValueType
from iree_reshape.check.snapshot.operands import (
    HANDLES,
    IDENTITIES,
    NO_VALUE,
    RESHAPES,
    SHAPE_CARRIERS,
)
from iree_reshape.check.snapshot.program import Op


def _with_dims(run: Interpreter, tensor: TermTensor, type_: ValueType, dims: Iterator[Term]) -> TermTensor:
    run.require_shape(tensor.shape, run.new_shape(type_.shape, dims))
    return tensor


_live_values = remembered(live_values)


@means(*IDENTITIES)
def _identity(_: Interpreter, op: Op, operands: list[Value]) -> list[Value]:
    return operands[: len(op.results)]


@means("hal.tensor.barrier", "hal.tensor.transients")
def _identity_with_effect(run: Interpreter, op: Op, operands: list[Value]) -> list[Value]:
    run.effect(op, operands)
    return operands[: len(op.results)]


def _access(run: Interpreter, op: Op, buffer: Value, fences: Sequence[Term]) -> TermTensor:
    """The rewrite must wait for the same fence as the original, and come between the same effects."""
    if not isinstance(buffer, TermTensor):
        raise Undecidable(f"unsupported {op.name} of a buffer that is no argument, or is never imported")
    if buffer in run.state.buffers:
        raise Undecidable(f"unsupported {op.name} of a buffer that has been written")
    key = (op.name, buffer.term, *fences, len(run.effects), remaining_attributes(op))
    run.need_precedent(key, "a buffer, a fence or an attribute")
    return buffer


@means("hal.tensor.alias")
def _alias(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    (source,), dims, (buffer,), fences, *_ = op.segments(operands)
    if op.results[0] not in _live_values(run.function):
        raise Undecidable("unsupported hal.tensor.alias whose result is unused, which may write nothing")
    source = _with_dims(run, source, run.types[op.operands[0]], iter(dims))
    run.state.buffers[_access(run, op, buffer, fences)] = source
    return [source]


@means(*SHAPE_CARRIERS)
def _carry_shape(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    run.allow_hints({name: op.attributes[name] for name in ("target",) if name in op.attributes})
    return [_with_dims(run, operands[0], run.types[op.operands[0]], iter(operands[1:]))]


@means("hal.tensor.export")
def _export(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    source, encoding = run.types[op.operands[0]], op.attributes["source_encoding"]
    tensor = _with_dims(run, operands[0], source, iter(operands[1:]))
    run.need_precedent((op.name, encoding.text, remaining_attributes(op)), "an attribute")
    if encoding.text == source.text:
        return [TermTensor(tensor.shape, tensor.element, tensor.term, tensor.op)]
    return [_reinterpreted(run, tensor, source, encoding, run.new_shape(encoding.shape, iter(operands[1:])))]


@means("hal.tensor.import")
def _import(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    (buffer,), dims, fences, *_ = op.segments(operands)
    target, encoding = run.types[op.results[0]], op.attributes["target_encoding"]
    if _access(run, op, buffer, fences).element != encoding.element or encoding.has_encoding:
        raise Undecidable("unsupported hal.tensor.import of a buffer that is no argument of that type")
    _with_dims(run, buffer, encoding, iter(dims))
    if encoding.text == target.text:
        return [TermTensor(buffer.shape, buffer.element, buffer.term)]
    return [_reinterpreted(run, buffer, encoding, target, run.new_shape(target.shape, iter(dims)))]


@means(*RESHAPES)
def _reshape(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    source, target, dims = run.types[op.operands[0]], run.types[op.results[0]], iter(operands[1:])
    tensor = _with_dims(run, operands[0], source, dims)
    return [_reinterpreted(run, tensor, source, target, run.new_shape(target.shape, dims))]


def _reinterpreted(
    run: Interpreter, tensor: TermTensor, source: ValueType, target: ValueType, shape: Sequence[Term]
) -> TermTensor:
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

    return TermTensor.flat(shape, target.element, at)


def _in_whole_bytes(run: Interpreter, tensor: TermTensor, value: int, dims: Sequence[Term]) -> TermTensor:
    """For the ops that address a tensor's bytes. `value` is its SSA value."""
    if run.types[value].stored.bits < 8:
        raise NoFormula
    return _with_dims(run, tensor, run.types[value], iter(dims))


def _range(
    run: Interpreter, whole: TermTensor, starts: Sequence[Term], lengths: Sequence[Term]
) -> SliceBounds:
    """A flow op copies one range of bytes, so all dims after one that takes several elements are whole."""
    window = SliceBounds(run, whole.shape, starts, lengths)
    for dim, length in enumerate(window.sizes):
        are_whole = all_of(map(equal, window.sizes[dim + 1 :], whole.shape[dim + 1 :]))
        takes_several = all_of([not_empty(window.sizes), at_least(length, 2)])
        run.require(implication(takes_several, are_whole), "take a window that is not contiguous")
    return window


@means("flow.tensor.load")
def _load(run: Interpreter, op: Op, operands: list[Value]) -> Sequence[Term]:
    (source,), dims, indices = op.segments(operands)
    return extract(run, op, [_in_whole_bytes(run, source, op.operands[0], dims), *indices])


@means("flow.tensor.store")
def _store(run: Interpreter, op: Op, operands: list[Value]) -> Sequence[TermTensor]:
    (scalar,), (target,), dims, indices = op.segments(operands)
    return insert(run, op, [scalar, _in_whole_bytes(run, target, op.operands[1], dims), *indices])


@means("flow.tensor.slice")
def _slice(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    (source,), source_dims, starts, lengths, result_dims = op.segments(operands)
    source = _in_whole_bytes(run, source, op.operands[0], source_dims)
    result = _range(run, source, starts, lengths).extract(source)
    return [_with_dims(run, result, run.types[op.results[0]], iter(result_dims))]


@means("flow.tensor.update")
def _update(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    (target,), target_dims, starts, (update,), update_dims = op.segments(operands)
    target = _in_whole_bytes(run, target, op.operands[0], target_dims)
    _with_dims(run, update, run.types[op.segments(op.operands)[3][0]], iter(update_dims))
    return [_range(run, target, starts, update.shape).insert(update, target)]


@means("flow.dispatch.region")
def _dispatch_region(run: Interpreter, op: Op, operands: list[Term]) -> list[TermTensor]:
    results, dims = run.run_region(op.regions[0], []), iter(operands)
    return [_with_dims(run, x, run.types[value], dims) for value, x in zip(op.results, results, strict=True)]


@means("hal.buffer_view.dim")
def _buffer_dim(_: Interpreter, op: Op, operands: list[Value]) -> list[Term]:
    if not isinstance(operands[0], TermTensor) or op.attributes["index"] >= len(operands[0].shape):
        raise Undecidable("unsupported hal.buffer_view.dim of a dim that is never imported")
    return [operands[0].shape[op.attributes["index"]]]


@means(*HANDLES, *NO_VALUE, "hal.fence.await")
def _effect(run: Interpreter, op: Op, operands: list[Value]) -> list[Term]:
    number = run.effect(op, operands)
    return [run.unknown(f"the result of {op.name}, effect {number}", run.types[x]) for x in op.results]
