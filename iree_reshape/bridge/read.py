"""Describes one block as a graph."""

from dataclasses import replace
from typing import NamedTuple

from iree_reshape.bridge.blocks import defining_op
from iree_reshape.bridge.reshapes import KINDS, read_reshape
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.failure import OpFailure
from iree_reshape.core.graph import Graph, Link, Node, Port, SizeQuery, Tensor, Via
from iree_reshape.core.nest import Nest, Span
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.regroup import window_length
from iree_reshape.core.route import why_no_route
from iree_reshape.core.size import ZERO, Shape, Size
from iree_reshape.core.supply import Supply
from iree_reshape.mlir.attributes import attributes_of
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import is_plain_tensor
from iree_reshape.ops.family import OpFamily, family_of

_SCALAR_ARITHMETIC = ("arith.", "affine.", "util.assume.int")
_PER_LOOP_ATTRIBUTES = ("lowering_config", "compilation_info", "split_reduction")

OPAQUE = Refusal("it does not say which dims it splits or merges; run canonicalize-reshapes first")
ENCODED = Refusal("it has a tensor with an encoding or without a rank, or a buffer")


class _Described(NamedTuple):
    family: OpFamily
    nest: Nest
    operands: list[ir.Value]
    results: list[ir.Value]


class BlockReader:
    """The first walk gathers facts about sizes; the second links up ops, with every size resolved.

    With `raise_opaque`, flow.tensor.reshape and tensor.reshape are links too, rather than walls.
    """

    def __init__(self, block: ir.Block, raise_opaque: bool = False) -> None:
        self.ops: list[ir.Operation] = [op.operation for op in block.operations]
        self.sizes = Sizes({op: position for position, op in enumerate(self.ops)})
        self.graph = Graph(Supply(()))
        self.raise_opaque = raise_opaque
        self._met_opaque = False
        self._resolved: dict[Shape, Shape] = {}
        self._tensors: dict[ir.Value, Tensor] = {}
        self._links: dict[ir.Value, Link] = {}
        self._known_uses: dict[ir.Value, int] = {}
        self._known_users: set[ir.Operation] = set()

        op = None
        try:
            described = []
            for position, op in enumerate(self.ops):
                if description := self._describe(op, position):
                    described.append((op, position, description))
            self.sizes.facts.settle()
            for op, position, description in described:
                self._connect(op, position, description)
        except Exception as error:
            raise OpFailure(op) from error
        self._find_walls()
        self.graph.supply = self.sizes.supply()

    def serves(self, raise_opaque: bool) -> bool:
        """Whether reading the block that way would give this same graph."""
        return raise_opaque == self.raise_opaque or not self._met_opaque

    def _describe(self, op: ir.Operation, position: int) -> _Described | Via | str | None:
        name = op.name
        if name in KINDS:
            if is_plain_tensor(op.operands[0].type) and is_plain_tensor(op.result.type):
                read_reshape(op, position, self.sizes)
                return KINDS[name]
            self.graph.walls[op] = ENCODED
        elif family := family_of(name):
            described = self._describe_nest(op, family)
            if not isinstance(described, Refusal):
                return described
            self.graph.walls[op] = described
        elif name == "tensor.dim":
            self.sizes.of(op.result)
            return name
        elif name.startswith(_SCALAR_ARITHMETIC):
            for result in op.results:
                if isinstance(result.type, ir.IndexType | ir.IntegerType):
                    self.sizes.of(result)
        elif name == "linalg.fill" and len(op.results) and is_plain_tensor(op.result.type):
            self.sizes.shape(op.result)
        elif name == "cf.assert":
            self.sizes.last_assertion = position
        return None

    def _describe_nest(self, op: ir.Operation, family: OpFamily) -> _Described | Refusal:
        operands, results, sizes = list(op.operands), list(op.results), self.sizes
        if not results or any(map(_is_unusual, [value.type for value in operands + results])):
            return ENCODED
        nest = family.describe(op, sizes)
        if isinstance(nest, Refusal):
            return nest
        if len(op.attributes) > len(family.own_attributes) and _has_per_loop_attribute(op, family, nest):
            return Refusal("it has an attribute that is tied to its loops, such as a lowering_config")
        loop_sizes: dict[int, Size] = {}
        for index, dims in nest.operands.items():
            for loop, size in zip(dims, sizes.shape(operands[index]), strict=True):
                first = loop_sizes.setdefault(loop, size)
                if first != size and nest.loops[loop].span is Span.EQUAL:
                    sizes.facts.equate(first, size)
        shapes = nest.result_shapes or [tuple(loop_sizes[loop] for loop in dims) for dims in nest.results]
        for result, shape in zip(results, shapes, strict=True):
            sizes.declare(result, shape)
        return _Described(family, nest, operands, results)

    def _connect(self, op: ir.Operation, position: int, description: _Described | Via | str) -> None:
        if isinstance(description, _Described):
            self._add_node(op, position, description)
        elif isinstance(description, Via):
            self._add_link(op, position, description)
        else:
            self._add_size_query(op, position)

    def _shape(self, value: ir.Value) -> Shape:
        shape = self.sizes.shape(value)
        resolved = self._resolved.get(shape)
        if resolved is None:
            resolved = self._resolved[shape] = self.sizes.facts.resolve_shape(shape)
        return resolved

    def _trace(self, value: ir.Value) -> tuple[Tensor, Link | None]:
        """Where `value` comes from. Counts one use of it as known."""
        self._known_uses[value] = self._known_uses.get(value, 0) + 1
        if tensor := self._tensors.get(value):
            return tensor, None
        if link := self._links.get(value):
            return link.source, link
        tensor = self._tensors[value] = Tensor(value, self._shape(value), uniform=_is_uniform(value))
        return tensor, None

    def _add_node(self, op: ir.Operation, position: int, described: _Described) -> None:
        facts, (family, nest, operands, results) = self.sizes.facts, described
        node = Node(op, op.name, position, family, nest, list(nest.loops))
        for index, dims in nest.operands.items():
            value = operands[index]
            source, link = self._trace(value)
            port = Port(op, index, value, source, link, (link or source).shape, node, tuple(dims))
            node.inputs.append(port)
            source.uses.append(port)
        for value, dims in zip(results, nest.results, strict=True):
            tensor = self._tensors[value] = Tensor(value, self._shape(value), node, tuple(dims))
            node.results.append(tensor)
        for number, loop in enumerate(node.loops):
            if loop.span is Span.WINDOW:
                margins, step = facts.resolve_shape(loop.margins), facts.resolve(loop.step)
                node.loops[number] = replace(loop, margins=margins, step=step)
                facts.contradictory |= _overruns(node, number)
        self.graph.nodes.append(node)
        self._known_users.add(op)

    def _add_link(self, op: ir.Operation, position: int, kind: Via) -> None:
        operand, shape = op.operands[0], self._shape(op.result)
        is_opaque = kind in (Via.FLOW, Via.OPAQUE)
        self._met_opaque |= is_opaque
        # A chain with a flow reshape can always be written as one, so it needs no proof.
        if kind is not Via.FLOW and (refusal := why_no_route(self._shape(operand), shape)):
            self.graph.walls[op] = refusal
        elif is_opaque and not self.raise_opaque:
            self.graph.walls[op] = OPAQUE
        else:
            source, previous = self._trace(operand)
            kinds = previous.chain_kinds | kind if previous else kind
            self._links[op.result] = Link(op, position, kind, shape, source, previous, kinds)
            self.graph.links.append(self._links[op.result])
            self._known_users.add(op)

    def _add_size_query(self, op: ir.Operation, position: int) -> None:
        value, dim = op.operands[0], self.sizes.of(op.operands[1]).static
        replaceable = value in self._links or (value in self._tensors and self._tensors[value].node)
        if replaceable and dim is not None and dim in range(len(self._shape(value))):
            self.graph.size_queries.append(
                SizeQuery(op, position, self._shape(value)[dim], *self._trace(value))
            )
            self._known_users.add(op)

    def _find_walls(self) -> None:
        """Every use that the graph doesn't know yet, nested ones too, wants its value as it is."""
        produced = [(tensor.value, tensor, None) for node in self.graph.nodes for tensor in node.results]
        for value, source, link in [*produced, *((v, link.source, link) for v, link in self._links.items())]:
            uses = list(value.uses)
            if len(uses) == self._known_uses.get(value, 0):
                continue
            for use in uses:
                user, index = use.owner.operation, use.operand_number
                if user not in self._known_users or (user.name == "tensor.reshape" and index == 1):
                    port = Port(user, index, value, source, link, self._shape(value))
                    port.only_size = user.name == "tensor.dim"
                    source.uses.append(port)
                    self.graph.wall_ports.append(port)


