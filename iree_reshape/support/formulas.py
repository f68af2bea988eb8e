"""Formulas of sizes, such as `length % 8 == 0`. They look like Python, but are never run as code."""

import ast
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: math.pow, ast.USub: operator.neg,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Not: operator.not_, ast.And: all, ast.Or: any,
    ast.MatMult: lambda left, right: (left + right - 1) // right,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min, "max": max, "abs": abs, "float": float, "round": round,
    "floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "sqrt": math.sqrt,
}  # fmt: skip
Formula = Callable[[Mapping[str, Any]], Any]
"""The sizes may be anything that has arithmetic operators."""
Shapes = Mapping[int, Sequence[int]]
"""Those of a function's arguments, by their numbers."""
UNKNOWN = "unknown"
"""Stands for a size that does not follow from the shapes of the arguments."""


def is_formula(text: str) -> bool:
    try:
        read_formula(text)
    except (SyntaxError, KeyError):
        return False
    return True


def from_affine(results: str) -> list[str]:
    """The results of an affine map, as MLIR prints them. `@` stands for `ceildiv`, and binds as tightly."""
    python = results.replace("floordiv", "//").replace("mod", "%").replace("ceildiv", "@")
    return python.split(", ") if python else []


def input_size(number: int, dim: int) -> str:
    return f"input{number}_{dim}"


def evaluate(text: str, shapes: Shapes, otherwise: int | None = None) -> int | None:
    """A size that `shapes` lacks counts as `otherwise`. Without that, the result is None."""
    sizes = {input_size(n, dim): size for n, shape in shapes.items() for dim, size in enumerate(shape)}
    try:
        return int(read_formula(text)(sizes if otherwise is None else defaultdict(lambda: otherwise, sizes)))
    except (KeyError, ArithmeticError):
        return otherwise


@lru_cache(maxsize=4096)
def read_formula(text: str) -> Formula:
    """A function of the sizes, by their names."""
    return _read(ast.parse(text, mode="eval").body)


def _read(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(value=int() | float() as number):
            return lambda _: number
        case ast.Name(id=name):
            return operator.itemgetter(name)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return _applied(_OPERATORS[type(op)], left, right)
        case ast.UnaryOp(unary, operand):
            return _applied(_OPERATORS[type(unary)], operand)
        case ast.BoolOp(junction, values):
            return _applied(lambda *truths: _OPERATORS[type(junction)](truths), *values)
        case ast.IfExp(test, chosen, other):
            return _applied(lambda truth, *sides: sides[not truth], test, chosen, other)
        case ast.Call(function, arguments, []):
            return _applied(_FUNCTIONS[ast.unparse(function).rpartition(".")[2]], *arguments)
    raise SyntaxError(ast.unparse(node))


def _applied(function: Callable[..., Any], *operands: ast.expr) -> Formula:
    parts = list(map(_read, operands))
    return lambda sizes: function(*(part(sizes) for part in parts))
