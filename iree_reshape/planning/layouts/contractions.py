"""Turns a contraction into an mmt4d, or gives the weight of one with few rows a better layout.

                                          %a2 = pack %a : 250x384 -> 16x384x16x1
%c = generic(%a, %w) : 250x1536     =>    %w2 = pack %w : 1536x384 -> 96x384x16x1
                                          %c = unpack (mmt4d(%w2, %a2) : 96x16x16x16)
"""

from itertools import pairwise
from typing import NamedTuple

from iree_reshape.core.contraction import Contraction
from iree_reshape.core.edits import merge_loops, redirect, remove, replace_uses, transpose_dims
from iree_reshape.core.expr import Arithmetic, Cloned, Expr, Input
from iree_reshape.core.graph import Graph, Node, Operand, View, Weight
from iree_reshape.core.nest import Dims, Inspection, Kind, Loop
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Shape, Size, product
from iree_reshape.core.traits import contraction_of
from iree_reshape.planning.layouts.flow import (
    can_be_packed,
    can_merge,
    carry,
    drop_unit_loops,
    why_layout_stays,
)
from iree_reshape.planning.layouts.forms import Form, Forms
from iree_reshape.planning.new_ops import add_fill, add_generic, add_reduction, add_transpose
from iree_reshape.targets.costs import elements, estimate, has_few_rows, packing_pays, typical_rows
from iree_reshape.targets.cpus import ANY_CPU, NAMED, PORTABLE_TILES, Cpu, Tiles

MULTIPLY_ADD = Arithmetic("add", (Input(2), Arithmetic("mul", (Input(0), Input(1)))))
FEW_ROWS = Refusal("it has too few rows or columns to fill a tile")
_NO_KERNEL = Refusal("IREE has no matmul kernel for its element types on this CPU")
_NO_CPU = Refusal("IREE has no matmul kernel for a generic CPU; name the CPU in its flags")
_SMALL = Refusal("it is too small for packing to pay")


class Packing(NamedTuple):
    """Decides which contractions are packed, and how."""

    cpu: Cpu
    only_if_faster: bool

    def tiles(self, node: Node) -> Tiles | Refusal:
        """For a contraction or a convolution."""
        total = node.results[0].element
        if not can_be_packed(total):
            return Refusal("no mmt4d sums its type of element")
        if node.inspected.factors is None:
            return Refusal("it rounds each product or sum, or does more than multiply and add")
        factors = [x.source.element if _is_native(node) else total for x in node.inputs[:2]]
        tiles = self.cpu.kernel_tiles(factors, total)
        if not self.only_if_faster:
            return tiles or PORTABLE_TILES
        sizes = (
            size for size, loop in zip(node.loop_sizes(), node.loops, strict=True) if loop.access is None
        )
        if not packing_pays(tuple(sizes)):
            return _SMALL
        needs_name = NAMED not in self.cpu.features and ANY_CPU.kernel_tiles(factors, total)
        return tiles or (_NO_CPU if needs_name else _NO_KERNEL)


class _Side(NamedTuple):
    """One factor, with the loops that only it and the result have. The last of them is tiled."""

    operand: Operand
    loops: Dims


def pack_contraction(forms: Forms, node: Node, packing: Packing) -> Refusal | None:
    graph, init = forms.graph, node.inputs[-1].view
    if refusal := why_layout_stays(graph, node):
        return refusal
    tiles = packing.tiles(node)
    if isinstance(tiles, Refusal) and not any(operand.source.weight for operand in node.inputs[:2]):
        return tiles
    with graph.journal.trial() as trial:
        roles = _simplify_loops(graph, node)
        if isinstance(roles, Refusal):
            return roles
        sizes = node.loop_sizes()
        sides = [
            _Side(operand, tuple(sorted(loops, key=lambda loop: estimate(sizes[loop]))))
            for operand, loops in zip(node.inputs, (roles.m, roles.n), strict=False)
        ]
        if not any(has_few_rows(product(sizes[loop] for loop in side.loops[-1:])) for side in sides):
            if isinstance(tiles, Refusal):
                return tiles
            total = _multiply_packed(forms, node, roles, sides, tiles)
            if init.source.uniform:
                replace_uses(graph, node.results[0], total)
            else:
                _add_init(forms, node, total, init)
            remove(graph, node)
            trial.keep()
            return None
    _put_k_last(graph, node)
    return FEW_ROWS


def _simplify_loops(graph: Graph, node: Node) -> Contraction | Refusal:
    """The longer a tiled loop is, the less of it is padding."""
    drop_unit_loops(graph, node)
    roles = contraction_of(node)
    if roles is None or roles.other or any(loop.access is not None for loop in node.loops):
        return Refusal("it has a loop or an index that is none of batch, m, n and k")
    if not roles.k:
        return Refusal("it sums nothing")
    pairs = pairwise(node.results[0].dims)
    merged = {a: b for a, b in pairs if a in roles.m + roles.n and can_merge(node, a, b)}
    if not merged:
        return roles
    merge_loops(graph, node, merged)
    return _simplify_loops(graph, node)


