"""scf.if and scf.for, with reshapes inside them."""

from programs.generics import elementwise
from programs.named import transpose
from programs.producers import negate
from programs.reshapes import collapse, expand, random_collapse, random_expand, reshape_to
from programs.values import Dim


def conditional(builder):
    source = builder.pick(element="f32", max_rank=4)
    flag = builder.parameter("index", builder.choose.between(0, 1))
    condition = builder.op(f"arith.cmpi eq, {flag}, {builder.index(0)} : index")
    return _if(builder, condition, source, _round_trip(builder, source), _round_trip(builder, source))


def guarded_expand(builder):
    """An expand that runs only if its size divides, so moving it out of its branch is an error."""
    choose = builder.choose
    size, factor = choose.one_of((6, 5, 7, 8)), choose.between(2, 4)
    source = negate(builder, builder.argument([Dim(size, True), builder.new_dim()], "f32"))
    remainder = builder.op(f"arith.remui {builder.size(source.dims[0])}, {builder.index(factor)} : index")
    divides = builder.op(f"arith.cmpi eq, {remainder}, {builder.index(0)} : index")
    with builder.region() as then:
        expanded = expand(builder, source, [[Dim(size // factor, True), Dim(factor)], [source.dims[1]]])
        builder.line(f"scf.yield {collapse(builder, negate(builder, expanded), [[0, 1], [2]]).typed}")
    otherwise = builder.argument(source.dims, "f32")
    return _if(builder, divides, source, then[0], f"  scf.yield {otherwise.typed}")


def loop(builder):
    start = builder.pick(element="f32", max_rank=4)
    return carry(builder, start, builder.choose.one_of((2, 1, 0)), lambda value: _round_trip(builder, value))


def carry(builder, start, trips, make_body):
    """An scf.for. `make_body` maps the carried tensor to the text of the loop's block."""
    trips, carried = builder.opaque_index(trips), builder.name()
    with builder.unoffered():
        body = make_body(builder.offer(carried, start.dims, start.element))
    text = (
        f"scf.for {builder.name()} = {builder.index(0)} to {trips} step {builder.index(1)}"
        f" iter_args({carried} = {start.name}) -> ({start.type}) {{\n{body}\n}}"
    )
    return builder.results(text, [start])[0]


def _if(builder, condition, like, then, otherwise):
    text = f"scf.if {condition} -> ({like.type}) {{\n{then}\n}} else {{\n{otherwise}\n}}"
    return builder.results(text, [like])[0]


def _round_trip(builder, source):
    """The text of a block that works on `source`, and yields a value of its type."""
    with builder.region() as text:
        value = source
        for _ in range(builder.choose.between(1, 4)):
            step = builder.choose.one_of(
                (elementwise, random_expand, elementwise, random_collapse, transpose)
            )
            value = step(builder, value)
        builder.line(f"scf.yield {reshape_to(builder, value, source.dims).typed}")
    return text[0]
