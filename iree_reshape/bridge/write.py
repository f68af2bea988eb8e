"""Writes an edited graph back to the IR, in one sweep from the top of the block."""

from collections import defaultdict

from iree_reshape.bridge.build import Builder
from iree_reshape.bridge.erase import erase_dead
from iree_reshape.bridge.read import BlockReader
from iree_reshape.bridge.views import Views
from iree_reshape.contraction import ATTRIBUTE as CONTRACTION_ATTRIBUTE
from iree_reshape.core.failure import OpFailure
from iree_reshape.core.graph import Link, Node, Port, SizeQuery, Tensor, Via, readers
from iree_reshape.core.size import Shape
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import tensor_type


class BlockWriter:
    def __init__(self, reader: BlockReader, rewrite_every_chain: bool, expand_first: bool) -> None:
        self.changed_ops = 0
        self.erased_ops = 0
        self._graph = reader.graph
        self._rewrite_every_chain = rewrite_every_chain
        self._build = Builder(reader.ops, reader.sizes, reader.graph.supply)
        self._views = Views(self._build, expand_first)
        self._types: dict[tuple[Shape, ir.Type], ir.Type] = {}
        self._old_types: dict[ir.Value, ir.Type] = {}
        self._suspects: list[ir.Value] = []
        self._kept: set[Link] = set()
        self._wall_ports: dict[ir.Value, list[Port]] = defaultdict(list)

    def write(self) -> None:
        graph = self._graph
        for port in graph.ports():
            if self._is_stale(port):
                if port.node is None:
                    self._wall_ports[port.value].append(port)
            else:
                link = port.link
                while link and link not in self._kept:
                    self._kept.add(link)
                    link = link.previous
        steps: list[Node | Link | SizeQuery] = [*graph.nodes, *graph.links, *graph.size_queries]
        for step in sorted(steps, key=lambda step: step.position):
            self._build.position = step.position
            try:
                if isinstance(step, Node):
                    self._write_node(step)
                elif isinstance(step, Link):
                    self._write_link(step)
                else:
                    self._write_size_query(step)
            except Exception as error:
                raise OpFailure(step.op) from error
        self.erased_ops = erase_dead(self._suspects)

    def _is_stale(self, port: Port) -> bool:
        if port.redirected or _is_changed(port.source) or (port.node is not None and port.node.changed):
            return True
        link = port.link
        if link is None or self._rewrite_every_chain:
            return link is not None
        return link.chain_kinds is not Via.CAST and (link.previous is not None or port.source.uniform)

    def _write_node(self, node: Node) -> None:
        shapes = node.declared_shapes() if node.changed else {}
        rewired = [self._connect(port, shapes.get(port)) for port in node.inputs if self._is_stale(port)]
        originals = [tensor.value for tensor in node.results]
        if node.changed:
            self._rebuild(node, shapes)
        self.changed_ops += node.changed or any(rewired)
        self._build.position += 1
        for value in originals:
            self._connect_walls(value)

    def _rebuild(self, node: Node, shapes: dict[Port | Tensor, Shape]) -> None:
        op = node.op
        for tensor in node.results:
            self._old_types[tensor.value] = tensor.value.type
            tensor.value.set_type(self._type(shapes[tensor], tensor.value))
        if CONTRACTION_ATTRIBUTE in op.attributes:
            del op.attributes[CONTRACTION_ATTRIBUTE]
        self._build.location = op.location
        replacement = node.family.rebuild(node, self._build)
        if replacement is not None:
            for tensor, result in zip(node.results, replacement.results, strict=True):
                tensor.value.replace_all_uses_with(result)
                self._suspects.append(tensor.value)
                tensor.value = result

    def _write_link(self, link: Link) -> None:
        if not _is_changed(link.source):
            self._views.remember(link)
        self._connect_walls(link.op.result)
        if link not in self._kept:
            self._suspects.append(link.op.result)

    def _write_size_query(self, query: SizeQuery) -> None:
        source = query.source
        if query.link not in self._kept if query.link else _is_changed(source) or not readers(source):
            self._build.location = query.op.location
            query.op.result.replace_all_uses_with(self._build.size(query.size))
            self._suspects.append(query.op.result)

    def _connect_walls(self, value: ir.Value) -> None:
        if self._wall_ports:
            self.changed_ops += sum(map(self._connect, self._wall_ports.get(value, ())))

    def _connect(self, port: Port, declared: Shape | None = None) -> bool:
        """Returns whether the port now reads another value. Its type stays, unless `declared` anew."""
        node, source = port.node, port.source
        if port.index_order is not None:
            declared, indices = port.shape, list(port.op.operands)[1:]
            for place, old in enumerate(port.index_order, start=1):
                port.op.operands[place] = indices[old]
        if declared is not None:
            type_ = self._type(declared, source.value)
        else:
            type_ = self._old_types.get(port.value) or port.value.type
        # A reshape that moved keeps the location of the one that it came from.
        origin = port.link or (node and node.cause) or (source.node and source.node.cause)
        self._build.location = (origin.op if origin else port.op).location
        value = self._views.view(port, type_)
        if port.index < 0:
            port.value = value
            return True
        if value == port.op.operands[port.index]:
            return False
        self._suspects.append(port.op.operands[port.index])
        port.op.operands[port.index] = value
        return True

    def _type(self, shape: Shape, like: ir.Value) -> ir.Type:
        key = shape, like.type
        if key not in self._types:
            self._types[key] = tensor_type(shape, like.type.element_type)
        return self._types[key]


def _is_changed(tensor: Tensor) -> bool:
    return tensor.node is not None and tensor.node.changed
