"""Guesses the dynamic sizes of a block, so that its copies can be ranked."""

import operator
from collections.abc import Callable
from functools import cache
from math import prod

from iree_reshape.core.size import Shape, Size
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.size_sources import Computed
from iree_reshape.ops.sizes import Sizes
from iree_reshape.targets.costs import TYPICAL_DYNAMIC_SIZE

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "arith.ceildiv": lambda size, tile: -(-size // tile),
    "arith.div": operator.floordiv,
    "arith.floordiv": operator.floordiv,
    "arith.min": min,
    "arith.max": max,
}


def typical_sizes(sizes: Sizes) -> Callable[[Size], int]:
    """A size that is computed from others, such as a number of tiles, follows from their guesses."""
    guesses: dict[int, int] = {}

    def typical(size: Size) -> int:
        return size.coefficient * prod(guesses.get(x, TYPICAL_DYNAMIC_SIZE) for x in size.symbols)

    for symbol, ways in sizes.definitions.items():
        if isinstance(how := ways[-1].how, Computed):
            values = [typical(sizes.facts.resolve(operand)) for operand in how.operands]
            guess = sum(values) if how.op is None else _compute(how.op.name, values)
            guesses[symbol] = guess if 0 < guess < 2**63 else TYPICAL_DYNAMIC_SIZE
    return cache(typical)


def loop_bounds(block: ir.Block, sizes: Sizes) -> list[Shape]:
    """The start, the end and the step of each `scf.for` that `block` stands in."""
    bounds, op = [], block.owner.operation
    while op.parent is not None:
        if op.name == "scf.for":
            bounds.append(tuple(sizes.of(op.operands[number]) for number in range(3)))
        op = op.parent
    return bounds


def _compute(name: str, values: list[int]) -> int:
    """0 if it is not known."""
    known = (function for prefix, function in _ARITHMETIC.items() if name.startswith(prefix))
    return next((function(*values) for function in known if all(values)), 0)
