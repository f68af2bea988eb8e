"""Running sums, and sorts of which only the first few results are read."""

from programs import producers
from programs.ordered import emit
from programs.values import Dim, commas

from groups.builder import FLOATS
from groups.epilogues import arith, elementwise, whole
from groups.rows import rows
from groups.views import sliced
from iree_reshape.kernels.formula.terms import identity

_ELEMENTS = ("f32",) * 5 + ("f16", "f64", "i32", "i64", "i8")


def running_sum(builder, source=None):
    choose, source = builder.choose, source or rows(builder, _ELEMENTS)
    element, position = source.element, choose.one_of(range(source.rank)[::-1])
    combiner = choose.one_of(
        ("addf", "addf", "maximumf") if element in FLOATS else ("addi", "addi", "muli", "minsi")
    )
    # Each partial sum would be rounded.
    combiner = "maximumf" if element == "f16" else combiner
    left, right = builder.name(), builder.name()
    with builder.region() as body:
        total = arith(builder, combiner, element, *choose.shuffled([left, right]))
        builder.line(f"iree_linalg_ext.yield {total} : {element}")
    others = [*source.dims[:position], *source.dims[position + 1 :]]
    builder.spend(5)
    with builder.unoffered():
        inits = [
            builder.empty(source.dims, element),
            producers.fill(builder, others, element, identity(combiner, element)),
        ]
        block = f"^bb0({left}: {element}, {right}: {element}):\n{body[0]}"
        sums, _ = emit(builder, f"scan dimension({position}) inclusive(true)", [source], inits, block)
    return builder.offer(sums.name, sums.dims, element)


def top_k(builder, dims=None):
    """In a tie the earlier element stays first. The inputs have no NaN, which has no rank."""
    choose, builder.is_finite = builder.choose, True
    source = builder.argument(dims, "f32") if dims else rows(builder, _ELEMENTS)
    position, inputs = choose.one_of(range(source.rank)[::-1]), [source]

    def place(_):
        return builder.op(f"arith.index_cast {builder.op(f'linalg.index {position} : index')} : index to i64")

    if not choose.chance(20):
        inputs.append(elementwise(builder, [whole(source)], place, "i64", may_shuffle=False))
    arguments = [(builder.name(), each.element) for each in inputs for _ in range(2)]
    compare = ("arith.cmpf o" if source.element in FLOATS else "arith.cmpi s") + choose.one_of(("ge", "le"))
    with builder.region() as body:
        stays = builder.op(f"{compare}, {arguments[0][0]}, {arguments[1][0]} : {source.element}")
        builder.line(f"iree_linalg_ext.yield {stays} : i1")
    block = f"^bb0({commas(f'{name}: {element}' for name, element in arguments)}):\n{body[0]}"
    with builder.unoffered():
        results = emit(
            builder,
            f"sort dimension({position})",
            inputs,
            [builder.empty(x.dims, x.element) for x in inputs],
            block,
        )
    length, count = source.dims[position], choose.one_of((5, 1, 2, 17, 40))
    builder.require(length.size >= count or not length.dynamic)
    count = count if length.dynamic else min(count, length.size)
    read = results[-1:] if choose.chance(20) else results
    for each in read:
        sliced(builder, each, position, 0, Dim(count))
