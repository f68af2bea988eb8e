"""Writes an edited graph back to the IR, in one sweep from the top of the block."""

from collections import defaultdict
from functools import cache

from iree_reshape.bridge.erase import erase_dead
from iree_reshape.bridge.read import BlockReader
from iree_reshape.bridge.views import Views
from iree_reshape.core.graph import Node, Operand, Reshape, ReshapeKind, SizeQuery, Tensor, readers
from iree_reshape.core.size import Shape
from iree_reshape.mlir.attributes import other_attributes, set_attributes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import element_type, tensor_type
from iree_reshape.ops.attributes import CONTRACTION, is_derived
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.families.extract import replace_extract
from iree_reshape.ops.family import creators, family_of
from iree_reshape.support.errors import OpFailure


class BlockWriter:
    def __init__(self, reader: BlockReader, rewrite_every_chain: bool, expand_first: bool) -> None:
        self.changed_ops = 0
        self.erased_ops = 0
        self._graph = reader.graph
        self._rewrite_every_chain = rewrite_every_chain
        self._build = Builder(reader.ops, reader.sizes, reader.graph.sizes)
        self._views = Views(self._build, expand_first)
        self._type = cache(lambda shape, element: tensor_type(shape, element_type(element)))
        self._is_read = cache(lambda tensor: bool(readers(tensor)))
        self._old_types: dict[ir.Value, ir.ShapedType] = {}
        self._maybe_dead: list[ir.Value] = []
        self._removed: set[ir.Operation] = set()
        self._kept: set[Reshape] = set()
        self._stale_nodes: set[Node] = set()
        self._stale_walls: dict[ir.Value, list[Operand]] = defaultdict(list)

    def write(self) -> None:
        graph = self._graph
        for edge in graph.operands():
            if not self._is_stale(edge):
                reshape = edge.reshape
                while reshape and reshape not in self._kept:
                    self._kept.add(reshape)
                    reshape = reshape.previous
            elif edge.node:
                self._stale_nodes.add(edge.node)
            elif not edge.is_dead:
                self._stale_walls[edge.value].append(edge)
        nodes = [node for node in graph.nodes if not node.added]
        steps: list[Node | Reshape | SizeQuery] = [*nodes, *graph.reshapes, *graph.size_queries]
        for step in sorted(steps, key=lambda step: step.position):
            self._build.position = step.position
            try:
                if isinstance(step, Node):
                    self._write_node(step)
                elif isinstance(step, Reshape):
                    self._write_reshape(step)
                else:
                    self._write_size_query(step)
            except Exception as error:
                raise OpFailure(step.op) from error
        self.erased_ops = erase_dead(self._maybe_dead, self._removed)

    def _is_stale(self, edge: Operand) -> bool:
        """Whether the edge is written anew. If not, its reshapes stay as they are."""
        if edge.redirected or _is_changed(edge.source) or (edge.node and edge.node.changed) or edge.is_dead:
            return True
        reshape = edge.reshape
        if reshape is None or self._rewrite_every_chain:
            return reshape is not None
        can_shorten = reshape.previous is not None or edge.source.uniform
        return can_shorten and reshape.chain_kinds is not ReshapeKind.CAST

    def _write_node(self, node: Node) -> None:
        originals = [tensor.value for tensor in node.results]
        if node.dead:
            self._maybe_dead += originals
            self._removed.add(node.op)
        elif node in self._stale_nodes or node.changed or node.sunk:
            shapes = node.declared_shapes() if node.changed else {}
            rewired = [self._connect(x, shapes.get(x)) for x in node.inputs if self._is_stale(x)]
            if node.changed:
                self._rebuild(node, shapes)
            if node.sunk:
                # Behind the sizes that were made for its body.
                self._build.move_here(node.op)
            self.changed_ops += node.changed or any(rewired)
        self._build.position += 1
        for value in originals:
            self._connect_walls(value)

    def _rebuild(self, node: Node, shapes: dict[Operand | Tensor, Shape]) -> None:
        op, family = node.op, family_of(node.op.name)
        assert family is not None
        for tensor in node.results:
            self._old_types[tensor.value] = tensor.value.type
            tensor.value.set_type(self._type(shapes[tensor], tensor.element))
        if CONTRACTION in op.attributes:
            del op.attributes[CONTRACTION]
        self._build.location = op.location
        replacement = family.rebuild(node, self._build)
        if replacement is not None:
            for tensor, result in zip(node.results, replacement.results, strict=True):
                tensor.value.replace_all_uses_with(result)
                self._maybe_dead.append(tensor.value)
                tensor.value = result

    def _create_added(self, goal: Tensor) -> None:
        """Builds the added nodes that `goal` needs. One that nothing reads is thus never built."""
        pending = [goal]
        while pending:
            node = pending[-1].node
            if node is None or pending[-1].value is not None:
                pending.pop()
            elif missing := [operand.source for operand in node.inputs if operand.source.value is None]:
                pending += missing
            else:
                self._create(node)

    def _create(self, node: Node) -> None:
        shapes, result = node.declared_shapes(), node.results[0]
        values = [self._value(x, self._type(shapes[x], x.source.element)) for x in node.inputs]
        self._build.location = node.op.location
        if node.is_clone:
            op = self._clone(node, values, shapes)
        else:
            type_ = self._type(shapes[result], result.element)
            op = creators[node.traits.kind](node, values, type_, self._build)
        if node.replaces and (family := family_of(node.op.name)):
            others = other_attributes(node.op, family.own_attributes | family.optional_attributes)
            set_attributes(op, {name: x for name, x in others.items() if not is_derived(name)})
        result.value = op.result
        self._maybe_dead += values
        self.changed_ops += 1

    def _clone(
        self, node: Node, values: list[ir.Value], shapes: dict[Operand | Tensor, Shape]
    ) -> ir.Operation:
        node.op = node.op.clone(ir.InsertionPoint(node.op)).operation
        for operand, value in zip(node.inputs, values, strict=True):
            node.op.operands[operand.number] = value
        node.results[0].value = node.op.result
        self._rebuild(node, shapes)
        op = node.results[0].value.owner.operation
        # Behind the sizes that were made for its body.
        self._build.move_here(op)
        return op

    def _write_reshape(self, reshape: Reshape) -> None:
        if not _is_changed(reshape.source):
            self._views.remember(reshape)
        self._connect_walls(reshape.op.result)
        if reshape not in self._kept:
            self._maybe_dead.append(reshape.op.result)

    def _write_size_query(self, query: SizeQuery) -> None:
        source, reshape = query.source, query.reshape
        if reshape not in self._kept if reshape else _is_changed(source) or not self._is_read(source):
            self._build.location = query.op.location
            query.op.result.replace_all_uses_with(self._build.size(query.size))
            self._maybe_dead.append(query.op.result)

    def _connect_walls(self, value: ir.Value) -> None:
        if self._stale_walls:
            self.changed_ops += sum(map(self._connect, self._stale_walls.get(value, ())))

    def _connect(self, edge: Operand, declared: Shape | None = None) -> bool:
        """Returns whether the op now reads another value. Its type stays, unless it is `declared` anew."""
        op = edge.op
        if edge.indices is not None:
            tensor = self._value(edge, self._type(edge.shape, edge.source.element))
            replace_extract(op, tensor, edge.indices, self._build)
            self._maybe_dead.append(op.result)
            return True
        if declared is not None:
            value = self._value(edge, self._type(declared, edge.source.element))
        else:
            value = self._value(edge, self._old_types.get(edge.value) or edge.value.type)
        if value == op.operands[edge.number]:
            return False
        self._maybe_dead.append(op.operands[edge.number])
        op.operands[edge.number] = value
        return True

    def _value(self, edge: Operand, type_: ir.ShapedType) -> ir.Value:
        node, source = edge.node, edge.source
        if source.value is None:
            self._create_added(source)
        # A reshape that moved keeps the location of the one that it came from.
        origin = (
            edge.reshape or (node.cause if node else None) or (source.node.cause if source.node else None)
        )
        self._build.location = (origin.op if origin else edge.op).location
        return self._views.view(edge, type_, origin)


def _is_changed(tensor: Tensor) -> bool:
    return tensor.node is not None and tensor.node.changed
