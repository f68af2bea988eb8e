"""Branches and loops; and sequences and optionals, which exist only while the model is imported."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.graph import (
    OnnxBlock,
    OnnxNode,
    Scalar,
    Unsupported,
    Value,
    add_node,
    at_site,
    constant,
    lowers,
    op,
    site,
    typed_as,
)
from iree_reshape.frontends.onnx.lowerings.reductions import flip
from iree_reshape.frontends.onnx.lowerings.shapes import move_axis
from iree_reshape.frontends.onnx.sizes import Dim, Dynamic

Subgraph = Callable[..., list[Any]]
_FOREVER = 2**31 - 1
_MAX_UNROLLED = 1024


def _joined(a: Value, b: Value) -> Value:
    """A new tensor whose type holds both."""
    if not isinstance(a, Value) or not isinstance(b, Value):
        raise Unsupported("a sequence can pass only through control flow that is known before the model runs")
    if (a.rank, a.dtype) != (b.rank, b.dtype):
        raise Unsupported("the rank or the element type of a result depends on the path taken")
    return Value(
        a.dtype, tuple(x if x == y else Dynamic.unknown() for x, y in zip(a.shape, b.shape, strict=True))
    )


@lowers("If")
def if_(condition: Value, *, then_branch: Subgraph, else_branch: Subgraph) -> tuple[Any, ...]:
    if condition.value is not None:
        return tuple((then_branch if condition.value.item() else else_branch)())
    blocks = [OnnxBlock(), OnnxBlock()]
    for block, branch in zip(blocks, (else_branch, then_branch), strict=True):
        with at_site(block=block):
            block.results = branch()
    results = list(map(_joined, blocks[0].results, blocks[1].results))
    for block in blocks:
        with at_site(block=block):
            block.results = list(map(typed_as, block.results, results))
    return tuple(add_node("If", [condition.reshape()], results, blocks))


def loop(count: Value, condition: Value, initial: Sequence[Value], body: Subgraph) -> list[Value]:
    """`body` takes the iteration's number and the carried values. It gives whether to go on, the carried
    values, and then values to be stacked. The results are the last carried values, and the stacks."""
    turn = Value(np.dtype(np.int64), ())
    block, carried, (goes_on, *results) = _trace(partial(body, turn), initial)
    is_counted = bool(goes_on.value) and bool(condition.value)
    stacks = [_Stack(x, count if is_counted else None) for x in results[len(initial) :]]
    inputs = [*initial, *(x for stack in stacks for x in stack.initial)]
    carried += [x for stack in stacks for x in stack.carried]
    index = Scalar(np.dtype(np.int64), ())
    with at_site(block=block):
        results = [*results[: len(initial)], *(x for stack in stacks for x in stack.appended(turn))]
        if is_counted:
            block.nodes.insert(
                0, OnnxNode("torch.prim.NumToTensor.Scalar", [index], [turn], {}, site.get().label)
            )
        else:
            # IREE can't build a loop that has both a count and a condition.
            inputs, carried, results = [*inputs, constant(0)], [*carried, turn], [*results, turn + 1]
            goes_on = goes_on.reshape() & (results[-1] < count)
        block.arguments, block.results = (
            [index, *carried],
            [_truth(goes_on), *map(typed_as, results, carried)],
        )
    bounds = [
        Scalar.from_op("item", int, count),
        _truth(condition if is_counted else condition & (count > 0)),
    ]
    outputs = [_joined(x, x) for x in carried]
    add_node("torch.prim.Loop", [*bounds, *map(typed_as, inputs, carried)], outputs, [block])
    rest = iter(outputs[len(initial) :])
    return [*outputs[: len(initial)], *(stack.result(*islice(rest, len(stack.carried))) for stack in stacks)]


def _trace(body: Subgraph, initial: Sequence[Value]) -> tuple[OnnxBlock, list[Value], list[Value]]:
    """The body's nodes, arguments and results. Each size that it changes is made dynamic, for another try."""
    carried, varying = [_joined(x, x) for x in initial], set[Dim]()
    while True:
        with at_site(block=(block := OnnxBlock())):
            results = body(*carried)
        before = len(varying)
        for x, joined in zip(carried, map(_joined, carried, results[1:]), strict=True):
            shape = tuple(
                old if old in varying else new for old, new in zip(x.shape, joined.shape, strict=True)
            )
            varying |= set(shape) - set(x.shape)
            x.shape = shape
        if len(varying) == before:
            return block, carried, results


def _truth(condition: Value) -> Value:
    if condition.value is not None:
        return Scalar.of(bool(condition.value))
    return Scalar.from_op("Bool.int", bool, Scalar.from_op("item", int, condition.to(np.int64)))


def row_at(rows: Value, index: Value, axis: int = 0) -> Value:
    """A slice, which kernels read in place. `index` must follow from the iteration's number, and be valid."""
    axis, start = rows.axis(axis), Scalar.from_op("item", int, index)
    row = Value(rows.dtype, rows.shape[:axis] + rows.shape[axis + 1 :])
    return add_node("torch.aten.select.int", [rows, Scalar.of(axis), start], [row])[0]


def with_row(rows: Value, index: Value, row: Value) -> Value:
    """In place, so `rows` must be the loop's own."""
    operands = [rows, row, Scalar.of(0), Scalar.from_op("item", int, index)]
    return add_node("torch.aten.select_scatter", operands, [Value(rows.dtype, rows.shape)])[0]


