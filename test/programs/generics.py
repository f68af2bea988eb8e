"""linalg.generic in all its variety.

Bodies keep values small and vary smoothly with them, so that no result overflows and a reordered sum
stays within the judge's tolerance.
"""

from programs.builder import MAX_RANK
from programs.operands import accumulator, exact_operand, operand, through_reshape
from programs.producers import generic
from programs.values import Dim, Scalar


def elementwise(builder, source=None):
    """Keeps the element count when it is given its `source`."""
    may_grow = source is None
    source = source or builder.pick(allow_empty=True)
    dims = list(source.dims)
    if may_grow and source.rank < MAX_RANK and builder.choose.chance(12):
        dims.append(builder.new_dim(largest=4))
    return _compute(builder, dims, (), [(source, range(source.rank))])


def reduction(builder):
    choose, source = builder.choose, builder.pick(min_rank=1, allow_empty=True)
    loops = range(source.rank)
    reductions = choose.some_of(loops, 25) or [choose.one_of(loops[::-1])]
    return _compute(builder, list(source.dims), reductions, [(source, loops)])


def convolution(builder):
    """One dim of the source is read at `stride * output + window`."""
    choose, source = builder.choose, builder.pick(min_rank=1, max_rank=5)
    position, window = choose.between(0, source.rank - 1), source.rank
    whole = source.dims[position]
    width, stride = choose.between(1, min(3, whole.size)), choose.between(1, 2)
    dims, access = [*source.dims, Dim(width)], list(range(source.rank))
    dims[position] = Dim((whole.size - width) // stride + 1, whole.dynamic)
    access[position] = f"l{position} * {stride} + l{window}"
    weights = operand(builder, [Dim(width)], "f32")
    return _compute(builder, dims, [window], [(source, access), (weights, [window])])


def iota(builder):
    """No inputs: every element comes from its indices."""
    return _compute(builder, list(builder.pick(min_rank=1).dims), (), [])


def bit_extend(builder):
    """A dequantization: narrow weights times scales of a lower rank."""
    dims = builder.pick(min_rank=1).dims
    element, kind = (
        builder.choose.one_of(("i8", "f16")),
        builder.choose.one_of(("collapse", "collapse", "none")),
    )
    weights = through_reshape(
        builder, dims, lambda dims: exact_operand(builder, dims, element, depth=1), kind
    )
    scales, loops = operand(builder, dims[:-1], "f32"), range(len(dims))

    def body(weight, scale, _):
        return [builder.op(f"arith.mulf {_to_f32(builder, weight, weights.element)}, {scale} : f32")]

    inputs = [(weights, loops), (scales, loops[:-1])]
    return generic(builder, loops, (), inputs, [(builder.empty(dims, "f32"), loops)], body)[0]


def _compute(builder, dims, reductions, inputs):
    """A generic over loops of the sizes `dims`, with more inputs than those given and a random body."""
    choose, loops = builder.choose, range(len(dims))
    order = choose.sometimes_shuffled(loops, 25)
    for _ in range(choose.one_of((0, 0, 1, 1, 2)) if inputs else 0):
        inputs = [*inputs, _side_input(builder, dims, inputs[0])]
    inputs = choose.sometimes_shuffled(inputs, 30)
    reads_init = bool(reductions) or choose.chance(12)
    inits = []
    for _ in range(1 + choose.chance(12)):
        access = choose.sometimes_shuffled([loop for loop in loops if loop not in reductions], 22)
        init_dims = [_maybe_flipped(builder, dims[loop]) for loop in access]
        init = accumulator(builder, init_dims, "f32") if reads_init else builder.empty(init_dims, "f32")
        inits.append((init, access))
    indexed = choose.some_of(loops, 70) if not inputs or choose.chance(18) else []
    table = builder.pick(element="f32", max_rank=3) if dims and choose.chance(7) else None
    builder.rounds |= bool(reductions)

    def index(loop):
        return builder.op(f"linalg.index {order.index(loop)} : index")

    def body(*arguments):
        terms = [
            _to_f32(builder, name, each.element) for name, (each, _) in zip(arguments, inputs, strict=False)
        ]
        terms += [index_to_f32(builder, index(loop), 0.125 * (loop + 1)) for loop in indexed]
        if table:
            wrapped = [
                f"arith.remui {index(choose.one_of(loops))}, {builder.size(dim)} : index"
                for dim in table.dims
            ]
            position = ", ".join(builder.op(each) for each in wrapped)
            terms.append(builder.op(f"tensor.extract {table.name}[{position}] : {table.type}"))
        values = [_combine(builder, terms) for _ in inits]
        if not reads_init:
            return values
        return [
            builder.op(f"arith.{choose.one_of(('addf', 'addf', 'maximumf'))} {value}, {old} : f32")
            for value, old in zip(values, arguments[len(inputs) :], strict=True)
        ]

    return generic(builder, order, reductions, inputs, inits, body)[0]


def _maybe_flipped(builder, dim):
    return Dim(dim.size, not dim.dynamic) if builder.dynamic_percent and builder.choose.chance(6) else dim


def _side_input(builder, dims, first):
    choose, loops = builder.choose, range(len(dims))
    kind = choose.one_of(("whole", "whole", "whole", "broadcast", "broadcast", "zero", "scalar", "shared"))
    if kind == "scalar":
        return Scalar(builder.parameter("f32", 0.75), "f32"), []
    if kind == "shared":
        # The same value again, transposed where two of its dims are equally large.
        tensor, access = first
        spare = choose.shuffled(range(tensor.rank))
        order = [spare.pop([tensor.shape[each] for each in spare].index(size)) for size in tensor.shape]
        return tensor, [access[position] for position in order]
    access = choose.sometimes_shuffled(loops if kind == "whole" else choose.some_of(loops, 55), 25)
    operand_dims = [dims[loop] for loop in access]
    if kind == "zero":
        position = choose.between(0, len(access))
        access.insert(position, "0")
        operand_dims.insert(position, builder.dim(choose.one_of((1, 1, 1, 4))))
    return operand(builder, operand_dims, "f32"), access


def index_to_f32(builder, index, weight):
    integer = builder.op(f"arith.index_cast {index} : index to i32")
    value = builder.op(f"arith.sitofp {integer} : i32 to f32")
    return builder.op(f"arith.mulf {value}, {builder.constant(weight, 'f32')} : f32")


def _to_f32(builder, value, element):
    if element == "f32":
        return value
    if element == "f16":
        return builder.op(f"arith.extf {value} : f16 to f32")
    if element.startswith("complex"):
        real, imaginary = (builder.op(f"complex.{part} {value} : {element}") for part in ("re", "im"))
        return builder.op(f"arith.subf {real}, {imaginary} : f32")
    if element == "i1":
        return builder.op(f"arith.uitofp {value} : i1 to f32")
    small = builder.op(f"arith.remsi {value}, {builder.constant(7, element)} : {element}")
    return builder.op(f"arith.sitofp {small} : {element} to f32")


def _combine(builder, terms):
    """Weights differ from term to term, so swapping two of them changes the result."""
    value, *rest = terms or [builder.constant(2.0, "f32")]
    for term in rest or [builder.constant(0.25, "f32")]:
        half = builder.op(f"arith.mulf {value}, {builder.constant(0.5, 'f32')} : f32")
        value = builder.op(f"arith.{builder.choose.one_of(('addf', 'subf'))} {half}, {term} : f32")
    return builder.op(f"math.sin {value} : f32") if builder.choose.chance(12) else value
