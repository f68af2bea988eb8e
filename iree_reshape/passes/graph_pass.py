"""A pass that plans on the graph of each block, in stages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import ClassVar, NamedTuple

from iree_reshape.bridge.blame import Stuck
from iree_reshape.bridge.blocks import rewritable_blocks
from iree_reshape.bridge.read import BlockReader
from iree_reshape.bridge.write import BlockWriter
from iree_reshape.core.failure import OpFailure
from iree_reshape.core.graph import Graph
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.base import Pass

_ROUNDS_WITH_DROPPED_FACTS = 6
_UNDEFINED = Refusal("its block asserts sizes that contradict each other, so nothing in it was changed")


class Stage(NamedTuple):
    """One round of describe, plan and apply. `plan` edits the graph, and never the IR."""

    plan: Callable[[Graph], None]
    raise_opaque: bool = False


@dataclass(frozen=True)
class GraphPass(Pass):
    max_rounds: ClassVar[int] = 1
    """How often the stages are repeated while they still change something."""
    expand_first: ClassVar[bool] = False
    """Write a reshape that both splits and merges as an expand and then a collapse. IREE's own passes
    then spread both halves, which can cost dispatches."""

    def stages(self) -> Sequence[Stage]:
        raise NotImplementedError

    def why(self, graph: Graph) -> Iterable[Stuck]:
        """Explains the graph of the pass's own output."""
        raise NotImplementedError

    def run(self, module: ir.Module) -> int:
        with module.context, ir.Location.unknown():
            return sum(map(self._run_block, _computing_blocks(module)))

    def explain(self, module: ir.Module) -> list[Stuck]:
        found: dict[Stuck, None] = {}
        with module.context:
            for block in _computing_blocks(module):
                reader = BlockReader(block, self.stages()[-1].raise_opaque)
                if reader.sizes.facts.contradictory:
                    stuck: Iterable[Stuck] = (
                        Stuck(link.op, link.op, _UNDEFINED) for link in reader.graph.links
                    )
                else:
                    stuck = self.why(reader.graph)
                found.update(dict.fromkeys(stuck))
        return list(found)

    def _run_block(self, block: ir.Block) -> int:
        stages, rounds = self.stages(), self.max_rounds
        changed, idle, reader = 0, 0, None
        for step, stage in enumerate(cycle(stages)):
            if idle == len(stages) or step == rounds * len(stages):
                break
            if reader is None or not reader.serves(stage.raise_opaque):
                reader = BlockReader(block, stage.raise_opaque)
            if reader.sizes.facts.contradictory:
                break
            if reader.sizes.facts.incomplete:
                rounds = max(rounds, _ROUNDS_WITH_DROPPED_FACTS)
            _plan(stage, reader.graph, block)
            writer = BlockWriter(reader, stage.raise_opaque, self.expand_first)
            writer.write()
            changed += writer.changed_ops or writer.erased_ops
            idle += 1
            if writer.changed_ops or writer.erased_ops:
                idle, reader = 0, None
        return changed


def _plan(stage: Stage, graph: Graph, block: ir.Block) -> None:
    try:
        stage.plan(graph)
    except OpFailure:
        raise
    except Exception as error:
        raise OpFailure(block.owner.operation) from error


def _computing_blocks(module: ir.Module) -> Iterator[ir.Block]:
    # A module's own block has no order, which planning relies on.
    return (block for block in rewritable_blocks(module) if block.owner.operation.name != "builtin.module")
