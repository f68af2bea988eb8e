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
from iree_reshape.core.graph import Graph, Node, Operand, View, is_asked_for_size
from iree_reshape.core.nest import Dims, Kind, Loop, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, product
from iree_reshape.core.traits import data_inputs, has_compound_index
from iree_reshape.planning.layouts.contractions import can_be_packed, pack_contraction, why_no_mmt4d
from iree_reshape.planning.new_ops import add_barrier, add_generic, add_transpose
from iree_reshape.planning.stuck import why_layout_is_fixed
from iree_reshape.planning.unit_dims import drop_unit_loops
from iree_reshape.targets.costs import has_few_rows, patches_fit
from iree_reshape.targets.cpus import Cpu

_FEW_CHANNELS = Refusal("it has too few channels to fill a vector")


class _Convolution(NamedTuple):
    """Its loops by role, each in the order of the result, or else of the nest."""

    image: Operand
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


def lay_out_convolution(graph: Graph, node: Node, cpu: Cpu) -> Refusal | None:
    conv = why_layout_is_fixed(graph, node) or _read(node)
    if isinstance(conv, Refusal):
        return conv
    refusal, multiplies_matrices = why_no_mmt4d(node), conv.channels and conv.outputs
    if not refusal and _patches_pay(node, conv):
        _contract_patches(graph, node, conv, cpu)
        return None
    if refusal and multiplies_matrices:
        return refusal
    # A batch comes before the channels in every layout.
    vector = conv.outputs[-1:] if multiplies_matrices else conv.depth[-1:]
    if not vector or has_few_rows(node.loop_sizes()[vector[0]]):
        return _FEW_CHANNELS
    if node.results[0].dims[-1:] != vector and not is_asked_for_size(node.results[0]):
        outer = (loop for loop in (*conv.depth, *conv.outputs) if loop not in vector)
        _transpose(
            graph, node, (*outer, *conv.places, *_compound(node), *conv.window, *conv.channels, *vector)
        )
    return None


def _transpose(graph: Graph, node: Node, order: Dims) -> None:
    """Each tensor of `node` gets its dims in the `order` of their loops."""
    result = node.results[0]
    for operand in node.inputs:
        dims = _dims_in(order, operand.dims)
        view = add_transpose(graph, node, operand.view, dims)
        transpose_dims(graph, operand, dims)
        # Without the barrier, IREE folds the transpose back in, and does not vectorize the op.
        is_moved = view.source is not operand.source and operand in data_inputs(node)
        redirect(graph, operand, add_barrier(graph, node, view) if is_moved else view)
    plain = result.dims
    transpose_dims(graph, result, _dims_in(order, plain))
    back, shape = _dims_in(plain, result.dims), result.shape
    permute_loops(graph, node, (*result.dims, *(x for x in order if x not in plain)))
    drop_unit_loops(graph, node)
    replace_uses(graph, result, add_transpose(graph, node, result.view.reshaped(shape), back))


def _dims_in(order: Dims, dims: Dims) -> Dims:
    return tuple(dims.index(loop) for loop in order if loop in dims)


def _compound(node: Node) -> Dims:
    return tuple(number for number, loop in enumerate(node.loops) if loop.access is not None)


def _read(node: Node) -> _Convolution | Refusal:
    compound = set(_compound(node))
    image, filter_ = sorted(data_inputs(node), key=lambda x: compound.isdisjoint(x.dims))
    result = node.results[0].dims
    if compound.intersection((*filter_.dims, *result)):
        return Refusal("it has a compound index into its filter or its result")
    if not all(can_be_packed(x.source.element) for x in node.inputs):
        return Refusal("its elements are complex, or smaller than a byte")
    sliding = {loop for dim in compound for loop in loops_in(_index(node, dim))}
    summed = [number for number, loop in enumerate(node.loops) if loop.reduction]
    conv = _Convolution(
        image,
        channels=tuple(loop for loop in summed if loop in image.dims),
        depth=tuple(loop for loop in result if loop in image.dims),
        places=tuple(loop for loop in result if loop in sliding),
        window=tuple(loop for loop in summed if loop in sliding),
        outputs=tuple(loop for loop in result if loop not in sliding and loop not in image.dims),
    )
    roles = sorted(loop for role in conv[1:] for loop in role)
    is_filtered = {*conv.channels, *conv.window, *conv.outputs} <= set(filter_.dims)
    if roles != [x for x in range(len(node.loops)) if x not in compound] or not is_filtered:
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


def _contract_patches(graph: Graph, node: Node, conv: _Convolution, cpu: Cpu) -> None:
    sizes, result = node.loop_sizes(), node.results[0]
    loops = (*conv.depth, *conv.places, *conv.window, *conv.channels)
    patches = _gather_patches(graph, node, conv, loops).reshaped(tuple(sizes[loop] for loop in loops))
    plain = [Loop(loop.role, loop.reduction) for loop in node.loops if loop.access is None]
    inputs = [(patches, loops) if x is conv.image else (x.view, x.dims) for x in node.inputs]
    body = Inlined(node.op, tuple((x.number, Input(x.number)) for x in node.inputs), tuple(range(len(plain))))
    traits, shape = Traits(Kind.LINALG, multiply_adds=True), (result.shape, result.dims, result.element)
    product_ = add_node(graph, node, traits, plain, inputs, shape, body=body, replaces=True)
    assert product_.node is not None
    product_.node.inspected = node.inspected
    replace_uses(graph, result, product_.view)
    remove(graph, node)
    pack_contraction(graph, product_.node, cpu)


def _gather_patches(graph: Graph, node: Node, conv: _Convolution, loops: Dims) -> View:
    """From an image with its channels last, so that each run of them is one copy."""
    sizes, image = node.loop_sizes(), conv.image
    dims = _dims_in((*conv.depth, *_compound(node), *conv.channels), image.dims)
    source = add_transpose(graph, node, image.view, dims)
    places = {loop: place for place, loop in enumerate(loops)}
    indices = [substitute(_index(node, image.dims[dim]), places) for dim in dims]
    patches = add_generic(graph, node, [(source, indices)], tuple(sizes[loop] for loop in loops))
    assert patches.node is not None
    # The pack that follows joins its dispatch only if no reshape stands between them.
    units = [place for loop, place in places.items() if sizes[loop] == ONE]
    rows = [places[loop] for loop in conv.places if sizes[loop] != ONE]
    merge_loops(graph, patches.node, dict(pairwise(rows)), units)
    return patches.view
