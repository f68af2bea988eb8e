"""Describes one block as a graph."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from iree_reshape.core.available import AvailableSizes
from iree_reshape.core.graph import (
    Graph,
    Node,
    Operand,
    Reshape,
    ReshapeKind,
    SizeQuery,
    Tensor,
    Wall,
    WallKind,
)
from iree_reshape.core.nest import PACKS, Extents, Kind, Nest
from iree_reshape.core.reassociation import why_not_reassociable
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Shape, Size, product
from iree_reshape.core.storage import KEEPS_INPUT, Pins
from iree_reshape.core.tiling import why_not_typable
from iree_reshape.mlir.attributes import other_attributes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import static_shape
from iree_reshape.mlir.values import defining_op, enclosing, ops_in
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.lookups import extract_lookup, gather_lookup, reads_indices
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.analysis.weights import Weights
from iree_reshape.ops.attributes import is_placed, why_not_rebuilt
from iree_reshape.ops.families import reshapes
from iree_reshape.ops.families.uniform import is_uniform, why_fill_is_kept
from iree_reshape.ops.family import OpFamily, family_of
from iree_reshape.support.errors import OpFailure

_NOT_RAISED = Refusal("it does not say which dims it splits or merges; run canonicalize-reshapes first")
_ENCODED = Refusal("it has a tensor with an encoding or without a rank, or a buffer")
_PLACED = Refusal("it is placed on a device by its attributes")
_SMALLER_SLICES = Refusal(
    "its slices are smaller than those of its table, so with static types it would not verify"
)


class _Described(NamedTuple):
    nest: Nest
    operands: list[ir.Value]
    results: list[ir.Value]
    placed: bool


class BlockReader:
    """The first walk gathers facts about sizes; the second connects the ops, with every size resolved.

    With `raise_opaque`, the reshapes that don't say which dims they regroup are part of their edges too.
    The ops in `intact` are not described again.
    """

    def __init__(
        self,
        block: ir.Block,
        pins: Pins,
        raise_opaque: bool = False,
        intact: Mapping[ir.Operation, Nest] | None = None,
        memo: dict[object, object] | None = None,
    ) -> None:
        self.ops: list[ir.Operation] = ops_in(block)
        self._positions = {op: position for position, op in enumerate(self.ops)}
        self.sizes = Sizes(self._positions, memo)
        self.graph = Graph(AvailableSizes())
        self._pins = pins
        self._raise_opaque = raise_opaque
        self._intact = intact or {}
        self._met_opaque = False
        self._resolved: dict[Shape, Shape] = {}
        # By the nest's id. The nest is held too, so that no other gets that id.
        self._result_shapes: dict[tuple[int, tuple[Shape, ...]], tuple[Nest, Sequence[Shape]]] = {}
        self._tensors: dict[ir.Value, Tensor] = {}
        self._reshapes: dict[ir.Value, Reshape] = {}
        self._walls: dict[ir.Operation, Wall] = {}
        self._started: dict[ir.Value, Tensor] = {}
        self._known_uses: dict[Tensor | Reshape, int] = defaultdict(int)
        self._known_users: set[ir.Operation] = set()

        op = None
        try:
            described = []
            for position, op in enumerate(self.ops):
                if description := self._describe(op, position):
                    described.append((op, position, description))
            self.sizes.facts.settle()
            for op, position, description in described:
                if isinstance(description, _Described):
                    self._add_node(op, position, description)
                elif isinstance(description, ReshapeKind):
                    self._add_reshape(op, position, description)
                else:
                    self._add_size_query(op, position)
        except Exception as error:
            raise OpFailure(op) from error
        self._add_wall_operands()
        self._add_lookups()
        self.graph.sizes = self.sizes.available()

    def serves(self, raise_opaque: bool) -> bool:
        """Whether reading the block that way would give this same graph."""
        return raise_opaque == self._raise_opaque or not self._met_opaque

    def intact_nests(self) -> dict[ir.Operation, Nest]:
        """Those that will still hold once the graph is written. A lookup's body may change on its own."""
        return {
            node.op: node.nest
            for node in self.graph.nodes
            if not (node.changed or node.placed or node.lookup or _family(node).reads_sizes)
        }

    def find_hidden_sizes(self) -> None:
        """Sets `Node.hides_sizes`, which takes a look at every type and which few stages need."""
        verdicts: dict[object, bool] = {}
        for node in self.graph.nodes:
            key = id(node.nest), *[(tensor.value.type, tensor.shape) for tensor in node.tensors()]
            if (hides := verdicts.get(key)) is None:
                declared = node.declared_shapes().items()
                hides = verdicts[key] = any(
                    x.value.type.shape != static_shape(shape) for x, shape in declared
                )
            node.hides_sizes = hides

    def inspect(self, kind: Kind, weights: Weights) -> None:
        """Sets `Node.inspected` and `Tensor.is_unshared_weight`, which few stages need."""
        for node in self.graph.nodes:
            if node.traits.kind is kind:
                node.inspected = _family(node).inspect(node.op)
        for value, tensor in self._tensors.items():
            tensor.is_unshared_weight = (
                bool(tensor.wall) and not tensor.uniform and weights.is_unshared(value)
            )

    def _describe(self, op: ir.Operation, position: int) -> _Described | ReshapeKind | str | None:
        name, sizes = op.name, self.sizes
        if name in reshapes.KINDS:
            if sizes.element(op.operands[0]) and sizes.element(op.result):
                reshapes.read_reshape(op, position, sizes)
                return reshapes.KINDS[name]
            self._refuse(op, _ENCODED)
        elif family := family_of(name):
            described = self._describe_nest(op, family)
            if not isinstance(described, Refusal):
                self._relate_sizes(described)
                return described
            self._refuse(op, described)
        elif name == catalog.DIM:
            sizes.of(op.result)
            return name
        elif name.startswith(catalog.SCALAR_ARITHMETIC):
            for result in op.results:
                if isinstance(result.type, ir.IndexType | ir.IntegerType):
                    sizes.of(result)
        elif name == catalog.FILL and len(op.results) and sizes.element(op.result):
            sizes.shape(op.result)
            if refusal := why_fill_is_kept(op):
                self._refuse(op, refusal)
        elif name == catalog.ASSERT:
            sizes.last_assertion = position
        return None

    def _describe_nest(self, op: ir.Operation, family: OpFamily) -> _Described | Refusal:
        operands, results, sizes = list(op.operands), list(op.results), self.sizes
        if intact := self._intact.get(op):
            return _Described(intact, operands, results, placed=False)
        others = [value for value in operands + results if not sizes.element(value)]
        if not results or (others and any(isinstance(value.type, ir.ShapedType) for value in others)):
            return _ENCODED
        nest = family.describe(op, sizes)
        if isinstance(nest, Refusal):
            return nest
        if attributes := other_attributes(op, family.own_attributes):
            attributes = {name: x for name, x in attributes.items() if name not in family.optional_attributes}
            if refusal := why_not_rebuilt(attributes, len(nest.loops)):
                return refusal
        return _Described(nest, operands, results, bool(attributes) and is_placed(attributes))

    def _relate_sizes(self, described: _Described) -> None:
        """Models repeat their layers, and an op like an earlier one states no new fact."""
        sizes, (nest, operands, results, _) = self.sizes, described
        inputs = tuple([sizes.shape(operands[number]) for number in nest.operands])
        if (known := self._result_shapes.get((id(nest), inputs))) is None:
            known = self._result_shapes[id(nest), inputs] = nest, self._infer_results(nest, inputs)
        for result, shape in zip(results, known[1], strict=True):
            sizes.declare(result, shape)

    def _infer_results(self, nest: Nest, inputs: Sequence[Shape]) -> Sequence[Shape]:
        loop_sizes: dict[int, Size] = {}
        for dims, shape in zip(nest.operands.values(), inputs, strict=True):
            for loop, size in zip(dims, shape, strict=True):
                first = loop_sizes.setdefault(loop, size)
                if first != size and nest.loops[loop].extents is Extents.EQUAL:
                    self.sizes.facts.equate(first, size)
        return nest.result_shapes or [tuple(loop_sizes[loop] for loop in dims) for dims in nest.results]

    def _add_node(self, op: ir.Operation, position: int, described: _Described) -> None:
        facts, (nest, operands, results, placed) = self.sizes.facts, described
        node = Node(len(self.graph.nodes), op, position, nest, list(nest.loops), nest.traits)
        node.pinned, node.placed = self._pins.ops.get(op) if self._pins.ops else None, placed
        for number, dims in nest.operands.items():
            value = operands[number]
            source, reshape = self._trace(value)
            operand = Operand(
                number, value, source, (reshape or source).shape, reshape, node, dims=tuple(dims)
            )
            node.inputs.append(operand)
            source.uses.append(operand)
        for value, dims in zip(results, nest.results, strict=True):
            tensor = self._new_tensor(value)
            tensor.node, tensor.dims = node, tuple(dims)
            node.results.append(tensor)
        for number, loop in nest.uneven_loops:
            if loop.extents is Extents.WINDOW:
                low, high, stride = facts.resolve_shape((loop.low, loop.high, loop.stride))
                node.loops[number] = loop._replace(low=low, high=high, stride=stride)
                facts.contradictory |= _overruns(node, number)
            elif (
                loop.extents is Extents.UNCHECKED
                and len({x.static for x in node.extents(number)} - {None}) > 1
            ):
                node.pinned = _SMALLER_SLICES
        if self._pins.if_no_larger and any(map(self._keeps_an_input, [node, *_producers(node)])):
            node.pinned = node.pinned or KEEPS_INPUT
        if nest.traits.kind in PACKS:
            node.pinned = node.pinned or why_not_typable(node)
        self.graph.nodes.append(node)
        self._known_users.add(op)

    def _keeps_an_input(self, copy: Node) -> bool:
        """An insert's second operand and a linalg op's last are destinations, not what it copies."""
        sources = copy.inputs if copy.traits.kind is Kind.CONCAT else copy.inputs[:1]
        return copy.op in self._pins.if_no_larger and any(
            product(source.shape) == product(copy.results[0].shape) for source in sources
        )

    def _add_reshape(self, op: ir.Operation, position: int, kind: ReshapeKind) -> None:
        operand, shape = op.operands[0], self._shape(op.result)
        is_opaque = kind in (ReshapeKind.FLOW, ReshapeKind.BY_SHAPE)
        self._met_opaque |= is_opaque
        if refusal := self._pins.ops.get(op):
            self._refuse(op, refusal)
        elif is_placed(other_attributes(op, reshapes.OWN_ATTRIBUTES)):
            self._refuse(op, _PLACED)
        # A chain with a flow reshape can always be written as one, so it needs no proof.
        elif kind is not ReshapeKind.FLOW and (refusal := why_not_reassociable(self._shape(operand), shape)):
            self._refuse(op, refusal)
        elif is_opaque and not self._raise_opaque:
            self._refuse(op, _NOT_RAISED)
        else:
            source, previous = self._trace(operand)
            kinds = previous.chain_kinds | kind if previous else kind
            reshape = Reshape(op, position, kind, shape, source, previous, kinds, op.name == reshapes.EXPAND)
            self._reshapes[op.result] = reshape
            self.graph.reshapes.append(reshape)
            self._known_users.add(op)

    def _add_size_query(self, op: ir.Operation, position: int) -> None:
        value, dim = op.operands[0], self.sizes.of(op.operands[1]).static
        replaceable = value in self._reshapes or (value in self._tensors and self._tensors[value].node)
        if replaceable and dim is not None and dim in range(len(self._shape(value))):
            self.graph.size_queries.append(
                SizeQuery(op, position, self._shape(value)[dim], *self._trace(value))
            )
            self._known_users.add(op)

    def _add_wall_operands(self) -> None:
        """Every use that the graph doesn't know yet, nested ones too, wants its value as it is."""
        produced = [(tensor.value, tensor, None) for node in self.graph.nodes for tensor in node.results]
        reshaped = [(value, reshape.source, reshape) for value, reshape in self._reshapes.items()]
        for value, source, reshape in [*produced, *reshaped]:
            uses = list(value.uses)
            for use in uses if len(uses) > self._known_uses[reshape or source] else ():
                user, number = use.owner.operation, use.operand_number
                is_shape = number == 1 and user.name == reshapes.RESHAPE
                if is_shape or user not in self._known_users:
                    operand = Operand(
                        number, value, source, self._shape(value), reshape, wall=self._wall(user)
                    )
                    operand.only_size = user.name == catalog.DIM
                    source.uses.append(operand)
                    self.graph.wall_operands.append(operand)

    def _add_lookups(self) -> None:
        """Only lookups in a computed table are of interest, and most blocks have none."""
        nodes = self.graph.nodes
        extracts = [x for x in self.graph.wall_operands if x.wall and x.wall.kind is WallKind.EXTRACT]
        by_op = {node.op: node for node in nodes} if extracts else {}
        for table in extracts:
            assert table.wall is not None
            if host := by_op.get(table.op.parent):
                table.wall.host, host.lookup = host, extract_lookup(host, table)
        for node in nodes:
            if node.kind is Kind.GATHER:
                node.lookup = gather_lookup(node)
        if any(node.lookup and node.lookup.table.source.node for node in nodes):
            for node in nodes:
                node.reads_indices = reads_indices(node.op)

    def _trace(self, value: ir.Value) -> tuple[Tensor, Reshape | None]:
        """Where `value` comes from. Counts one use of it as known."""
        if tensor := self._tensors.get(value):
            self._known_uses[tensor] += 1
            return tensor, None
        if reshape := self._reshapes.get(value):
            self._known_uses[reshape] += 1
            return reshape.source, reshape
        tensor, op = self._new_tensor(value), defining_op(value)
        if op is not None:
            tensor.wall, tensor.uniform = self._wall(op), is_uniform(op)
            if op.name == catalog.COMPUTE_START:
                first = self._started.setdefault(reshapes.before_reshapes(op.operands[0]), tensor)
                tensor.twin = None if first is tensor else first
        return tensor, None

    def _new_tensor(self, value: ir.Value) -> Tensor:
        element = self.sizes.element(value)
        assert element is not None
        tensor = self._tensors[value] = Tensor(value, self._shape(value), element)
        tensor.guarded = self._pins.places.get(value) if self._pins.places else None
        return tensor

    def _shape(self, value: ir.Value) -> Shape:
        shape = self.sizes.shape(value)
        resolved = self._resolved.get(shape)
        if resolved is None:
            resolved = self._resolved[shape] = self.sizes.facts.resolve_shape(shape)
        return resolved

    def _wall(self, op: ir.Operation) -> Wall:
        if op not in self._walls:
            name, in_block = op.name, op in self._positions
            kind = WallKind.RESHAPE if name in reshapes.COUNTED else catalog.wall_kind(name)
            in_dispatch = kind is WallKind.DISPATCH if in_block else bool(enclosing(op, catalog.DISPATCHES))
            self._walls[op] = Wall(op, kind, in_block, in_dispatch)
        return self._walls[op]

    def _refuse(self, op: ir.Operation, refusal: Refusal) -> None:
        wall = self._wall(op)
        wall.refusal = refusal
        wall.has_unit_dim = any(isinstance(x, ir.RankedTensorType) and 1 in x.shape for x in op.results.types)
        self.graph.refused.append(wall)


def _family(node: Node) -> OpFamily:
    family = family_of(node.op.name)
    assert family is not None
    return family


def _producers(node: Node) -> list[Node]:
    return [operand.source.node for operand in node.inputs if operand.source.node]


def _overruns(node: Node, loop: int) -> bool:
    """A window that provably ends outside its tensor; with static sizes it would not verify."""
    window = node.loops[loop]
    sizes = node.extents(loop) + ([node.window_length(loop)] if node.window else [])
    known = [size.static for size in (window.low, window.stride, *sizes)]
    numbers = [number for number in known if number is not None]
    if len(numbers) < len(known):
        return False
    offset, stride, *extents = numbers
    length = min(extents)
    return length > 0 and not 0 <= offset + (length - 1) * stride < max(extents)
