"""A thin layer over the bindings, so that a kernel reads like its formula.

    sums = [code.constant(0, "f32", lanes=8)]
    for k in code.loop(0, size, carrying=sums):
        sums[0] = code.fma(left(k), right(k), sums[0])

A Python `for` over `loop`, `when` or `branch` writes the body of an scf op. The list that it carries holds
the body's arguments inside, and the op's results afterwards.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partialmethod
from typing import Any, Union

import numpy as np

from iree_reshape.kernels.formula.index import Index, IndexLike, Role, Variable
from iree_reshape.kernels.formula.terms import is_float
from iree_reshape.mlir.attributes import i64, i64_array, number_attribute
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.arith import FLOAT_PREDICATES, INTEGER_PREDICATES

POINTER = "!llvm.ptr"
Operand = Union["Register", float]


@dataclass(frozen=True, eq=False, slots=True)
class Register:
    """A scalar, or a vector of `lanes` elements. Where the two meet, the scalar is broadcast."""

    code: "Code"
    ir: ir.Value
    type: str
    lanes: int = 0

    def _arithmetic(self, name: str, other: Operand) -> "Register":
        return self.code.apply(f"arith.{name}{'f' if is_float(self.type) else 'i'}", self, other)

    def __add__(self, other: Operand) -> "Register":
        return self._arithmetic("add", other)

    def __sub__(self, other: Operand) -> "Register":
        return self._arithmetic("sub", other)

    def __mul__(self, other: Operand) -> "Register":
        return self._arithmetic("mul", other)

    def __truediv__(self, other: Operand) -> "Register":
        return self._arithmetic("div", other)

    def __and__(self, other: Operand) -> "Register":
        return self._arithmetic("and", other)

    def __or__(self, other: Operand) -> "Register":
        return self._arithmetic("or", other)

    def __lshift__(self, other: Operand) -> "Register":
        return self._arithmetic("shl", other)

    def __rshift__(self, other: Operand) -> "Register":
        return self._arithmetic("shru", other)

    def is_(self, comparison: str, other: Operand) -> "Register":
        name, numbers = ("cmpf", FLOAT_PREDICATES) if is_float(self.type) else ("cmpi", INTEGER_PREDICATES)
        return self.code.apply(f"arith.{name}", self, other, type_="i1", predicate=numbers[comparison])

    def cast(self, name: str, type_: str) -> "Register":
        return self if type_ == self.type else self.code.apply(f"arith.{name}", self, type_=type_)

    def at_least(self, bound: Operand) -> "Register":
        """One instruction, which passes on a NaN of its own and not one of `bound`."""
        return self.code.select(self.is_("<", bound), bound, self)

    def at_most(self, bound: Operand) -> "Register":
        return self.code.select(self.is_(">", bound), bound, self)


class Code:
    """Writes into a block. An op that has no effect is written once, and reused wherever it is in scope."""

    def __init__(self, block: ir.Block) -> None:
        self._block = block
        self._place = self._entry = ir.InsertionPoint(block)
        self._scopes: list[dict[Hashable, Register]] = [{}]
        self._variables: dict[Variable, Register] = {}
        self._types: dict[tuple[str, int], ir.Type] = {}

    def start_body(self) -> None:
        """What `at_entry` writes from now on stands before all that follows."""
        self._entry = ir.InsertionPoint(
            self.create(
                "arith.constant", [self.type_of("i1")], value=ir.IntegerAttr.get(self.type_of("i1"), 1)
            )
        )
        self._scopes.append({})

    @contextmanager
    def at_entry(self) -> Iterator[None]:
        place, scopes = self._place, self._scopes
        self._place, self._scopes = self._entry, scopes[:1]
        yield
        self._place, self._scopes = place, scopes

    # Ops

    def type_of(self, element: str, lanes: int = 0) -> ir.Type:
        if (element, lanes) not in self._types:
            self._types[element, lanes] = (
                ir.VectorType.get([lanes], self.type_of(element)) if lanes else ir.Type.parse(element)
            )
        return self._types[element, lanes]

    def create(
        self,
        name: str,
        results: Sequence[ir.Type] = (),
        operands: Sequence[Register] = (),
        regions: int = 0,
        **attributes: Any,
    ) -> ir.Operation:
        """An attribute may be given as an int, or as a tuple of them."""
        for key, x in attributes.items():
            attributes[key] = i64(x) if isinstance(x, int) else i64_array(x) if isinstance(x, tuple) else x
        values = [operand.ir for operand in operands]
        return ir.Operation.create(name, list(results), values, attributes, regions=regions, ip=self._place)

    def op(
        self, name: str, type_: str, lanes: int, *operands: Register, is_pure: bool = True, **attributes: Any
    ) -> Register:
        key = name, type_, lanes, operands, *attributes.values()
        for scope in reversed(self._scopes) if is_pure else ():
            if key in scope:
                return scope[key]
        made = self.create(name, [self.type_of(type_, lanes)], operands, **attributes)
        value = self._scopes[-1][key] = Register(self, made.result, type_, lanes)
        return value

    def apply(self, name: str, *operands: Operand, type_: str = "", **attributes: Any) -> Register:
        """An op on each lane. A number gets the type of the last value, and so does the result by default."""
        values = [x for x in operands if isinstance(x, Register)]
        lanes, like = max(x.lanes for x in values), values[-1].type
        spread = (
            self.spread(x, lanes) if isinstance(x, Register) else self.constant(x, like, lanes)
            for x in operands
        )
        return self.op(name, type_ or like, lanes, *spread, **attributes)

    select = partialmethod(apply, "arith.select")

    def fma(self, left: Operand, right: Operand, total: Operand) -> Register:
        if any(isinstance(x, Register) and x.lanes for x in (left, right, total)):
            return self.apply("vector.fma", left, right, total)
        return self.apply("arith.addf", self.apply("arith.mulf", left, right), total)

    def constant(self, number: float, type_: str, lanes: int = 0) -> Register:
        key = "constant", repr(number), type_, lanes
        if key not in self._scopes[0]:
            value = number_attribute(number, self.type_of(type_))
            value = ir.DenseElementsAttr.get_splat(self.type_of(type_, lanes), value) if lanes else value
            start, type_of = ir.InsertionPoint.at_block_begin(self._block), self.type_of(type_, lanes)
            made = ir.Operation.create("arith.constant", [type_of], attributes={"value": value}, ip=start)
            self._scopes[0][key] = Register(self, made.result, type_, lanes)
        return self._scopes[0][key]

    def steps(self, step: int, lanes: int, type_: str = "i64") -> Register:
        """0, `step`, twice that, and so on."""
        value = ir.DenseElementsAttr.get(
            (np.arange(lanes) * step).astype(f"int{type_[1:]}"), type=self.type_of(type_, lanes)
        )
        return self.op("arith.constant", type_, lanes, value=value)

    def spread(self, value: Register, lanes: int) -> Register:
        return value if value.lanes == lanes else self.op("vector.broadcast", value.type, lanes, value)

    def shuffle(self, first: Register, second: Register, lanes: Sequence[int]) -> Register:
        return self.op("vector.shuffle", first.type, len(lanes), first, second, mask=tuple(lanes))

    def lane(self, vector: Register, number: int) -> Register:
        return (
            self.op("vector.extract", vector.type, 0, vector, static_position=(number,))
            if vector.lanes
            else vector
        )

    def vector_of(self, elements: Sequence[Register]) -> Register:
        return self.op("vector.from_elements", elements[0].type, len(elements), *elements)

    # Indices

    def name(self, value: Register, variable: Variable | None = None) -> Index:
        """Lets an i64 take part in indices. Later names sort last, so sums of earlier ones leave loops."""
        variable = variable or Variable(Role.VALUE, len(self._variables))
        self._variables[variable] = value
        return Index.of(variable)

    def index(self, index: IndexLike) -> Register:
        index, total = Index.of(index), None
        for variables, factor in sorted(index.products, key=lambda x: (not x[0], x[0][::-1])):
            term = None if variables and factor == 1 else self.constant(factor, "i64")
            for variable in variables:
                term = self._variables[variable] if term is None else term * self._variables[variable]
            total = term if total is None or term is None else total + term
        return total or self.constant(0, "i64")

    def _index_op(self, name: str, first: IndexLike, second: IndexLike) -> Index:
        value = self.apply(f"arith.{name}", self.index(first), self.index(second))
        known = next((variable for variable, x in self._variables.items() if x is value), None)
        return Index.of(known) if known else self.name(value)

    def minimum(self, first: IndexLike, second: IndexLike) -> Index:
        if (difference := (Index.of(first) - second).static) is not None:
            return Index.of(first if difference < 0 else second)
        return self._index_op("minsi", first, second)

    def divide(self, dividend: IndexLike, divisor: IndexLike) -> Index:
        """Rounds down. Neither is negative."""
        top, bottom = Index.of(dividend), Index.of(divisor)
        if bottom.static and top.static is not None:
            return Index.of(top.static // bottom.static)
        return (bottom.static and top.over(bottom)) or self._index_op("divui", top, bottom)

    def delinearize(self, position: Index, sizes: Sequence[Index]) -> list[Index]:
        indices = []
        for size in reversed(sizes[1:]):
            outer = self.divide(position, size)
            inner = position - outer * size
            indices.append(inner if inner.static is not None else self.name(self.index(inner)))
            position = outer
        return [position, *reversed(indices)][: len(sizes)]

    def is_below(self, index: IndexLike, size: IndexLike) -> Register:
        """`0 <= index < size`."""
        return self.index(index).is_("unsigned <", self.index(size))

    # Control flow

    @contextmanager
    def _region(
        self, region: ir.Region, arguments: Sequence[ir.Type], carrying: list[Register]
    ) -> Iterator[ir.Block]:
        block = ir.Block.create_at_start(region, list(arguments), [ir.Location.unknown()] * len(arguments))
        place, self._place = self._place, ir.InsertionPoint(block)
        self._scopes.append({})
        yield block
        self.create("scf.yield", operands=carrying)
        self._scopes.pop()
        self._place = place

    def _like(self, values: Sequence[Register], others: Sequence[ir.Value]) -> list[Register]:
        return [Register(self, other, x.type, x.lanes) for x, other in zip(values, others, strict=True)]

    def loop(
        self, start: IndexLike, stop: IndexLike, step: int = 1, carrying: list[Register] | None = None
    ) -> Iterator[Index]:
        start, carrying = Index.of(start), [] if carrying is None else carrying
        if (length := (Index.of(stop) - start).static) is not None and length <= step:
            yield from [start] * (length > 0)
            return
        types = [x.ir.type for x in carrying]
        op = self.create("scf.for", types, [*map(self.index, (start, stop, step)), *carrying], regions=1)
        with self._region(op.regions[0], [self.type_of("i64"), *types], carrying) as block:
            counter, *arguments = block.arguments
            carrying[:] = self._like(carrying, arguments)
            yield self.name(Register(self, counter, "i64"))
        carrying[:] = self._like(carrying, list(op.results))

    def unrolled(
        self, start: IndexLike, stop: IndexLike, times: int, carrying: list[Register] | None = None
    ) -> Iterator[Index]:
        """As `loop`, with its body `times` over, and then the rest."""
        start, stop = Index.of(start), Index.of(stop)
        end = start + self.divide(stop - start, times) * times
        for first in self.loop(start, end, times, carrying):
            yield from (first + step for step in range(times))
        yield from self.loop(end, stop, 1, carrying)

    def nest(
        self, sizes: Sequence[Index], carrying: list[Register] | None = None
    ) -> Iterator[tuple[Index, ...]]:
        if not sizes:
            yield ()
            return
        for outer in self.loop(0, sizes[0], 1, carrying):
            yield from ((outer, *inner) for inner in self.nest(sizes[1:], carrying))

    def branch(self, condition: Register, carrying: list[Register] | None = None) -> Iterator[bool]:
        """Gives True for the one side, and then False for the other."""
        carrying = [] if carrying is None else carrying
        before = list(carrying)
        op = self.create("scf.if", [x.ir.type for x in carrying], [condition], regions=2)
        for side, region in zip((True, False), op.regions, strict=True):
            with self._region(region, [], carrying):
                yield side
            carrying[:] = before
        carrying[:] = self._like(before, list(op.results))

    def when(self, condition: Register, carrying: list[Register] | None = None) -> Iterator[bool]:
        return filter(None, self.branch(condition, carrying))

    def when_less(
        self, first: IndexLike, second: IndexLike, carrying: list[Register] | None = None
    ) -> Iterator[bool]:
        if (difference := (Index.of(second) - first).static) is not None:
            return iter([True] * (difference > 0))
        return self.when(self.index(first).is_("<", self.index(second)), carrying)
