"""Puts the planned launches of one block in the place of their ops, in one sweep from the top."""

from collections.abc import Sequence

import numpy as np

from iree_reshape.bridge.erase import erase_dead
from iree_reshape.bridge.read import BlockReader
from iree_reshape.core.graph import Node, Reshape, SizeQuery, Tensor
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import Size
from iree_reshape.kernels.dispatcher import Dispatcher
from iree_reshape.kernels.emitting.executables import KernelSignature
from iree_reshape.kernels.formula.terms import KernelTerm
from iree_reshape.kernels.plan import Launch
from iree_reshape.kernels.size_checks import SizeChecks
from iree_reshape.kernels.weights import WeightPacker
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import element_type, tensor_type
from iree_reshape.ops.analysis.dispatches import note_sum, note_work
from iree_reshape.ops.analysis.size_formulas import SizeFormulas
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.catalog import ALLOCA, CONSTANT
from iree_reshape.support.errors import OpFailure


class LaunchWriter:
    def __init__(self, dispatcher: Dispatcher, reader: BlockReader, weights: WeightPacker) -> None:
        self._dispatcher, self._graph, self._weights = dispatcher, reader.graph, weights
        self._build = Builder(reader.ops, reader.sizes, reader.graph.sizes)
        self._formulas = SizeFormulas(reader.sizes)
        self._computed: set[Tensor] = set()
        self._checks = SizeChecks(self._build)
        self._maybe_dead: list[ir.Value] = []
        self._reshapes: dict[Tensor, list[Reshape]] = {}
        for reshape in reader.graph.reshapes:
            self._reshapes.setdefault(reshape.source, []).append(reshape)

    def write(self, launches: list[Launch]) -> None:
        """A query of a size would keep an op alive that no kernel needs."""
        steps = [(x.formed.last.position, x) for x in launches] + [
            (x.position, x) for x in self._graph.size_queries
        ]
        for position, step in sorted(steps, key=lambda x: x[0]):
            self._build.position = position
            op = step.op if isinstance(step, SizeQuery) else step.formed.root.op
            self._build.location = op.location
            try:
                if isinstance(step, Launch):
                    self._launch(step)
                elif self._build.has(step.size):
                    op.result.replace_all_uses_with(self._build.size(step.size))
                    self._maybe_dead.append(op.result)
            except Exception as error:
                raise OpFailure(op) from error
        erase_dead(
            self._maybe_dead, {node.op for x in launches for node in (*x.formed.members, *x.formed.absorbed)}
        )

    def _launch(self, launch: Launch) -> None:
        build, last, note = self._build, launch.formed.last, launch.formed.note
        results = [launch.operands[x.number] for x in KernelSignature.of(launch.kernels[0].group).results]
        types = [x.value.type if x.node else tensor_type(x.shape, element_type(x.element)) for x in results]
        each_dims = [
            self._checks.dynamic_sizes(x.shape, type_) for x, type_ in zip(results, types, strict=True)
        ]
        result_dims = [size for sizes in each_dims for size in sizes]
        # IREE may have a result written straight into a buffer that the kernel also reads, unless it is tied.
        is_tied = any(
            y.guarded or not x.node or x.node.traits.kind in (Kind.INSERT, Kind.SCATTER)
            for y in results
            for x in y.uses
        )
        # CSE would merge two like `tensor.empty`, and IREE then give the results tied to them one buffer.
        values = [
            build.create(ALLOCA, *pair).result for pair in zip(types, each_dims, strict=True) if is_tied
        ]
        for node in launch.formed.members if launch.kernels[0].group.kind == "concat" else ():
            self._checks.require_pieces_fit(node)
        for part in launch.formed.parts:
            self._checks.require_windows_fit(part)
        replaced = (*launch.formed.members, *sorted(launch.formed.absorbed, key=lambda x: x.position))
        location = _fused_location(replaced)
        for kernel in launch.kernels:
            signature, operands, dims = KernelSignature.of(kernel.group), [], []
            for buffer in signature.inputs:
                tensor = launch.operands[buffer.number]
                if buffer.packing:
                    operands.append(
                        self._weights.packed(tensor.value, buffer.packing, last.op, self._dispatcher.pack)
                    )
                elif isinstance(tensor.value, np.ndarray):
                    operands.append(self._weights.constant(tensor.value, tensor.element.name, last.op))
                else:
                    operands.append(tensor.value)
                    dims += self._checks.sizes_of(tensor)
            operands += [self._scalar(launch.operands[number]) for number in signature.scalars]
            sizes = [self._checks.size(Size(1, (symbol.number,))) for symbol in kernel.group.symbols]
            dispatch = self._dispatcher.dispatch(
                kernel, last.op, operands, sizes, types, (dims, result_dims), values, location, note
            )
            values = list(dispatch.results)
            group = kernel.group
            copied = group.size_of(group.sizes).terms if group.kind == "concat" and signature.inputs else []
            note_work(dispatch, replaced, len(launch.kernels), copied, self._formulas)
            if launch.formed.sum:
                note_sum(dispatch, launch.formed.sum)
        self._maybe_dead += [node.results[0].value for node in launch.formed.members]
        for tensor, value in zip(results, values, strict=True):
            if tensor.node:
                tensor.value.replace_all_uses_with(value)
            tensor.value = value
            self._checks.trust(tensor)
            for reshape in self._reshapes.get(tensor, ()):
                if reshape.position < last.position:
                    build.move_here(reshape.op)

    def _scalar(self, value: ir.Value | KernelTerm) -> ir.Value:
        if isinstance(value, KernelTerm):
            return self._build.number(value.data, ir.Type.parse(value.type))
        is_index = isinstance(value.type, ir.IndexType)
        return (
            self._build.create("arith.index_cast", ir.Type.parse("i64"), [value]).result
            if is_index
            else value
        )


def _fused_location(nodes: Sequence[Node]) -> ir.Location:
    """The root's comes first. In a body that IREE has fused, only the scalar ops show all that went in."""
    return ir.Location.fused([op.location for x in nodes for op in nested_ops(x.op) if op.name != CONSTANT])
