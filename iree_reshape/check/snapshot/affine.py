"""Affine maps as plain data, evaluated on anything that has arithmetic operators."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from iree_reshape.support.formulas import from_affine, read_formula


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
    parsed = tuple(_expression(formula, names) for formula in from_affine(results))
    loops = tuple(result.loop for result in parsed if result.loop is not None)
    used = frozenset().union(*(result.inputs for result in parsed))
    return AffineMap(len(names), parsed, used, loops if len(set(loops)) == len(parsed) else None)


def _expression(formula: str, names: list[str]) -> Expression:
    used, evaluate = (
        [(name, n) for n, name in enumerate(names) if name in re.findall(r"\w+", formula)],
        read_formula(formula),
    )
    loop = names.index(formula) if formula in names else None
    return Expression(
        lambda inputs: evaluate({x: inputs[n] for x, n in used}), frozenset(n for _, n in used), loop
    )