def _is_native(node: Node) -> bool:
    """An mmt4d can take the inputs as they are."""
    return node.inspected.widens_factors and all(can_be_packed(x.source.element) for x in node.inputs[:2])


def _multiply_packed(forms: Forms, node: Node, roles: Contraction, sides: list[_Side], tiles: Tiles) -> View:
    """The node's result, less an init that is not uniform."""
    graph, init, result = forms.graph, node.inputs[-1], node.results[0]
    tile = Size(tiles.parallel)
    rows = max(sides, key=lambda x: (not x.operand.source.weight, forms.given(x.operand.view) is not None))
    # The kernel reads its right operand again for each tile of the left one, so the smaller goes there.
    sizes = node.loop_sizes()
    sides = sorted(sides, key=lambda side: -typical_rows(product(sizes[loop] for loop in side.loops)))
    batch = tuple(loop for loop in rows.operand.dims if loop in roles.batch)
    k = tuple(loop for loop in rows.operand.dims if loop in roles.k)

    def collapsed(shape: Shape, first: Dims) -> Shape:
        """A packed shape as an mmt4d has it, whose outer dims are the batch, `first`, and the rest."""
        cuts = [0, len(batch), len(batch) + len(first), len(shape) - 2][0 if batch else 1 :]
        return (*(product(shape[start:end]) for start, end in pairwise(cuts)), *shape[-2:])

    operands = []
    for operand, loops in sides:
        dim = operand.dims.index
        order, own = tuple(map(dim, (*batch, *loops, *k))), {dim(loops[-1]): tile, dim(k[-1]): Size(tiles.k)}
        wanted = forms.tiling(node, operand.shape, order, own)
        packed = forms.get(node, _factor(forms, node, operand), wanted, zeroed=[dim(k[-1])])
        operands.append(packed.reshaped(collapsed(wanted.packed, loops)))
    (left, right), dim = (side.loops for side in sides), result.dims.index
    order = tuple(map(dim, (*batch, *left, *right)))
    tiling = forms.tiling(node, result.shape, order, {dim(left[-1]): tile, dim(right[-1]): tile})
    shape = collapsed(tiling.packed, left)
    start = (
        init.view.reshaped(shape) if init.source.uniform else add_fill(graph, node, shape, result.element, 0)
    )
    total = _add_mmt4d(graph, node, [*operands, start])
    return forms.plain(node, Form(total, tiling, dim(rows.loops[-1])))


def _add_init(forms: Forms, node: Node, total: View, init: View) -> None:
    """Adding it afterwards, as a bias is, saves a copy of it in the packed layout."""
    every, body = range(len(init.shape)), Arithmetic("add", (Input(0), Input(1)))
    added = add_generic(
        forms.graph, node, [(total.reshaped(init.shape), every), (init, every)], init.shape, body
    )
    assert added.node is not None
    added.node.inspected = Inspection(speculatable=True)
    replace_uses(forms.graph, node.results[0], added.view)
    carry(forms, added.node)


def _factor(forms: Forms, node: Node, operand: Operand) -> View:
    """The input, after those of its casts and negations that an mmt4d does not make."""
    assert node.inspected.factors is not None
    body: Expr = Input(0)
    for op in () if _is_native(node) else node.inspected.factors[operand.number]:
        body = Cloned(op, body)
    if body == Input(0):
        return operand.view
    inputs = [(operand.view, range(len(operand.shape)))]
    return add_generic(forms.graph, node, inputs, operand.shape, body, node.results[0].element).view


def _add_mmt4d(graph: Graph, node: Node, operands: list[View]) -> View:
    batch = (6,) * (len(operands[0].shape) - 4)
    loops = [Loop(), Loop(), Loop("reduction", True)] * 2 + [Loop()] * len(batch)
    dims = [(*batch, 0, 2, 3, 5), (*batch, 1, 2, 4, 5), (*batch, 0, 1, 3, 4)]
    inputs = list(zip(operands, dims, strict=True))
    return add_reduction(graph, node, loops, inputs, MULTIPLY_ADD, Kind.MMT4D, replaces=True).view


def _put_k_last(graph: Graph, node: Node) -> None:
    """Each row of the weight is then read from end to end, as one dot product."""
    operand = max(node.inputs[:2], key=lambda operand: elements(operand.shape))
    if operand.source.weight is Weight.READ_ONCE and can_be_packed(operand.source.element):
        order = tuple(
            sorted(range(len(operand.dims)), key=lambda dim: node.loops[operand.dims[dim]].reduction)
        )
        transposed = add_transpose(graph, node, operand.view, order)
        if transposed.source is not operand.source:
            transpose_dims(graph, operand, order)
            redirect(graph, operand, transposed)
