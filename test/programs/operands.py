"""Finds or makes an operand of given sizes, often behind a reshape that a pass would like to move."""

from programs.builder import MAX_RANK
from programs.producers import broadcast, fill, negate, splat, transpose
from programs.reshapes import cast, collapse, expand, random_groups, random_splits, reshape_to
from programs.values import Dim, count, merged


def operand(builder, dims, element):
    """A tensor with the sizes of `dims`, though not always static and dynamic in the same places."""
    if builder.dynamic_percent:
        dims = [Dim(dim.size, not dim.dynamic) if builder.choose.chance(10) else dim for dim in dims]
    shape = tuple(dim.size for dim in dims)
    same = builder.visible(lambda each: each.element == element and each.shape == shape)
    if same and builder.choose.chance(45):
        return builder.choose.one_of(same)
    return exact_operand(builder, dims, element)


def exact_operand(builder, dims, element, depth=2):
    """A tensor whose type has exactly `dims`."""
    choose = builder.choose
    kinds = (
        "new",
        "new",
        "collapse",
        "collapse",
        "expand",
        "reuse",
        "negate",
        "transpose",
        "broadcast",
        "splat",
    )
    kind = choose.one_of(kinds) if depth else "new"

    def inner(inner_dims):
        return exact_operand(builder, inner_dims, element, depth - 1)

    if kind in ("collapse", "expand"):
        return through_reshape(builder, dims, inner, kind)
    if kind == "reuse":
        as_large = builder.visible(lambda each: each.element == element and each.count == count(dims))
        if as_large:
            return reshape_to(builder, choose.one_of(as_large), dims)
    if kind == "negate":
        return negate(builder, inner(dims))
    if kind == "transpose" and len(dims) > 1:
        return through_transpose(builder, dims, inner)
    if kind == "broadcast" and dims:
        added = choose.some_of(range(len(dims)), 30) or [choose.between(0, len(dims) - 1)]
        source = inner([dim for position, dim in enumerate(dims) if position not in added])
        return broadcast(builder, source, dims, added)
    if kind == "splat":
        return splat(builder, dims, element)
    return builder.argument(dims, element)


def through_reshape(builder, dims, make, kind):
    """Reshapes to `dims` what `make` returns for other dims."""
    if kind == "collapse" and 0 < len(dims) < MAX_RANK:
        splits = random_splits(builder, dims)
        source = make([part for parts in splits for part in parts])
        positions = iter(range(source.rank))
        return collapse(builder, source, [[next(positions) for _ in parts] for parts in splits])
    if kind == "expand" and len(dims) > 1:
        splits = [[dims[position] for position in group] for group in random_groups(builder, len(dims))]
        return expand(builder, make([merged(parts) for parts in splits]), splits)
    return make(dims)


def through_transpose(builder, dims, make):
    order = builder.choose.shuffled(range(len(dims)))
    source = make([dims[position] for position in order])
    return transpose(builder, source, [order.index(position) for position in range(len(dims))])


def accumulator(builder, dims, element):
    """An init that may be read."""
    if builder.choose.chance(30):
        return cast(builder, operand(builder, dims, element), dims)
    return fill(builder, dims, element)


def literal(builder, dims, element, values):
    """A tensor that holds `values`, in row-major order: an argument or a constant, perhaps reshaped."""

    def make(dims):
        if any(dim.dynamic for dim in dims) or element == "i1" or not builder.choose.chance(25):
            return builder.argument(dims, element, values.ravel())
        nested = values.reshape([dim.size for dim in dims]).tolist()
        return builder.tensor(f"arith.constant dense<{nested}> :", dims, element)

    return through_reshape(builder, dims, make, builder.choose.one_of(("none", "none", "collapse", "expand")))