class _Stack:
    """The values that one tensor takes in a loop. Their room is made beforehand if its size is known."""

    def __init__(self, element: Value, count: Value | None) -> None:
        self._element, self._grows = element, count is None or not element.is_static
        if self._grows:
            # All elements in a row, after a spare one, since IREE can't carry an empty tensor; and the shape.
            self.initial = [constant([0], element.dtype), constant([0] * (element.rank + 1))]
            self.carried = [Value(element.dtype, (Dynamic.unknown(),)), _joined(*[self.initial[1]] * 2)]
        else:
            self.initial = [op.Expand(constant(0, element.dtype), [count, *element.shape])]
            self.carried = [_joined(*self.initial * 2)]

    def appended(self, turn: Value) -> list[Value]:
        if not self._grows:
            return [with_row(self.carried[0], turn, self._element)]
        row = op.Concat(self.carried[0], self._element.reshape(op.Size(self._element)), axis=0)
        return [row, op.Identity([turn + 1, *self._element.dims()])]

    def result(self, elements: Value, shape: Value | None = None) -> Value:
        if shape is None:
            return elements
        sizes = [
            dim if isinstance(dim, int) else shape.at(axis) for axis, dim in enumerate(self._element.shape, 1)
        ]
        return elements.slice(0, 1, _FOREVER).reshape(shape.at(0), *sizes)


@lowers("Loop")
def loop_(
    count: Value | None = None, condition: Value | None = None, *initial: Any, body: Subgraph
) -> tuple[Any, ...]:
    count, condition = (
        count.reshape() if count else constant(_FOREVER),
        condition.reshape() if condition else constant(True),
    )
    if all(isinstance(x, Value) for x in initial):
        return tuple(
            loop(
                op.Min(count, _FOREVER),
                condition,
                initial,
                lambda turn, *carried: body(turn, constant(True), *carried),
            )
        )
    carried, rows = list(initial), list[list[Value]]()
    for turn in range(count.known("the trip count of a loop that carries a sequence")):
        if not condition.known("the condition of a loop that carries a sequence"):
            break
        if turn == _MAX_UNROLLED:
            raise Unsupported(f"a loop that carries a sequence may have {_MAX_UNROLLED} iterations at most")
        condition, *results = body(constant(turn), condition, *carried)
        carried, rows = results[: len(carried)], [*rows, results[len(carried) :]]
    return *carried, *(
        concat_from_sequence(list(column), axis=0, new_axis=1) for column in zip(*rows, strict=True)
    )


@lowers("Scan")
def scan(
    *inputs: Value,
    body: Subgraph,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
) -> tuple[Value, ...]:
    def option(values: Sequence[int], index: int) -> int:
        return values[index] if values else 0

    initial, scanned = inputs[:-num_scan_inputs], inputs[-num_scan_inputs:]
    count = scanned[0].size(option(scan_input_axes, 0))

    def step(turn: Value, *carried: Value) -> list[Value]:
        times = [count - 1 - turn if option(scan_input_directions, i) else turn for i in range(len(scanned))]
        slices = [
            row_at(x, time, option(scan_input_axes, i))
            for i, (x, time) in enumerate(zip(scanned, times, strict=True))
        ]
        return [constant(True), *body(*carried, *slices)]

    results = loop(count, constant(True), initial, step)
    stacks = [
        flip(x, 0) if option(scan_output_directions, i) else x for i, x in enumerate(results[len(initial) :])
    ]
    return *results[: len(initial)], *(
        move_axis(x, 0, option(scan_output_axes, i)) for i, x in enumerate(stacks)
    )


@lowers("SequenceConstruct")
def sequence_construct(*tensors: Value) -> list[Value]:
    return list(tensors)


@lowers("SequenceEmpty")
def sequence_empty(*, dtype: int = 1) -> list[Value]:
    return []


@lowers("SequenceLength")
def sequence_length(sequence: list[Value]) -> Value:
    return constant(len(sequence))


def _position(position: Value | None, otherwise: int = 0) -> int:
    return position.reshape().known("a position in a sequence") if position else otherwise


@lowers("SequenceAt")
def sequence_at(sequence: list[Value], position: Value) -> Value:
    return sequence[_position(position)]


@lowers("SequenceInsert")
def sequence_insert(sequence: list[Value], x: Value, position: Value | None = None) -> list[Value]:
    index = _position(position, len(sequence))
    return [*sequence[:index], x, *sequence[index:]]


@lowers("SequenceErase")
def sequence_erase(sequence: list[Value], position: Value | None = None) -> list[Value]:
    index = range(len(sequence))[_position(position, -1)]
    return sequence[:index] + sequence[index + 1 :]


@lowers("SplitToSequence")
def split_to_sequence(
    x: Value, split: Value | None = None, *, axis: int = 0, keepdims: int = 1
) -> list[Value]:
    if split and split.rank:
        return list(op.Split(x, split, axis=axis, num_outputs=split.static_size(0)))
    length = split.known("split") if split else 1
    starts = range(0, x.static_size(axis), length)
    return [
        x.slice(axis, start, start + length) if split or keepdims else x.at(start, axis) for start in starts
    ]


@lowers("ConcatFromSequence")
def concat_from_sequence(sequence: list[Value], *, axis: int, new_axis: int = 0) -> Value:
    return op.Concat(*(op.Unsqueeze(x, [axis] * new_axis) for x in sequence), axis=axis)


@lowers("Optional OptionalGetElement")
def optional(op_type: str, x: Any = None, *, type: object = None) -> Any:
    return x


@lowers("OptionalHasElement")
def optional_has_element(x: Any = None) -> Value:
    return constant(x is not None)
