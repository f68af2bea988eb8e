"""Estimates what one call of a module moves and computes."""

from collections.abc import Mapping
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
from iree_reshape.ops.analysis.dispatches import (
    COPIED,
    OPERATIONS,
    SCHEDULE,
    is_kernel_call,
    kernel_name,
    noted,
    tensors_of,
)
from iree_reshape.ops.analysis.size_formulas import SizeFormulas, loop_bounds
from iree_reshape.ops.catalog import COPIES, entry_name, in_initializer
from iree_reshape.planning.copies import Copy, find_copies
from iree_reshape.support.diagnostics import Position
from iree_reshape.support.formulas import Shapes, evaluate
from iree_reshape.targets.costs import TYPICAL_DYNAMIC_SIZE, operations

GivenShapes = Mapping[str, Shapes]
"""What `--input` says, by the function's name."""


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


def measure(module: ir.Module, given: GivenShapes | None = None) -> Workload:
    workload, source = Workload(), ModuleReader(module)
    with module.context, ir.Location.unknown():
        for block in computing_blocks(module):
            shapes = (given or {}).get(entry_name(block.owner.operation), {})
            _BlockMeter(workload, block, source.block(block, raise_opaque=True), shapes).add_all()
    return workload


class _BlockMeter:
    def __init__(self, workload: Workload, block: ir.Block, reader: BlockReader, shapes: Shapes) -> None:
        self._workload, self._reader, self._shapes = workload, reader, shapes
        self._formulas = SizeFormulas(reader.sizes)
        bounds = ([self._sum(size) for size in each] for each in loop_bounds(block, reader.sizes))
        trips = (-((start - end) // (step or 1)) for start, end, step in bounds)
        self._runs = 0 if in_initializer(block.owner.operation) else prod(max(count, 1) for count in trips)

    def add_all(self) -> None:
        graph, sizes = self._reader.graph, self._reader.sizes
        self._workload.operations += self._runs * self._sum(*(x for n in graph.nodes for x in operations(n)))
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
        sizes = (evaluate(self._formulas.total([size]), self._shapes) for size in shape)
        tensor = "x".join([*("?" if size is None else str(size) for size in sizes), element.name])
        moved = Moved(copy.kind, tensor, 0 if copy.is_free else self._bytes((shape, element)))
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
            self._runs * self._count(noted(op, OPERATIONS)),
            self._bytes(*zip(map(sizes.shape, tensors), elements, strict=False)),
            self._bytes(((Size(self._count(noted(op, COPIED))),), elements[-1])),
        )
        self._workload.operations += call.operations
        self._workload.bytes_moved += call.bytes_moved
        self._workload.kernels.append(call)

    def _bytes(self, *tensors: tuple[Shape, Element]) -> int:
        return self._runs * self._count(self._formulas.bytes(tensors))

    def _sum(self, *terms: Size) -> int:
        return self._count(self._formulas.total(terms))

    def _count(self, formula: str) -> int:
        self._workload.is_dynamic |= evaluate(formula, self._shapes) is None
        return evaluate(formula, self._shapes, TYPICAL_DYNAMIC_SIZE) or 0
