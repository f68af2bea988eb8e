"""The optimize pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from iree_reshape.bridge.blocks import computing_ops
from iree_reshape.bridge.guards import GUARDS
from iree_reshape.bridge.whole_module import GlobalUnitDims, ScalarShapes
from iree_reshape.core.graph import Graph
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.analysis.devices import read_target
from iree_reshape.ops.analysis.dispatches import is_kernel_call
from iree_reshape.passes.base import Pass, option
from iree_reshape.passes.generate_kernels import GenerateKernels
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.concats.appends import read_caches_in_place
from iree_reshape.planning.concats.rewrite import rewrite_concats, stuck_concats
from iree_reshape.planning.crossing import cross_with_transposes
from iree_reshape.planning.grouped_heads import fold_grouped_heads
from iree_reshape.planning.into_indices import fold_into_indices
from iree_reshape.planning.packs import fold_packs, stuck_packs
from iree_reshape.planning.slices.bubble import bubble_up_slices, wasteful_slices
from iree_reshape.planning.slices.prefixes import slice_rows_first
from iree_reshape.planning.slices.sharing_out import share_out_among_slices
from iree_reshape.planning.splits import spread_splits, stuck_splits
from iree_reshape.planning.static_sizes import reveal_static_sizes
from iree_reshape.planning.transposes import fold_transposes, pinned_transposes
from iree_reshape.planning.unit_dims import fold_unit_dims
from iree_reshape.targets.backends import Target
from iree_reshape.targets.fusion import why_split_hurts

_LEAST_WORK = 512
"""An op whose loops run fewer times is left to IREE, which can fuse it with its neighbours."""


@dataclass(frozen=True)
class Optimize(GraphPass):
    """Make the rewrites that shorten the run time of the compiled module, and no others."""

    name = "optimize"
    explains_every_copy = True
    max_rounds = 8
    before_stages = (ScalarShapes(), GlobalUnitDims(every=False))
    after_stages = GUARDS

    layouts: bool = option(True, "for a CPU target, end with generate-kernels")

    def steps(self, module: ir.Module) -> list[Pass]:
        is_for_cpus = read_target(module).cpu is not None
        return [self, GenerateKernels(least_work=_LEAST_WORK)] if self.layouts and is_for_cpus else [self]

    def run(self, module: ir.Module) -> int:
        """Kernels were chosen for the ops around them as those are, so a module that has some stays."""
        return 0 if any(map(is_kernel_call, computing_ops(module))) else super().run(module)

    def refuse(self, move: Move) -> Refusal | None:
        return why_split_hurts(move.node, move.loop_number)

    def stages(self, target: Target) -> list[Stage]:
        """Nothing sinks or merges: a split that doesn't pay is never made, and IREE merges loops itself."""
        least_kernel = _LEAST_WORK if self.layouts and target.cpu is not None else None
        return [
            # Nothing crosses an opaque reshape, and a unit loop keeps two ops' loops from matching.
            Stage(_simplify_shapes, canonicalizes=True),
            # The less is computed, the less the later stages have to move.
            Stage(partial(bubble_up_slices, target=target)),
            Stage(read_caches_in_place),
            # A concat costs a copy for each piece, and fuses with nothing.
            Stage(partial(rewrite_concats, target=target)),
            Stage(self._uncover_and_fold_transposes),
            Stage(slice_rows_first),
            Stage(fold_grouped_heads),
            Stage(partial(cross_with_transposes, least_kernel=least_kernel)),
            Stage(fold_into_indices),
            Stage(share_out_among_slices),
        ]

    def _uncover_and_fold_transposes(self, graph: Graph) -> None:
        """A transpose that a reshape no longer hides needs no copy of its own."""
        spread_splits(graph, self.refuse, only_to_fuse=True)
        fold_transposes(graph)

    def why(self, graph: Graph, target: Target) -> Iterator[Stuck]:
        yield from stuck_splits(graph, self.refuse, only_to_fuse=True)
        yield from wasteful_slices(graph, target)
        yield from stuck_concats(graph, target)
        yield from stuck_packs(graph)
        yield from pinned_transposes(graph)


def _simplify_shapes(graph: Graph) -> None:
    reveal_static_sizes(graph)
    fold_unit_dims(graph)
    fold_packs(graph)
