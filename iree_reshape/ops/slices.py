"""tensor.extract_slice and tensor.insert_slice: one window for each dim of the larger tensor."""

from iree_reshape.bridge.build import Builder
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Dims, Loop, Nest, Span
from iree_reshape.core.regroup import window_length
from iree_reshape.core.size import ONE, ZERO, extent
from iree_reshape.mlir.attributes import attributes_of, i64_array, segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import static_shape
from iree_reshape.ops.family import OpFamily, register_op

EXTRACT_SLICE = "tensor.extract_slice"
INSERT_SLICE = "tensor.insert_slice"

_LISTS = ("static_offsets", "static_sizes", "static_strides")


@register_op(EXTRACT_SLICE, INSERT_SLICE)
class Slice(OpFamily):
    own_attributes = frozenset({*_LISTS, "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        extracts = op.name == EXTRACT_SLICE
        dynamic = iter(list(op.operands)[1 if extracts else 2 :])
        offsets, lengths, steps = (sizes.mixed(op.attributes[name], dynamic) for name in _LISTS)
        loops = [
            Loop(
                span=Span.WINDOW,
                margins=(offset if offset.static != 0 else ZERO,),
                step=ONE if length == ONE else step,
            )
            for offset, length, step in zip(offsets, lengths, steps, strict=True)
        ]
        small = op.result if extracts else op.operands[0]
        kept = _kept_dims(list(op.attributes["static_sizes"]), small.type.shape)
        window = tuple(extent(lengths[dim]) for dim in kept)
        every = tuple(range(len(loops)))
        if extracts:
            return Nest(loops, {0: every}, [kept], [window], rank_reducing=-1)
        sizes.equate(sizes.shape(small), window)
        return Nest(loops, {0: kept, 1: every}, [every], [sizes.shape(op.operands[1])], rank_reducing=0)

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        op = node.op
        lists = (
            tuple(loop.margins[0] if loop.margins else ZERO for loop in node.loops),
            tuple(window_length(node, number) for number in range(len(node.loops))),
            tuple(loop.step for loop in node.loops),
        )
        dynamic = [build.dynamic_sizes(entries) for entries in lists]
        tensors = [op.operands[port.index] for port in node.inputs]
        attributes = attributes_of(op) | segment_sizes(*[1] * len(tensors), *map(len, dynamic))
        attributes |= {
            name: i64_array(static_shape(entries)) for name, entries in zip(_LISTS, lists, strict=True)
        }
        return build.create(
            node.name, op.result.type, [*tensors, *(v for vs in dynamic for v in vs)], attributes
        )


def _kept_dims(lengths: list[int], shape: list[int]) -> Dims:
    """The dims that a rank-reducing slice keeps. Which of two unit dims it is makes no difference."""
    kept: list[int] = []
    for dim, length in enumerate(lengths):
        if length != 1 or (len(kept) < len(shape) and shape[len(kept)] == 1):
            kept.append(dim)
    return tuple(kept)
