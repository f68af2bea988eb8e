"""iree_linalg_ext.scatter, gather and map_store, and row lookups."""

from functools import cache
from random import Random

import numpy as np

from iree_reshape.mlir.bindings import ir
from programs.operands import accumulator, exact_operand, literal, through_reshape, through_transpose
from programs.producers import add_scalars, generic
from programs.reshapes import split
from programs.values import Dim, commas, count, operand_list

_MASKED_GATHER = """
func.func @f(%source: tensor<4xf32>, %indices: tensor<4xi32>, %mask: tensor<4xi1>) {
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%source, %indices, %mask : tensor<4xf32>, tensor<4xi32>, tensor<4xi1>)
      outs(%source : tensor<4xf32>) -> tensor<4xf32>
  return
}"""


@cache
def masks_are_supported():
    """Older releases of IREE have no mask operand."""
    try:
        ir.Module.parse(_MASKED_GATHER, ir.Context())
    except ir.MLIRError:
        return False
    return True


def scatter(builder):
    """The newest tensor is the updates, or the destination."""
    choose, tensor = builder.choose, builder.pick(min_rank=1, max_rank=5)
    element, unique = tensor.element, not choose.chance(30)
    if choose.chance(40):
        batch_rank = choose.between(1, min(2, tensor.rank))
        updates, batch = tensor, list(tensor.dims[:batch_rank])
        rows = builder.dim(count(batch) + choose.between(0, 3) if unique else choose.between(1, 6))
        indexed = split(builder, rows, choose.one_of((1, 1, 2)))
        destination = exact_operand(builder, [*indexed, *tensor.dims[batch_rank:]], element)
    else:
        destination, indexed = tensor, _indexed_dims(builder, tensor)
        batch = _batch_dims(builder, min(12, count(indexed)) if unique else 12)
        updates = _updates(builder, [*batch, *tensor.dims[len(indexed) :]], element)
    return _scatter(builder, updates, destination, batch, indexed, unique)


def partial_scatter(builder):
    """The slices are smaller than the destination's. A dynamic dim hides that from the verifier."""
    choose, updates = builder.choose, builder.pick(min_rank=2, max_rank=4)
    batch, *dims = updates.dims
    for position in choose.some_of(range(len(dims)), 30) or [len(dims) - 1]:
        dims[position] = Dim(dims[position].size + choose.between(1, 2), True)
    rows = builder.dim(batch.size + choose.between(0, 2))
    return scatter_into(builder, updates, exact_operand(builder, [rows, *dims], updates.element))


def map_store(builder):
    """Each dim is kept, shifted or split, and then the dims may be permuted."""
    choose, source = builder.choose, builder.pick(min_rank=1, max_rank=4)
    indices, targets = [builder.name() for _ in source.dims], []
    with builder.region() as body:
        for index, dim in zip(indices, source.dims, strict=True):
            targets += _store_targets(builder, index, dim)
        targets, mask = choose.sometimes_shuffled(targets, 40), builder.constant(1, "i1")
        if choose.chance(30):
            mask = builder.op(f"arith.cmpi ne, {choose.one_of(indices)}, {builder.index(1)} : index")
        names, dims = zip(*targets, strict=True)
        builder.line(f"iree_linalg_ext.yield {commas(names)}, {mask} : {'index, ' * len(names)}i1")
    destination = exact_operand(builder, dims, source.element, depth=1)
    text = (
        f"iree_linalg_ext.map_store {source.name} into {destination.name} {{\n"
        f"^bb0({commas(f'{index}: index' for index in indices)}):\n{body[0]}\n"
        f"}} : {source.type} into {destination.type} ->"
    )
    return builder.tensor(text, destination.dims, source.element)


def _store_targets(builder, index, dim):
    """The indices into the destination that one index of the source becomes, each with its dim."""
    kind = builder.choose.one_of(("keep", "keep", "keep", "shift", "split"))
    if kind == "shift":
        shifted = builder.op(f"arith.addi {index}, {builder.index(1)} : index")
        return [(shifted, Dim(dim.size + 2, dim.dynamic))]
    if kind == "split":
        outer, inner = builder.choose.factors(dim.size, 2)
        high, low = (
            builder.op(f"arith.{op} {index}, {builder.index(inner)} : index") for op in ("divui", "remui")
        )
        return [(high, Dim(outer, dim.dynamic)), (low, Dim(inner))]
    return [(index, dim)]


