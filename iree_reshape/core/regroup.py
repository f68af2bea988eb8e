"""The four changes to a node's loops: split, merge, drop and permute."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from iree_reshape.core.graph import Group, Node, Port, Tensor
from iree_reshape.core.nest import Dims, Loop, Span
from iree_reshape.core.size import ONE, Shape, Size, outermost_first, product, remembered, shape_from_cuts

Regrouping = tuple[Dims, Sequence[Size]]
"""Old loops that become one, and the cuts that then split it."""


def split_loops(node: Node, cuts: Mapping[int, Sequence[Size]]) -> None:
    _regroup(node, [((loop,), cuts.get(loop, ())) for loop in range(len(node.loops))])


def merge_loops(node: Node, inner_of: Mapping[int, int], dropped: Collection[int] = ()) -> None:
    """`inner_of` gives, for a loop, the loop that is merged in behind it."""
    runs: list[Regrouping] = []
    for loop in range(len(node.loops)):
        if loop not in inner_of.values() and loop not in dropped:
            run = [loop]
            while run[-1] in inner_of:
                run.append(inner_of[run[-1]])
            runs.append((tuple(run), ()))
    _regroup(node, runs)


def drop_loops(node: Node, units: Collection[int]) -> None:
    merge_loops(node, {}, units)
    if reducible := rank_reducing_tensor(node):
        _omit_units(reducible, reducible.dims)


def permute_loops(node: Node, order: Dims) -> None:
    _regroup(node, [((loop,), ()) for loop in order])


def rank_reducing_tensor(node: Node) -> Port | Tensor | None:
    index = node.nest.rank_reducing
    return None if index is None else node.results[0] if index == -1 else node.inputs[index]


def window_length(node: Node, loop: int) -> Size:
    """How many elements a slice takes or puts along `loop`."""
    small = rank_reducing_tensor(node)
    assert small is not None
    return small.shape[small.dims.index(loop)] if loop in small.dims else ONE


def covers_loop(node: Node, loop: int) -> bool:
    """Whether a slice takes or puts all of `loop`, in order."""
    length = window_length(node, loop)
    return node.is_whole(loop) and node.loops[loop].step == ONE and node.extents(loop)[0] == length


def rescale(cut: Size, span: Span, old_extent: Size, new_extent: Size) -> Size | None:
    """A cut in one dim that follows `loop`, as the matching cut in another."""
    return cut.times(new_extent).over(old_extent) if span is Span.SCALED else cut


@remembered
def factors(span: Span, loop_size: Size, extent: Size, cuts: Shape) -> Shape | None:
    """What a dim of size `extent` becomes under a loop's `cuts`; None where they don't fit it."""
    scaled = [rescale(cut, span, loop_size, extent) for cut in cuts]
    fitting = [cut for cut in scaled if cut is not None and cut.divides(extent)]
    return shape_from_cuts([extent, *fitting, ONE]) if len(fitting) == len(cuts) else None


def _regroup(node: Node, runs: Sequence[Regrouping]) -> None:
    """Loops that are in no run are dropped."""
    sizes = node.loop_sizes()
    groups: list[Group] = []
    loops: list[Loop] = []
    for old, cuts in runs:
        new = _new_loops([node.loops[loop] for loop in old], [sizes[loop] for loop in old], cuts)
        numbers = tuple(range(len(loops), len(loops) + len(new)))
        groups.append(Group(old, tuple(sizes[loop] for loop in old), numbers))
        loops += new
    starting_at = {run[0][0]: (group, run[1]) for group, run in zip(groups, runs, strict=True)}
    for tensor in node.tensors():
        dims: list[int] = []
        shape: list[Size] = []
        for dim, loop in enumerate(tensor.dims):
            if loop in starting_at:
                group, cuts = starting_at[loop]
                size = product(tensor.shape[dim : tensor.dims.index(group.old[-1], dim) + 1])
                pieces = factors(node.loops[loop].span, sizes[loop], size, tuple(cuts)) if cuts else (size,)
                assert pieces is not None, "the planner accepts only cuts that fit"
                dims += group.new
                shape += pieces
        tensor.dims, tensor.shape = tuple(dims), tuple(shape)
    if reducible := rank_reducing_tensor(node):
        _omit_units(reducible, [group.new[0] for group in groups if len(group.new) > 1])
    node.loops, node.groups, node.changed = loops, groups, True


def _new_loops(old: Sequence[Loop], sizes: Sequence[Size], cuts: Sequence[Size]) -> list[Loop]:
    """A window stays on the outermost loop, and a scale on the innermost."""
    outer = old[0]
    if len(old) > 1:
        inside = product(sizes[1:])
        span = Span.SCALED if old[-1].span is Span.SCALED else outer.span
        return [replace(outer, span=span, margins=tuple(margin.times(inside) for margin in outer.margins))]
    if not cuts or outer.span is Span.EQUAL:
        return [outer] * (len(cuts) + 1)
    plain = [replace(outer, span=Span.EQUAL, margins=())] * len(cuts)
    if outer.span is Span.SCALED:
        return [*plain, outer]
    inside = outermost_first(cuts)[0]
    return [replace(outer, margins=tuple(margin.exactly_over(inside) for margin in outer.margins)), *plain]


def _omit_units(tensor: Port | Tensor, among: Collection[int]) -> None:
    kept = [dim for dim, loop in enumerate(tensor.dims) if tensor.shape[dim] != ONE or loop not in among]
    tensor.dims, tensor.shape = tuple(tensor.dims[i] for i in kept), tuple(tensor.shape[i] for i in kept)
