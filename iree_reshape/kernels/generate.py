"""Replaces the groups of a module with dispatches of their kernels.

Before: %0 = linalg.matmul ins(%x, %w);  %1 = linalg.generic ins(%0, %bias)
After:  %1 = flow.dispatch @contraction_0(%x, %packed_w, %bias)
"""

from functools import lru_cache

import numpy as np

from iree_reshape.bridge.blocks import computing_blocks
from iree_reshape.bridge.module_reader import ModuleReader
from iree_reshape.bridge.read import BlockReader
from iree_reshape.core.graph import Operand, Tensor, WallKind
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.kernels.block_writer import LaunchWriter
from iree_reshape.kernels.dispatcher import Dispatcher
from iree_reshape.kernels.grouping.bodies import Bodies
from iree_reshape.kernels.grouping.claims import SCAN, SORT
from iree_reshape.kernels.grouping.groups import Grouping, only_read_by_kernels
from iree_reshape.kernels.plan import Launch, plan_launches
from iree_reshape.kernels.raising.factors import Raiser
from iree_reshape.kernels.sharing import share_kernels
from iree_reshape.kernels.weights import WeightPacker
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import users, with_parents
from iree_reshape.ops import catalog
from iree_reshape.ops.rewrites.online_attention import spell_out_online_attention
from iree_reshape.ops.rewrites.quantization import spell_out_quantization
from iree_reshape.targets.vector_units import VectorUnit

_UNKNOWN = Refusal("no kernel takes this kind of op")


class Generator:
    def __init__(self, source: ModuleReader, unit: VectorUnit, least_work: int) -> None:
        self._source, self._unit, self._least_work = source, unit, least_work
        self._weights = WeightPacker(source.module)
        self._dispatcher = Dispatcher(source.module, unit)

    def run(self) -> int:
        """Returns how many ops it replaced."""
        module = self._source.module
        if replaced := spell_out_quantization(module) + spell_out_online_attention(module):
            self._source.note_change()
        for block in computing_blocks(module):
            if reader := self._reader(block):
                launches = self._plan(reader)
                if launches:
                    LaunchWriter(self._dispatcher, reader, self._weights).write(launches)
                    self._source.note_change()
                replaced += sum(len(launch.formed.members) for launch in launches)
        self._weights.erase_replaced()
        return replaced

    def left_to_iree(self) -> list[Stuck]:
        found = []
        for reader in filter(None, map(self._reader, computing_blocks(self._source.module))):
            grouping = self._grouping(reader)
            grouping.groups()
            nodes = reader.graph.nodes
            known = {x.op for x in nodes if x.traits.kind is not Kind.OTHER or x.op.name in (SCAN, SORT)}
            unknown = (op for op in reader.ops if op not in known and op.name != catalog.FILL)
            found += grouping.left
            found += [
                Stuck(op, op, _UNKNOWN) for op in unknown if catalog.wall_kind(op.name) is WallKind.COMPUTE
            ]
        return found

    def _reader(self, block: ir.Block) -> BlockReader | None:
        """An initializer runs once, so it is not worth a kernel."""
        if catalog.in_initializer(block.owner.operation):
            return None
        reader = self._source.block_for_kernels(block)
        return reader if reader and not reader.sizes.facts.contradictory else None

    def _grouping(self, reader: BlockReader) -> Grouping:
        positions = {op: position for position, op in enumerate(reader.ops)}

        def position_of(use: Operand) -> int:
            return next((positions[op] for op in with_parents(use.op) if op in positions), len(positions))

        return Grouping(reader.graph, Bodies(self._weights), self._unit, position_of, self._least_work)

    def _plan(self, reader: BlockReader) -> list[Launch]:
        graph, groups = reader.graph, self._grouping(reader).groups()
        known = {node.op for node in graph.nodes} | {reshape.op for reshape in graph.reshapes}

        private, weights = only_read_by_kernels(graph, groups), self._weights
        constants = {x for group in groups for x in group.loaded if x.wall and weights.is_weight(x.value)}

        @lru_cache(maxsize=8)
        def bits_of(tensor: Tensor) -> np.ndarray | None:
            return weights.bits(tensor.value) if tensor in constants else None

        def is_private(tensor: Tensor) -> bool:
            if tensor not in constants:
                return isinstance(tensor.value, np.ndarray) or (tensor in private and tensor.node is not None)
            is_known = known.issuperset(users(tensor.value))
            return tensor in private and is_known and weights.can_pack(tensor.value)

        raised = Raiser(private, constants, bits_of, self._unit).raised(groups)
        share_kernels(raised)
        return list(plan_launches(raised, is_private, self._unit))
