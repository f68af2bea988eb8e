"""A copy of a module as plain data, which later changes to the module don't reach."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from iree_reshape.check.snapshot.attributes import parse_attribute, read_constant
from iree_reshape.check.snapshot.elements import ValueType, parse_type
from iree_reshape.mlir.bindings import ir, linalg_indexing_maps

CALLS = ("func.call", "util.call")
CONSTANTS = ("arith.constant", "complex.constant", "flow.tensor.constant", "util.unfoldable_constant")
_SYMBOL_USES = ("callee", "global")
_CACHED_MAPS = "linalg.memoized_indexing_maps"


@dataclass(eq=False)
class Op:
    """SSA values are numbers, unique in their program."""

    name: str
    operands: list[int] = field(default_factory=list)
    results: list[int] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    regions: list[list["Block"]] = field(default_factory=list)
    successors: list[int] = field(default_factory=list)
    last_uses: list[int] = field(default_factory=list)  # Tensors that may be freed after this op.
    location: object = None  # MLIR's, which outlives the op.

    @property
    def body(self) -> "Block":
        return self.regions[0][0]

    @property
    def is_structured(self) -> bool:
        return self.name.startswith("linalg.") and "indexing_maps" in self.attributes

    def segments(self, operands: Sequence[Any]) -> list[Any]:
        ends = accumulate(self.attributes["operandSegmentSizes"], initial=0)
        return [operands[start:end] for start, end in pairwise(ends)]

    @property
    def is_public(self) -> bool:
        return bool(self.attributes.get("sym_visibility", "public") == "public")

    def walk(self) -> Iterator["Op"]:
        yield self
        for region in self.regions:
            for block in region:
                for op in (*block.ops, block.terminator):
                    yield from op.walk()


@dataclass(eq=False)
class Block:
    arguments: list[int]
    ops: list[Op]
    terminator: Op

    @property
    def returns(self) -> bool:
        """Whether it leaves its region with results."""
        return not self.terminator.successors and self.terminator.name != "util.unreachable"


@dataclass(eq=False)
class Program:
    types: list[ValueType] = field(default_factory=list)
    functions: dict[str, Op] = field(default_factory=dict)  # Those with a body.
    globals: dict[str, Op] = field(default_factory=dict)
    initializers: list[Op] = field(default_factory=list)
    surroundings: list[Op] = field(
        default_factory=list
    )  # The modules, and their other ops that aren't private.

    def public_functions(self) -> list[str]:
        return [name for name, function in self.functions.items() if function.is_public]


def read_program(module: "ir.Module | ir.Operation") -> Program:
    reader = _Reader()
    reader.read_symbols(module.operation, "")
    return reader.program


class _Reader:
    def __init__(self) -> None:
        self.program = Program()
        self.scope = ""
        self.numbers: dict[ir.Value, int] = {}
        self.types: dict[ir.Type, ValueType] = {}
        self.attributes: dict[ir.Attribute, Any] = {}

    def read_symbols(self, module: ir.Operation, scope: str) -> None:
        sources = [view.operation for view in module.regions[0].blocks[0].operations]
        modules = [source for source in sources if source.name == "builtin.module"]
        self.program.surroundings.append(Op(module.name))
        self.read_attributes(module, self.program.surroundings[-1])
        for source in sources:
            self.scope = scope
            if source.name == "builtin.module":
                # Numbered if it has no name, or its functions could hide others of the same name.
                name = (
                    self.attribute(source.attributes["sym_name"]) if "sym_name" in source.attributes else ""
                )
                name = name or (f"module{modules.index(source)}" if len(sources) > 1 else "")
                self.read_symbols(source, f"{scope}{name}::" if name else scope)
            elif source.name == "util.initializer":
                self.program.initializers.append(self.read_op(source))
            elif source.name == "util.global":
                op = self.read_op(source)
                self.program.globals[scope + op.attributes["sym_name"]] = op
            elif source.name in ("func.func", "util.func") and len(source.regions[0].blocks):
                op = self.read_op(source)
                self.program.functions[scope + op.attributes["sym_name"]] = op
            else:
                self.read_attributes(source, op := Op(source.name))
                if op.is_public:
                    op.attributes["definition"] = source.get_asm(binary=True, use_local_scope=True)
                    self.program.surroundings.append(op)

    def number(self, value: ir.Value) -> int:
        number = self.numbers.get(value)
        if number is None:
            number = self.numbers[value] = len(self.program.types)
            type_ = value.type
            if type_ not in self.types:
                self.types[type_] = parse_type(str(type_))
            self.program.types.append(self.types[type_])
        return number

    def read_op(self, source: ir.Operation) -> Op:
        op = Op(source.name, list(map(self.number, source.operands)), list(map(self.number, source.results)))
        op.location = source.location
        self.read_attributes(source, op)
        for region in source.regions:
            blocks = list(region.blocks)
            op.regions.append([self.read_block(block, blocks) for block in blocks])
        return op

    def read_block(self, source: ir.Block, siblings: list[ir.Block]) -> Block:
        arguments = list(map(self.number, source.arguments))
        sources = [view.operation for view in source.operations]
        ops = [self.read_op(op) for op in sources] or [Op("")]
        if len(siblings) > 1:
            ops[-1].successors = [siblings.index(block) for block in sources[-1].successors]
        else:
            self.mark_last_uses(ops)
        return Block(arguments, ops[:-1], ops[-1])

    def mark_last_uses(self, ops: list[Op]) -> None:
        tensors = {value for op in ops for value in op.results if self.program.types[value].shape}
        for op in reversed(ops):
            if tensors:
                op.last_uses = list({value for inner in op.walk() for value in inner.operands} & tensors)
                tensors.difference_update(op.last_uses)

    def read_attributes(self, source: ir.Operation, op: Op) -> None:
        payload, type_ = None, None
        if op.name in CONSTANTS:
            payload, type_ = "value", self.program.types[op.results[0]]
        elif op.name == "util.global":
            payload, type_ = "initial_value", parse_type(str(source.attributes["type"]))
        attributes = source.attributes
        for position in range(len(attributes)):
            named, name = attributes[position], f"number {position}"
            try:
                repr(named)  # Raises if the name is not UTF-8, where `named.name` would abort the process.
                name = named.name
                if name == payload and type_ and not type_.is_handle:
                    name, value = "value", read_constant(source, name, type_)
                else:
                    value = self.attribute(named.attr)
            except (TypeError, RuntimeError):  # The bindings can't wrap it, so it equals no other.
                value = object()
            op.attributes[name] = f"{self.scope}{value}" if name in _SYMBOL_USES else value
        if op.name == "util.global":
            op.attributes["type"] = type_
        if op.name.startswith("linalg.") and len(source.regions):
            self.read_maps(source, op)

    def read_maps(self, source: ir.Operation, op: Op) -> None:
        """MLIR's cache of the maps says nothing, unless it is stale: IREE may then trust either."""
        cached, maps = op.attributes.pop(_CACHED_MAPS, None), None
        if op.name != "linalg.generic":
            copy = source.clone(False).operation
            if cached is not None:
                del copy.attributes[_CACHED_MAPS]
            maps = linalg_indexing_maps(copy)
            copy.erase()
        if maps is not None:
            op.attributes["indexing_maps"] = self.attribute(maps)
        if cached not in (None, op.attributes.get("indexing_maps")):
            op.attributes[_CACHED_MAPS] = [cached, op.attributes.get("indexing_maps")]

    def attribute(self, attribute: ir.Attribute) -> Any:
        if attribute not in self.attributes:
            self.attributes[attribute] = parse_attribute(str(attribute))
        return self.attributes[attribute]
