"""Reads integers and shapes as symbolic sizes.

Arithmetic on `index` and `i64` is taken not to overflow, as IREE takes it for sizes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import gcd
from typing import Any, cast

from iree_reshape.core.available import AvailableSizes, Preference, SizeSource
from iree_reshape.core.expr import Binary, Expr
from iree_reshape.core.facts import SizeFacts, factor_sum, like_terms
from iree_reshape.core.graph import Element
from iree_reshape.core.size import ZERO, Shape, Size, extent
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, is_plain_tensor, read_element
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops.analysis.size_sources import Computed, DimOf, Existing, How
from iree_reshape.ops.arith import DIVISIONS
from iree_reshape.ops.catalog import MARKERS
from iree_reshape.ops.maps import read_map

OUTSIDE = -1
"""The position of whatever is defined before the block."""

# Bounds on the work for values outside the block, and on what repeated multiplication can build.
_MAX_DEPTH = 24
_MAX_SYMBOLS = 12

_SIGN_EXTENSIONS = {"arith.index_cast", "arith.extsi"}
_QUOTIENTS = {name for name in DIVISIONS if "rem" not in name}
# Their last operands are the dynamic sizes of their result.
_SIZED_RESULT = (
    "tensor.empty",
    "iree_tensor_ext.compute_barrier.",
    "iree_tensor_ext.bitcast",
    *(
        f"flow.tensor.{name}"
        for name in ("tie_shape", "reshape", "bitcast", "splat", "empty", "clone", "alloca")
    ),
)
# The operand group that holds the dynamic sizes of all their results.
_SIZE_GROUPS = {
    "hal.tensor.import": 1,
    "flow.tensor.slice": 4,
    "flow.tensor.update": 1,
    "flow.dispatch": 3,
    "flow.dispatch.region": 0,
    "flow.dispatch.workgroups": 3,
    "iree_tensor_ext.dispatch.tensor.load": 3,
}
_DIVISOR = re.compile(r"udiv = (\d+)")


class Sizes:
    """The sizes of one block. Op families call `shape`, `of`, `mixed`, `sum` and `equate`."""

    def __init__(self, positions: dict[ir.Operation, int], memo: dict[Any, Any] | None = None) -> None:
        self.facts = SizeFacts()
        self.definitions: dict[int, list[SizeSource]] = {}
        """For each symbol, the ways to get it that use only older symbols. The last is ready earliest."""
        self.constants: dict[int, tuple[ir.Value, int]] = {}
        self.last_assertion = OUTSIDE
        self.memo = {} if memo is None else memo
        """For op families, to describe and build like ops once. All blocks of a module may share it."""
        self._positions = positions
        self._integers: dict[ir.Value, Size] = {}
        self._shapes: dict[ir.Value, Shape] = {}
        self._static_shapes: dict[ir.Type, Shape] = {}
        self._declared: dict[tuple[ir.Type, Shape], Shape] = {}
        self._sums: dict[Shape, Size] = {}
        self._elements: dict[ir.Type, Element] = {}
        self._never_retyped: set[ir.Value] = set()
        self._preferences: dict[ir.Value, Preference] = {}
        self._sources: list[SizeSource] = []
        self._depth = 0

    def shape(self, tensor: ir.Value) -> Shape:
        shape = self._shapes.get(tensor)
        if shape is None:
            shape = self._shapes[tensor] = self._read_shape(tensor)
            self._never_retyped.add(tensor)
        return shape

    def of(self, integer: ir.Value) -> Size:
        size = self._integers.get(integer)
        if size is None:
            size = self._integers[integer] = self._read_integer(integer)
        return size

    def element(self, value: ir.Value) -> Element | None:
        """None for all but a ranked tensor without an encoding."""
        type_ = value.type
        element = self._elements.get(type_)
        if element is None and is_plain_tensor(type_):
            element = self._elements[type_] = read_element(type_.element_type)
        return element

    def mixed(self, static: Iterable[int], dynamic: Iterator[ir.Value]) -> Shape:
        """MLIR's spelling of a list whose entries are constants or, in their turn, operands."""
        return tuple(self.of(next(dynamic)) if entry == DYNAMIC else Size(entry) for entry in static)

    def sum(self, terms: Iterable[Size]) -> Size:
        parts = like_terms(terms)
        if not parts:
            return ZERO
        if len(parts) == 1 and (parts[0].coefficient > 0 or not parts[0].symbols):
            return parts[0]
        factor, parts = factor_sum(parts)
        if parts not in self._sums:
            self._sums[parts] = self.define(Computed(None, parts), self._ready(parts))
            self.facts.relate_sum(self._sums[parts], parts)
        return factor.times(self._sums[parts])

    def equate(self, first: Sequence[Size], second: Sequence[Size]) -> None:
        """Records that the op being read asserts these sizes equal, one by one."""
        if first != second:
            for pair in zip(first, second, strict=True):
                self.facts.equate(*pair)

    def declare(self, tensor: ir.Value, shape: Shape) -> Shape:
        """Gives a result its shape. What its type says wins, and the two are asserted equal."""
        type_: Any = tensor.type  # Not `shaped_type`: this runs for every tensor.
        declared = self._declared.get((type_, shape))
        if declared is None:
            entries = zip(type_.shape, shape, strict=True)
            declared = tuple(extent(size if entry == DYNAMIC else Size(entry)) for entry, size in entries)
            self.equate(declared, tuple(map(extent, shape)))
            self._declared[type_, shape] = declared
        self._shapes[tensor] = declared
        return declared

    def define(self, how: How, ready: int) -> Size:
        symbol = self.facts.new_symbol()
        self._sources.append(SizeSource(symbol, ready, how))
        self.definitions[symbol.symbols[0]] = [self._sources[-1]]
        return symbol

    def available(self) -> AvailableSizes:
        resolve = self.facts.resolve
        return AvailableSizes(
            (source._replace(size=resolve(source.size)) for source in self._sources), self.facts
        )

    def _position(self, op: ir.Operation | None) -> int:
        return OUTSIDE if op is None else self._positions.get(op, OUTSIDE)

    def _ready(self, sizes: Shape) -> int:
        definitions = (self.definitions.get(symbol) for size in sizes for symbol in size.symbols)
        return max((ways[-1].ready for ways in definitions if ways), default=OUTSIDE)

    def _read_shape(self, tensor: ir.Value) -> Shape:
        type_: Any = tensor.type  # Not `shaped_type`: this runs for every tensor.
        if type_ in self._static_shapes:
            return self._static_shapes[type_]
        entries = type_.shape
        count = entries.count(DYNAMIC)
        if not count:
            return self._static_shapes.setdefault(type_, tuple(extent(Size(entry)) for entry in entries))
        op = defining_op(tensor)
        if op is not None and self._depth < _MAX_DEPTH:
            self._depth += 1
            shape = self._stated_shape(op, tensor, entries, count)
            self._depth -= 1
            if shape is not None:
                return shape
        return tuple(
            self.define(DimOf(tensor, dim), self._position(op)) if entry == DYNAMIC else extent(Size(entry))
            for dim, entry in enumerate(entries)
        )

    def _stated_shape(
        self, op: ir.Operation, tensor: ir.Value, entries: list[int], count: int
    ) -> Shape | None:
        name, operands = op.name, list(op.operands)
        if name == "linalg.fill":
            return self.shape(operands[1])
        if name == "tensor.cast" and is_plain_tensor(operands[0].type) and operands[0].type.has_static_shape:
            return self.shape(operands[0])
        if name in _SIZE_GROUPS:
            earlier = list(op.results.types)[: list(op.results).index(tensor)]
            skipped = sum(list(op.attributes["operandSegmentSizes"])[: _SIZE_GROUPS[name]])
            skipped += sum(t.shape.count(DYNAMIC) for t in earlier if isinstance(t, ir.RankedTensorType))
            dynamic = operands[skipped:]
        elif name.startswith(_SIZED_RESULT):
            dynamic = operands[-count:]
        else:
            return None
        shape = tuple(map(extent, self.mixed(entries, iter(dynamic))))
        if name.startswith(MARKERS):
            self.equate(shape, self.shape(operands[0]))
        return shape

    def _read_integer(self, integer: ir.Value) -> Size:
        op = defining_op(integer)
        position = self._position(op)
        if op is None or self._depth >= _MAX_DEPTH:
            return self.define(Existing(integer), position)
        self._depth += 1
        size = self._interpret(op, integer)
        self._depth -= 1
        if size is None:
            size = self.define(Existing(integer), position)
        if size.static is not None:
            if op.name == "arith.constant" and isinstance(integer.type, ir.IndexType):
                self.constants.setdefault(size.static, (integer, position))
        elif op.name != "tensor.dim" or op.operands[0] in self._never_retyped:
            preference = self._preferences[integer] = self._preference(op, integer)
            self._sources.append(SizeSource(size, position, Existing(integer), preference))
        return size

    def _preference(self, op: ir.Operation, integer: ir.Value) -> Preference:
        """Arithmetic passes on what is assumed of its operands. An assumption states its own divisor."""
        if op.name != "util.assume.int":
            known = [self._preferences[value] for value in op.operands if value in self._preferences]
            return max(known, default=Preference(exists=True))
        number = list(op.results).index(integer)
        alternatives = list(op.attributes["assumptions"][number])
        divisors = [int(match[1]) if (match := _DIVISOR.search(str(x))) else 1 for x in alternatives]
        earlier = self._preferences.get(op.operands[number], Preference())
        return Preference(gcd(*divisors) or 1, earlier.assumptions + 1, exists=True)

    def _interpret(self, op: ir.Operation, integer: ir.Value) -> Size | None:
        name = op.name
        if name == "arith.constant":
            return Size(int(op.attributes["value"].value)) if _width(integer) > 1 else None
        if name == "tensor.dim":
            tensor, dim = op.operands[0], self.of(op.operands[1]).static
            rank = tensor.type.rank if isinstance(tensor.type, ir.RankedTensorType) else 0
            return self.shape(tensor)[dim] if dim is not None and 0 <= dim < rank else None
        if name == "util.assume.int":
            return self.of(op.operands[list(op.results).index(integer)])
        if not name.startswith(("arith.", "affine.apply", "affine.min", "affine.max")) or len(op.results) > 1:
            return None
        if not all(map(_width, op.operands)):
            return None
        operands = tuple(map(self.of, op.operands))
        exact = self._evaluate(op, operands) if _width(integer) == 64 else None
        if exact is not None and len(exact.symbols) <= _MAX_SYMBOLS and abs(exact.coefficient) < 2**63:
            return exact
        return self._opaque(op, operands)

    def _evaluate(self, op: ir.Operation, operands: Shape) -> Size | None:
        name, first = op.name, operands[0] if operands else ZERO
        if name in _SIGN_EXTENSIONS or (name == "arith.index_castui" and _width(op.operands[0]) == 64):
            return first
        if name == "arith.select" and self.facts.resolve(operands[1]) == self.facts.resolve(operands[2]):
            return operands[1]
        if name == "arith.addi":
            return self.sum(operands)
        if name == "arith.subi":
            return self.sum([first, operands[1].times(Size(-1))])
        if name == "arith.muli" and min(first.coefficient, operands[1].coefficient) >= 0:
            return first.times(operands[1])
        if name in _QUOTIENTS and min(first.coefficient, operands[1].coefficient) > 0:
            self.facts.assume_nonzero(operands[1])
            return first.over(operands[1])
        if name == "affine.apply":
            size = self._evaluate_affine(read_map(op.attributes["map"].value)[0], operands)
            return size if size is None or size.coefficient >= 0 else self.sum([size])
        return None

    def _evaluate_affine(self, expr: Expr, operands: Shape) -> Size | None:
        if not isinstance(expr, Binary):
            return operands[expr] if isinstance(expr, int) else cast(Size, expr)
        left, right = (self._evaluate_affine(side, operands) for side in (expr.lhs, expr.rhs))
        if left is None or right is None or expr.operator in ("ceildiv", "mod"):
            return None
        if expr.operator == "+":
            return self.sum([left, right])
        return left.times(right) if expr.operator == "*" else left.over(right)

    def _opaque(self, op: ir.Operation, operands: Shape) -> Size:
        """A symbol for arithmetic that says nothing about sizes, but can be repeated earlier."""
        position, ready = self._position(op), self._ready(operands)
        if "div" in op.name or "rem" in op.name or op.name.startswith("affine."):
            # An assertion may be what keeps a divisor from being zero.
            ready = max(ready, min(self.last_assertion, position))
        size = self.define(Computed(op, operands), ready)
        self.definitions[size.symbols[0]].insert(0, SizeSource(size, position, Existing(op.result)))
        if division := self._division(op, operands):
            self.facts.relate_quotient(size, *division)
        return size

    def _division(self, op: ir.Operation, operands: Shape) -> Shape | None:
        """The dividend and the divisor, if `op` divides."""
        if op.name != "affine.apply":
            return operands if op.name in _QUOTIENTS and _width(op.result) == 64 else None
        (expr,) = read_map(op.attributes["map"].value)
        if not isinstance(expr, Binary) or expr.operator != "floordiv":
            return None
        left, right = (self._evaluate_affine(side, operands) for side in (expr.lhs, expr.rhs))
        return (left, right) if left and right else None


def _width(value: ir.Value) -> int:
    """0 for what isn't a scalar integer that an index can hold."""
    type_ = value.type
    if isinstance(type_, ir.IndexType):
        return 64
    return type_.width if isinstance(type_, ir.IntegerType) and type_.width <= 64 else 0
