"""Linear algebra."""

from string import ascii_letters

import numpy as np

from iree_reshape.frontends.onnx.graph import Unsupported, Value, arange, constant, emit, lowers, op, product
from iree_reshape.frontends.onnx.lowerings.broadcasting import broadcast
from iree_reshape.frontends.onnx.lowerings.element_types import widened
from iree_reshape.frontends.onnx.lowerings.shapes import move_axis


@lowers("MatMul")
def matmul(a: Value, b: Value) -> Value:
    if a.rank == 1:
        return op.Squeeze(op.Unsqueeze(a, [0]) @ b, [-min(b.rank, 2)])
    if b.rank == 1:
        return op.Squeeze(a @ op.Unsqueeze(b, [1]), [-1])
    (a, b), batch = broadcast([a, b], skip_last=2)
    if a.shape[-1] == 0:
        return op.ReduceSum(a, [-1]) * op.ReduceSum(b, [-2])
    return emit("MatMul", a, b, result_shape=[*batch, a.shape[-2], b.shape[-1]])


@lowers("Gemm")
def gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    def scaled(x: Value, factor: float) -> Value:
        return x if factor == 1 else x * factor if x.is_float else x.to(np.float64) * factor

    y = scaled((move_axis(a, -1, -2) if transA else a) @ (move_axis(b, -1, -2) if transB else b), alpha)
    if c and beta:
        c = scaled(c, beta)
        y = y + c.to(y.dtype) if y.is_float else y.to(c.dtype) + c
    return y.to(a.dtype)


@lowers("Einsum")
def einsum(*inputs: Value, equation: str) -> Value:
    """As matmuls, from the left."""
    terms, output = _parse_equation(equation, [x.rank for x in inputs])
    x, letters = _sum_and_order(inputs[0], terms[0], output + "".join(terms[1:]))
    for index in range(1, len(inputs)):
        needed = output + "".join(terms[index + 1 :])
        x, letters = _contract(
            x, letters, *_sum_and_order(inputs[index], terms[index], needed + letters), needed
        )
    return _sum_and_order(x, letters, output)[0]


def _parse_equation(equation: str, ranks: list[int]) -> tuple[list[str], str]:
    """With letters in place of the ellipses."""
    left, arrow, output = equation.replace(" ", "").partition("->")
    terms, spare = left.split(","), [letter for letter in ascii_letters if letter not in equation]
    hidden = [rank - len(term) + 3 if "..." in term else 0 for term, rank in zip(terms, ranks, strict=True)]
    if not arrow:
        output = "..." + "".join(
            sorted(letter for letter in left if letter.isalpha() and left.count(letter) == 1)
        )
    terms = [
        term.replace("...", "".join(spare[:count][::-1])) for term, count in zip(terms, hidden, strict=True)
    ]
    output = output.replace("...", "".join(spare[: max(hidden)][::-1]))
    if list(map(len, terms)) != ranks or not set(output) <= set("".join(terms)):
        raise Unsupported(f"the equation {equation!r} does not fit inputs of the ranks {ranks}")
    return terms, output


def _sum_and_order(x: Value, letters: str, wanted: str) -> tuple[Value, str]:
    """Keeps each wanted letter once, in that order."""
    for letter in letters:
        while (first := letters.index(letter)) != (last := letters.rindex(letter)):
            positions = arange(x.size(first))
            is_diagonal = op.Equal(positions.along(first, x.rank), positions.along(last, x.rank))
            x = op.ReduceSum(op.Where(is_diagonal, x, 0), [last], keepdims=0)
            letters = letters[:last] + letters[last + 1 :]
    summed = [axis for axis, letter in enumerate(letters) if letter not in wanted]
    x, kept = op.ReduceSum(x, summed, keepdims=0, noop_with_empty_axes=1), [c for c in letters if c in wanted]
    order = sorted(kept, key=wanted.index)
    return op.Transpose(x, perm=list(map(kept.index, order))), "".join(order)


def _contract(a: Value, left: str, b: Value, right: str, needed: str) -> tuple[Value, str]:
    shared = [letter for letter in left if letter in right]
    # A size of 1 broadcasts, so that the other side's sum is a factor of its own.
    is_batch = {
        c: c in needed or (a.shape[left.index(c)] == 1) != (b.shape[right.index(c)] == 1) for c in shared
    }
    batch, summed = ("".join(c for c in shared if is_batch[c] == kind) for kind in (True, False))
    rows, columns = ("".join(c for c in letters if c not in shared) for letters in (left, right))
    a, b = (
        _sum_and_order(a, left, batch + rows + summed)[0],
        _sum_and_order(b, right, batch + summed + columns)[0],
    )
    row_sizes, column_sizes = a.dims(len(batch), len(batch + rows)), b.dims(len(batch + summed))
    depth = product(a.dims(len(batch + rows)))
    a = a.reshape(*a.dims(0, len(batch)), product(row_sizes), depth)
    y = a @ b.reshape(*b.dims(0, len(batch)), depth, product(column_sizes))
    return y.reshape(*y.dims(0, -2), *row_sizes, *column_sizes), batch + rows + columns


@lowers("Det")
@widened
def det(x: Value) -> Value:
    """Gaussian elimination with partial pivoting. Each step leaves a matrix that is one smaller."""
    result = constant(1, x.dtype)
    for size in range(x.static_size(-1), 1, -1):
        pivot = op.ArgMax(op.Abs(x.slice(-1, 0, 1)), axis=-2)
        is_pivot = op.Equal(arange(size).along(0, 2), pivot)
        row = op.ReduceSum(op.Where(is_pivot, x, 0), [-2])
        rest, lead = op.Where(is_pivot, x.slice(-2, 0, 1), x).slice(-2, 1, size), row.slice(-1, 0, 1)
        result = result * op.Where(pivot > 0, -lead, lead)
        factors = rest.slice(-1, 0, 1) / op.Where(op.Equal(lead, 0), 1, lead)
        x = (rest - factors * row).slice(-1, 1, size)
    return op.Squeeze(result * x, [-2, -1])
