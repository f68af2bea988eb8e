"""Has a kernel read its weights from panels, in just the order in which it needs them."""

from math import prod

from iree_reshape.kernels.choosing.schedules import PANEL, TileSchedule
from iree_reshape.kernels.formula.group import Buffer, Group, Packing
from iree_reshape.kernels.formula.index import Index, Role, Variable, linearize, product_of
from iree_reshape.kernels.formula.terms import KernelTerm, constant, find, load, pad, store


def with_packed_weights(group: Group, tiles: TileSchedule) -> Group:
    reduced = group.find("reduce")
    padded = {x.operands[0] for x in find("pad", *reduced)}
    weights = (x for x in find("load", *reduced) if x.data.is_ours and x not in padded)
    return group.replacing({x: _packed(x, group, tiles) for x in weights})


def _packed(weight: KernelTerm, group: Group, tiles: TileSchedule) -> KernelTerm:
    """One that does not lie along the lanes only gets its loops in order."""
    (index,), in_panels = weight.indices, tiles.columns in weight.loops
    batch = [x for x in group.loops_of(Role.PARALLEL) if x in weight.loops and x != tiles.columns]
    summed = [x for x in tiles.reduction if x in weight.loops]
    loops = [*batch, *[tiles.columns] * in_panels, *summed]
    dims = tuple((group.sizes[x].static or 0, index.stride(x).static or 0) for x in loops)
    sizes = [size for size, _ in dims]
    # Windows that overlap, as in an image, would make it larger.
    if index.variables != set(loops) or not 0 < prod(sizes) <= product_of(weight.data.shape).typical:
        return weight
    if in_panels:
        packing = Packing(index.constant, dims, len(batch), tiles.vectors * tiles.lanes, weight.type)
        *outer, panels = packing.shape[: len(batch) + 1]
        steps, first = sizes[len(batch) + 1 :], linearize(batch, outer) * (panels * packing.width) + PANEL
        index = first * prod(steps) + linearize(summed, steps) * packing.width + tiles.columns - PANEL
    elif summed and dims[-1][1] != 1:
        packing = Packing(index.constant, dims, len(dims) - 1, sizes[-1], weight.type)
        index = linearize(loops, sizes)
    else:
        return weight
    return load(Buffer(weight.data.number, packing=packing), weight.type, [index])


def packing_group(packing: Packing) -> Group:
    """Copies the buffer 0 into its panels, the buffer 1."""
    loops = {Variable(Role.PARALLEL, number): Index.of(size) for number, size in enumerate(packing.shape)}
    *places, within = map(Index.of, loops)
    column = places[packing.columns] = places[packing.columns] * packing.width + within
    index = sum(
        (place * stride for place, (_, stride) in zip(places, packing.dims, strict=True)),
        Index.of(packing.offset),
    )
    columns = packing.dims[packing.columns][0]
    bounds = [(column, Index.of(columns))] if columns % packing.width else []
    element = pad(load(Buffer(0), packing.element, [index]), constant(0, packing.element), bounds)
    result = Buffer(1, shape=tuple(loops.values()))
    return Group("elementwise", tuple(loops.items()), (store(result, map(Index.of, loops), element),))
