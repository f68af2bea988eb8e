"""Lets an expand of a slice's rows go above the slice, though it does not divide the source's rows.

%0 = slice %x[:8, :5] : 10x7                %0 = slice %x[:8, :]      contiguous, so IREE needs no copy
%1 = expand_shape %0 : 2x4x5          =>    %1 = expand_shape %0 : 2x4x7
                                            %2 = slice %1[:, :, :5]   read in place by its user
"""

from iree_reshape.core.edits import replace_uses
from iree_reshape.core.graph import Graph, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, cuts_of, product, shape_from_cuts
from iree_reshape.core.window import Window, windows_of
from iree_reshape.planning.new_ops import add_slice
from iree_reshape.targets.fusion import Fusion, fusion


def slice_rows_first(graph: Graph) -> None:
    for node in [node for node in graph.nodes if node.kind is Kind.SLICE and node.loops]:
        (rows, *rest), source, result = windows_of(node), node.inputs[0], node.results[0]
        uses = readers(result)
        if len({use.shape for use in uses}) != 1 or any(fusion(use) is not Fusion.EXPECTED for use in uses):
            continue
        row = product(window.length for window in rest)
        cuts = [cut.over(row) for cut in cuts_of(uses[0].shape)]
        parts = shape_from_cuts({rows.length, ONE, *filter(None, cuts)})
        is_contiguous = all(node.is_whole(loop) for loop in range(1, len(node.loops)))
        if parts is None or len(parts) < 2 or rows.stride != ONE or is_contiguous or row.static == 0:
            continue
        inner = product(parts[1:])
        can_split = inner.divides(source.shape[0]) and inner.divides(rows.offset)
        if not can_split and all(graph.sizes.has(part, node.position) for part in parts):
            prefix = add_slice(graph, node, source.view, [rows, *map(Window.whole, source.shape[1:])])
            split = prefix.reshaped((*parts, *source.shape[1:]))
            replace_uses(
                graph,
                result,
                add_slice(graph, node, split, [*map(Window.whole, parts), *rest], replaces=True),
            )
