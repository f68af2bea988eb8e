"""Ways to compute, from a tensor of any element type, another of the same type."""

from programs import producers
from programs.operands import exact_operand
from programs.reshapes import random_collapse, random_expand, reshape_to
from programs.scatters import scatter_into
from programs.slices import join, pad_along, put, take
from programs.values import Dim


def moved(builder, source):
    """A few moves in a row."""
    choose, value = builder.choose, source
    moves = (_roll, _roll, _swap_halves, _transposed, _transposed, _shift, _reshaped, _combined)
    moves += (producers.negate, _into_init, insert_from_itself, scatter_from_itself)
    for _ in range(choose.one_of((1, 1, 2, 2, 3))):
        value = choose.one_of(moves)(builder, value)
    return reshape_to(builder, value, source.dims)


def insert_from_itself(builder, destination):
    """The two windows may be the same, overlap or lie apart."""
    position, length = _window(builder, destination)
    part = _own_part(builder, destination, position, length)
    start = builder.choose.between(0, destination.shape[position] - length)
    return put(builder, part, destination, position, start)


def scatter_from_itself(builder, destination):
    rows = builder.choose.between(min(2, destination.shape[0]), destination.shape[0])
    return scatter_into(builder, _own_part(builder, destination, 0, rows), destination)


def _own_part(builder, source, position, length):
    choose, spare = builder.choose, source.shape[position] - length
    part = take(builder, source, position, choose.between(0, spare), Dim(length))
    value = part
    for _ in range(choose.one_of((1, 1, 2, 0))):
        value = choose.one_of((_transposed, _transposed, _reshaped, producers.negate))(builder, value)
    return reshape_to(builder, value, part.dims)


def _window(builder, source):
    """A dim, and a length that is shorter than it if it can be. Sub-byte rows stay whole bytes."""
    long = [position for position, size in enumerate(source.shape) if size > 1] or [0]
    position = builder.choose.one_of(long[::-1])
    length = builder.choose.between(1, source.shape[position] - 1)
    return position, max(length - length % 2, min(length, 2)) if source.element == "i4" else length


def _roll(builder, source):
    return _swap(builder, source, *_window(builder, source), negates=False)


def _swap_halves(builder, source):
    position, _ = _window(builder, source)
    return _swap(builder, source, position, source.shape[position] // 2, builder.choose.chance(60))


def _swap(builder, source, position, split, negates):
    size = source.shape[position]
    if size == 1:
        return producers.negate(builder, source)
    back = take(builder, source, position, split, Dim(size - split))
    front = take(builder, source, position, 0, Dim(split))
    return join(builder, [producers.negate(builder, back) if negates else back, front], position)


def _shift(builder, source):
    """Drops the oldest entries, and fills up at the end."""
    position, length = _window(builder, source)
    dropped = source.shape[position] - length
    kept = take(builder, source, position, dropped, Dim(length))
    if builder.choose.chance(40) or not dropped:
        return pad_along(builder, kept, [position], 0, dropped)
    dims = [*kept.dims[:position], Dim(dropped), *kept.dims[position + 1 :]]
    return join(builder, [kept, builder.argument(dims, source.element)], position)


def _transposed(builder, source):
    """Mostly swaps two dims of equal size, if there are any."""
    if source.rank == 1:
        source = random_expand(builder, source)
    pairs = [(first, second) for second in range(source.rank) for first in range(second)]
    equal = [(first, second) for first, second in pairs if source.shape[first] == source.shape[second]]
    first, second = builder.choose.one_of(equal if equal and not builder.choose.chance(25) else pairs)
    order = list(range(source.rank))
    order[first], order[second] = second, first
    return producers.transpose(builder, source, order)


def _reshaped(builder, source):
    collapses = source.rank > 3 or (source.rank > 1 and builder.choose.chance(50))
    reshape = random_collapse if collapses else random_expand
    result = reshape(builder, source)
    return producers.negate(builder, result if result.rank else source)


def _combined(builder, source):
    """Adds another tensor, or a rearrangement of `source`."""
    if builder.choose.chance(40):
        return producers.add(builder, source, exact_operand(builder, source.dims, source.element, depth=1))
    return producers.add(builder, source, _rearranged(builder, source))


def _into_init(builder, source):
    """`source` is the init, and is read there."""
    return producers.add(builder, source, _rearranged(builder, source), into_first=True)


def _rearranged(builder, source):
    move = builder.choose.one_of((_transposed, _roll, _swap_halves))
    return reshape_to(builder, move(builder, source), source.dims)