def _is_unusual(type_: ir.Type) -> bool:
    return not is_plain_tensor(type_) and isinstance(type_, ir.ShapedType)


def _is_uniform(value: ir.Value) -> bool:
    op = defining_op(value)
    if op is None:
        return False
    if op.name == "arith.constant":
        # The bindings can't read complex elements.
        if isinstance(value.type.element_type, ir.ComplexType):
            return False
        constant = op.attributes["value"]
        return isinstance(constant, ir.DenseElementsAttr) and constant.is_splat
    if op.name == "linalg.fill":
        return not any(name.endswith(_PER_LOOP_ATTRIBUTES) for name in attributes_of(op))
    return op.name in ("tensor.empty", "tensor.splat", "flow.tensor.splat")


def _has_per_loop_attribute(op: ir.Operation, family: OpFamily, nest: Nest) -> bool:
    """Known ones by name, even nested in a dictionary; unknown ones by their form."""
    for name, attribute in attributes_of(op).items():
        if name in family.own_attributes or name.startswith(("iree_reshape.", "linalg.")):
            continue
        if any(known in f"{name} {attribute}" for known in _PER_LOOP_ATTRIBUTES):
            return True
        is_list = isinstance(attribute, ir.ArrayAttr | ir.DenseI64ArrayAttr | ir.DenseI32ArrayAttr)
        if is_list and len(attribute) == len(nest.loops) and name not in family.optional_attributes:
            return True
    return False


def _overruns(node: Node, loop: int) -> bool:
    """A window that provably ends outside its tensor; with static sizes it would not verify."""
    window = node.loops[loop]
    sizes = node.extents(loop)
    if node.nest.rank_reducing is not None:
        sizes.append(window_length(node, loop))
    known = [size.static for size in (*(window.margins or [ZERO])[:1], window.step, *sizes)]
    numbers = [number for number in known if number is not None]
    if len(numbers) < len(known):
        return False
    offset, step, *extents = numbers
    length = min(extents)
    return length > 0 and not 0 <= offset + (length - 1) * step < max(extents)
