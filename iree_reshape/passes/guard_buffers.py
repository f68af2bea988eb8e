"""The guard-buffers pass."""

from dataclasses import dataclass

from iree_reshape.bridge.guards import GUARDS
from iree_reshape.core.refusal import Stuck
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.targets.backends import Target


@dataclass(frozen=True)
class GuardBuffers(GraphPass):
    """Make only the changes without which IREE miscompiles a module for a CPU."""

    name = "guard-buffers"
    after_stages = GUARDS

    def stages(self, target: Target) -> list[Stage]:
        return []

    def explain(self, module: ir.Module) -> list[Stuck]:
        return []
