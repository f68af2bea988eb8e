"""For each op, the sizes of its results and what it demands of its operands' sizes.

These rules only guide the search for arguments. A missing rule costs retries, never a wrong verdict,
because the reference still has to accept whatever is found.
"""

import functools
import math
import operator
from typing import Any

import numpy as np

from iree_reshape.check.attributes import parse_assumptions
from iree_reshape.check.elements import fill_in
from iree_reshape.check.machine import STRUCTURED
from iree_reshape.check.program import CALLS, Op
from iree_reshape.check.semantics import runtime, scalars, tensors
from iree_reshape.check.sizes.terms import OPAQUE, Size, apply
from iree_reshape.check.sizes.tracer import ANY_OTHER_OP, MAX_TRACKED_ELEMENTS, Shape, Tracer, size_rule

_MAX_CALL_DEPTH = 8


@size_rule(ANY_OTHER_OP)
def _elementwise(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    shapes = [operand for operand in operands if isinstance(operand, Shape)]
    if not op.name.startswith(("arith.", "math.", "complex.", "tensor.bitcast")):
        return []
    if shapes:
        for shape in shapes[1:]:
            tracer.same_shape(shapes[0], shape)
        return [shapes[0] if "index_cast" in op.name else tuple(shapes[0])]
    name = op.name.removeprefix("arith.")
    if name in ("index_cast", "index_castui", "extsi", "extui", "trunci"):
        return operands
    if name == "cmpi":
        return [apply(scalars.INTEGER_PREDICATES[op.attributes["predicate"]], *operands)]
    if "div" in name or "rem" in name:
        tracer.conditions.append(apply(operator.ne, operands[1], 0))
    others = {"andi": np.bitwise_and, "ori": np.bitwise_or, "xori": np.bitwise_xor, "select": np.where}
    function = scalars.INTEGER_FUNCTIONS.get(name, others.get(name))
    return [apply(function, *operands)] if function else []


@size_rule("arith.constant")
def _constant(tracer: Tracer, op: Op, _: list[Any]) -> list[Any]:
    type_, value = tracer.types[op.results[0]], op.attributes["value"]
    if not type_.holds("int") or not isinstance(value, np.ndarray) or value.size > MAX_TRACKED_ELEMENTS:
        return []
    return [int(value) if type_.shape is None else Shape(value.shape).holding(list(map(int, value.flat)))]


@size_rule("affine.apply", "affine.min", "affine.max")
def _affine(_: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    choose = functools.partial(apply, np.minimum if op.name == "affine.min" else np.maximum)
    try:
        return [functools.reduce(choose, op.attributes["map"].evaluate(operands))]
    except ZeroDivisionError:
        return []


@size_rule("affine.delinearize_index")
def _delinearize(_: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    return [] if 0 in operands[1:] else scalars.delinearize(op, operands)


@size_rule("affine.linearize_index")
def _linearize(_: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    return [scalars.linearize(op, operands)]


@size_rule("cf.assert")
def _assert(tracer: Tracer, _: Op, operands: list[Any]) -> list[Any]:
    tracer.conditions.append(operands[0])
    return []


@size_rule("util.assume.int")
def _assume(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    for size, alternatives in zip(operands, parse_assumptions(op.attributes["assumptions"]), strict=True):
        holds = int(not alternatives)
        for bounds in alternatives:
            above = apply(operator.le, min(bounds.get("umin", 0), 2**62), size)
            below = apply(operator.le, size, min(bounds.get("umax", 2**62), 2**62))
            holds = holds + above * below * apply(operator.eq, size % min(bounds.get("udiv") or 1, 2**62), 0)
        tracer.conditions.append(holds)
    return operands


@size_rule(*CALLS)
def _call(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    callee = tracer.program.functions.get(op.attributes["callee"])
    if callee is None or tracer.depth == _MAX_CALL_DEPTH:
        return []
    outer, tracer.values, tracer.depth = tracer.values, {}, tracer.depth + 1
    results = tracer.trace(callee.body, operands)
    tracer.values, tracer.depth = outer, tracer.depth - 1
    return [] if callee.body.terminator.successors else results


@size_rule("flow.dispatch.region", "scf.execute_region")
def _region(tracer: Tracer, op: Op, _: list[Any]) -> list[Any]:
    results = tracer.trace(op.body, [])
    return [] if op.body.terminator.successors else results


@size_rule("scf.if")
def _if(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    def merge(first: Any, second: Any) -> Any:
        if isinstance(first, tuple) and isinstance(second, tuple):
            return tuple(map(merge, first, second))
        if isinstance(first, tuple) or isinstance(second, tuple):
            return OPAQUE
        if OPAQUE in (first, second):
            return second if first is OPAQUE else first
        return first if first == second else apply(np.where, operands[0], first, second)

    branches = [tracer.trace_guarded(region[0], []) for region in op.regions if region]
    return list(map(merge, branches[0], branches[-1]))


@size_rule("scf.for")
def _for(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    start, stop, step, *initial = operands
    tracer.at_most(1, step)
    carried = [Shape(value) if isinstance(value, Shape) else OPAQUE for value in initial]
    for position in (start, start + apply(np.floor_divide, stop - start - 1, step) * step):
        tracer.trace_guarded(op.body, [position, *carried])
    return carried


@size_rule(*runtime.IDENTITIES, "hal.tensor.alias")
def _identity(_: Tracer, __: Op, operands: list[Any]) -> list[Any]:
    return operands


@size_rule(*runtime.SHAPE_CARRIERS, "hal.tensor.export")
def _carry_shape(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    tracer.same_shape(operands[0], tracer.types[op.operands[0]].shape_with(operands[1:]))
    return operands


@size_rule("hal.tensor.import")
def _import(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    shape = Shape(tracer.types[op.results[0]].shape_with(operands[1:]))
    if isinstance(operands[0], Shape):
        tracer.same_shape(operands[0], op.attributes["target_encoding"].shape_with(operands[1:]))
    return [shape]


@size_rule("tensor.dim", "hal.buffer_view.dim")
def _dim(_: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    shape, dim = operands[0], op.attributes.get("index", operands[-1])
    return [shape[dim]] if isinstance(shape, Shape) and dim in range(len(shape)) else []


@size_rule("tensor.empty", "tensor.generate", "tensor.splat", "flow.tensor.empty", "flow.tensor.splat")
def _create(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    return [tracer.types[op.results[0]].shape_with(operands[1:] if "splat" in op.name else operands)]


@size_rule(*runtime.RESHAPES)
def _flow_reshape(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    source, target = tracer.types[op.operands[0]], tracer.types[op.results[0]]
    (shape,), source_dims, result_dims = op.segments(operands)
    tracer.same_shape(shape, source.shape_with(source_dims))
    result, common = target.shape_with(result_dims), math.gcd(source.stored.bits, target.stored.bits)
    tracer.equal(
        math.prod(shape) * (source.stored.bits // common),
        math.prod(result) * (target.stored.bits // common),
    )
    return [result]


@size_rule("tensor.collapse_shape")
def _collapse(_: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    return [tuple(math.prod(operands[0][dim] for dim in group) for group in op.attributes["reassociation"])]


@size_rule("tensor.expand_shape")
def _expand(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    shape = fill_in(op.attributes["static_output_shape"], operands[1:])
    tracer.same_shape(operands[0], _collapse(tracer, op, [shape])[0])
    return [shape]


@size_rule("tensor.reshape")
def _reshape(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    shape = tracer.refine(tuple(operands[1].elements), tracer.types[op.results[0]])
    tracer.equal(math.prod(operands[0]), math.prod(shape))
    return [shape]


@size_rule("tensor.from_elements")
def _from_elements(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    return [Shape(tracer.types[op.results[0]].shape_with(())).holding(operands)]


@size_rule("tensor.extract")
def _extract(tracer: Tracer, _: Op, operands: list[Any]) -> list[Any]:
    shape, *point = operands
    tracer.inside(shape, point, [1] * len(point), [1] * len(point))
    position = point[0] if point else 0
    return [shape.elements[position]] if len(point) <= 1 and position in range(len(shape.elements)) else []


@size_rule("tensor.insert")
def _insert(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    _extract(tracer, op, operands[1:])
    return [tuple(operands[1])]


@size_rule("tensor.extract_slice", "tensor.insert_slice")
def _slice(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    inserts = op.name == "tensor.insert_slice"
    offsets, sizes, strides = tensors.slice_parameters(op, operands)
    tracer.inside(operands[inserts], offsets, sizes, strides)
    part = tracer.types[op.operands[0] if inserts else op.results[0]]
    shape = tuple(sizes[dim] for dim in tensors.kept_dims(op.attributes["static_sizes"], part.shape or ()))
    if inserts:
        tracer.same_shape(operands[0], shape)
    return [tuple(operands[1]) if inserts else shape]


@size_rule("flow.tensor.slice")
def _flow_slice(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    (source,), source_dims, starts, lengths, result_dims = op.segments(operands)
    tracer.same_shape(source, tracer.types[op.operands[0]].shape_with(source_dims))
    tracer.same_shape(lengths, tracer.types[op.results[0]].shape_with(result_dims))
    tracer.inside(source, starts, lengths, [1] * len(starts))
    return [tuple(lengths)]


@size_rule("flow.tensor.update")
def _flow_update(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    (target,), target_dims, starts, (update,), update_dims = op.segments(operands)
    tracer.same_shape(target, tracer.types[op.operands[0]].shape_with(target_dims))
    tracer.same_shape(update, tracer.types[op.segments(op.operands)[3][0]].shape_with(update_dims))
    tracer.inside(target, starts, update, [1] * len(starts))
    return [tuple(target)]


@size_rule("tensor.pad")
def _pad(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    low, high = tensors.padding(op, operands)
    for amount in low + high:
        tracer.at_most(0, amount)
    return [tuple(size + before + after for size, before, after in zip(operands[0], low, high, strict=True))]


@size_rule("tensor.concat")
def _concat(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    dim, first = op.attributes["dim"], operands[0]
    for shape in operands[1:]:
        tracer.same_shape(first[:dim] + first[dim + 1 :], shape[:dim] + shape[dim + 1 :])
    return [(*first[:dim], sum(shape[dim] for shape in operands), *first[dim + 1 :])]


@size_rule("linalg.softmax", "iree_linalg_ext.sort")
def _one_shape(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    for shape in operands[1:]:
        tracer.same_shape(operands[0], shape)
    return [tuple(operands[0])] * len(op.results)


@size_rule("linalg.pack", "linalg.unpack")
def _pack(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    plain, packed = operands[:2] if op.name == "linalg.pack" else operands[1::-1]
    tracer.same_shape(packed[len(plain) :], tensors.tile_sizes(op, operands))
    tiles = dict(zip(op.attributes["inner_dims_pos"], packed[len(plain) :], strict=True))
    for tile in tiles.values():
        tracer.at_most(1, tile)
    for count, dim in zip(packed, op.attributes.get("outer_dims_perm") or range(len(plain)), strict=False):
        tracer.equal(count, apply(scalars.ceiling_divide, plain[dim], tiles.get(dim, 1)))
        if op.name == "linalg.pack" and not op.segments(operands)[2]:
            tracer.equal(count * tiles.get(dim, 1), plain[dim])
    return [tuple(operands[1])]


@size_rule("iree_linalg_ext.scan")
def _scan(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    (source, output, accumulator), dim = operands, op.attributes["dimension"]
    tracer.same_shape(source, output)
    tracer.same_shape(source[:dim] + source[dim + 1 :], accumulator)
    return [tuple(output), tuple(accumulator)]


@size_rule("iree_linalg_ext.topk")
def _topk(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    (source, *given_indices, best, best_indices), dim = operands, op.attributes["dimension"]
    for indices in given_indices:
        tracer.same_shape(source, indices)
    tracer.same_shape(best, best_indices)
    tracer.same_shape(source[:dim] + source[dim + 1 :], best[:dim] + best[dim + 1 :])
    tracer.system.preferred.append(apply(operator.lt, best[dim], source[dim]))
    return [tuple(best), tuple(best)]


@size_rule("iree_linalg_ext.map_store")
def _map_store(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    source, destination = operands
    for point in ([0] * len(source), [size - 1 for size in source]):  # These usually write furthest.
        *indices, enabled = tracer.trace(op.body, point)
        for index, size in zip(indices, destination, strict=True):
            inside = apply(operator.le, 0, index) * apply(operator.lt, index, size)
            tracer.conditions.append(inside + apply(operator.eq, enabled, 0))
    return [tuple(destination)]


@size_rule(STRUCTURED, "iree_linalg_ext.attention", "iree_linalg_ext.online_attention")
def _loop_nest(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    maps = op.attributes["indexing_maps"]
    accesses = [
        (result, size)
        for map_, shape in zip(maps, operands, strict=True)
        if isinstance(shape, Shape)
        for result, size in zip(map_.results, shape, strict=True)
    ]
    sizes: dict[int, Size] = {}
    for result, size in accesses:
        if result.loop is not None and size is not OPAQUE:
            tracer.equal(sizes.setdefault(result.loop, size), size)
    last = [sizes.get(loop, OPAQUE) - 1 for loop in range(maps[0].input_count)]
    for result, size in accesses:
        if result.loop is None:
            tracer.at_most(result.evaluate(last) + 1, size)
    if any(inner.name == "tensor.extract" for inner in op.body.ops):
        # The last point usually reads furthest, which bounds the sizes of what the body extracts from.
        indices = [inner for inner in op.body.ops if inner.name == "linalg.index"]
        tracer.values.update({inner.results[0]: last[inner.attributes["dim"]] for inner in indices})
        tracer.trace(op.body, [])
    return [tuple(shape) for shape in operands[len(operands) - len(op.results) :]]


@size_rule("iree_linalg_ext.scatter", "iree_linalg_ext.gather")
def _indexed(tracer: Tracer, op: Op, operands: list[Any]) -> list[Any]:
    scatters, depth = op.name.endswith("scatter"), len(op.attributes["dimension_map"])
    table, slices = (operands[-1], operands[0]) if scatters else (operands[0], operands[-1])
    batch_rank = len(slices) - (len(table) - depth)
    for part, whole in zip(slices[batch_rank:], table[depth:], strict=True):
        tracer.at_most(part, whole)
        tracer.system.slices.append((part, whole))
    tracer.same_shape(operands[1], (*slices[:batch_rank], depth))
    for mask in operands[2:-1]:
        tracer.same_shape(mask, slices[:batch_rank])
    if scatters and op.attributes.get("unique_indices", True):
        fits = apply(operator.le, math.prod(slices[:batch_rank]), math.prod(table[:depth]))
        (tracer.system.preferred if operands[2:-1] else tracer.conditions).append(fits)
    return [tuple(operands[-1])]
