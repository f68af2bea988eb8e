"""Turns a convolution into a contraction over its patches, or has it work with its channels last.

                                          %p = generic { extract %x[h + kh, w + kw, c] } : 3136x3x3x64
%y = conv(%x, %f) : 128x56x56       =>    %y = contraction(%p, %f), which is then packed

A depthwise convolution and a pooling multiply no matrices. They are vectorized along their channels, and so
is a convolution whose patches would be too large.
"""

from itertools import pairwise
from typing import NamedTuple

from iree_reshape.core.edits import (
    add_node,
    merge_loops,
    permute_loops,
    redirect,
    remove,
    replace_uses,
    transpose_dims,
)
from iree_reshape.core.expr import Expr, Inlined, Input, loops_in, substitute
from iree_reshape.core.graph import Graph, Node, Operand, View, is_asked_for_size, readers
from iree_reshape.core.nest import Dims, Kind, Loop, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, product
from iree_reshape.core.tiling import Tiling
from iree_reshape.core.traits import data_inputs, has_compound_index, is_copy
from iree_reshape.planning.layouts.contractions import Packing, pack_contraction
from iree_reshape.planning.layouts.flow import can_be_packed, lay_out, why_layout_stays
from iree_reshape.planning.layouts.forms import Form, Forms, order_like
from iree_reshape.planning.new_ops import add_barrier, add_generic
from iree_reshape.targets.costs import has_few_rows, patches_fit

_FEW_CHANNELS = Refusal("it has too few channels to fill a vector")


class _Convolution(NamedTuple):
    """Its loops by role, each in the order of the result, or else of the nest."""

    image: Operand
    filter: Operand
    channels: Dims
    """They index the image by themselves, and are summed."""
    depth: Dims
    """They index the image by themselves, and the result: a pooling's channels, groups, a batch."""
    places: Dims
    """The result's loops that are part of a compound index."""
    window: Dims
    outputs: Dims
    """Only the filter and the result have them."""


def is_convolution(node: Node) -> bool:
    """A pooling counts, and so does a strided 1x1 convolution."""
    is_linalg = node.traits.kind is Kind.LINALG and len(node.inputs) == 3 and len(node.results) == 1
    return is_linalg and node.has_reduction and has_compound_index(node)


def lay_out_convolution(forms: Forms, node: Node, packing: Packing) -> Refusal | None:
    conv = why_layout_stays(forms.graph, node) or _read(node)
    if isinstance(conv, Refusal):
        return conv
    tiles, sizes = packing.tiles(node), node.loop_sizes()
    multiplies_matrices = conv.channels and conv.outputs
    if not isinstance(tiles, Refusal) and _patches_pay(node, conv):
        _contract_patches(forms, node, conv, packing)
        return None
    if isinstance(tiles, Refusal) and multiplies_matrices:
        return tiles
    # A batch comes before the channels in every layout.
    vector = conv.outputs[-1:] if multiplies_matrices else conv.depth[-1:]
    if not vector or has_few_rows(sizes[vector[0]]):
        return _FEW_CHANNELS
    if node.results[0].dims[-1:] == vector or is_asked_for_size(node.results[0]):
        return None
    pseudo_loops = [number for number, loop in enumerate(node.loops) if loop.access is not None]
    outer = (loop for loop in (*conv.depth, *conv.outputs) if loop not in vector)
    order = (*outer, *conv.places, *pseudo_loops, *conv.window, *conv.channels, *vector)
    _transpose_pad(forms, conv.image, order)
    lay_out(forms, node, order, {})
    _keep_recognizable(forms.graph, node, conv.filter)
    return None


def _keep_recognizable(graph: Graph, node: Node, filter_: Operand) -> None:
    """IREE vectorizes it only with the maps of a named op, and would fold transposes back into them."""
    summed = [loop for loop in filter_.dims if node.loops[loop].reduction]
    known = (*node.results[0].dims, *summed)
    permute_loops(graph, node, (*known, *(x for x in range(len(node.loops)) if x not in known)))
    for operand in data_inputs(node):
        if operand.source.node and is_copy(operand.source.node):
            redirect(graph, operand, add_barrier(graph, node, operand.view))


