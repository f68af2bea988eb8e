"""The pipeline to put in a build, and its whole policy.

IREE runs its own reshape passes afterwards, so each rule asks what IREE will then be able to fuse.
`sink-reshapes` and `collapse-dims` are no stages: a split that doesn't pay is never made, and IREE
merges loops by itself once the dispatches are formed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from iree_reshape.bridge.blame import Stuck
from iree_reshape.core.graph import Graph, Port, readers
from iree_reshape.core.policy import Move
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE
from iree_reshape.core.splitting import spread_splits
from iree_reshape.ops.attention import ATTENTION
from iree_reshape.ops.pad import PAD
from iree_reshape.ops.scatter_gather import SCATTER
from iree_reshape.ops.slices import EXTRACT_SLICE, INSERT_SLICE
from iree_reshape.ops.traits import (
    has_compound_index,
    is_batch_loop,
    is_bit_extend,
    is_copy,
    is_elementwise,
    is_linalg,
    is_product,
    is_transpose,
)
from iree_reshape.passes.canonicalize_reshapes import reveal_static_sizes
from iree_reshape.passes.fold_unit_dims import fold_unit_dims
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.passes.stuck import stuck_splits
from iree_reshape.rewrites.into_indices import fold_into_indices
from iree_reshape.rewrites.joins import Join
from iree_reshape.rewrites.transposes import absorb_transposes
from iree_reshape.rewrites.unjoin import unjoin

# Each element of a select reads every piece.
_MAX_SELECTED_PIECES = 4


@dataclass(frozen=True)
class Optimize(GraphPass):
    """Make the rewrites that leave IREE with fewer dispatches, and no others."""

    name = "optimize"
    max_rounds = 8

    def stages(self) -> list[Stage]:
        return [
            # Nothing crosses an opaque reshape, and a unit loop keeps two ops' loops from matching.
            Stage(_simplify_shapes, raise_opaque=True),
            # A concat costs a copy for each piece, and fuses with nothing.
            Stage(partial(unjoin, should_select=select_pays)),
            Stage(partial(spread_splits, policy=refuse_split, worth=could_fuse)),
            # A transpose that a reshape no longer hides needs no copy of its own.
            Stage(absorb_transposes),
            Stage(fold_into_indices),
        ]

    def why(self, graph: Graph) -> Iterable[Stuck]:
        return stuck_splits(graph, refuse_split, could_fuse)


def _simplify_shapes(graph: Graph) -> None:
    reveal_static_sizes(graph)
    fold_unit_dims(graph)


def could_fuse(port: Port) -> bool:
    """Whether IREE would put both ends of an edge in one dispatch, if no reshape stood between them.

    A split is made only if it clears more of these edges than it blocks.
    """
    producer, consumer = port.source.node, port.node
    if producer is None or consumer is None:
        return False
    # A dispatch reads a slice in place, but a reshaped slice is copied first.
    if producer.name == EXTRACT_SLICE:
        return True
    if consumer.name == EXTRACT_SLICE:
        return is_transpose(producer)
    if not is_elementwise(producer):
        return producer.has_reduction and is_elementwise(consumer)
    # A matmul reads each element many times, so IREE recomputes only copies and widenings in it.
    if is_product(consumer):
        return is_copy(producer) or is_bit_extend(producer)
    return is_linalg(consumer) or consumer.name in (PAD, INSERT_SLICE, SCATTER)


def refuse_split(move: Move) -> Refusal | None:
    node, loop = move.node, move.loop
    if node.name == ATTENTION:
        return Refusal("GPU code generation may fail on a split k1 or k2 loop") if loop.reduction else None
    if has_compound_index(node):
        return Refusal("back ends match a convolution or a pooling by its loops")
    if not is_product(node) or is_batch_loop(node, move.loop_number):
        return None
    # Only with k split into its groups can a dequantized weight stay unwritten.
    if loop.reduction and any(port.source.node and is_bit_extend(port.source.node) for port in node.inputs):
        return None
    return Refusal("a matmul with a split m, n or k loop runs slower, or overflows the stack")


def select_pays(join: Join) -> bool:
    """Whether a concat of unrelated pieces should become an elementwise choice between them."""
    if len(join.pieces) > _MAX_SELECTED_PIECES:
        return False
    result = join.node.results[0]
    if any(size != ONE for size in result.shape[: join.dim]):
        return True
    # IREE writes contiguous pieces in place for free, so the select must have a dispatch to join.
    return all(use.node and is_linalg(use.node) and not is_product(use.node) for use in readers(result))
