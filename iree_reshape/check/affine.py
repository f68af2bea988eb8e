"""Affine maps as plain data, evaluated on anything that has arithmetic operators."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.MatMult: lambda left, right: (left + right - 1) // right,
}


@dataclass(frozen=True)
class Expression:
    evaluate: Callable[[Sequence[Any]], Any]  # Takes the dims, then the symbols.
    inputs: frozenset[int]
    loop: int | None = None  # Set if the expression is one bare input.


@dataclass(frozen=True)
class AffineMap:
    input_count: int
    results: tuple[Expression, ...]
    inputs: frozenset[int]
    loops: tuple[int, ...] | None  # Set if the results are distinct bare inputs.

    def evaluate(self, inputs: Sequence[Any]) -> list[Any]:
        return [result.evaluate(inputs) for result in self.results]


def parse_affine_maps(text: str) -> list[AffineMap]:
    return [_parse_map(*parts) for parts in re.findall(r"affine_map<(.*?) -> \((.*?)\)>", text)]


def _parse_map(inputs: str, results: str) -> AffineMap:
    names = re.findall(r"\w+", inputs)
    # Python's //, % and @ bind as tightly as MLIR's floordiv, mod and ceildiv.
    source = results.replace("floordiv", "//").replace("mod", "%").replace("ceildiv", "@")
    tree: Any = ast.parse(f"[{source}]", mode="eval")
    parsed = tuple(_expression(node, names) for node in tree.body.elts)
    loops = tuple(result.loop for result in parsed if result.loop is not None)
    used = frozenset().union(*(result.inputs for result in parsed))
    return AffineMap(len(names), parsed, used, loops if len(set(loops)) == len(parsed) else None)


def _expression(node: Any, names: list[str]) -> Expression:
    if isinstance(node, ast.Name):
        position = names.index(node.id)
        return Expression(operator.itemgetter(position), frozenset([position]), position)
    if isinstance(node, ast.Constant):
        return Expression(lambda _: node.value, frozenset())
    if isinstance(node, ast.UnaryOp):
        negated = _expression(node.operand, names)
        return Expression(lambda inputs: negated.evaluate(inputs) * -1, negated.inputs)
    left, right = _expression(node.left, names), _expression(node.right, names)
    combine = _OPERATORS[type(node.op)]
    return Expression(
        lambda inputs: combine(left.evaluate(inputs), right.evaluate(inputs)), left.inputs | right.inputs
    )
