"""Writes the sizes of a block as formulas in the sizes of its function's arguments: `384 * input0_1`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from iree_reshape.core.graph import Element
from iree_reshape.core.size import Shape, Size, product
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import defining_op, with_parents
from iree_reshape.ops.analysis.globals import is_private
from iree_reshape.ops.analysis.size_sources import Computed, DimOf, Existing, How
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.arith import COMPARE, INTEGER_OPS, comparison_of
from iree_reshape.ops.catalog import FUNCTIONS
from iree_reshape.support.formulas import UNKNOWN, from_affine, input_size

_MAX_LENGTH = 300
"""A formula that uses each size twice would double with every layer."""
_INDEX_BITS = 64


class SizeFormulas:
    """In an executable, `workload` has the formulas of what its dispatch passes."""

    def __init__(self, sizes: Sizes, workload: Sequence[str] = ()) -> None:
        self._sizes, self._workload = sizes, workload
        self._symbols: dict[int, str] = {}
        self._read = 0

    def total(self, terms: Iterable[Size]) -> str:
        """Their sum."""
        self._read_new_symbols()
        factors: Counter[tuple[int, ...]] = Counter()
        for term in map(self._sizes.facts.resolve, terms):
            factors[term.symbols] += 0 if term.static == 0 else term.coefficient
        # A guess for an input may be too small for a model, and leave a computed size below 1.
        products = (self._product(Size(n, symbols), "max({}, 1)") for symbols, n in factors.items() if n)
        return " + ".join(products) or "0"

    def bytes(self, tensors: Iterable[tuple[Shape, Element]]) -> str:
        """IREE stores a boolean in a byte."""
        bits = (
            product(shape).times(Size({0: _INDEX_BITS, 1: 8}.get(x.bits, x.bits))) for shape, x in tensors
        )
        return f"({self.total(bits)} + 7) // 8"

    def _product(self, size: Size, computed: str = "({})") -> str:
        factors = (self._symbols.get(symbol, UNKNOWN) for symbol in size.symbols)
        names = [x if x.isidentifier() else computed.format(x) for x in factors]
        return " * ".join([str(size.coefficient)] * (size.coefficient != 1 or not names) + names)

    def _read_new_symbols(self) -> None:
        """In order, since each is defined by older ones."""
        definitions = self._sizes.definitions
        for symbol in list(definitions)[self._read :] if self._read < len(definitions) else ():
            same = self._sizes.facts.resolve(Size(1, (symbol,)))
            formula = self._definition(definitions[symbol][-1].how)
            if len(same.symbols) == 1 and UNKNOWN not in formula and len(formula) < _MAX_LENGTH:
                divided = formula if same.coefficient == 1 else f"({formula}) // {same.coefficient}"
                self._symbols.setdefault(same.symbols[0], divided)
        self._read = len(definitions)

    def _definition(self, how: How) -> str:
        if isinstance(how, Computed):
            operands = [self._product(self._sizes.facts.resolve(x)) for x in how.operands]
            return _computed(how.op, [x if x.isidentifier() or x.isdigit() else f"({x})" for x in operands])
        if isinstance(how, DimOf):
            return _dim_of_argument(how.tensor, how.dim)
        if isinstance(how, Existing) and (op := defining_op(how.value)):
            if op.name == "hal.buffer_view.dim":
                return _dim_of_argument(op.operands[0], op.attributes["index"].value)
            if op.name.endswith("workload.ordinal") and self._workload:
                return self._workload[op.attributes["ordinal"].value]
        return UNKNOWN


def _computed(op: ir.Operation | None, operands: Sequence[str]) -> str:
    if op is None:
        return " + ".join(operands)
    if op.name == COMPARE:
        return f" {comparison_of(op.attributes['predicate'].value)[0]} ".join(operands)
    if op.name.startswith("affine."):
        return _affine(op, operands)
    form = (op.name in INTEGER_OPS and INTEGER_OPS[op.name].formula) or UNKNOWN
    return (
        operands[0] if form.startswith(("min", "max")) and len(set(operands)) == 1 else form.format(*operands)
    )


def _affine(op: ir.Operation, operands: Sequence[str]) -> str:
    map_ = op.attributes["map"].value
    results = ", ".join(from_affine(", ".join(map(str, map_.results))))
    results = re.sub(r"\b([ds])(\d+)", lambda x: operands[int(x[2]) + map_.n_dims * (x[1] == "s")], results)
    return results if len(map_.results) == 1 else f"{op.name.removeprefix('affine.')}({results})"


def _dim_of_argument(value: ir.Value, dim: int) -> str:
    block = value.owner
    function = block.owner.operation if isinstance(block, ir.Block) else None
    is_input = function is not None and function.name in FUNCTIONS and not is_private(function)
    return input_size(ir.BlockArgument(value).arg_number, dim) if is_input else UNKNOWN


def loop_bounds(block: ir.Block, sizes: Sizes) -> list[Shape]:
    """The start, the end and the step of each `scf.for` that `block` stands in."""
    loops = (op for op in with_parents(block.owner.operation) if op.name == "scf.for")
    return [tuple(sizes.of(op.operands[number]) for number in range(3)) for op in loops]
