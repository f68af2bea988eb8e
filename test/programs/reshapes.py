"""tensor.expand_shape, tensor.collapse_shape and tensor.cast."""

from programs.builder import MAX_RANK
from programs.values import Dim, commas, count, merged


def expand(builder, source, splits):
    """Splits each dim of `source` into the dims that `splits` lists for it."""
    dims, groups = [], []
    for whole, parts in zip(source.dims, splits, strict=True):
        groups.append(list(range(len(dims), len(dims) + len(parts))))
        dims += _with_sizes(builder, whole, parts)
    return _expand(builder, source, groups, dims) if len(dims) > source.rank else source


def collapse(builder, source, groups):
    if len(groups) == source.rank:
        return source
    dims = [merged([source.dims[position] for position in group]) for group in groups]
    return builder.tensor(
        f"tensor.collapse_shape {source.name} {groups} : {source.type} into", dims, source.element
    )


def cast(builder, source, like):
    """Makes `source` static and dynamic where the dims `like` are."""
    if source.dims == tuple(like):
        return source
    dims = [Dim(old.size, new.dynamic, old.sources) for old, new in zip(source.dims, like, strict=True)]
    return builder.tensor(f"tensor.cast {source.typed} to", dims, source.element)


def reshape_to(builder, source, dims):
    """Any reshape with as many elements, as a collapse to one dim and an expand."""
    if source.shape == tuple(dim.size for dim in dims):
        return cast(builder, source, dims)
    if not dims:
        return collapse(builder, cast(builder, source, [Dim(1)] * source.rank), [])
    if source.rank:
        flat = collapse(builder, source, [list(range(source.rank))])
    else:
        flat = _expand(builder, source, [], [Dim(1)])
    return expand(builder, cast(builder, flat, [merged(dims)]), [dims])


def split(builder, dim, parts):
    """`parts` dims that multiply to `dim`. Some are dynamic if, and only if, it is."""
    if parts == 1:
        return [dim]
    choose = builder.choose
    dynamic = {choose.between(0, parts - 1), *choose.some_of(range(parts), 15)} if dim.dynamic else ()
    return [Dim(size, position in dynamic) for position, size in enumerate(choose.factors(dim.size, parts))]


def random_splits(builder, dims):
    """Splits one dim or more, and prefers those that have factors."""
    choose, parts = builder.choose, [1] * len(dims)
    composite = [position for position, dim in enumerate(dims) if dim.size not in (1, 2, 3, 5, 7)]
    for _ in range(max(1, min(choose.one_of((1, 1, 2, 3)), MAX_RANK - len(dims)))):
        parts[choose.one_of(composite if composite and not choose.chance(15) else range(len(dims)))] += 1
    return [split(builder, dim, each) for dim, each in zip(dims, parts, strict=True)]


def random_groups(builder, rank):
    groups = builder.choose.groups(rank, 35)
    if len(groups) == rank > 1:
        first = builder.choose.between(0, rank - 2)
        groups[first : first + 2] = [[first, first + 1]]
    return groups


def random_expand(builder, source=None):
    source = source or builder.pick(max_rank=MAX_RANK - 1, allow_empty=True)
    if source.rank == 0:
        return _expand(builder, source, [], [Dim(1)] * builder.choose.between(1, 3))
    return expand(builder, source, random_splits(builder, source.dims))


def random_collapse(builder, source=None):
    source = source or builder.pick(min_rank=2, allow_empty=True)
    if source.count == 1 and builder.choose.chance(60):
        return reshape_to(builder, source, [])
    return collapse(builder, source, random_groups(builder, source.rank))


def random_cast(builder):
    source = builder.pick(min_rank=1, allow_empty=True)
    return cast(builder, source, [Dim(dim.size, builder.choose.chance(50)) for dim in source.dims])


def insert_unit_dim(builder, source=None):
    source = source or builder.pick(min_rank=1, max_rank=MAX_RANK - 1, allow_empty=True)
    splits = [[dim] for dim in source.dims]
    builder.choose.one_of(splits).insert(builder.choose.between(0, 1), Dim(1))
    return expand(builder, source, splits)


def regroup(builder):
    """A collapse, then an expand that restores the dims, swaps them or splits anew."""
    source = builder.pick(min_rank=2, allow_empty=True)
    groups = random_groups(builder, source.rank)
    collapsed = collapse(builder, source, groups)
    if builder.choose.chance(40):
        return random_expand(builder, collapsed)
    splits = [
        builder.choose.sometimes_shuffled([source.dims[each] for each in group], 40) for group in groups
    ]
    return expand(builder, collapsed, splits)


def _expand(builder, source, groups, dims):
    dims = builder.pinned(dims)
    sizes = commas(builder.mixed_size(dim) for dim in dims)
    text = f"tensor.expand_shape {source.name} {groups} output_shape [{sizes}] : {source.type} into"
    return builder.tensor(text, dims, source.element)


def _with_sizes(builder, whole, parts):
    """Mostly, one dynamic part gets its size by dividing the whole by the rest."""
    if len(parts) == 1:
        return [whole]
    unknown = [position for position, part in enumerate(parts) if part.dynamic and not part.sources]
    if not unknown or whole.size == 0 or builder.choose.chance(15):
        return parts
    position = builder.choose.one_of(unknown)
    rest = builder.pinned([*parts[:position], *parts[position + 1 :]])
    size, divisor = builder.size(whole), count([part for part in rest if not part.dynamic])
    if builder.choose.chance(30):
        size = builder.op(f"affine.apply affine_map<()[s0] -> (s0 floordiv {divisor})>()[{size}]")
    elif divisor > 1:
        divide = builder.choose.one_of(("divui", "divsi"))
        size = builder.op(f"arith.{divide} {size}, {builder.index(divisor)} : index")
    for part in rest:
        if part.dynamic:
            size = builder.op(f"arith.divui {size}, {builder.size(part)} : index")
    return [*rest[:position], Dim(parts[position].size, True, (size,)), *rest[position:]]
