"""Moves a lookup of rows above the op that builds its table, which then builds only those rows.

%t = dequantize(%q : 50000x768, %s : 50000)        %a = %q[%ids] : 5x768
%r = %t[%ids] : 5x768                         =>   %b = %s[%ids] : 5
                                                   %r = dequantize(%a, %b)
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from iree_reshape.core.edits import merge_loops, redirect, remove, replace_uses, resize_loop, sink
from iree_reshape.core.expr import Expr, Input, linearize, substitute
from iree_reshape.core.graph import Graph, Node, Operand, Tensor, View, is_asked_for_size, readers
from iree_reshape.core.nest import Dims
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, ZERO, Shape, Size, cuts_of, product
from iree_reshape.core.traits import data_inputs
from iree_reshape.planning.merges import LoopPair, why_not_merge
from iree_reshape.planning.new_ops import add_generic, add_transpose
from iree_reshape.planning.slices.narrowing import (
    OTHER_USERS,
    only_result_read,
    why_not_shrunk,
)
from iree_reshape.targets.backends import Target
from iree_reshape.targets.costs import lookup_saves_work

ALL_ROWS = Refusal("the lookup may take as many rows as its table has")


class Rows(NamedTuple):
    """`node` takes rows of `inner` elements out of every `outer`.

    `first` is the lookup as the program wrote it, whose body says which rows. `node` may be a moved copy.
    """

    node: Node
    first: Node
    outer: Size
    inner: Size
    order: Dims
    """The dims of `node`'s result, as they are when the looked-up rows take the place of all rows."""


class LookupMover:
    def __init__(self, graph: Graph, target: Target) -> None:
        self._graph, self._target = graph, target
        self._added: dict[Node | None, Rows] = {}

    def is_lookup(self, use: Operand) -> bool:
        owner = use.user
        is_table_of_added = owner in self._added and owner is not None and use is owner.inputs[-1]
        return is_table_of_added or bool(owner and owner.lookup and owner.lookup.table is use)

    def move_above(self, node: Node) -> Refusal | None:
        result = only_result_read(node)
        uses = readers(result) if result else []
        if result is None or not all(map(self.is_lookup, uses)) or is_asked_for_size(result):
            return OTHER_USERS
        found = list(map(self._rows, uses))
        lookups = [rows for rows in found if isinstance(rows, Rows)]
        if refusal := next((rows for rows in found if isinstance(rows, Refusal)), None):
            return refusal
        if len({(rows.first, rows.outer, rows.inner) for rows in lookups}) > 1:
            return Refusal("another lookup takes other rows of its result")
        loops = self._row_loops(node, result, lookups[0])
        if isinstance(loops, Refusal):
            return loops
        self._move(node, result, loops, lookups)
        return None

    def _rows(self, table: Operand) -> Rows | Refusal:
        return self._added.get(table.user) or _read_rows(table.user)

    def _row_loops(self, node: Node, result: Tensor, rows: Rows) -> Dims | Refusal:
        """The loops of `node` that number the table's rows, if it can build chosen rows instead."""
        cuts = cuts_of(result.shape)
        if (
            rows.outer not in cuts
            or rows.inner not in cuts
            or rows.outer == rows.inner
            or cuts[0].static == 0
        ):
            return Refusal("a reshape stands after it, and the rows that are looked up are not its own")
        loops = result.dims[len(result.dims) - cuts[::-1].index(rows.outer) : cuts.index(rows.inner)]
        if not lookup_saves_work(product(_row_shape(rows.first)), rows.outer.exactly_over(rows.inner)):
            return ALL_ROWS
        if node.reads_indices is not False:
            return Refusal("its body reads its loops' indices")
        refusals = [why_not_shrunk(node, loop) for loop in loops]
        refusals += [why_not_merge(LoopPair(node, *pair), lambda _: None, "up") for pair in pairwise(loops)]
        refusals += [self._target.why_no_gather(x.source.element) for x in node.inputs if loops[0] in x.dims]
        return next(filter(None, refusals), None) or loops

    def _move(self, node: Node, result: Tensor, loops: Dims, lookups: Sequence[Rows]) -> None:
        graph, first = self._graph, lookups[0].first
        dim = result.dims.index(loops[0])
        if len(loops) > 1:
            merge_loops(graph, node, dict(pairwise(loops)))
        loop, views = result.dims[dim], [operand.view for operand in node.inputs]
        # The indices may be computed after the table.
        sink(graph, node, first.position)
        resize_loop(graph, node, loop, product(_row_shape(first)))
        for operand, view in zip(node.inputs, views, strict=True):
            if loop in operand.dims:
                looked_up = (
                    view if view.source.uniform else self._look_up(lookups[0], view, operand.dims.index(loop))
                )
                redirect(graph, operand, looked_up.reshaped(operand.shape))
        for rows in lookups:
            old = rows.node.results[0]
            new = result.view.reshaped(tuple(old.shape[dim] for dim in rows.order))
            back = tuple(map(rows.order.index, range(len(rows.order))))
            replace_uses(graph, old, add_transpose(graph, rows.node, new, back))
            remove(graph, rows.node)

    def _look_up(self, rows: Rows, table: View, dim: int) -> View:
        """The same rows, out of another table that has them along `dim`."""
        first = rows.first
        assert first.lookup is not None
        row_loops, row_dims = first.lookup.row_loops, _row_dims(first)
        places: dict[int, Expr] = dict.fromkeys(range(len(first.loops)), ZERO)
        places |= {loop: dim + place for place, loop in enumerate(row_loops)}
        indices = [substitute(first.lookup.indices[each], places) for each in row_dims]
        row = linearize(indices, tuple(first.lookup.table.shape[each] for each in row_dims))
        shape = (*table.shape[:dim], *_row_shape(first), *table.shape[dim + 1 :])
        sources = [x for x in data_inputs(first) if x is not first.lookup.table]
        # Once `first` is removed, its operands no longer follow what becomes of their tensors.
        live = sources if rows.node is first else rows.node.inputs[:-1]
        inputs = [(x.view, [places[loop] for loop in old.dims]) for x, old in zip(live, sources, strict=True)]
        inputs.append((table, [*range(dim), row, *range(dim + len(row_loops), len(shape))]))
        new = add_generic(self._graph, first, inputs, shape, Input(len(sources)), table.source.element)
        cuts = cuts_of(table.shape)
        assert new.node is not None
        self._added[new.node] = Rows(new.node, first, cuts[dim], cuts[dim + 1], tuple(range(len(shape))))
        return new.view


