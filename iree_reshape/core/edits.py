"""Every change that a plan can make to a graph.

Edits compose: each rewrites `Node.old_indices`, so a body that reads its loops' indices stays right
after any sequence of them. They go through the graph's journal, so `graph.journal.trial()` undoes them.
The caller has checked that an edit is sound, and that the sizes it needs are available.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from iree_reshape.core.expr import Expr, add, delinearize, linearize, scale, substitute
from iree_reshape.core.graph import Blocks, Element, Graph, Node, Operand, Reshape, Tensor, View
from iree_reshape.core.nest import MOVES_DATA, PACKS, Dims, Extents, Loop, Nest, Traits
from iree_reshape.core.size import (
    ONE,
    ZERO,
    Shape,
    Size,
    outermost_first,
    product,
    remembered,
    shape_from_cuts,
    with_size,
)
from iree_reshape.core.window import Window


def split_loops(graph: Graph, node: Node, cuts: Mapping[int, Sequence[Size]]) -> None:
    """A loop of 24 with the cuts 12 and 4 becomes three loops: 2, 3 and 4."""
    _regroup(graph, node, [((loop,), tuple(cuts.get(loop, ()))) for loop in range(len(node.loops))])


def merge_loops(graph: Graph, node: Node, inner_of: Mapping[int, int], dropped: Collection[int] = ()) -> None:
    """`inner_of` gives, for a loop, the loop that is merged in behind it. `dropped` loops have size 1."""
    groups: list[tuple[Dims, Shape]] = []
    for loop in range(len(node.loops)):
        if loop not in inner_of.values() and loop not in dropped:
            group = [loop]
            while group[-1] in inner_of:
                group.append(inner_of[group[-1]])
            groups.append((tuple(group), ()))
    _regroup(graph, node, groups)


def drop_loops(graph: Graph, node: Node, units: Collection[int]) -> None:
    merge_loops(graph, node, {}, units)
    if window := node.window:
        _omit_units(graph, window, window.dims)


def permute_loops(graph: Graph, node: Node, order: Dims) -> None:
    """Renumbers the loops: loop `order[i]` becomes loop `i`. No tensor changes."""
    _regroup(graph, node, [((loop,), ()) for loop in order])


def narrow_loop(graph: Graph, node: Node, loop: int, parts: Shape, windows: Sequence[Window]) -> None:
    """The loop, seen as nested loops of the sizes `parts`, now runs over one window of each.

    The node's tensors shrink. The caller gives its operands and its readers what they now need.
    """
    lengths = tuple(window.length for window in windows)
    places = zip(delinearize(loop, lengths), windows, strict=True)
    index = linearize([add(scale(place, window.stride), window.offset) for place, window in places], parts)
    resize_loop(graph, node, loop, product(lengths))
    _reindex(
        graph,
        node,
        node.loops,
        {number: index if number == loop else number for number in range(len(node.loops))},
    )


def crop_loop(graph: Graph, pad: Node, loop: int, cropped: Loop, window: Window) -> None:
    """A pad now makes only `window` of its result along `loop`, with the padding that `cropped` has."""
    graph.journal.set(pad.results[0], shape=with_size(pad.results[0].shape, loop, window.length))
    indices: dict[int, Expr] = {number: number for number in range(len(pad.loops))}
    loops = [*pad.loops[:loop], cropped, *pad.loops[loop + 1 :]]
    _reindex(graph, pad, loops, indices | {loop: add(loop, window.offset)})


def resize_loop(graph: Graph, node: Node, loop: int, size: Size) -> None:
    """Like `narrow_loop`, for a node that does not ask for the loop's index."""
    for tensor in node.tensors():
        shape = tuple(
            size if follows == loop else old for follows, old in zip(tensor.dims, tensor.shape, strict=True)
        )
        graph.journal.set(tensor, shape=shape)
    touch(graph, node)


def sink(graph: Graph, node: Node, position: int) -> None:
    """Moves the node down to just before the op at `position`. None of its readers may come earlier."""
    if position > node.position:
        graph.journal.set(node, position=position, sunk=True)


def cut_into_blocks(graph: Graph, node: Node, blocks: Blocks) -> None:
    graph.journal.set(node, blocks=blocks)
    touch(graph, node)


def remove(graph: Graph, node: Node) -> None:
    """Erases a node that has no readers left, even if its body asserts something."""
    graph.journal.set(node, dead=True)


def transpose_dims(graph: Graph, tensor: Operand | Tensor, order: Dims) -> None:
    """The node now takes or gives `tensor` transposed: dim `order[i]` becomes dim `i`."""
    dims, shape = tuple(tensor.dims[i] for i in order), tuple(tensor.shape[i] for i in order)
    graph.journal.set(tensor, dims=dims, shape=shape)
    assert tensor.node is not None
    touch(graph, tensor.node)


