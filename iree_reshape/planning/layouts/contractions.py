"""Turns a contraction into an mmt4d, or gives the weight of one with few rows a better layout.

                                          %a2 = pack %a : 250x384 -> 16x384x16x1
%c = generic(%a, %w) : 250x1536     =>    %w2 = pack %w : 1536x384 -> 96x384x16x1
                                          %c = unpack (mmt4d(%a2, %w2) : 16x96x16x16)
"""

from itertools import pairwise

from iree_reshape.core.contraction import Contraction
from iree_reshape.core.edits import merge_loops, redirect, remove, replace_uses, transpose_dims
from iree_reshape.core.expr import MULTIPLY_ADD, Apply, Expr, Input
from iree_reshape.core.graph import Element, Graph, Node, Operand, View, readers
from iree_reshape.core.nest import Dims, Kind, Loop
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Shape, Size, product
from iree_reshape.core.tiling import Tiling
from iree_reshape.core.traits import contraction_of, has_compound_index
from iree_reshape.planning.merges import LoopPair, why_not_merge
from iree_reshape.planning.new_ops import (
    add_barrier,
    add_generic,
    add_pack,
    add_reduction,
    add_transpose,
    add_unpack,
)
from iree_reshape.planning.stuck import why_layout_is_fixed
from iree_reshape.planning.unit_dims import drop_unit_loops
from iree_reshape.targets.costs import elements, estimate, has_few_rows
from iree_reshape.targets.cpus import Cpu
from iree_reshape.targets.fusion import Epilogues


def is_plain_contraction(node: Node) -> bool:
    traits = node.traits
    return traits.multiply_adds and len(node.inputs) == 3 and not (traits.packed or has_compound_index(node))


def can_be_packed(element: Element) -> bool:
    """IREE stores a boolean in a byte, but fails to compile a pack that pads one."""
    return element.kind in ("float", "signless") and element.bits >= 8


def why_no_mmt4d(node: Node) -> Refusal | None:
    if not can_be_packed(node.results[0].element):
        return Refusal("no mmt4d sums its type of element")
    if node.inspected.factors is None:
        return Refusal("it rounds each product or sum, or does more than multiply and add")
    return None


def pack_contraction(graph: Graph, node: Node, cpu: Cpu) -> Refusal | None:
    if refusal := why_layout_is_fixed(graph, node) or why_no_mmt4d(node):
        return refusal
    with graph.journal.trial() as trial:
        roles = _simplify_loops(graph, node)
        if isinstance(roles, Refusal):
            return roles
        sizes = node.loop_sizes()
        # The last loop of each side is tiled.
        m, n = (tuple(sorted(side, key=lambda loop: estimate(sizes[loop]))) for side in (roles.m, roles.n))
        if m and n and not has_few_rows(sizes[m[-1]]) and not has_few_rows(sizes[n[-1]]):
            batch, k = (tuple(x for x in node.inputs[0].dims if x in each) for each in (roles.batch, roles.k))
            replace_uses(graph, node.results[0], _multiply_packed(graph, node, batch, m, n, k, cpu))
            remove(graph, node)
            trial.keep()
            return None
    _put_k_last(graph, node)
    return Refusal("it has too few rows or columns to fill a tile")


def fence_packs(graph: Graph) -> None:
    """Keeps IREE from forming two kinds of dispatch that it fails to compile."""
    # At O3, an unpack with one of its several readers.
    for unpack in [node for node in graph.nodes if node.added and node.kind is Kind.UNPACK]:
        if len({use.node or use.wall for use in readers(unpack.results[0])}) > 1:
            replace_uses(graph, unpack.results[0], add_barrier(graph, unpack, unpack.results[0].view))
    # A softmax along a dynamic dim, with its epilogue and a pack.
    for node, root in Epilogues(graph).roots.items():
        if node and node.added and node.kind is Kind.PACK and root.traits.kind is Kind.SOFTMAX:
            redirect(graph, node.inputs[0], add_barrier(graph, node, node.inputs[0].view))


