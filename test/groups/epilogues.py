"""Elementwise ops after a kernel's root."""

from programs import producers

from groups.builder import FLOATS, INTEGERS
from groups.views import operand
from iree_reshape.kernels.formula.terms import BITS
from iree_reshape.kernels.grouping.bodies import OPS

_UNARY = (
    "negf absf absi atan ceil cos erf exp exp2 expm1 floor log log1p log2 round roundeven rsqrt sin sqrt tanh"
)
_FLOAT_PREDICATES = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"
_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
# The types that each conversion goes from and to.
_CONVERSIONS = {
    "extf": (("f16", "bf16"), ("f32", "f64")),
    "truncf": (("f32", "f64"), ("f16", "bf16")),
    **dict.fromkeys(("sitofp", "uitofp"), (("i1", *INTEGERS), ("f32", "f64", "bf16"))),
    **dict.fromkeys(("fptosi", "fptoui"), (FLOATS, INTEGERS)),
    **dict.fromkeys(("extsi", "extui"), (("i1", "i8", "i16"), ("i32", "i64"))),
    "trunci": (("i32", "i64"), ("i1", "i8", "i16")),
}
# IREE's CPU back end has these for f32 and narrower floats only.
_TRANSCENDENTAL = "atan cos erf exp exp2 expm1 log log1p log2 powf sin tanh round roundeven floor ceil"
FUNCTIONS = (*OPS, "fpowi", "index")


def elementwise(builder, inputs, body, element=None, may_shuffle=True):
    """`inputs` pair a tensor with its loops, and the first has them all. `body` gives the result's name."""
    first = inputs[0][0]
    loops, empty = range(first.rank), builder.empty(first.dims, element or first.element)
    order = builder.choose.sometimes_shuffled(loops, 10 * may_shuffle)
    return producers.generic(builder, order, (), inputs, [(empty, loops)], lambda *x: [body(*x[:-1])])[0]


def whole(tensor):
    return tensor, range(tensor.rank)


def beside(builder, source, element=None):
    """Another operand for an op on `source`: a bias, a residual, or anything between."""
    loops = builder.choose.some_of(range(source.rank), builder.choose.one_of((30, 100)))
    return operand(builder, [source.dims[loop] for loop in loops], element or source.element, 1), loops


def arith(builder, name, element, *operands):
    """Numbers among `operands` become constants."""
    names = [x if isinstance(x, str) else builder.number(element, x).name for x in operands]
    return builder.op(f"{OPS[name]} {', '.join(names)} : {element}")


def converted(builder, value, source, goal, name=None):
    """A float is first clamped to what every integer holds."""
    if source == goal:
        return value
    if source in FLOATS and goal not in FLOATS:
        value = arith(builder, "maxnumf", source, value, 0 if name == "fptoui" else -100)
        value, name = arith(builder, "minnumf", source, value, 100), name or "fptosi"
        if goal == "i1":
            return converted(builder, converted(builder, value, source, "i32"), "i32", goal)
    elif source in FLOATS and BITS[source] == BITS[goal]:
        return converted(builder, converted(builder, value, source, "f32"), "f32", goal)
    widens = source == "i1" or BITS[source] < BITS[goal]
    pair = (
        ("truncf", "extf") if source in FLOATS else ("sitofp",) * 2 if goal in FLOATS else ("trunci", "extsi")
    )
    return builder.op(f"arith.{name or pair[widens]} {value} : {source} to {goal}")


def cast(builder, source, element):
    if source.element == element:
        return source
    return elementwise(
        builder, [whole(source)], lambda x: converted(builder, x, source.element, element), element
    )


def scaled(builder, source, factor):
    return elementwise(builder, [whole(source)], lambda x: arith(builder, "mulf", source.element, x, factor))


def layer(builder, source):
    """An op that does not magnify the last bits of its input, so any other may follow."""
    choose, element = builder.choose, source.element
    names = ("addf", "addf", "subf", "mulf", "maximumf", "minnumf", "tanh", "erf", "absf", "scalar")
    name = choose.one_of(names if element in FLOATS else ("addi", "muli", "xori", "maxsi", "minui"))
    name = "addf" if element == "f64" and name in _TRANSCENDENTAL.split() else name
    builder.spend(24 if name in ("tanh", "erf") or "f16" in element else 4 if name == "mulf" else 1)
    if name == "scalar":
        scalar = builder.parameter("f32", 0.5)
        return elementwise(
            builder,
            [whole(source)],
            lambda x: arith(builder, "addf", element, x, converted(builder, scalar, "f32", element)),
        )
    inputs = [whole(source)] + ([] if name in _UNARY.split() else [beside(builder, source)])
    return elementwise(builder, inputs, lambda *values: arith(builder, name, element, *values))


def function(builder, source, name):
    """The op `name` of `FUNCTIONS`, on exact values. Nothing should compute on with its result."""
    choose = builder.choose
    if name in _CONVERSIONS:
        element, result = map(choose.one_of, _CONVERSIONS[name])
    else:
        kinds = INTEGERS if name.endswith("i") and name != "fpowi" else FLOATS
        kinds = kinds[:-1] if name in _TRANSCENDENTAL.split() else kinds
        element = source.element if source.element in kinds else kinds[0]
        result = "i1" if name.startswith("cmp") else element

    def body(value, other):
        value = converted(builder, value, source.element, element)
        if name in _CONVERSIONS:
            return converted(builder, value, element, result, name)
        if name.startswith("cmp"):
            predicate = choose.one_of((_FLOAT_PREDICATES if name == "cmpf" else _INTEGER_PREDICATES).split())
            return builder.op(f"arith.{name} {predicate}, {value}, {other} : {element}")
        if name == "select":
            return arith(builder, name, element, other, value, 2)
        if name == "fpowi":
            return builder.op(
                f"math.fpowi {value}, {builder.number('i64', choose.between(1, 4)).name} : {element}, i64"
            )
        if name == "index":
            for loop in choose.some_of(range(source.rank), 60):
                index = builder.op(
                    f"arith.index_cast {builder.op(f'linalg.index {loop} : index')} : index to i32"
                )
                value = arith(builder, "addf", element, value, converted(builder, index, "i32", element))
            return value
        if name == "powf":  # IREE's is right only for a positive, finite base.
            value = arith(builder, "minnumf", element, arith(builder, "maxnumf", element, value, 1.25), 4)
        if name.startswith(("sh", "div", "rem")) and name != "divf":
            other = choose.between(1, 7)
        return arith(builder, name, element, value, *[other] * (name not in _UNARY.split()))

    inputs = [whole(source), beside(builder, source, "i1" if name == "select" else element)]
    return elementwise(builder, inputs, body, result)