def set_loops(graph: Graph, node: Node, loops: Sequence[Loop], dims: Mapping[Operand | Tensor, Dims]) -> None:
    """Replaces the loops of an op that never asks for their indices. `dims` has the tensors that change."""
    graph.journal.set(node, loops=list(loops))
    for tensor, follows in dims.items():
        graph.journal.set(tensor, dims=follows)
    touch(graph, node)


def touch(graph: Graph, node: Node, cause: Reshape | None = None) -> None:
    """Has the node written again, with types as static as its sizes allow."""
    assert not node.pinned, "no plan may change a pinned op"
    graph.journal.set(node, changed=True, cause=node.cause or cause)


def redirect(graph: Graph, operand: Operand, view: View, indices: tuple[Expr, ...] | None = None) -> None:
    """`operand` reads `view` from now on. An extract gets `indices`, in terms of those that it has now."""
    old = operand.source
    if indices is not None:
        earlier = dict(enumerate(operand.indices or range(len(operand.shape))))
        graph.journal.set(operand, indices=tuple(substitute(index, earlier) for index in indices))
    graph.journal.set(operand, source=view.source, shape=view.shape, reshape=view.reshape, redirected=True)
    graph.journal.append(view.source.uses, operand)
    _retire_if_unread(graph, old)


def replace_uses(graph: Graph, tensor: Tensor, view: View) -> None:
    """Everything that reads `tensor` reads `view` instead, which has the same elements in the same order.

    The op that makes `view` may itself read `tensor`, and then goes on doing so.
    """
    uses = (use for use in dict.fromkeys(tensor.uses) if use.source is tensor and not use.is_dead)
    for use in [use for use in uses if not (use.node and use.node.added and use.node is view.source.node)]:
        redirect(graph, use, View(view.source, use.shape, use.reshape or view.reshape))


def add_node(
    graph: Graph,
    beside: Node,
    traits: Traits,
    loops: Sequence[Loop],
    inputs: Sequence[tuple[View, Dims]],
    result: tuple[Shape, Dims, Element],
    *,
    body: Expr | None = None,
    replaces: bool = False,
) -> Tensor:
    """A new op with one result. It is built before its first reader, with the sizes that `beside` has."""
    shape, dims, element = result
    nest = Nest(loops, {number: follows for number, (_, follows) in enumerate(inputs)}, [dims], traits=traits)
    node = Node(len(graph.nodes), beside.op, beside.position, nest, list(loops), traits)
    node.added, node.changed, node.body, node.replaces = True, True, body, replaces
    for number, (view, follows) in enumerate(inputs):
        node.inputs.append(Operand(number, None, view.source, view.shape, view.reshape, node, dims=follows))
        graph.journal.append(view.source.uses, node.inputs[-1])
    node.results.append(Tensor(None, shape, element, node, dims=dims))
    graph.journal.append(graph.nodes, node)
    return node.results[0]


def add_clone(graph: Graph, node: Node) -> Node:
    """The same op on the same operands, with no readers yet. `node` itself may not change in this plan."""
    clone = replace(node, id=len(graph.nodes), loops=list(node.loops), added=True, is_clone=True)
    clone.inputs = [replace(operand, value=None, node=clone) for operand in node.inputs]
    clone.results = [Tensor(None, x.shape, x.element, clone, dims=x.dims) for x in node.results]
    for operand in clone.inputs:
        graph.journal.append(operand.source.uses, operand)
    graph.journal.append(graph.nodes, clone)
    touch(graph, clone)
    return clone


def _retire_if_unread(graph: Graph, tensor: Tensor) -> None:
    """A copy or a slice that has lost its last reader no longer counts as a reader itself.

    Any other op may have an effect besides its result, such as an assertion in its body.
    """
    pending = [tensor]
    while pending:
        node = pending.pop().node
        if not node or node.dead:
            continue
        if not (node.added or node.traits.copies or node.traits.kind in MOVES_DATA + PACKS):
            continue
        result = node.results[0]
        # Readers mostly leave in order, so one that remains is found at once from the end.
        if not any(use.source is result and not use.is_dead for use in reversed(result.uses)):
            graph.journal.set(node, dead=True)
            pending += [operand.source for operand in node.inputs]


def rescale(cut: Size, extents: Extents, old_extent: Size, new_extent: Size) -> Size | None:
    """A cut in one dim that follows a loop, as the matching cut in another."""
    return cut.times(new_extent).over(old_extent) if extents is Extents.SCALED else cut


