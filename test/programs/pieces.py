"""Tensors that are joined from pieces, and what is cut from them or wrapped around them."""

from itertools import accumulate

from programs import named, producers
from programs.generics import elementwise
from programs.operands import exact_operand
from programs.slices import concat, join, pad, pad_along, put, take
from programs.values import Dim


def slice_of_pieces(builder):
    """Takes one piece, a part of one, or a run across two."""
    choose = builder.choose
    position, pieces = _pieces(builder)
    whole = choose.one_of((join, _nested, _inserted))(builder, pieces, position)
    dims, number = [piece.dims[position] for piece in pieces], choose.between(0, len(pieces) - 1)
    starts, kind = [0, *accumulate(dim.size for dim in dims)], choose.one_of(("piece", "part", "across"))
    if kind == "piece":
        return take(builder, whole, position, _sum(builder, dims[:number]), dims[number])
    first, last = (number, number) if kind == "part" else (max(number, 1) - 1, max(number, 1))
    start = choose.between(starts[first], starts[first + 1] - 1)
    stop = choose.between(max(start, starts[last]) + 1, starts[last + 1])
    return take(builder, whole, position, start, builder.dim(stop - start))


def chunks(builder):
    """Cuts an elementwise result or a transposed concat in two. An elementwise op reads each part."""
    choose, source = builder.choose, builder.pick(min_rank=1, max_rank=4)
    position = choose.between(0, source.rank - 1)
    with builder.unoffered():
        if choose.chance(35):
            both = join(builder, [source, exact_operand(builder, source.dims, source.element)], position)
            whole = named.transpose(builder, both)
        else:
            whole = elementwise(builder, elementwise(builder, source) if choose.chance(40) else source)
        size = whole.shape[position]
        cut = choose.between(1, max(size - 1, 1))
        windows = [(0, cut), (cut, size - cut)] if cut < size else [(0, size)]
        parts = [take(builder, whole, position, start, Dim(length)) for start, length in windows]
    return [elementwise(builder, part) for part in parts][-1]


def nested_concat(builder):
    position, pieces = _pieces(builder)
    result = _nested(builder, pieces, position)
    if builder.choose.chance(30):
        other = exact_operand(builder, result.dims, result.element, depth=1)
        return join(builder, [result, other], builder.choose.between(0, result.rank - 1))
    return result


def edge_padding(builder):
    """Repeats the first and the last entry of a dim."""
    choose, source = builder.choose, builder.pick(min_rank=1)
    position = choose.one_of(range(source.rank)[::-1])
    dim, sides = source.dims[position], []
    last = builder.op(f"arith.subi {builder.size(dim)}, {builder.index(1)} : index") if dim.dynamic else None
    for start, least in ((0, 1), (last or dim.size - 1, 0)):
        copies = choose.between(least, 3)
        edges = [take(builder, source, position, start, Dim(1))] * copies if copies else []
        sides.append([join(builder, edges, position)] if copies > 1 and choose.chance(60) else edges)
    return join(builder, [*sides[0], source, *sides[1]], position)


