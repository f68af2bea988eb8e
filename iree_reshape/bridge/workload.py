"""Estimates what one call of a module moves and computes."""

from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from iree_reshape.bridge.blocks import computing_blocks
from iree_reshape.bridge.module_reader import ModuleReader
from iree_reshape.bridge.read import BlockReader
from iree_reshape.core.graph import Element, Tensor
from iree_reshape.core.refusal import UNDESCRIBED, Stuck
from iree_reshape.core.size import Shape, Size
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.catalog import COPIES, in_initializer
from iree_reshape.ops.iree.dispatches import (
    COPIED,
    OPERATIONS,
    SCHEDULE,
    is_kernel_call,
    kernel_name,
    noted,
    tensors_of,
)
from iree_reshape.ops.typical_sizes import loop_bounds, typical_sizes
from iree_reshape.planning.copies import Copy, find_copies
from iree_reshape.support.diagnostics import Position
from iree_reshape.targets.costs import operations

_INDEX_BITS = 64


class Moved(NamedTuple):
    """What one op copies."""

    kind: str
    tensor: str
    """Such as `?x384xf32`."""
    bytes: int
    """0 if IREE needs no copy for it, or makes that once, when the module is loaded."""


class KernelCall(NamedTuple):
    """One dispatch of a generated kernel. The figures are for one call of the module."""

    name: str
    position: Position | None
    schedule: str
    operations: int
    bytes: int
    """Of its operands and results."""
    bytes_moved: int
    """What it only copies, as a concat does."""


@dataclass
class Workload:
    bytes_moved: int = 0
    operations: int = 0
    is_dynamic: bool = False
    """Some of its sizes are guesses."""
    moved_by: dict[ir.Operation, Moved] = field(default_factory=dict)
    copies: list[Stuck] = field(default_factory=list)
    """Each op that moves data in a call, with a general reason."""
    kernels: list[KernelCall] = field(default_factory=list)


def measure(module: ir.Module) -> Workload:
    workload, source = Workload(), ModuleReader(module)
    with module.context, ir.Location.unknown():
        for block in computing_blocks(module):
            _BlockMeter(workload, block, source.block(block, raise_opaque=True)).add_all()
    return workload


class _BlockMeter:
    def __init__(self, workload: Workload, block: ir.Block, reader: BlockReader) -> None:
        self._workload, self._reader = workload, reader
        bounds = loop_bounds(block, reader.sizes)
        self._guess = typical_sizes(reader.sizes)
        trips = (
            -((self._guess(start) - self._guess(end)) // (self._guess(step) or 1))
            for start, end, step in bounds
        )
        self._runs = 0 if in_initializer(block.owner.operation) else prod(max(count, 1) for count in trips)

    def add_all(self) -> None:
        graph, sizes = self._reader.graph, self._reader.sizes
        self._workload.operations += self._runs * sum(operations(node, self._typical) for node in graph.nodes)
        for copy in find_copies(graph):
            self._add(copy)
        described = {node.op for node in graph.nodes}
        refusals = {wall.op: wall.refusal for wall in graph.refused}
        for op in self._reader.ops:
            if self._runs and is_kernel_call(op):
                self._add_kernel(op)
            if op.name in COPIES and op not in described and len(op.results):
                kind, operand = COPIES[op.name]
                tensors = [value for value in op.operands if isinstance(value.type, ir.ShapedType)]
                value = op.result if operand is None else tensors[operand]
                if element := sizes.element(value):
                    tensor = Tensor(value, sizes.shape(value), element)
                    self._add(Copy(kind, tensor.view, False, Stuck(op, op, refusals.get(op) or UNDESCRIBED)))

    def _add(self, copy: Copy) -> None:
        shape, element = copy.moved.shape, copy.moved.source.element
        tensor = "x".join(
            [*("?" if size.static is None else str(size.static) for size in shape), element.name]
        )
        moved = Moved(copy.kind, tensor, 0 if copy.is_free else self._bytes(shape, element))
        self._workload.bytes_moved += moved.bytes
        for op in (copy.stuck.op, *copy.aliases):
            self._workload.moved_by.setdefault(op, moved)
        if self._runs and not (copy.is_free and copy.kind == "reshape"):
            self._workload.copies.append(copy.stuck)

    def _add_kernel(self, op: ir.Operation) -> None:
        sizes, tensors = self._reader.sizes, tensors_of(op)
        elements = [element for value in tensors if (element := sizes.element(value))]
        call = KernelCall(
            kernel_name(op),
            Position.of(op.location),
            op.attributes[SCHEDULE].value,
            self._runs * noted(op, OPERATIONS),
            sum(map(self._bytes, map(sizes.shape, tensors), elements)),
            self._bytes((Size(noted(op, COPIED)),), elements[-1]),
        )
        self._workload.operations += call.operations
        self._workload.bytes_moved += call.bytes_moved
        self._workload.kernels.append(call)

    def _bytes(self, shape: Shape, element: Element) -> int:
        # IREE stores a boolean in a byte.
        bits = {0: _INDEX_BITS, 1: 8}.get(element.bits, element.bits) * prod(map(self._typical, shape))
        return self._runs * -(-bits // 8)

    def _typical(self, size: Size) -> int:
        self._workload.is_dynamic |= size.static is None
        return self._guess(size)
