"""linalg.pack and linalg.unpack."""

from dataclasses import dataclass, replace

from programs.builder import MAX_RANK
from programs.producers import negate
from programs.values import Dim, commas


@dataclass(frozen=True)
class Layout:
    """`inner_dims_pos`, `inner_tiles` and `outer_dims_perm`."""

    tiled: list[int]
    tiles: list[Dim]
    order: list[int]


def pack(builder):
    source = builder.pick(min_rank=1, max_rank=MAX_RANK - 2)
    return _pack(builder, source, _layout_for(builder, source))


def unpack(builder):
    source = builder.pick(min_rank=2)
    return _unpack(builder, source, _layout_of(builder, source))


def pack_that_moves_nothing(builder):
    """Tiles the last dim only, or the others by 1."""
    source = builder.pick(min_rank=1, max_rank=MAX_RANK - 2)
    last = source.rank - 1
    tiled, tiles = [last], [Dim(builder.choose.factors(source.shape[last], 2)[1])]
    if last and builder.choose.chance(50):
        tiled, tiles = [builder.choose.between(0, last - 1), *tiled], [Dim(1), *tiles]
    return _pack(builder, source, Layout(tiled, tiles, list(range(source.rank))))


def pack_then_unpack(builder):
    source = builder.pick(min_rank=1, max_rank=MAX_RANK - 2)
    layout = _layout_for(builder, source)
    packed = _maybe_negated(builder, _pack(builder, source, layout))
    if builder.choose.chance(35):
        return _unpack(builder, packed, _nearly(builder, layout))
    return _unpack(builder, packed, layout, source.dims)


def unpack_then_pack(builder):
    """Where the unpack drops a part of a tile, the pack fills that with other values."""
    choose, source = builder.choose, builder.pick(min_rank=2)
    layout = _layout_of(builder, source)
    plain = _maybe_negated(builder, _unpack(builder, source, layout))
    if choose.chance(40):
        layout = _nearly(builder, layout)
    elif choose.chance(25):
        layout = replace(layout, tiles=[_tile(builder, plain.dims[position]) for position in layout.tiled])
    return _pack(builder, plain, layout)


def _maybe_negated(builder, source):
    return negate(builder, source) if builder.choose.chance(30) else source


def _layout_for(builder, plain):
    choose = builder.choose
    tiled = choose.shuffled(range(plain.rank))[: choose.between(1, 2)]
    tiles = [_tile(builder, plain.dims[position]) for position in tiled]
    return Layout(tiled, tiles, choose.sometimes_shuffled(range(plain.rank), 40))


def _layout_of(builder, packed):
    choose = builder.choose
    rank = packed.rank - choose.between(1, min(2, packed.rank // 2))
    tiled = choose.shuffled(range(rank))[: packed.rank - rank]
    return Layout(tiled, builder.pinned(packed.dims[rank:]), choose.sometimes_shuffled(range(rank), 40))


def _nearly(builder, layout):
    """The same tiles, in other dims or under other outer dims."""
    shuffled = builder.choose.shuffled(layout.order)
    if builder.choose.chance(50):
        return replace(layout, order=shuffled)
    return replace(layout, tiled=shuffled[: len(layout.tiled)])


def _tile(builder, dim):
    choose = builder.choose
    size = choose.between(2, 4) if choose.chance(35) else choose.factors(dim.size, 2)[1]
    return builder.pinned([Dim(size, choose.chance(builder.dynamic_percent // 6))])[0]


def _pack(builder, source, layout):
    outer, pads = list(source.dims), builder.choose.chance(15)
    for position, tile in zip(layout.tiled, layout.tiles, strict=True):
        dim = outer[position]
        pads |= dim.size % tile.size > 0
        outer[position] = _combine(builder, "ceildivui", dim, tile, -(-dim.size // tile.size))
    empty = builder.empty([*(outer[position] for position in layout.order), *layout.tiles], source.element)
    padding = f" padding_value({builder.number(source.element).name} : {source.element})" if pads else ""
    text = (
        f"linalg.pack {source.name}{padding} {_spell(builder, layout)} into {empty.name} : {source.type} ->"
    )
    return builder.tensor(text, empty.dims, source.element)


def _unpack(builder, source, layout, dims=None):
    if dims is None:
        dims = [source.dims[layout.order.index(position)] for position in range(len(layout.order))]
        for position, tile in zip(layout.tiled, layout.tiles, strict=True):
            whole = _combine(builder, "muli", dims[position], tile, dims[position].size * tile.size)
            dropped = builder.choose.between(0, tile.size - 1) if builder.choose.chance(35) else 0
            dims[position] = Dim(whole.size - dropped, whole.dynamic) if dropped else whole
    empty = builder.empty(dims, source.element)
    text = f"linalg.unpack {source.name} {_spell(builder, layout)} into {empty.name} : {source.type} ->"
    return builder.tensor(text, empty.dims, source.element)


def _combine(builder, op, dim, tile, size):
    if not (dim.dynamic or tile.dynamic):
        return Dim(size)
    return Dim(size, True, (builder.op(f"arith.{op} {builder.size(dim)}, {builder.size(tile)} : index"),))


def _spell(builder, layout):
    is_spelled = layout.order != sorted(layout.order) or builder.choose.chance(20)
    order = f"outer_dims_perm = {layout.order} " if is_spelled else ""
    tiles = commas(builder.mixed_size(tile) for tile in layout.tiles)
    return f"{order}inner_dims_pos = {layout.tiled} inner_tiles = [{tiles}]"
