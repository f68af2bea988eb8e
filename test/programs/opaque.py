"""Ops that name their result's sizes but not how its dims relate to the source's."""

from functools import reduce

from programs.reshapes import (
    collapse,
    insert_unit_dim,
    random_collapse,
    random_expand,
    random_groups,
    random_splits,
)
from programs.values import Dim, commas, merged, tensor_type

_BITS = {"i4": 4, "i8": 8, "i16": 16, "f16": 16, "i32": 32, "f32": 32, "complex<f32>": 64}


def sized_type(builder, dims, element):
    """A type with its dynamic sizes in braces, as flow spells it."""
    sizes = builder.dynamic_sizes(dims)
    return tensor_type(dims, element) + (f"{{{sizes}}}" if sizes else "")


def flow_reshape(builder):
    source = builder.pick(min_rank=1, allow_empty=True)
    for _ in range(builder.choose.one_of((1, 1, 2))):
        dims = other_dims(builder, source)
        source = _convert(builder, "flow.tensor.reshape", source, dims, source.element)
    return source


def flow_sandwich(builder):
    """Hides static sizes, expands or collapses, and shows them again."""
    choose, source = builder.choose, builder.pick(min_rank=1, max_rank=5)
    hidden = [
        Dim(dim.size, True, (builder.index(dim.size),)) if not dim.dynamic and choose.chance(65) else dim
        for dim in source.dims
    ]
    inner = _convert(builder, "flow.tensor.reshape", source, hidden, source.element)
    inner = choose.one_of((random_expand, random_collapse))(builder, inner)
    shown = [dim if choose.chance(15) else Dim(dim.size) for dim in inner.dims]
    return _convert(builder, "flow.tensor.reshape", inner, shown, source.element)


def tensor_reshape(builder):
    """As PyTorch's `view` imports: i64 sizes, of which one may be the total over the others."""
    choose, source = builder.choose, builder.pick(min_rank=1)
    dims = other_dims(builder, source)
    type_ = choose.one_of(("i64", "i64", "index"))

    def size(dim):
        if not dim.dynamic or type_ == "index":
            return builder.size(dim) if dim.dynamic else builder.constant(dim.size, type_)
        return builder.op(f"arith.index_cast {builder.size(dim)} : index to i64")

    def product(values):
        return reduce(lambda left, right: builder.op(f"arith.muli {left}, {right} : {type_}"), values)

    inferred = choose.between(0, len(dims) - 1) if choose.chance(65) else None
    sizes = [size(dim) for position, dim in enumerate(dims) if position != inferred]
    if inferred is not None:
        total = product([size(dim) for dim in source.dims])
        divide = choose.one_of(("divui", "divsi"))
        sizes.insert(
            inferred, builder.op(f"arith.{divide} {total}, {product(sizes)} : {type_}") if sizes else total
        )
    shape_type = f"tensor<{len(dims)}x{type_}>"
    shape = builder.op(f"tensor.from_elements {commas(sizes)} : {shape_type}")
    text = f"tensor.reshape {source.name}({shape}) : ({source.type}, {shape_type}) ->"
    return builder.tensor(text, dims, source.element)


def bitcast(builder):
    choose, source = builder.choose, builder.pick(min_rank=1, max_rank=5)
    traps_unit_dim = choose.chance(20)
    if traps_unit_dim:
        source = insert_unit_dim(builder, source)
    *outer, last = source.dims
    bits = last.size * _BITS[source.element]
    # Integers never become floats, which could be NaN.
    targets = {"f32": ["complex<f32>"] * 3, "complex<f32>": ["f32"]}.get(source.element, [])
    if source.element[0] == "i" or not builder.rounds:
        targets += ["i32", "i16", "i8"]
    element = choose.one_of([each for each in targets if bits % _BITS[each] == 0] or [source.element])
    if _BITS[element] != _BITS[source.element]:
        last = _scaled(builder, last, _BITS[source.element], _BITS[element])
    op = choose.one_of(("flow.tensor.bitcast", "iree_tensor_ext.bitcast"))
    result = _convert(builder, op, source, [*outer, last], element)
    return collapse(builder, result, random_groups(builder, result.rank)) if traps_unit_dim else result


def bitcast_of_booleans(builder, source):
    """IREE stores a byte for each i1. The verifier counts a bit, unless a size is dynamic."""
    *outer, last = source.dims
    op = builder.choose.one_of(("flow.tensor.bitcast", "iree_tensor_ext.bitcast"))
    return _convert(builder, op, source, [*outer, Dim(last.size, True, last.sources)], "i8")


def _scaled(builder, dim, numerator, denominator):
    size = dim.size * numerator // denominator
    if not dim.dynamic:
        return Dim(size)
    op, ratio = ("muli", size // dim.size) if numerator > denominator else ("divui", dim.size // size)
    return Dim(size, True, (builder.op(f"arith.{op} {builder.size(dim)}, {builder.index(ratio)} : index"),))


def _convert(builder, op, source, dims, element):
    dims = builder.pinned(dims)
    before, after = sized_type(builder, source.dims, source.element), sized_type(builder, dims, element)
    return builder.offer(builder.op(f"{op} {source.name} : {before} -> {after}"), dims, element)


def other_dims(builder, source):
    """As many elements: the same dims, split, merged, both, or in another order."""
    choose, dims = builder.choose, list(source.dims)
    kind = choose.one_of(("split", "split", "merge", "merge", "both", "same", "shuffle"))
    if kind in ("merge", "both"):
        groups = [[dims[position] for position in group] for group in random_groups(builder, len(dims))]
        dims = [_multiplied(builder, group) for group in groups]
    if kind in ("split", "both"):
        dims = [part for parts in random_splits(builder, dims) for part in parts]
    if kind == "shuffle":
        dims = choose.shuffled(dims)
    return [Dim(dim.size, not dim.dynamic) if choose.chance(12) else dim for dim in dims]


def _multiplied(builder, group):
    whole = merged(group)
    if len(group) == 1 or not whole.dynamic:
        return whole
    sizes = [builder.size(dim) for dim in group]
    size = reduce(lambda left, right: builder.op(f"arith.muli {left}, {right} : index"), sizes)
    return Dim(whole.size, True, (size,))
