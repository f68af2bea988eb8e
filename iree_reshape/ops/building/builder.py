"""Creates ops, and the values of sizes, during one sweep from the top of a block."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from math import gcd

from iree_reshape.core.available import AvailableSizes, SizeSource, Sum, TileCount
from iree_reshape.core.size import Shape, Size, product
from iree_reshape.mlir.attributes import i64_array, number_attribute, segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, shaped_type, static_shape, tensor_type
from iree_reshape.ops.analysis.size_sources import Computed, DimOf, Existing, How, ShapeEntry
from iree_reshape.ops.analysis.sizes import Sizes


class Builder:
    """Inserts before the op at `position`. That only grows, so earlier ops dominate later ones."""

    def __init__(self, ops: Sequence[ir.Operation], sizes: Sizes, available: AvailableSizes) -> None:
        self.position = 0
        self.location = ir.Location.unknown()
        self.index_type = ir.IndexType.get()
        self.boolean_type = ir.IntegerType.get_signless(1)
        self.memo = sizes.memo
        self._ops = ops
        self._sizes = sizes
        self._available = available
        self._values: dict[tuple[Size, tuple[int, ...]], ir.Value] = {}
        self._made: dict[int, ir.Value] = {}
        """By the identity of a `How`, as comparing two would ask MLIR."""

    def create(
        self,
        name: str,
        result: ir.Type | Sequence[ir.Type],
        operands: Iterable[ir.Value] = (),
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
        return self._available.has(size, self.position)

    def size(self, size: Size) -> ir.Value:
        """An index value that equals `size`."""
        # The best sources change as the sweep passes assumptions.
        sources = [] if size.static is not None else self._available.factors(size, self.position)
        assert sources is not None, "a plan uses only sizes that are available"
        key = size, tuple(id(source.how) for source in sources)
        if key not in self._values:
            self._values[key] = self._product(size, sources) if sources else self._constant(size.static or 0)
        return self._values[key]

    def dynamic_sizes(self, shape: Shape, type_: ir.ShapedType | None = None) -> list[ir.Value]:
        """The sizes that `type_` leaves dynamic; by default, those that are."""
        if type_ is None:
            return [self.size(size) for size in shape if size.static is None]
        return [self.size(size) for size, entry in zip(shape, type_.shape, strict=True) if entry == DYNAMIC]

    def mixed_lists(
        self, tensors: Sequence[ir.Value], lists: Mapping[str, Shape]
    ) -> tuple[list[ir.Value], dict[str, ir.Attribute]]:
        """The operands and attributes of an op that takes `tensors`, then lists of constants and values."""
        dynamic = [self.dynamic_sizes(entries) for entries in lists.values()]
        attributes = {name: i64_array(static_shape(entries)) for name, entries in lists.items()}
        attributes |= segment_sizes(*[1] * len(tensors), *map(len, dynamic))
        return [*tensors, *(value for values in dynamic for value in values)], attributes

    def empty(self, shape: Shape, element: ir.Type) -> ir.Value:
        return self.create("tensor.empty", tensor_type(shape, element), self.dynamic_sizes(shape)).result

    def arithmetic(self, name: str, *operands: ir.Value, before: ir.Operation | None = None) -> ir.Value:
        """An op of the arith dialect on indices."""
        return self.create(f"arith.{name}", self.index_type, operands, before=before).result

    def number(self, value: float, type_: ir.Type) -> ir.Value:
        return self.create(
            "arith.constant", type_, attributes={"value": number_attribute(value, type_)}
        ).result

    def _constant(self, number: int) -> ir.Value:
        existing, position = self._sizes.constants.get(number, (None, self.position))
        if existing is not None and position < self.position:
            return existing
        return self.number(number, self.index_type)

    def _product(self, size: Size, sources: Sequence[SizeSource]) -> ir.Value:
        surplus = product(source.size for source in sources).coefficient
        shared = gcd(surplus, size.coefficient)
        value = self._multiply([self._materialize(source.how) for source in sources], 1)
        if surplus != shared:
            value = self.arithmetic("divsi", value, self.size(Size(surplus // shared)))
        return self._multiply([value], size.coefficient // shared)

    def _multiply(self, factors: Sequence[ir.Value], coefficient: int) -> ir.Value:
        value, *others = [*factors, self.size(Size(coefficient))] if coefficient != 1 else factors
        for other in others:
            value = self.arithmetic("muli", value, other)
        return value

    def _materialize(self, goal: How) -> ir.Value:
        """Builds the operands first. It does not recurse: sizes can nest as deep as the block is long."""
        pending = [goal]
        while pending:
            if missing := [how for how in self._operands_of(pending[-1]) if id(how) not in self._made]:
                pending += missing
            elif id(how := pending.pop()) not in self._made:
                self._made[id(how)] = self._convert(self._make(how), self.index_type)
        return self._made[id(goal)]

    def _operands_of(self, how: How) -> list[How]:
        sizes = how.operands if isinstance(how, Computed) else ()
        return [self._definition(symbol) for size in sizes if size.static is None for symbol in size.symbols]

    def _definition(self, symbol: int) -> How:
        """An existing value that has what is assumed of the symbol, or else the symbol's own definition.

        Any other source of it could be computed from the very size that is being built.
        """
        size = self._sizes.facts.resolve(Size(1, (symbol,)))
        best = self._available.factors(size, self.position) if size.static is None else None
        if best and best[0].size == size and best[0].preference.assumptions:
            return best[0].how
        return next(source.how for source in self._sizes.definitions[symbol] if source.ready < self.position)

    def _make(self, how: How) -> ir.Value:
        if isinstance(how, Existing):
            return how.value
        if isinstance(how, DimOf):
            return self.create("tensor.dim", self.index_type, [how.tensor, self.size(Size(how.dim))]).result
        if isinstance(how, ShapeEntry):
            shape, index = how.reshape.operands[1], self.size(Size(how.dim))
            return self.create("tensor.extract", shaped_type(shape).element_type, [shape, index]).result
        if isinstance(how, Sum):
            return reduce(partial(self.arithmetic, "addi"), map(self.size, how.terms))
        if isinstance(how, TileCount):
            return self.arithmetic("ceildivui", self.size(how.size), self.size(how.tile))
        operands = [self._from_definitions(size) for size in how.operands]
        if how.op is None:
            return reduce(partial(self.arithmetic, "addi"), operands)
        operands = [self._convert(new, old.type) for new, old in zip(operands, how.op.operands, strict=True)]
        copy = self.clone(how.op)
        for number, operand in enumerate(operands):
            copy.operands[number] = operand
        return copy.result

    def _from_definitions(self, size: Size) -> ir.Value:
        if size.static is not None:
            return self.size(Size(size.static))
        return self._multiply([self._made[id(self._definition(s))] for s in size.symbols], size.coefficient)

    def _convert(self, value: ir.Value, type_: ir.Type) -> ir.Value:
        return value if value.type == type_ else self.create("arith.index_cast", type_, [value]).result
