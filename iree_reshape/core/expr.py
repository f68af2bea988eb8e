"""Expressions over the loops of one op: indices, and the bodies of the generics that a plan adds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple, Union

from iree_reshape.core.refusal import Handle
from iree_reshape.core.size import ONE, ZERO, Shape, Size, cuts_of

Operator = Literal["+", "*", "floordiv", "ceildiv", "mod"]


class Binary(NamedTuple):
    operator: Operator
    lhs: "Expr"
    rhs: "Expr"


class Choice(NamedTuple):
    """`options[i]` for the first `i` with `selector < bounds[i]`; the last option if there is none."""

    selector: "Expr"
    bounds: Shape
    options: tuple["Expr", ...]


class Input(NamedTuple):
    """The element that the op reads from one of its operands."""

    number: int


class Inlined(NamedTuple):
    """What the body of another op computes from these arguments, at these indices of its loops."""

    op: Handle
    arguments: tuple[tuple[int, "Expr"], ...]
    """With the numbers of the operands that they stand for."""
    indices: tuple["Expr", ...]
    extract_index: int | None = None
    """Not what the body yields, but this index of the extract that it yields."""


class Apply(NamedTuple):
    """A scalar op, computed in the type that is wanted of it.

    `select` takes a boolean, then two values. `unequal` compares two floats of the `Element` in `data`.
    `number` is the constant in `data`. `widen` computes its operand in the `Element` in `data`.
    `clone` does what the op in `data` does, such as a cast. `operand` is the scalar at `data`, (op, number).
    """

    operator: Literal[
        "add", "sub", "mul", "div", "max", "exp", "select", "unequal", "number", "widen", "clone", "operand"
    ]
    operands: tuple["Expr", ...] = ()
    data: Handle = None


Expr = Union[int, Size, Binary, Choice, Input, Inlined, Apply]  # noqa: UP007 (mypy needs it to recurse)
"""A bare `int` is the index of the loop with that number; a constant is a `Size`."""

MULTIPLY_ADD = Apply("add", (Input(2), Apply("mul", (Input(0), Input(1)))))


def number(value: float) -> Apply:
    return Apply("number", data=value)


def add(lhs: Expr, rhs: Expr) -> Expr:
    return rhs if lhs == ZERO else lhs if rhs == ZERO else Binary("+", lhs, rhs)


def scale(index: Expr, factor: Size) -> Expr:
    return index if factor == ONE else ZERO if ZERO in (index, factor) else Binary("*", index, factor)


def linearize(indices: Sequence[Expr], sizes: Shape) -> Expr:
    """The row-major position of `indices` in a shape of `sizes`."""
    position: Expr = ZERO
    for index, size in zip(indices, sizes, strict=True):
        position = add(scale(position, size), index)
    return position


def delinearize(position: Expr, sizes: Shape) -> list[Expr]:
    """The inverse of `linearize`."""
    indices = []
    for dim, (size, stride) in enumerate(zip(sizes, cuts_of(sizes)[1:], strict=True)):
        index = position if stride == ONE else Binary("floordiv", position, stride)
        indices.append(Binary("mod", index, size) if dim else index)
    return indices


def substitute(expr: Expr, loops: Mapping[int, Expr], inputs: Sequence[Expr] = ()) -> Expr:
    """`expr` with each loop's index replaced, and its inputs if given. This is how two edits compose."""
    if isinstance(expr, int):
        return loops[expr]
    if isinstance(expr, Size):
        return expr
    if isinstance(expr, Input):
        return inputs[expr.number] if inputs else expr
    again = partial(substitute, loops=loops, inputs=inputs)
    if isinstance(expr, Binary):
        return Binary(expr.operator, again(expr.lhs), again(expr.rhs))
    if isinstance(expr, Choice):
        return Choice(again(expr.selector), expr.bounds, tuple(map(again, expr.options)))
    if isinstance(expr, Apply):
        return expr._replace(operands=tuple(map(again, expr.operands)))
    arguments = tuple((place, again(argument)) for place, argument in expr.arguments)
    return expr._replace(arguments=arguments, indices=tuple(map(again, expr.indices)))


def loops_in(expr: Expr) -> Iterator[int]:
    """From left to right, which for a linearized index is from the outermost loop in."""
    if isinstance(expr, int):
        yield expr
    elif isinstance(expr, Binary):
        yield from loops_in(expr.lhs)
        yield from loops_in(expr.rhs)
    elif isinstance(expr, Choice):
        for part in (expr.selector, *expr.options):
            yield from loops_in(part)