def scatter_into(builder, updates, destination):
    """Each row of `updates` goes to another row of `destination`."""
    return _scatter(builder, updates, destination, updates.dims[:1], destination.dims[:1], unique=True)


def _scatter(builder, updates, destination, batch, indexed, unique):
    choose, element = builder.choose, updates.element
    dimension_map, addressing = _addressing(builder, batch, indexed, unique)
    new, old = builder.name(), builder.name()
    with builder.region() as body:
        value = new
        if choose.chance(20 if unique else 70):
            value = add_scalars(builder, new, old, element)
            builder.rounds |= not unique
        builder.line(f"iree_linalg_ext.yield {value} : {element}")
    text = (
        f"iree_linalg_ext.scatter dimension_map = {dimension_map} unique_indices({str(unique).lower()})\n"
        f"    ins({operand_list([updates, *addressing])}) outs({destination.typed}) {{\n"
        f"^bb0({new}: {element}, {old}: {element}):\n{body[0]}\n}} ->"
    )
    return builder.tensor(text, destination.dims, element)


def gather(builder):
    source = builder.pick(min_rank=1, max_rank=5)
    indexed, batch = _indexed_dims(builder, source), _batch_dims(builder, 8)
    dimension_map, addressing = _addressing(builder, batch, indexed, unique=False)
    dims, is_masked = [*batch, *source.dims[len(indexed) :]], len(addressing) == 2
    init = accumulator(builder, dims, source.element) if is_masked else builder.empty(dims, source.element)
    text = (
        f"iree_linalg_ext.gather dimension_map = {dimension_map}\n"
        f"    ins({operand_list([source, *addressing])}) outs({init.typed}) ->"
    )
    return builder.tensor(text, init.dims, source.element)


def row_lookup(builder):
    """A gather as PyTorch's embedding imports: a generic that extracts from the table."""
    table, batch = builder.pick(min_rank=1, max_rank=4), _batch_dims(builder, 6)
    position = builder.choose.between(0, table.rank - 1) if builder.choose.chance(20) else 0
    rows = Random(builder.choose.between(0, 999)).choices(range(table.shape[position]), k=count(batch))
    ids = literal(builder, batch, builder.choose.one_of(("i64", "i32")), np.array(rows))
    dims = [*batch, *table.dims[:position], *table.dims[position + 1 :]]
    loops = range(len(dims))

    def body(row, _):
        indices = [builder.op(f"linalg.index {loop} : index") for loop in loops[len(batch) :]]
        indices.insert(position, builder.op(f"arith.index_cast {row} : {ids.element} to index"))
        return [builder.op(f"tensor.extract {table.name}[{commas(indices)}] : {table.type}")]

    inits = [(builder.empty(dims, table.element), loops)]
    return generic(builder, loops, (), [(ids, loops[: len(batch)])], inits, body)[0]


def _indexed_dims(builder, tensor):
    return tensor.dims[: min(tensor.rank, builder.choose.one_of((1, 1, 1, 2, 2, 3)))]


def _batch_dims(builder, most):
    size = builder.choose.one_of([size for size in (4, 6, 8, 12, 2, 3, 1) if size <= most])
    return split(builder, builder.dim(size), builder.choose.one_of((1, 1, 2)))


def _updates(builder, dims, element):
    """Often transposed and then collapsed, as on the way into a paged cache."""
    if builder.choose.chance(50):
        return exact_operand(builder, dims, element)

    def transposed(dims):
        return through_transpose(builder, dims, lambda dims: exact_operand(builder, dims, element, depth=1))

    return through_reshape(builder, dims, transposed, builder.choose.one_of(("collapse", "collapse", "none")))


def _addressing(builder, batch, indexed, unique):
    """The dimension map, and the indices with perhaps a mask."""
    choose = builder.choose
    random, rows = Random(choose.between(0, 999)), range(count(indexed))
    chosen = random.sample(rows, count(batch)) if unique else random.choices(rows, k=count(batch))
    coordinates = np.unravel_index(chosen, [dim.size for dim in indexed])
    dimension_map = choose.sometimes_shuffled(range(len(indexed)), 50)
    values = np.stack([coordinates[position] for position in dimension_map], axis=-1)
    depth = [] if len(indexed) == 1 and choose.chance(50) else [Dim(len(indexed))]
    operands = [literal(builder, [*batch, *depth], choose.one_of(("i32", "i64")), values)]
    if choose.chance(20) and masks_are_supported():
        operands.append(literal(builder, batch, "i1", np.array([random.random() < 0.6 for _ in chosen])))
    return dimension_map, operands
