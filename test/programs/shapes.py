"""tensor.reshape with a shape that tensor ops compute, as ONNX importers write it."""

from programs.opaque import other_dims
from programs.producers import generic
from programs.slices import join, take
from programs.values import Dim, commas


def reshape_by_tensors(builder):
    choose, source = builder.choose, builder.pick(min_rank=1)
    dims, element = other_dims(builder, source), choose.one_of(("i64", "i32"))
    with builder.unoffered():
        old = _from_sizes(builder, source.dims, element)
        entries = [_entry(builder, dim, source.dims, old) for dim in dims]
        shape = join(builder, entries, 0) if len(entries) > 1 else entries[0]
    if choose.chance(50):
        dims = [Dim(dim.size, True) for dim in dims]
    text = f"tensor.reshape {source.name}({shape.name}) : ({source.type}, {shape.type}) ->"
    return builder.tensor(text, dims, source.element)


def _entry(builder, dim, old_dims, old):
    """A tensor that holds the size of `dim`: mostly a slice of the old shape, multiplied or divided."""
    related = [
        position
        for position, other in enumerate(old_dims)
        if max(dim.size, other.size) % min(dim.size, other.size) == 0
    ]
    if not dim.dynamic and not builder.choose.chance(40):
        return _constant(builder, dim.size, old.element)
    if not related or builder.choose.chance(10):
        return _from_sizes(builder, [dim], old.element)
    same = [position for position in related if old_dims[position] == dim]
    position = builder.choose.one_of(same or related)
    entry, size = take(builder, old, 0, position, Dim(1)), old_dims[position].size
    if size == dim.size:
        return entry
    op, factor = ("muli", dim.size // size) if dim.size > size else ("divsi", size // dim.size)
    if builder.choose.chance(30):
        other = _constant(builder, factor, old.element)
        return builder.tensor(f"arith.{op} {entry.name}, {other.name} :", entry.dims, old.element)

    def body(value, _):
        return [builder.op(f"arith.{op} {value}, {builder.constant(factor, old.element)} : {old.element}")]

    return generic(builder, [0], (), [(entry, [0])], [(builder.empty(entry.dims, old.element), [0])], body)[0]


def _constant(builder, value, element):
    return builder.tensor(f"arith.constant dense<{value}> :", [Dim(1)], element)


def _from_sizes(builder, dims, element):
    sizes = [builder.op(f"arith.index_cast {builder.size(dim)} : index to {element}") for dim in dims]
    return builder.tensor(f"tensor.from_elements {commas(sizes)} :", [Dim(len(dims))], element)
