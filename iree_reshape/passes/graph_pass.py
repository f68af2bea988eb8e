"""A pass that plans on the graph of each block, in stages."""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from iree_reshape.bridge.blocks import computing_blocks, computing_ops
from iree_reshape.bridge.module_reader import ModuleReader
from iree_reshape.bridge.write import BlockWriter
from iree_reshape.core.graph import Graph
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.analysis.devices import read_target
from iree_reshape.ops.analysis.weights import Weights
from iree_reshape.passes.base import Pass
from iree_reshape.support.errors import OpFailure
from iree_reshape.targets.backends import Target

if TYPE_CHECKING:
    from iree_reshape.bridge.whole_module import ModuleRewrite

_ROUNDS_IF_UNSETTLED = 6
_UNDEFINED = Refusal("its block asserts sizes that contradict each other, so nothing in it was changed")


class Stage(NamedTuple):
    """One round of describe, plan and apply. `plan` edits the graph, and never the IR."""

    plan: Callable[[Graph], object]
    canonicalizes: bool = False
    """It sees through opaque reshapes and hidden sizes, and has every chain of reshapes written anew."""
    inspects: Kind | None = None
    """It needs `Node.inspected` for this kind, and `Tensor.is_unshared_weight`."""


class GraphPass(Pass):
    max_rounds: ClassVar[int] = 1
    """How often the stages are repeated while they still change something."""
    expand_first: ClassVar[bool] = False
    """Write a reshape that both splits and merges as an expand and then a collapse. IREE's own passes
    then spread both halves, which can cost dispatches."""
    before_stages: ClassVar[Sequence["ModuleRewrite"]] = ()
    after_stages: ClassVar[Sequence["ModuleRewrite"]] = ()

    def stages(self, target: Target) -> Sequence[Stage]:
        raise NotImplementedError

    def why(self, graph: Graph, target: Target) -> Iterable[Stuck]:
        """Explains the graph of the pass's own output."""
        raise NotImplementedError

    def run(self, module: ir.Module) -> int:
        return self.rewrite(ModuleReader(module))

    def rewrite(self, source: ModuleReader) -> int:
        """Passes that follow each other may share `source`."""
        module = source.module
        with module.context, ir.Location.unknown():
            stages, inputs = self.stages(read_target(module)), source.kept_inputs()
            changed, weights = _run_rewrites(self.before_stages, source), Weights(module)
            for block in computing_blocks(module):
                changed += self._run_block(block, stages, source, weights)
            changed += _run_rewrites(self.after_stages, source)
            if changed and inputs.restore(module):
                source.note_change()
            return changed

    def explain(self, module: ir.Module) -> list[Stuck]:
        found: list[Stuck] = []
        with module.context, ir.Location.unknown():
            target, source = read_target(module), ModuleReader(module)
            stages, weights = self.stages(target), Weights(module)
            for block in computing_blocks(module):
                reader = source.block(block, stages[-1].canonicalizes)
                if kind := stages[-1].inspects:
                    reader.inspect(kind, weights)
                if reader.sizes.facts.contradictory:
                    found += [Stuck(reshape.op, reshape.op, _UNDEFINED) for reshape in reader.graph.reshapes]
                else:
                    found += self.why(reader.graph, target)
            for rewrite in (*self.before_stages, *self.after_stages):
                found += rewrite.why(module, computing_ops(module), source.pins())
        return list(dict.fromkeys(found))

    def _run_block(
        self, block: ir.Block, stages: Sequence[Stage], source: ModuleReader, weights: Weights
    ) -> int:
        rounds, changed, idle = self.max_rounds, 0, 0
        for step, stage in enumerate(cycle(stages)):
            if idle == len(stages) or step == rounds * len(stages):
                break
            reader = source.block(block, stage.canonicalizes)
            if reader.sizes.facts.contradictory:
                break
            is_fragile = reader.sizes.facts.is_fragile
            if stage.canonicalizes:
                reader.find_hidden_sizes()
            if stage.inspects:
                reader.inspect(stage.inspects, weights)
            _plan(stage, reader.graph, block)
            if is_fragile or reader.graph.is_unfinished:
                rounds = max(rounds, _ROUNDS_IF_UNSETTLED)
            idle += 1
            # The first write also shortens chains of reshapes. After it, only edits can change anything.
            if idle > 1 and reader.graph.journal.is_blank and not stage.canonicalizes:
                continue
            intact = reader.intact_nests()
            writer = BlockWriter(reader, stage.canonicalizes, self.expand_first)
            writer.write()
            changed += writer.changed_ops or writer.erased_ops
            if writer.changed_ops or writer.erased_ops:
                idle = 0
            if not (idle and reader.graph.journal.is_blank):
                source.note_change(intact)
        return changed


def _run_rewrites(rewrites: Sequence["ModuleRewrite"], source: ModuleReader) -> int:
    module, total, ops = source.module, 0, None
    for rewrite in rewrites:
        ops = ops or computing_ops(module)
        if changed := rewrite.run(module, ops, source.pins()):
            total, ops = total + changed, None
            source.note_change()
    return total


def _plan(stage: Stage, graph: Graph, block: ir.Block) -> None:
    try:
        stage.plan(graph)
    except OpFailure:
        raise
    except Exception as error:
        raise OpFailure(block.owner.operation) from error
