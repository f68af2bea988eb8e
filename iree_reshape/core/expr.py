"""Expressions over the loops of one op: indices, and the bodies of the generics that a plan adds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Arithmetic:
    """Computed in the type that is wanted of it. `select` takes a boolean, then two values.

    `unequal` gives a boolean for two floats, of which the first is `Widened`.
    """

    operator: Literal["add", "sub", "mul", "div", "max", "exp", "select", "unequal"]
    operands: tuple["Expr", ...]


@dataclass(frozen=True)
class Widened:
    """Computed in `element`, an `Element`, and then rounded to the type that is wanted of it."""

    operand: "Expr"
    element: Handle


@dataclass(frozen=True)
class Cloned:
    """What a scalar op of the IR, such as a cast, makes of another operand."""

    op: Handle
    operand: "Expr"


@dataclass(frozen=True)
class Captured:
    """A scalar operand of another op."""

    op: Handle
    number: int


@dataclass(frozen=True)
class Number:
    value: float


Expr = Union[  # noqa: UP007 (mypy needs this form for a recursive alias)
    int, Size, Binary, Choice, Input, Inlined, Arithmetic, Widened, Cloned, Captured, Number
]
"""A bare `int` is the index of the loop with that number; a constant is a `Size`."""

MULTIPLY_ADD = Arithmetic("add", (Input(2), Arithmetic("mul", (Input(0), Input(1)))))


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
    if isinstance(expr, Size | Captured | Number):
        return expr
    if isinstance(expr, Input):
        return inputs[expr.number] if inputs else expr
    again = partial(substitute, loops=loops, inputs=inputs)
    if isinstance(expr, Binary):
        return Binary(expr.operator, again(expr.lhs), again(expr.rhs))
    if isinstance(expr, Choice):
        return Choice(again(expr.selector), expr.bounds, tuple(map(again, expr.options)))
    if isinstance(expr, Arithmetic):
        return replace(expr, operands=tuple(map(again, expr.operands)))
    if isinstance(expr, Widened | Cloned):
        return replace(expr, operand=again(expr.operand))
    arguments = tuple((number, again(argument)) for number, argument in expr.arguments)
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