def _read(node: Node) -> _Convolution | Refusal:
    def is_compound(loop: int) -> bool:
        return node.loops[loop].access is not None

    image, filter_ = sorted(data_inputs(node), key=lambda x: not any(map(is_compound, x.dims)))
    result = node.results[0].dims
    if any(map(is_compound, (*filter_.dims, *result))):
        return Refusal("it has a compound index into its filter or its result")
    if not all(can_be_packed(x.source.element) for x in node.inputs):
        return Refusal("its elements are complex, or smaller than a byte")
    sliding = {loop for dim in image.dims for loop in loops_in(_index(node, dim)) if is_compound(dim)}
    summed = [number for number, loop in enumerate(node.loops) if loop.reduction]
    conv = _Convolution(
        image,
        filter_,
        channels=tuple(loop for loop in summed if loop in image.dims),
        depth=tuple(loop for loop in result if loop in image.dims),
        places=tuple(loop for loop in result if loop in sliding),
        window=tuple(loop for loop in summed if loop in sliding),
        outputs=tuple(loop for loop in result if loop not in sliding and loop not in image.dims),
    )
    roles = sorted(loop for role in conv[2:] for loop in role)
    is_filtered = {*conv.channels, *conv.window, *conv.outputs} <= set(filter_.dims)
    if roles != [x for x in range(len(node.loops)) if not is_compound(x)] or not is_filtered:
        return Refusal("it has a loop with none of a convolution's roles")
    return conv


def _index(node: Node, loop: int) -> Expr:
    access = node.loops[loop].access
    return loop if access is None else access


def _patches_pay(node: Node, conv: _Convolution) -> bool:
    sizes = node.loop_sizes()
    if any(has_few_rows(product(sizes[x] for x in loops)) for loops in (conv.outputs, conv.places)):
        return False
    patches = tuple(sizes[loop] for loop in (*conv.depth, *conv.places, *conv.window, *conv.channels))
    return patches_fit(patches, conv.image.source.element.bits)


def _contract_patches(forms: Forms, node: Node, conv: _Convolution, packing: Packing) -> None:
    graph, sizes, result = forms.graph, node.loop_sizes(), node.results[0]
    loops = (*conv.depth, *conv.places, *conv.window, *conv.channels)
    patches = _gather_patches(forms, node, conv, loops).reshaped(tuple(sizes[loop] for loop in loops))
    plain = [Loop(loop.role, loop.reduction) for loop in node.loops if loop.access is None]
    inputs = [(patches, loops) if x is conv.image else (x.view, x.dims) for x in node.inputs]
    body = Inlined(node.op, tuple((x.number, Input(x.number)) for x in node.inputs), tuple(range(len(plain))))
    traits, shape = Traits(Kind.LINALG, multiply_adds=True), (result.shape, result.dims, result.element)
    product_ = add_node(graph, node, traits, plain, inputs, shape, body=body, replaces=True)
    assert product_.node is not None
    product_.node.inspected = node.inspected
    replace_uses(graph, result, product_.view)
    remove(graph, node)
    pack_contraction(forms, product_.node, packing)


def _gather_patches(forms: Forms, node: Node, conv: _Convolution, loops: Dims) -> View:
    """From an image with its channels last, so that each run of them is one copy."""
    graph, sizes, image = forms.graph, node.loop_sizes(), conv.image
    order = (*conv.depth, *(x for x in image.dims if node.loops[x].access is not None), *conv.channels)
    _transpose_pad(forms, image, order)
    dims = tuple(image.dims.index(loop) for loop in order if loop in image.dims)
    source = forms.get(node, image.view, Tiling.untiled(image.shape, dims))
    places = {loop: place for place, loop in enumerate(loops)}
    indices = [substitute(_index(node, image.dims[dim]), places) for dim in dims]
    patches = add_generic(graph, node, [(source, indices)], tuple(sizes[loop] for loop in loops))
    assert patches.node is not None
    # The pack that follows joins its dispatch only if no reshape stands between them.
    units = [place for loop, place in places.items() if sizes[loop] == ONE]
    rows = [places[loop] for loop in conv.places if sizes[loop] != ONE]
    merge_loops(graph, patches.node, dict(pairwise(rows)), units)
    return patches.view


def _transpose_pad(forms: Forms, image: Operand, loop_order: Dims) -> None:
    """Has the pad that makes `image` work in the order that its reader wants."""
    graph, pad = forms.graph, image.source.node
    if pad is None or pad.kind is not Kind.PAD or not _can_transpose(graph, pad):
        return
    wanted = tuple(image.dims.index(loop) for loop in loop_order if loop in image.dims)
    order = order_like(image.source.shape, Tiling.untiled(image.shape, wanted))
    source, result = pad.inputs[0], pad.results[0]
    view = forms.get(pad, source.view, Tiling.untiled(source.shape, order))
    tiling = Tiling.untiled(result.shape, order)
    transpose_dims(graph, source, order)
    transpose_dims(graph, result, order)
    permute_loops(graph, pad, result.dims)
    redirect(graph, source, view)
    forms.give(pad, result, Form(result.view, tiling))


def _can_transpose(graph: Graph, pad: Node) -> bool:
    result = pad.results[0]
    return len(readers(result)) == 1 and not is_asked_for_size(result) and not why_layout_stays(graph, pad)
