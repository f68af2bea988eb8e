"""iree_linalg_ext's gather, and its cut points: scatter, map_store, sort, topk and scan."""

from collections.abc import Sequence

from iree_reshape.check.proof.accounting import remaining_attributes
from iree_reshape.check.proof.conditions import all_of, at_least, choose, not_empty, within
from iree_reshape.check.proof.cuts import Cut, Series
from iree_reshape.check.proof.indices import linearize
from iree_reshape.check.proof.interpreter import Interpreter, NoFormula, Value, means
from iree_reshape.check.proof.scalars import BOOLEAN, low_bit, select
from iree_reshape.check.proof.tensors import TermTensor, indices_of
from iree_reshape.check.proof.terms import Term, integer
from iree_reshape.check.snapshot.program import Op


def _looked_up(
    run: Interpreter, op: Op, operands: list[TermTensor], table: TermTensor, slices: TermTensor
) -> tuple[Term, list[Term]]:
    """For an element of `slices`: whether the mask enables it, and its place in the table."""
    indices, masks, dimension_map = operands[1], operands[2:-1], op.attributes["dimension_map"]
    depth, at = len(dimension_map), indices_of(slices.shape)
    batch_rank = len(slices.shape) - (len(table.shape) - depth)
    batch = slices.shape[:batch_rank]
    if indices.element.bits == 1 or indices.element.name.startswith("u"):
        raise NoFormula
    for part, whole in zip(slices.shape[batch_rank:], table.shape[depth:], strict=True):
        run.require(at_least(whole, part), "have slices that don't fit")
    has_depth_dim = len(indices.shape) > batch_rank or depth > 1
    run.require_shape(indices.shape, (*batch, *[integer(depth)] * has_depth_dim))
    enabled = integer(1)
    for mask in masks:
        run.require_shape(mask.shape, batch)
        enabled = low_bit(mask.at(at[:batch_rank]), mask.element)
    rows = [
        indices.at([*at[:batch_rank], *[integer(dimension_map.index(dim))] * has_depth_dim])
        for dim in range(depth)
    ]
    with run.only_where(all_of([not_empty(batch), enabled])):
        for row, size in zip(rows, table.shape, strict=False):
            run.require(within([row], [size]), "use an index that is out of bounds")
    return enabled, [*rows, *at[batch_rank:]]


@means("iree_linalg_ext.gather")
def _gather(run: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    table, old = operands[0], operands[-1]
    enabled, place = _looked_up(run, op, operands, table, old)
    return [TermTensor(old.shape, old.element, select(enabled, table.at(place), old.term, old.element))]


def _region(run: Interpreter, op: Op) -> Series:
    """What the op's region makes of any arguments."""
    # It may never run, so what it requires is no fact.
    with run.loop_body(), run.only_where(run.carried(-1, BOOLEAN)):
        arguments = [
            run.carried(number, run.element(value)) for number, value in enumerate(op.body.arguments)
        ]
        return Series.over([], run.run_scalars(op.body, arguments))


def _stored(
    run: Interpreter,
    op: Op,
    updates: TermTensor,
    whole: TermTensor,
    terms: Sequence[Term],
    *more: Series,
    unique: bool,
) -> TermTensor:
    """`terms` say for each update where it goes. The shapes don't matter, only the addresses."""
    series = (
        Series.over(indices_of(updates.shape), [*terms, updates.term]),
        Series.over(indices_of(whole.shape), [whole.term]),
        *more,
    )
    result = run.cut(Cut((op.name, whole.element, unique), series, op, any_order=unique, may_fail=unique))
    return TermTensor.flat(
        whole.shape, whole.element, lambda address: result.read(whole.element, None, address)
    )


@means("iree_linalg_ext.scatter")
def _scatter(run: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    updates, whole, unique = operands[0], operands[-1], op.attributes.get("unique_indices", True)
    enabled, place = _looked_up(run, op, operands, whole, updates)
    more = [_region(run, op)]
    if unique:
        # Equal addresses show equal indices, unless the slices are empty and there is no address.
        depth = len(op.attributes["dimension_map"])
        batch_rank = len(updates.shape) - (len(whole.shape) - depth)
        row = linearize(place[:depth], whole.shape[:depth])
        rows = Series.over(indices_of(updates.shape[:batch_rank]), [row, enabled])
        more.append(rows.with_length(choose(not_empty(updates.shape[batch_rank:]), integer(0), rows.length)))
    return [_stored(run, op, updates, whole, [linearize(place, whole.shape), enabled], *more, unique=unique)]


@means("iree_linalg_ext.map_store")
def _map_store(run: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    updates, whole = operands
    with run.only_where(not_empty(updates.shape)):
        *place, enabled = run.run_scalars(op.body, indices_of(updates.shape))
        with run.only_where(enabled):
            run.require(within(place, whole.shape), "use an index that is out of bounds")
    return [_stored(run, op, updates, whole, [linearize(place, whole.shape), enabled], unique=False)]


def _along(run: Interpreter, op: Op, tensors: Sequence[TermTensor], like: TermTensor) -> Series:
    """The elements of `tensors` along the op's dim. Their other dims are those of `like`."""
    dim = op.attributes["dimension"]
    shape = (*like.shape[:dim], tensors[0].shape[dim], *like.shape[dim + 1 :])
    return Series.over([indices_of(shape)[dim]], [run.with_shape(tensor, shape).term for tensor in tensors])


def _ordered(run: Interpreter, op: Op, outputs: Sequence[TermTensor], *series: Series) -> list[TermTensor]:
    dim, like = op.attributes["dimension"], outputs[0]
    key = (op.name, remaining_attributes(op), *map(run.element, op.operands))
    result = run.cut(Cut(key, (*series, _region(run, op)), op))
    position = indices_of(like.shape)[dim]
    return [
        TermTensor(like.shape, x.element, result.read(x.element, number, position))
        for number, x in enumerate(outputs)
    ]


@means("iree_linalg_ext.sort")
def _sort(run: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    # Older releases sort their outs in place; newer ones have ins, which come first.
    keys = operands[: len(op.results)]
    for operand in operands:
        run.require_shape(operand.shape, keys[0].shape)
    return _ordered(run, op, keys, _along(run, op, keys, keys[0]))


@means("iree_linalg_ext.topk")
def _topk(run: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    inputs, best = operands[:-2], operands[-2:]
    return _ordered(run, op, best, _along(run, op, inputs, best[0]), _along(run, op, best, best[0]))


@means("iree_linalg_ext.scan")
def _scan(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    (source, output, start), dim = operands, op.attributes["dimension"]
    if not 0 <= dim < len(source.shape):  # Its verifier misses that.
        raise NoFormula
    run.require_shape(output.shape, source.shape)
    rows, indices = [*source.shape], indices_of(source.shape)
    del rows[dim], indices[dim]
    run.require_shape(start.shape, rows)
    series = _along(run, op, [source], source), Series.over([], [start.at(indices)])
    totals, last = _ordered(run, op, [source, source], *series)
    return [totals, TermTensor.of(rows, last.element, lambda at: last.at([*at[:dim], integer(0), *at[dim:]]))]