@remembered
def split_sizes(extents: Extents, loop_size: Size, extent: Size, cuts: Shape) -> Shape | None:
    """What a dim of size `extent` becomes under its loop's `cuts`; None where they don't fit it."""
    scaled = [rescale(cut, extents, loop_size, extent) for cut in cuts]
    fitting = [cut for cut in scaled if cut is not None and cut.divides(extent)]
    return shape_from_cuts([extent, *fitting, ONE]) if len(fitting) == len(cuts) else None


def _regroup(graph: Graph, node: Node, groups: Sequence[tuple[Dims, Shape]]) -> None:
    """Each group's loops become one, which its cuts then split. Loops that are in no group are dropped."""
    sizes, old_loops, tensors = node.loop_sizes(), node.loops, node.tensors()
    loops: list[Loop] = []
    becomes = []
    for old, cuts in groups:
        becomes.append((old, cuts, old_loops[old[0]].extents, len(loops)))
        loops += _new_loops([old_loops[loop] for loop in old], [sizes[loop] for loop in old], cuts)
    regrouped, indices = _regrouped(tuple(becomes), sizes, tuple([(t.dims, t.shape) for t in tensors]))
    for tensor, (dims, shape) in zip(tensors, regrouped, strict=True):
        graph.journal.set(tensor, dims=dims, shape=shape)
    _reindex(graph, node, loops, indices)
    if window := node.window:
        _omit_units(graph, window, [first for _, cuts, _, first in becomes if cuts])


@remembered
def _regrouped(
    groups: Sequence[tuple[Dims, Shape, Extents, int]], sizes: Shape, tensors: Sequence[tuple[Dims, Shape]]
) -> tuple[Sequence[tuple[Dims, Shape]], Mapping[int, Expr]]:
    """Each tensor's new dims and shape, and each old loop's index. A group ends with its first new loop."""
    by_first_loop = {group[0][0]: group for group in groups}
    regrouped, new_sizes = [], dict[int, Size]()
    for old_dims, old_shape in tensors:
        dims: list[int] = []
        shape: list[Size] = []
        for dim, loop in enumerate(old_dims):
            if loop in by_first_loop:
                old, cuts, extents, first = by_first_loop[loop]
                size = product(old_shape[dim : old_dims.index(old[-1], dim) + 1])
                parts = split_sizes(extents, sizes[loop], size, cuts) if cuts else (size,)
                assert parts is not None, "a plan makes only cuts that fit"
                dims += range(first, first + len(cuts) + 1)
                shape += parts
        regrouped.append((tuple(dims), tuple(shape)))
        new_sizes.update(zip(dims, shape, strict=True))

    indices: dict[int, Expr] = dict.fromkeys(range(len(sizes)), ZERO)
    for old, cuts, _, first in groups:
        numbers = range(first, first + len(cuts) + 1)
        index = linearize(numbers, tuple(new_sizes[loop] for loop in numbers)) if cuts else first
        parts_of = delinearize(index, tuple(sizes[loop] for loop in old)) if len(old) > 1 else [index]
        indices.update(zip(old, parts_of, strict=True))
    return regrouped, indices


def _reindex(graph: Graph, node: Node, loops: Sequence[Loop], indices: Mapping[int, Expr]) -> None:
    """Gives the node new loops. `indices` has each present loop's index in terms of them."""
    earlier = node.old_indices
    graph.journal.set(
        node,
        loops=[x if x.access is None else x._replace(access=substitute(x.access, indices)) for x in loops],
        old_indices=tuple(indices.values() if earlier is None else (substitute(i, indices) for i in earlier)),
        body=None if node.body is None else substitute(node.body, indices),
    )
    touch(graph, node)


def _new_loops(old: Sequence[Loop], sizes: Sequence[Size], cuts: Sequence[Size]) -> list[Loop]:
    """A window's offset stays on the outermost loop, and a bitcast's scale on the innermost."""
    outer = old[0]
    if len(old) > 1:
        inside = product(sizes[1:])
        extents = Extents.SCALED if old[-1].extents is Extents.SCALED else outer.extents
        return [outer._replace(extents=extents, low=outer.low.times(inside), high=outer.high.times(inside))]
    if not cuts or outer.extents in (Extents.EQUAL, Extents.UNCHECKED):
        return [outer] * (len(cuts) + 1)
    whole = [outer._replace(extents=Extents.EQUAL, low=ZERO, high=ZERO)] * len(cuts)
    if outer.extents is Extents.SCALED:
        return [*whole, outer]
    inside = outermost_first(cuts)[0]
    return [outer._replace(low=outer.low.exactly_over(inside), high=outer.high.exactly_over(inside)), *whole]


def _omit_units(graph: Graph, tensor: Operand | Tensor, among: Collection[int]) -> None:
    kept = [dim for dim, loop in enumerate(tensor.dims) if tensor.shape[dim] != ONE or loop not in among]
    transpose_dims(graph, tensor, tuple(kept))
