"""Softmax, norms, and reductions with every combiner."""

from programs import producers

from groups.builder import FLOATS, INTEGERS
from groups.epilogues import arith, beside, cast, elementwise, scaled, whole
from groups.views import operand
from iree_reshape.kernels.formula.terms import COMBINERS, identity

REDUCTIONS = sorted(COMBINERS - {"max"})


def rows(builder, elements=("f32",) * 5 + FLOATS):
    choose = builder.choose
    dims = [builder.free(1, 2, 5, 18, 33) for _ in range(choose.one_of((1, 1, 2, 0)))]
    dims.append(builder.free(1, 3, 16, 37, 64, 100, 259))
    return operand(builder, choose.sometimes_shuffled(dims, 30), choose.one_of(elements))


def _summed(builder, source):
    last = [source.rank - 1]
    return (builder.choose.some_of(range(source.rank), 50) or last) if builder.choose.chance(45) else last


def reduced(builder, source, summed, combiner="addf", element=lambda value: value, init=None):
    """Pairs the result with the loops that it keeps."""
    kept, type_ = [loop for loop in range(source.rank) if loop not in summed], source.element
    dims = [source.dims[loop] for loop in kept]
    init = init(dims) if init else producers.fill(builder, dims, type_, identity(combiner, type_))

    def body(value, total):
        return [arith(builder, combiner, type_, *builder.choose.shuffled([element(value), total]))]

    return producers.generic(builder, range(source.rank), summed, [whole(source)], [(init, kept)], body)[
        0
    ], kept


def reduction(builder, source=None, combiner=None):
    choose = builder.choose
    combiner = combiner or choose.one_of(
        [x for x in REDUCTIONS if not source or x.endswith("f") == (source.element in FLOATS)]
    )
    source = source or rows(builder, ("f32", "f32", *FLOATS) if combiner.endswith("f") else (*INTEGERS, "i1"))
    if not source.rank or (combiner == "mulf" and builder.rounds):
        return source

    def element(value):
        """Products must neither vanish nor overflow."""
        if combiner == "mulf":
            return arith(
                builder, "copysign", source.element, 1, arith(builder, "addf", source.element, value, 0.5)
            )
        return arith(builder, "ori", source.element, value, 1) if combiner == "muli" else value

    builder.spend(5)
    init = (lambda dims: operand(builder, dims, source.element, 1)) if choose.chance(25) else None
    return reduced(builder, source, _summed(builder, source), combiner, element, init)[0]


def softmax_op(builder, source, position):
    builder.rounds, empty = True, builder.empty(source.dims, source.element)
    text = f"linalg.softmax dimension({position}) ins({source.typed}) outs({empty.typed}) ->"
    return builder.tensor(text, empty.dims, source.element)


def _binary(builder, name, source, other):
    return elementwise(
        builder, [whole(source), other], lambda x, y: arith(builder, name, source.element, x, y)
    )


def _unary(builder, name, source):
    return elementwise(builder, [whole(source)], lambda x: arith(builder, name, source.element, x))


def softmax(builder, source=None):
    """The op, or spelled out, or its logarithm."""
    choose, source = builder.choose, source or rows(builder, ("f32", "f32", "f32", "f16", "bf16"))
    if not source.rank:
        return source
    summed, builder.rounds = _summed(builder, source), True
    if choose.chance(60):
        return softmax_op(builder, source, summed[0])
    shifted = _binary(builder, "subf", source, reduced(builder, source, summed, "maximumf"))
    weights = _unary(builder, "exp", shifted)
    total, kept = reduced(builder, weights, summed)
    if choose.chance(30):
        return _binary(builder, "subf", shifted, (_unary(builder, "log", total), kept))
    return _binary(builder, "divf", weights, (total, kept))


def norm(builder, source=None):
    """A layer norm or an RMS norm. Its mean, or its variance, may be a result too."""
    choose, source = builder.choose, source or rows(builder)
    if not source.rank or source.element not in FLOATS:
        return source
    narrow, summed, builder.rounds = source.element, _summed(builder, source), True
    source = cast(builder, source, "f32") if "f16" in narrow else source
    element = source.element
    if choose.chance(60):
        total, kept = reduced(builder, source, summed)
        source = _binary(builder, "subf", source, (scaled(builder, total, 1 / 64), kept))
    squares, kept = reduced(builder, source, summed, element=lambda x: arith(builder, "mulf", element, x, x))
    factor = elementwise(
        builder,
        [whole(squares)],
        lambda x: arith(builder, "rsqrt", element, arith(builder, "addf", element, x, 0.5)),
    )
    result = _binary(builder, "mulf", source, (factor, kept))
    return cast(builder, _binary(builder, "mulf", result, beside(builder, result)), narrow)
