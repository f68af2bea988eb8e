"""Conditions on sizes, such as `length % 8 == 0`. They look like Python, but are never run as code."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: math.pow, ast.USub: operator.neg,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Not: operator.not_, ast.And: all, ast.Or: any,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min, "max": max, "abs": abs, "float": float, "round": round,
    "floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "sqrt": math.sqrt,
}  # fmt: skip
Test = Callable[[Mapping[str, int]], Any]


def is_condition(text: str) -> bool:
    try:
        read_condition(text)
    except (SyntaxError, KeyError):
        return False
    return True


def read_condition(text: str) -> Test:
    """A function of the sizes, by their names."""
    return _read(ast.parse(text, mode="eval").body)


def _read(node: ast.expr) -> Test:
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
        case ast.Call(function, arguments, []):
            return _applied(_FUNCTIONS[ast.unparse(function).rpartition(".")[2]], *arguments)
    raise SyntaxError(ast.unparse(node))


def _applied(function: Callable[..., Any], *operands: ast.expr) -> Test:
    tests = list(map(_read, operands))
    return lambda sizes: function(*(test(sizes) for test in tests))
