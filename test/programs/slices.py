"""extract_slice, insert_slice, pad and concat."""

from dataclasses import dataclass
from itertools import product

from programs.generics import index_to_f32
from programs.operands import exact_operand, operand
from programs.values import Dim, commas


@dataclass(frozen=True)
class Cut:
    """What a slice takes from one dim. The offset is a number or an SSA name."""

    offset: int | str
    dim: Dim
    stride: int | str = 1


def extract_slice(builder):
    source = builder.pick(min_rank=1)
    cuts = _random_cuts(builder, source)
    return _extract(builder, source, cuts, _kept_dims(builder, cuts))


def insert_slice(builder):
    """The newest tensor is the destination, or the part that is inserted."""
    choose, tensor = builder.choose, builder.pick(min_rank=1, max_rank=5)
    if choose.chance(50):
        cuts = _random_cuts(builder, tensor)
        return _insert(
            builder, exact_operand(builder, _kept_dims(builder, cuts), tensor.element), tensor, cuts
        )
    dims, cuts = list(tensor.dims), [Cut(0, dim) for dim in tensor.dims]
    position, copies = choose.between(0, tensor.rank - 1), choose.between(2, 3)
    if choose.chance(30):
        dims.insert(position, builder.dim(copies))
        cuts.insert(position, Cut(_offset(builder, choose.between(0, copies - 1)), Dim(1)))
    else:
        part = dims[position]
        dims[position] = builder.dim(part.size * copies)
        offset = (
            choose.between(0, part.size) if choose.chance(30) else part.size * choose.between(0, copies - 1)
        )
        cuts[position] = Cut(_offset(builder, offset), part)
    return _insert(builder, tensor, operand(builder, dims, tensor.element), cuts)


def tiled_inserts(builder):
    """A chain of inserts that covers a tensor.empty, side by side or interleaved."""
    choose, first = builder.choose, builder.pick(min_rank=1)
    position, copies = choose.between(0, first.rank - 1), choose.between(2, 3)
    dims, part = list(first.dims), first.dims[position]
    dims[position] = Dim(part.size * copies, part.dynamic)
    parts = [first, *(exact_operand(builder, first.dims, first.element) for _ in range(copies - 1))]
    result, interleaved = builder.empty(dims, first.element), choose.chance(25)
    # Only the last link is defined everywhere, so the others stay out of sight.
    with builder.unoffered():
        for place in choose.sometimes_shuffled(range(copies), 30):
            cuts = [Cut(0, dim) for dim in first.dims]
            cuts[position] = Cut(place, part, copies) if interleaved else Cut(place * part.size, part)
            result = _insert(builder, parts[place], result, cuts)
    return builder.offer(result.name, result.dims, result.element)


def pad(builder, source=None):
    choose, source = builder.choose, source or builder.pick(min_rank=1)
    padded = choose.some_of(range(source.rank), 15)[:2] or [choose.between(0, source.rank - 1)]
    lows, highs, dims = [0] * source.rank, [0] * source.rank, list(source.dims)
    for position in padded:
        unit = min(4, choose.factors(dims[position].size, 2)[1])
        low, high = unit * choose.between(0, 1), unit * choose.between(0, 2)
        lows[position], highs[position] = _offset(builder, low), _offset(builder, high)
        dynamic = dims[position].dynamic or (lows[position], highs[position]) != (low, high)
        dims[position] = Dim(dims[position].size + low + high, dynamic)
    return _pad(builder, source, lows, highs, dims)


def pad_along(builder, source, positions, low, high):
    lows, highs, dims = [0] * source.rank, [0] * source.rank, list(source.dims)
    for position in positions:
        lows[position], highs[position] = low, high
        dims[position] = Dim(low + dims[position].size + high, dims[position].dynamic)
    return _pad(builder, source, lows, highs, dims)


def _pad(builder, source, lows, highs, dims):
    choose = builder.choose
    indices, value = [builder.name() for _ in dims], builder.number(source.element).name
    with builder.region() as body:
        if source.element == "f32" and choose.chance(10):
            value = index_to_f32(builder, choose.one_of(indices), 0.5)
        builder.line(f"tensor.yield {value} : {source.element}")
    text = (
        f"tensor.pad {source.name} low[{commas(lows)}] high[{commas(highs)}] {{\n"
        f"^bb0({commas(f'{index}: index' for index in indices)}):\n{body[0]}\n}} : {source.type} to"
    )
    return builder.tensor(text, dims, source.element)


def concat(builder, first=None):
    choose, first = builder.choose, first or builder.pick(min_rank=1, allow_empty=True)
    position, parts = choose.between(0, first.rank - 1), [first]
    for _ in range(choose.one_of((1, 1, 2, 0))):
        dims = list(first.dims)
        if choose.chance(50):
            dims[position] = builder.new_dim(largest=8)
        parts.append(operand(builder, dims, first.element))
    return join(builder, choose.shuffled(parts), position)


