"""Creates ops, and the values of sizes, during one sweep from the top of a block."""

from collections.abc import Mapping, Sequence
from math import gcd
from typing import Any

from iree_reshape.bridge.recipes import Computed, DimOf, Held, Recipe, ShapeEntry
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.size import Shape, Size, product
from iree_reshape.core.supply import Supply
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, tensor_type


class Builder:
    """It only moves forward, so all that it has made dominates all that it will make."""

    def __init__(self, ops: Sequence[ir.Operation], sizes: Sizes, supply: Supply) -> None:
        self.position = 0
        self.location = ir.Location.unknown()
        self.index_type = ir.IndexType.get()
        self.memo: dict[Any, Any] = {}
        """For op families, to build like attributes once."""
        self._ops = ops
        self._sizes = sizes
        self._supply = supply
        self._values: dict[Size, ir.Value] = {}
        self._made: dict[int, ir.Value] = {}

    def create(
        self,
        name: str,
        result: ir.Type | Sequence[ir.Type],
        operands: Sequence[ir.Value] = (),
        attributes: Mapping[str, ir.Attribute] | None = None,
        regions: int = 0,
        before: ir.Operation | None = None,
    ) -> ir.Operation:
        return ir.Operation.create(
            name,
            [result] if isinstance(result, ir.Type) else list(result),
            list(operands),
            dict(attributes or {}),
            regions=regions,
            loc=self.location,
            ip=ir.InsertionPoint(self._ops[self.position] if before is None else before),
        )

    def clone(self, op: ir.Operation) -> ir.Operation:
        return op.clone(ir.InsertionPoint(self._ops[self.position])).operation

    def move_here(self, op: ir.Operation) -> None:
        op.move_before(self._ops[self.position])

    def has(self, size: Size) -> bool:
        return self._supply.has(size, self.position)

    def size(self, size: Size) -> ir.Value:
        """An index value that equals `size`."""
        if size not in self._values:
            self._values[size] = self._constant(size.static) if size.static is not None else self._cover(size)
        return self._values[size]

    def dynamic_sizes(self, shape: Shape, type_: ir.Type | None = None) -> list[ir.Value]:
        """The sizes that `type_` leaves dynamic; by default, those that are."""
        if type_ is None:
            return [self.size(size) for size in shape if size.static is None]
        return [self.size(size) for size, entry in zip(shape, type_.shape, strict=True) if entry == DYNAMIC]

    def empty(self, shape: Shape, element: ir.Type) -> ir.Value:
        return self.create("tensor.empty", tensor_type(shape, element), self.dynamic_sizes(shape)).result

    def arithmetic(self, name: str, *operands: ir.Value, before: ir.Operation | None = None) -> ir.Value:
        return self.create(f"arith.{name}", self.index_type, operands, before=before).result

    def _constant(self, number: int) -> ir.Value:
        existing, position = self._sizes.constants.get(number, (None, self.position))
        if position < self.position:
            return existing
        value = ir.IntegerAttr.get(self.index_type, number)
        return self.create("arith.constant", self.index_type, attributes={"value": value}).result

    def _cover(self, size: Size) -> ir.Value:
        providers = self._supply.cover(size, self.position)
        assert providers is not None, "the planner uses only sizes that are available"
        surplus = product(provider.size for provider in providers).coefficient
        shared = gcd(surplus, size.coefficient)
        value = self._multiply([self._follow(provider.recipe) for provider in providers], 1)
        if surplus != shared:
            value = self.arithmetic("divsi", value, self.size(Size(surplus // shared)))
        return self._multiply([value], size.coefficient // shared)

    def _multiply(self, factors: Sequence[ir.Value], coefficient: int) -> ir.Value:
        value, *others = [*factors, self.size(Size(coefficient))] if coefficient != 1 else factors
        for other in others:
            value = self.arithmetic("muli", value, other)
        return value

    def _follow(self, recipe: Recipe) -> ir.Value:
        # A loop, because sizes can depend on one another as deep as the block is long.
        pending = [recipe]
        while pending:
            current = pending[-1]
            symbols = (
                [s for size in current.operands for s in size.symbols]
                if isinstance(current, Computed)
                else []
            )
            needed = [self._definition(symbol) for symbol in symbols if symbol in self._sizes.definitions]
            missing = [other for other in needed if id(other) not in self._made]
            if missing:
                pending += missing
            elif id(pending.pop()) not in self._made:
                self._made[id(current)] = self._convert(self._make(current), self.index_type)
        return self._made[id(recipe)]

    def _definition(self, symbol: int) -> Recipe:
        ways = self._sizes.definitions[symbol]
        return next(way.recipe for way in ways if way.ready < self.position)

    def _make(self, recipe: Recipe) -> ir.Value:
        if isinstance(recipe, Held):
            return recipe.value
        if isinstance(recipe, DimOf):
            return self.create(
                "tensor.dim", self.index_type, [recipe.tensor, self.size(Size(recipe.dim))]
            ).result
        if isinstance(recipe, ShapeEntry):
            shape = recipe.reshape.operands[1]
            return self.create(
                "tensor.extract", shape.type.element_type, [shape, self.size(Size(recipe.dim))]
            ).result
        operands = [self._as_defined(size) for size in recipe.operands]
        if recipe.op is None:
            total = operands[0]
            for term in operands[1:]:
                total = self.arithmetic("addi", total, term)
            return total
        operands = [
            self._convert(new, old.type) for new, old in zip(operands, recipe.op.operands, strict=True)
        ]
        copy = self.clone(recipe.op)
        for index, operand in enumerate(operands):
            copy.operands[index] = operand
        return copy.result

    def _as_defined(self, size: Size) -> ir.Value:
        """From the definitions of its symbols: a resolved size could be told in terms of itself."""
        if size.static is not None:
            return self.size(Size(size.static))
        return self._multiply([self._made[id(self._definition(s))] for s in size.symbols], size.coefficient)

    def _convert(self, value: ir.Value, type_: ir.Type) -> ir.Value:
        return value if value.type == type_ else self.create("arith.index_cast", type_, [value]).result
