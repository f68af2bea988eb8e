"""A pass that plans on the graph of each block, in stages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import ClassVar, NamedTuple

from iree_reshape.bridge.blocks import computing_blocks
from iree_reshape.bridge.dataflow import ModuleDataflow
from iree_reshape.bridge.read import BlockReader
from iree_reshape.bridge.whole_module import ModuleRewrite
from iree_reshape.bridge.write import BlockWriter
from iree_reshape.core.graph import Graph
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.storage import Pins, find_pins
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.iree.devices import read_target
from iree_reshape.ops.iree.weights import Weights
from iree_reshape.passes.base import Pass
from iree_reshape.support.errors import OpFailure
from iree_reshape.targets.backends import Target

_ROUNDS_WITH_FRAGILE_FACTS = 6
_UNDEFINED = Refusal("its block asserts sizes that contradict each other, so nothing in it was changed")


class Stage(NamedTuple):
    """One round of describe, plan and apply. `plan` edits the graph, and never the IR."""

    plan: Callable[[Graph], object]
    canonicalizes: bool = False
    """It sees through opaque reshapes and hidden sizes, and has every chain of reshapes written anew."""
    inspects: bool = False
    """It needs `Node.inspected` and `Tensor.weight`."""


@dataclass(frozen=True)
class GraphPass(Pass):
    max_rounds: ClassVar[int] = 1
    """How often the stages are repeated while they still change something."""
    expand_first: ClassVar[bool] = False
    """Write a reshape that both splits and merges as an expand and then a collapse. IREE's own passes
    then spread both halves, which can cost dispatches."""
    before_stages: ClassVar[Sequence[ModuleRewrite]] = ()
    after_stages: ClassVar[Sequence[ModuleRewrite]] = ()

    def stages(self, target: Target) -> Sequence[Stage]:
        raise NotImplementedError

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        """Explains the graph of the pass's own output."""
        raise NotImplementedError

    def run(self, module: ir.Module) -> int:
        with module.context, ir.Location.unknown():
            stages, storage = self.stages(read_target(module)), _Storage(module)
            changed, weights = _run_rewrites(self.before_stages, module, storage), Weights(module)
            for block in computing_blocks(module):
                changed += self._run_block(block, stages, storage, weights)
            return changed + _run_rewrites(self.after_stages, module, storage)

    def explain(self, module: ir.Module) -> list[Stuck]:
        found: list[Stuck] = []
        with module.context, ir.Location.unknown():
            target, pins = read_target(module), _Storage(module).pins()
            stages, weights = self.stages(target), Weights(module)
            for block in computing_blocks(module):
                reader = BlockReader(block, pins, stages[-1].canonicalizes)
                if any(stage.inspects for stage in stages):
                    reader.inspect(weights)
                if reader.sizes.facts.contradictory:
                    found += [Stuck(reshape.op, reshape.op, _UNDEFINED) for reshape in reader.graph.reshapes]
                else:
                    found += self.why(reader.graph, target)
            for rewrite in (*self.before_stages, *self.after_stages):
                found += rewrite.why(module, _computing_ops(module), pins)
        return list(dict.fromkeys(found))

    def _run_block(
        self, block: ir.Block, stages: Sequence[Stage], storage: "_Storage", weights: Weights
    ) -> int:
        rounds, changed, idle, reader = self.max_rounds, 0, 0, None
        for step, stage in enumerate(cycle(stages)):
            if idle == len(stages) or step == rounds * len(stages):
                break
            if reader is None or not reader.serves(stage.canonicalizes):
                reader = BlockReader(block, storage.pins(), stage.canonicalizes)
            if reader.sizes.facts.contradictory:
                break
            if reader.sizes.facts.is_fragile:
                rounds = max(rounds, _ROUNDS_WITH_FRAGILE_FACTS)
            if stage.canonicalizes:
                reader.find_hidden_sizes()
            if stage.inspects:
                reader.inspect(weights)
            _plan(stage, reader.graph, block)
            idle += 1
            # The first write also shortens chains of reshapes. After it, only edits can change anything.
            if idle > 1 and reader.graph.journal.is_blank and not stage.canonicalizes:
                continue
            writer = BlockWriter(reader, stage.canonicalizes, self.expand_first)
            writer.write()
            changed += writer.changed_ops or writer.erased_ops
            if writer.changed_ops or writer.erased_ops:
                idle, reader = 0, None
                storage.note_change()
        return changed


class _Storage:
    """The module's pins. A rewrite may free an op but never pins one, so an empty answer stays true."""

    def __init__(self, module: ir.Module) -> None:
        self._module = module
        self._pins: Pins | None = None

    def pins(self) -> Pins:
        if self._pins is None:
            self._pins = find_pins(ModuleDataflow(self._module))
        return self._pins

    def note_change(self) -> None:
        if self._pins and self._pins.ops:
            self._pins = None


def _run_rewrites(rewrites: Sequence[ModuleRewrite], module: ir.Module, storage: _Storage) -> int:
    total, ops = 0, None
    for rewrite in rewrites:
        ops = ops or _computing_ops(module)
        if changed := rewrite.run(module, ops, storage.pins()):
            total, ops = total + changed, None
            storage.note_change()
    return total


def _computing_ops(module: ir.Module) -> list[ir.Operation]:
    return [op.operation for block in computing_blocks(module) for op in block.operations]


def _plan(stage: Stage, graph: Graph, block: ir.Block) -> None:
    try:
        stage.plan(graph)
    except OpFailure:
        raise
    except Exception as error:
        raise OpFailure(block.owner.operation) from error