def _simplify_loops(graph: Graph, node: Node) -> Contraction | Refusal:
    """The longer a tiled loop is, the less of it is padding."""
    drop_unit_loops(graph, node)
    roles = contraction_of(node)
    if roles is None or roles.other or any(loop.access is not None for loop in node.loops):
        return Refusal("it has a loop or an index that is none of batch, m, n and k")
    if not roles.k:
        return Refusal("it sums nothing")
    pairs = (LoopPair(node, a, b) for a, b in pairwise(node.results[0].dims) if a in roles.m + roles.n)
    merged = {x.outer: x.inner for x in pairs if not why_not_merge(x, lambda _: None, "down")}
    if not merged:
        return roles
    merge_loops(graph, node, merged)
    return _simplify_loops(graph, node)


def _multiply_packed(graph: Graph, node: Node, batch: Dims, m: Dims, n: Dims, k: Dims, cpu: Cpu) -> View:
    lhs, rhs, init = node.inputs
    factors = [_factor(graph, node, operand) for operand in (lhs, rhs)]
    tiles = cpu.tiles([x.source.element for x in factors], node.results[0].element)

    def tiling(operand: Operand, rows: Dims, columns: Dims) -> tuple[Tiling, Shape]:
        """With the packed shape as an mmt4d has it: one dim each for the batch, the rows and the columns."""
        sizes, last = node.loop_sizes(), (rows[-1], columns[-1])
        inner = Size(tiles.parallel), Size(tiles.k if columns is k else tiles.parallel)
        outer = dict(enumerate(sizes))
        for loop, tile in zip(last, inner, strict=True):
            outer[loop] = graph.sizes.tile_count(node.position, sizes[loop], tile)
        order, dim = (*batch, *rows, *columns), operand.dims.index
        packed = (*(outer[loop] for loop in order), *inner)
        merged = (product(outer[loop] for loop in loops) for loops in (batch, rows, columns) if loops)
        return Tiling(operand.shape, packed, tuple(map(dim, last)), tuple(map(dim, order))), (*merged, *inner)

    def packed(view: View, operand: Operand, rows: Dims, columns: Dims) -> View:
        tiled, shape = tiling(operand, rows, columns)
        is_fill = operand is init and view.source.uniform
        return (view if is_fill else add_pack(graph, node, view, tiled)).reshaped(shape)

    operands = [packed(factors[0], lhs, m, k), packed(factors[1], rhs, n, k), packed(init.view, init, m, n)]
    return add_unpack(graph, node, _add_mmt4d(graph, node, operands), tiling(init, m, n)[0])


def _factor(graph: Graph, node: Node, operand: Operand) -> View:
    """The input, after those of its casts and negations that an mmt4d does not make."""
    assert node.inspected.factors is not None
    casts = node.inspected.factors[operand.number]
    is_native = node.inspected.widens_factors and all(can_be_packed(x.source.element) for x in node.inputs)
    if is_native or not casts:
        return operand.view
    body: Expr = Input(0)
    for op in casts:
        body = Apply("clone", (body,), op)
    inputs = [(operand.view, range(len(operand.shape)))]
    return add_generic(graph, node, inputs, operand.shape, body, node.results[0].element).view


def _add_mmt4d(graph: Graph, node: Node, operands: list[View]) -> View:
    batch = (6,) * (len(operands[0].shape) - 4)
    loops = [Loop(), Loop(), Loop("reduction", True)] * 2 + [Loop()] * len(batch)
    dims = [(*batch, 0, 2, 3, 5), (*batch, 1, 2, 4, 5), (*batch, 0, 1, 3, 4)]
    inputs = list(zip(operands, dims, strict=True))
    return add_reduction(graph, node, loops, inputs, MULTIPLY_ADD, Kind.MMT4D, replaces=True).view


def _put_k_last(graph: Graph, node: Node) -> None:
    """Each row of the weight is then read from end to end, as one dot product."""
    operand = max(node.inputs[:2], key=lambda operand: elements(operand.shape))
    if operand.source.is_unshared_weight and can_be_packed(operand.source.element):
        order = tuple(
            sorted(range(len(operand.dims)), key=lambda dim: node.loops[operand.dims[dim]].reduction)
        )
        transposed = add_transpose(graph, node, operand.view, order)
        if transposed.source is not operand.source:
            transpose_dims(graph, operand, order)
            redirect(graph, operand, transposed)