def concat_of_slices(builder):
    """Slices of one value, strided as in patch merging or side by side as in a rotary embedding."""
    choose, source = builder.choose, builder.pick(min_rank=1)
    even = [position for position, size in enumerate(source.shape) if size % 2 == 0]
    halved, strided = choose.shuffled(even)[: choose.between(1, 2)], not choose.chance(30)
    corners = choose.sometimes_shuffled(product((0, 1), repeat=len(halved)), 40)
    if choose.chance(15):
        corners[-1] = corners[0]
    parts = []
    for corner in corners:
        cuts = [Cut(0, dim) for dim in source.dims]
        for position, start in zip(halved, corner, strict=True):
            half = Dim(source.shape[position] // 2, source.dims[position].dynamic)
            cuts[position] = Cut(start, half, 2) if strided else Cut(start * half.size, half)
        parts.append(_extract(builder, source, cuts, [cut.dim for cut in cuts]))
    return join(builder, parts, choose.one_of(range(source.rank)[::-1]))


def roll(builder):
    """Uneven slices of one value, joined in another order, along one dim or two."""
    choose, result = builder.choose, builder.pick(min_rank=1)
    for position in choose.shuffled(range(result.rank))[: choose.between(1, 2)]:
        size, parts = result.shape[position], []
        split = choose.between(0, size - 1)
        for start, length in ((split, size - split), (0, split or 1)):
            stride = 2 if choose.chance(15) else 1
            cuts = [Cut(0, dim) for dim in result.dims]
            cuts[position] = Cut(start, Dim(-(-length // stride)), stride)
            with builder.unoffered():
                parts.append(_extract(builder, result, cuts, [cut.dim for cut in cuts]))
        result = join(builder, parts, position)
    return result


def stack(builder):
    """Rank-reducing inserts that fill a new dim, with unrelated parts or with the rows of one value."""
    choose, source = builder.choose, builder.pick(min_rank=1, max_rank=5)
    short = [position for position, size in enumerate(source.shape) if 2 <= size <= 4]
    if short and choose.chance(60):
        position, parts = choose.one_of(short), []
        rest = [dim for place, dim in enumerate(source.dims) if place != position]
        for row in choose.sometimes_shuffled(range(source.shape[position]), 40):
            cuts = [Cut(0, dim) for dim in source.dims]
            cuts[position] = Cut(row, Dim(1))
            parts.append(_extract(builder, source, cuts, rest))
    else:
        parts = [source, exact_operand(builder, source.dims, source.element)]
    dims, position = list(parts[0].dims), choose.between(0, parts[0].rank)
    result = builder.empty([*dims[:position], Dim(len(parts)), *dims[position:]], source.element)
    with builder.unoffered():
        for place, part in enumerate(parts):
            cuts = [Cut(0, dim) for dim in dims]
            cuts.insert(position, Cut(place, Dim(1)))
            result = _insert(builder, part, result, cuts)
    return builder.offer(result.name, result.dims, result.element)


def take(builder, source, position, start, dim):
    """A slice along one dim. `start` is a number or an SSA name."""
    cuts = [Cut(0, each) for each in source.dims]
    cuts[position] = Cut(start, builder.pinned([dim])[0])
    return _extract(builder, source, cuts, [cut.dim for cut in cuts])


def put(builder, part, destination, position, start):
    """The reverse of `take`."""
    cuts = [Cut(start if place == position else 0, dim) for place, dim in enumerate(part.dims)]
    return _insert(builder, part, destination, cuts)


def _offset(builder, value):
    return builder.opaque_index(value) if builder.choose.chance(builder.dynamic_percent // 2 + 8) else value


def _random_cuts(builder, tensor):
    choose = builder.choose
    cut = choose.some_of(range(tensor.rank), 20) or [choose.between(0, tensor.rank - 1)]
    return [
        _random_cut(builder, dim) if position in cut else Cut(0, dim)
        for position, dim in enumerate(tensor.dims)
    ]


def _random_cut(builder, dim):
    choose = builder.choose
    kind = choose.one_of(("groups", "groups", "one", "any", "strided"))
    unit = choose.factors(dim.size, 2)[1] if kind == "groups" else 1
    stride, groups = choose.between(2, 3) if kind == "strided" else 1, dim.size // unit
    start = choose.between(0, groups - 1)
    length = 1 if kind == "one" else choose.between(1, (groups - start - 1) // stride + 1)
    offset = _offset(builder, start)
    if isinstance(offset, str) and unit > 1:
        offset = builder.op(f"arith.muli {offset}, {builder.index(unit)} : index")
    elif unit > 1:
        offset = _offset(builder, start * unit)
    size = Dim(1) if kind == "one" else builder.pinned([builder.dim(length * unit)])[0]
    return Cut(offset, size, _offset(builder, stride) if stride > 1 else 1)


def _kept_dims(builder, cuts):
    reduces_rank = builder.choose.chance(55)
    return [cut.dim for cut in cuts if not (reduces_rank and cut.dim == Dim(1) and builder.choose.chance(80))]


def _spell(builder, cuts):
    sizes = commas(builder.mixed_size(cut.dim) for cut in cuts)
    return f"[{commas(cut.offset for cut in cuts)}] [{sizes}] [{commas(cut.stride for cut in cuts)}]"


def _extract(builder, source, cuts, dims):
    text = f"tensor.extract_slice {source.name}{_spell(builder, cuts)} : {source.type} to"
    return builder.tensor(text, dims, source.element)


def _insert(builder, part, destination, cuts):
    text = (
        f"tensor.insert_slice {part.name} into {destination.name}{_spell(builder, cuts)} : {part.type} into"
    )
    return builder.tensor(text, destination.dims, destination.element)


def join(builder, parts, position):
    columns = list(zip(*(part.dims for part in parts), strict=True))
    dims = [min(column, key=lambda dim: dim.dynamic) for column in columns]
    dims[position] = Dim(
        sum(dim.size for dim in columns[position]), any(dim.dynamic for dim in columns[position])
    )
    names, types = commas(part.name for part in parts), commas(part.type for part in parts)
    return builder.tensor(f"tensor.concat dim({position}) {names} : ({types}) ->", dims, parts[0].element)
