"""tensor.extract_slice and tensor.insert_slice: one window for each dim of the larger tensor."""

from collections.abc import Sequence

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import INSERT_TRAITS, SLICE_TRAITS, Dims, Extents, Kind, Loop, Nest
from iree_reshape.core.size import ONE, ZERO, Shape, Size, extent, remembered
from iree_reshape.mlir.attributes import other_attributes, set_attributes
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.family import OpFamily, creates, register_op

_NAMES = {Kind.SLICE: "tensor.extract_slice", Kind.INSERT: "tensor.insert_slice"}
_LISTS = ("static_offsets", "static_sizes", "static_strides")


@register_op(*_NAMES.values())
class Slice(OpFamily):
    own_attributes = frozenset({*_LISTS, "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        extracts = op.name == _NAMES[Kind.SLICE]
        dynamic = tuple(map(sizes.of, list(op.operands)[1 if extracts else 2 :]))
        small = op.result if extracts else op.operands[0]
        lists = tuple(tuple(op.attributes[name]) for name in _LISTS)
        loops, kept, window = _read_window(lists, dynamic, tuple(shaped_type(small).shape))
        every = tuple(range(len(loops)))
        if extracts:
            return Nest(loops, {0: every}, [kept], [window], traits=SLICE_TRAITS)
        sizes.equate(sizes.shape(small), window)
        return Nest(loops, {0: kept, 1: every}, [every], [sizes.shape(op.operands[1])], traits=INSERT_TRAITS)

    def rebuild(self, node: Node, build: Builder) -> ir.Operation:
        op = node.op
        new = _create(node, list(op.operands)[: len(node.inputs)], op.result.type, build)
        set_attributes(new, other_attributes(op, self.own_attributes))
        return new


@creates(*_NAMES)
def _create(node: Node, tensors: Sequence[ir.Value], result: ir.Type, build: Builder) -> ir.Operation:
    lists = (
        tuple(loop.low for loop in node.loops),
        tuple(map(node.window_length, range(len(node.loops)))),
        tuple(loop.stride for loop in node.loops),
    )
    operands, attributes = build.mixed_lists(tensors, dict(zip(_LISTS, lists, strict=True)))
    return build.create(_NAMES[node.traits.kind], result, operands, attributes)


@remembered
def _read_window(lists: tuple[Dims, ...], dynamic: Shape, shape: Dims) -> tuple[list[Loop], Dims, Shape]:
    """Its loops, those that the small tensor of that `shape` follows, and their sizes."""
    given = iter(dynamic)
    offsets, lengths, strides = ([next(given) if x == DYNAMIC else Size(x) for x in each] for each in lists)
    loops = [
        Loop(
            extents=Extents.WINDOW,
            low=low if low.static != 0 else ZERO,
            stride=ONE if length == ONE else step,
        )
        for low, length, step in zip(offsets, lengths, strides, strict=True)
    ]
    kept = _kept_dims(lists[1], shape)
    return loops, kept, tuple(extent(lengths[dim]) for dim in kept)


def _kept_dims(lengths: Sequence[int], shape: Sequence[int]) -> Dims:
    """The dims that a rank-reducing slice keeps. Which of two unit dims it is makes no difference."""
    kept: list[int] = []
    for dim, length in enumerate(lengths):
        if length != 1 or (len(kept) < len(shape) and shape[len(kept)] == 1):
            kept.append(dim)
    return tuple(kept)
