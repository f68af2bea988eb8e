"""RNN, GRU and LSTM, as loops. IREE's own ignore peepholes, clipping and the lengths of sequences."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.graph import Unsupported, Value, constant, lowers, op
from iree_reshape.frontends.onnx.lowerings.control import loop, row_at, with_row
from iree_reshape.frontends.onnx.lowerings.element_types import widened
from iree_reshape.frontends.onnx.lowerings.shapes import move_axis

Activation = Callable[[Value], Value]
# Each with the defaults of the parameters that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Value], tuple[float, ...]]] = {
    "relu": (op.Relu, ()),
    "tanh": (op.Tanh, ()),
    "sigmoid": (op.Sigmoid, ()),
    "softplus": (op.Softplus, ()),
    "softsign": (lambda x: x / (op.Abs(x) + 1), ()),
    "affine": (lambda x, alpha, beta: x * alpha + beta, (1.0, 0.0)),
    "leakyrelu": (lambda x, alpha: op.Where(x < 0, x * alpha, x), (0.01,)),
    "thresholdedrelu": (lambda x, alpha: op.Where(x > alpha, x, 0), (1.0,)),
    "scaledtanh": (lambda x, alpha, beta: op.Tanh(x * beta) * alpha, (1.0, 1.0)),
    "hardsigmoid": (lambda x, alpha, beta: op.Clip(x * alpha + beta, 0, 1), (0.2, 0.5)),
    "elu": (lambda x, alpha: op.Where(x < 0, op.Expm1(x) * alpha, x), (1.0,)),
}
_STEPS_PER_ITERATION = 4
_DEFAULT_ACTIVATIONS = {"RNN": ["tanh"], "GRU": ["sigmoid", "tanh"], "LSTM": ["sigmoid", "tanh", "tanh"]}


def _activations(names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]) -> list[Activation]:
    supplies = iter(alphas), iter(betas)

    def bind(name: str) -> Activation:
        if name.lower() not in _ACTIVATIONS:
            raise Unsupported(f"it has no activation {name!r}")
        function, defaults = _ACTIVATIONS[name.lower()]
        parameters = [next(supply, default) for supply, default in zip(supplies, defaults, strict=False)]
        return lambda x: function(x, *parameters)

    return list(map(bind, names))


def _unrolled(count: Value, carried: list[Value], step: Callable[..., list[Value]]) -> list[Value]:
    """An iteration costs IREE's runtime about as much as a small step does, so it takes several."""

    def body(first: Value, steps: int, turn: Value, *values: Value) -> list[Value]:
        for number in range(steps):
            values = tuple(step(first + turn * steps + number, *values))
        return [constant(True), *values]

    whole = count / _STEPS_PER_ITERATION
    done = whole * _STEPS_PER_ITERATION
    for turns, first, steps in (whole, constant(0), _STEPS_PER_ITERATION), (count - done, done, 1):
        if turns.value != 0:
            carried = loop(turns, constant(True), carried, partial(body, first, steps))
    return carried


@lowers("RNN GRU LSTM")
@widened
def recurrent(
    op_type: str,
    x: Value,
    w: Value,
    r: Value,
    bias: Value | None = None,
    lengths: Value | None = None,
    initial_h: Value | None = None,
    initial_c: Value | None = None,
    peepholes: Value | None = None,
    *,
    activations: Sequence[str] = (),
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int = 0,
    input_forget: int = 0,
    layout: int = 0,
    linear_before_reset: int = 0,
) -> tuple[Value, ...]:
    def clipped(gates: Value) -> Value:
        return gates if clip is None else op.Clip(gates, -clip, clip)

    def gates_of(rows: Value, count: int, axis: int = -1) -> Any:
        return op.Split(rows, axis=axis, num_outputs=count)

    def run(side: int, is_reversed: bool, f: Activation, g: Any = None, h: Any = None) -> list[Value]:
        """The hidden states at all times, and the last states."""
        zeros = op.Expand(constant(0, x.dtype), [x.size(1), r.size(2)])
        states = [state.at(side, layout) if state else zeros for state in (initial_h, initial_c)]
        input_bias, state_bias = gates_of(
            bias.at(side) if bias else op.Expand(constant(0, x.dtype), [r.size(1) * 2]), 2
        )
        # A GRU may scale the bias of its state.
        input_bias = input_bias if op_type == "GRU" else input_bias + state_bias
        projected, weights = x @ op.Transpose(w.at(side)) + input_bias, op.Transpose(r.at(side))

        def rnn(given: Value, hidden: Value) -> list[Value]:
            return [f(clipped(given + hidden @ weights))]

        def gru(given: Value, hidden: Value) -> list[Value]:
            given_parts, own = gates_of(given, 3), gates_of(hidden @ weights + state_bias, 3)
            update, reset = (f(clipped(given_parts[i] + own[i])) for i in (0, 1))
            if linear_before_reset:
                recalled = reset * own[2]
            else:
                recalled = (reset * hidden) @ gates_of(weights, 3)[2] + gates_of(state_bias, 3)[2]
            return [(1 - update) * g(clipped(given_parts[2] + recalled)) + update * hidden]

        def lstm(given: Value, hidden: Value, cell: Value) -> list[Value]:
            def gate(index: int, cell: Value) -> Value:
                peeped = (
                    gates[index] + gates_of(peepholes.at(side), 3)[index] * cell
                    if peepholes
                    else gates[index]
                )
                return f(clipped(peeped))

            gates = gates_of(given + hidden @ weights, 4)
            admitted = gate(0, cell)
            cell = (1 - admitted if input_forget else gate(2, cell)) * cell + admitted * g(clipped(gates[3]))
            return [gate(1, cell) * h(cell), cell]

        def step(turn: Value, history: Value, *states: Value) -> list[Value]:
            time = x.size(0) - 1 - turn if is_reversed else turn
            cells: dict[str, Callable[..., list[Value]]] = {"RNN": rnn, "GRU": gru, "LSTM": lstm}
            new = cells[op_type](row_at(projected, time), *states)
            shown = new[0]
            if lengths:
                is_active = (time < lengths.to(np.int64)).along(0, 2)
                shown, new = (
                    op.Where(is_active, shown, 0),
                    [op.Where(is_active, *pair) for pair in zip(new, states, strict=True)],
                )
            return [with_row(history, time, shown), *new]

        history = op.Expand(zeros, [x.size(0), *zeros.dims()])
        return _unrolled(x.size(0), [history, *states[: 1 + (op_type == "LSTM")]], step)

    x = move_axis(x, layout, 0)
    reversals = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
    defaults = _DEFAULT_ACTIVATIONS[op_type]
    functions = _activations(activations or defaults * 2, activation_alpha, activation_beta)
    sides = [
        run(i, reversal, *functions[i * len(defaults) :][: len(defaults)])
        for i, reversal in enumerate(reversals)
    ]
    y, *last = (
        op.Concat(*(op.Unsqueeze(x, [-3]) for x in results), axis=-3) for results in zip(*sides, strict=True)
    )
    return tuple(move_axis(result, -2, 0) if layout else result for result in (y, *last))