def partial_rotary(builder):
    """Rotates the first entries of the last dim, and passes the rest through."""
    source = builder.pick(element="f32", min_rank=1)
    if source.shape[-1] < 3:
        source = builder.argument([*source.dims[:-1][:2], Dim(10)], "f32")
    last, size = source.rank - 1, source.shape[-1]
    half = builder.choose.between(1, (size - 1) // 2)
    front = take(builder, source, last, 0, Dim(2 * half))
    parent = builder.choose.one_of((front, source))
    low, high = (take(builder, parent, last, start, Dim(half)) for start in (0, half))
    rotated = producers.add(builder, front, join(builder, [producers.negate(builder, high), low], last))
    return join(builder, [rotated, take(builder, source, last, 2 * half, Dim(size - 2 * half))], last)


def padded_concat(builder):
    position, pieces = _pieces(builder)
    whole = join(builder, pieces, position)
    if builder.choose.chance(25):
        return pad_along(builder, whole, [position], builder.choose.between(0, 2), 1)
    return pad(builder, whole)


def between_transposes(builder):
    """A concat, a softmax or a pad. The second transpose mostly undoes the first."""
    choose, source = builder.choose, builder.pick(element="f32", min_rank=2)
    order = choose.shuffled(range(source.rank))
    middle = choose.one_of((concat, named.softmax, pad, _appended))
    result = middle(builder, producers.transpose(builder, source, order))
    inverse = [order.index(position) for position in range(source.rank)]
    return producers.transpose(builder, result, choose.sometimes_shuffled(inverse, 25))


def cache_append(builder):
    """The filled part of a cache is transposed and joined to a new row, which is stored before or after."""
    choose = builder.choose
    rest = [builder.new_dim(largest=4), builder.new_dim(largest=6)]
    cache = builder.argument([builder.dim(choose.between(4, 9)), *rest], "f32")
    (filled,) = builder.pinned([Dim(choose.between(1, cache.shape[0] - 1), choose.chance(60))])
    row, end = (
        exact_operand(builder, [cache.dims[1], Dim(1), cache.dims[2]], "f32", depth=1),
        builder.mixed_size(filled),
    )

    def store(new):
        return put(builder, producers.transpose(builder, new, [1, 0, 2]), cache, 0, end)

    result = store(row) if choose.chance(40) else None
    past = producers.transpose(builder, take(builder, cache, 0, 0, filled), [1, 0, 2])
    keys = choose.one_of((join, _inserted))(builder, [past, row], 1)
    reads_last = choose.chance(30)
    if not reads_last:
        choose.one_of((named.contraction, elementwise))(builder, keys)
    result = result or store(take(builder, keys, 1, end, Dim(1)) if choose.chance(60) else row)
    if reads_last:
        choose.one_of((named.contraction, elementwise))(builder, keys)
    if choose.chance(50):
        builder.overwrite(cache.name, result, annotate=True)
    return result


def _pieces(builder):
    """A dim, and tensors that differ in its size only. Most are computed."""
    choose, first = builder.choose, builder.pick(min_rank=1)
    position, pieces = choose.between(0, first.rank - 1), [first]
    for _ in range(choose.between(1, 3)):
        dims = [*first.dims[:position], builder.new_dim(largest=5), *first.dims[position + 1 :]]
        piece = exact_operand(builder, dims, first.element, depth=1)
        pieces.append(producers.negate(builder, piece) if choose.chance(50) else piece)
    return position, choose.shuffled(pieces)


def _nested(builder, pieces, position):
    start = builder.choose.between(0, len(pieces) - 2)
    inner = join(builder, pieces[start : start + 2], position)
    return join(builder, [*pieces[:start], inner, *pieces[start + 2 :]], position)


def _inserted(builder, pieces, position):
    """A concat as IREE lowers it: a chain of inserts into a tensor.empty."""
    lengths, dims = [piece.dims[position] for piece in pieces], list(pieces[0].dims)
    total, size = _sum(builder, lengths), sum(dim.size for dim in lengths)
    dims[position] = Dim(size, True, (total,)) if isinstance(total, str) else Dim(size)
    result = builder.empty(dims, pieces[0].element)
    with builder.unoffered():
        for number in builder.choose.sometimes_shuffled(range(len(pieces)), 20):
            result = put(builder, pieces[number], result, position, _sum(builder, lengths[:number]))
    return builder.offer(result.name, dims, result.element)


def _appended(builder, past):
    row = builder.argument([Dim(1), *past.dims[1:]], past.element)
    return _inserted(builder, [past, row], 0)


def _sum(builder, dims):
    """A number, or an SSA name if a dim is dynamic."""
    total = sum(dim.size for dim in dims if not dim.dynamic)
    for dim in dims:
        if dim.dynamic:
            so_far = total if isinstance(total, str) else builder.index(total)
            total = (
                builder.op(f"arith.addi {so_far}, {builder.size(dim)} : index")
                if total
                else builder.size(dim)
            )
    return total
