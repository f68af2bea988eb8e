"""iree_linalg_ext.sort, topk and scan, which work along one dim."""

from random import Random

import numpy as np

from iree_reshape.mlir.bindings import iree_version
from programs.operands import accumulator, literal
from programs.producers import add_scalars, fill
from programs.values import Dim, commas, operand_list


def sort(builder):
    """Sorts the newest tensor, by itself or by keys."""
    source = builder.pick(element="f32", min_rank=1)
    inputs = [_distinct(builder, source.dims), source] if builder.choose.chance(40) else [source]
    inits = inputs if builder.choose.chance(30) else [builder.empty(x.dims, x.element) for x in inputs]
    head = f"sort dimension({_position(builder, source)})"
    return emit(builder, head, inputs, inits, _comparator(builder, inputs, "gt", "lt"))[-1]


def topk(builder):
    """The indices are used only if the values are distinct: rounding could otherwise change them."""
    choose, source = builder.choose, builder.pick(element="f32", min_rank=1)
    is_distinct, position = choose.chance(50), _position(builder, source)
    inputs = [_distinct(builder, source.dims) if is_distinct else source]
    if choose.chance(30):
        inputs.append(_distinct(builder, source.dims))
    dims = list(source.dims)
    dims[position] = Dim(choose.between(1, min(4, dims[position].size)))
    with builder.unoffered():
        inits = [fill(builder, dims, inputs[0].element, -(2**30)), fill(builder, dims, "i32", 0)]
        results = emit(
            builder, f"topk dimension({position})", inputs, inits, _comparator(builder, inputs[:1], "gt")
        )
    return [builder.offer(each.name, dims, each.element) for each in results[: 1 + is_distinct]][-1]


def scan(builder):
    choose, source = builder.choose, builder.pick(element="f32", min_rank=1)
    position, left, right = _position(builder, source), builder.name(), builder.name()
    total = accumulator(builder, [*source.dims[:position], *source.dims[position + 1 :]], "f32")
    with builder.region() as body:
        builder.line(f"iree_linalg_ext.yield {add_scalars(builder, left, right, 'f32')} : f32")
    builder.rounds = True
    head = f"scan dimension({position}) inclusive({choose.one_of(('true', 'false'))})"
    inits, block = [builder.empty(source.dims, "f32"), total], f"^bb0({left}: f32, {right}: f32):\n{body[0]}"
    with builder.unoffered():
        sums, total = emit(builder, head, [source], inits, block)
    if source.shape[position] > 1 and choose.chance(30):
        builder.offer(total.name, total.dims, "f32")
    return builder.offer(sums.name, sums.dims, "f32")


def _position(builder, source):
    return builder.choose.one_of(range(source.rank)[::-1])


def _distinct(builder, dims):
    values = np.arange(np.prod([dim.size for dim in dims]))
    Random(builder.choose.between(0, 999)).shuffle(values)
    return literal(builder, dims, "i32", values)


def _comparator(builder, inputs, *predicates):
    """A block with two arguments for each input. It compares those of the first."""
    arguments = [(builder.name(), each.element) for each in inputs for _ in range(2)]
    (left, element), (right, _), *_ = arguments
    compare = ("arith.cmpf o" if element == "f32" else "arith.cmpi s") + builder.choose.one_of(predicates)
    with builder.region() as body:
        builder.line(f"iree_linalg_ext.yield {builder.op(f'{compare}, {left}, {right} : {element}')} : i1")
    return f"^bb0({commas(f'{name}: {element}' for name, element in arguments)}):\n{body[0]}"


def emit(builder, head, inputs, inits, block):
    operands, types = (
        f"ins({operand_list(inputs)}) outs({operand_list(inits)})",
        commas(x.type for x in inits),
    )
    if head.startswith("sort") and iree_version() < "3.14":  # It sorted in place.
        operands = f"outs({operand_list(inputs)})"
    return builder.results(f"iree_linalg_ext.{head} {operands} {{\n{block}\n}} -> {types}", inits)