def _row_shape(node: Node) -> Shape:
    assert node.lookup is not None
    return tuple(node.loop_sizes()[loop] for loop in node.lookup.row_loops)


def _row_dims(node: Node) -> list[int]:
    """The dims of the table that choose a row. Each other one follows a loop of its own."""
    lookup = node.lookup
    assert lookup is not None
    return [dim for dim, x in enumerate(lookup.indices) if not isinstance(x, int) or x in lookup.row_loops]


def _read_rows(node: Node | None) -> Rows | Refusal:
    assert node is not None and node.lookup is not None
    (table, indices, row_loops), dims = node.lookup, _row_dims(node)
    no_rows = Refusal("the lookup does not take whole rows")
    if refusal := node.why_kept():
        return refusal
    if node.changed or table.redirected or not dims or dims != list(range(dims[0], dims[-1] + 1)):
        return no_rows
    result, sizes, cuts = node.results[0], node.loop_sizes(), cuts_of(table.shape)
    kept = {dim: index for dim, index in enumerate(indices) if isinstance(index, int) and dim not in dims}
    loops = [
        *(x for dim, x in kept.items() if dim < dims[0]),
        *row_loops,
        *(x for dim, x in kept.items() if dim > dims[0]),
    ]
    whole = all(node.is_whole(loop) and sizes[loop] == table.shape[dim] for dim, loop in kept.items())
    loops += [loop for loop in result.dims if loop not in loops and sizes[loop] == ONE]
    if not whole or sorted(loops) != sorted(result.dims):
        return no_rows
    return Rows(node, node, cuts[dims[0]], cuts[dims[-1] + 1], tuple(map(result.dims.index, loops)))
