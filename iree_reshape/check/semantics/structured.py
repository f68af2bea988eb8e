"""linalg.generic and the named ops, which carry the same maps and body.

The body runs on whole chunks of the iteration space. Sums and products of floats accumulate in double
precision and round once, so splitting, merging or permuting their loops almost never changes a bit.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from iree_reshape.check.affine import AffineMap
from iree_reshape.check.elements import Array, Element, show_shape, widen
from iree_reshape.check.failures import Undecidable, Violation
from iree_reshape.check.machine import STRUCTURED, Machine, evaluates
from iree_reshape.check.program import Block, Op
from iree_reshape.check.semantics import loops
from iree_reshape.check.semantics.loops import Chunk
from iree_reshape.check.semantics.scalars import FORMULAS

_SUMS = ("arith.addf", "complex.add")
_ROUNDING = (*_SUMS, "arith.mulf", "complex.mul")
_EXACT = "addi muli andi ori xori maxsi maxui minsi minui maximumf minimumf maxnumf minnumf"
_COMMUTATIVE = {*_ROUNDING, *(f"arith.{name}" for name in _EXACT.split())}


@dataclass
class _Output:
    """One result while it is computed."""

    tensor: Array
    map: AffineMap
    element: Element
    revisiting: set[int]  # The loops along which several points write one element.
    is_read: bool
    combiner: Op | None = None  # Set if the body yields `combiner(old value, term)`.
    product: Op | None = None  # Set if that is a sum, and the term a product.
    terms: tuple[int, ...] = ()  # What the rest of the body must compute for this output.

    @property
    def is_serial(self) -> bool:
        return bool(self.revisiting) and self.combiner is None and (self.is_read or self.map.loops is None)


@evaluates(STRUCTURED)
def _structured(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    if not op.results:
        raise Undecidable(f"unsupported op {op.name} on buffers")
    maps, input_count = op.attributes["indexing_maps"], len(operands) - len(op.results)
    sizes = loops.loop_sizes(maps, operands)
    if 0 in sizes:
        return operands[input_count:]
    outputs = _describe_outputs(machine, op, operands, sizes)
    serial = any(output.is_serial for output in outputs)
    for output, result, yielded in zip(outputs, op.results, op.body.terminator.operands, strict=True):
        rounds = output.combiner.name in _ROUNDING if output.combiner else output.is_read
        if rounds and output.revisiting and output.element.kind != "int":
            machine.order_dependent.add(result)
        if serial:
            output.combiner, output.product, output.terms = None, None, (yielded,)
        elif output.combiner is not None and rounds:
            output.tensor = widen(output.tensor)
    folded = {inner for output in outputs for inner in (output.combiner, output.product)}
    terms = [term for output in outputs for term in output.terms]
    body = Block(op.body.arguments, [inner for inner in op.body.ops if inner not in folded], Op("", terms))
    for chunk in loops.chunks(sizes, _plan_steps(machine, op, sizes, outputs, body, serial)):
        sources = operands[:input_count] + [output.tensor for output in outputs]
        arguments = [loops.read(source, map_, chunk) for source, map_ in zip(sources, maps, strict=True)]
        # Copied because the body may yield one output's old value as another's new one.
        for position, output in enumerate(outputs, input_count):
            if output.is_read and len(outputs) > 1:
                arguments[position] = arguments[position].copy()
        with machine.lanes(loops.LoopIndices(chunk)):
            computed = iter(machine.run_block(body, arguments))
        for output in outputs:
            _store(output, chunk, [next(computed) for _ in output.terms])
    return [output.element.cast(output.tensor) for output in outputs]


def _describe_outputs(machine: Machine, op: Op, operands: list[Array], sizes: list[int]) -> list[_Output]:
    body, input_count = op.body, len(operands) - len(op.results)
    uses = Counter(
        value for top in (*body.ops, body.terminator) for inner in top.walk() for value in inner.operands
    )
    used_once = {
        inner.results[0]: inner for inner in body.ops if inner.results and uses[inner.results[0]] == 1
    }
    outputs = []
    for position, yielded in enumerate(body.terminator.operands, input_count):
        old = body.arguments[position] if position < len(body.arguments) else -1
        tensor, map_ = np.array(operands[position], order="C"), op.attributes["indexing_maps"][position]
        revisiting = _revisiting_loops(map_, tensor, sizes)
        output = _Output(tensor, map_, machine.element(yielded), revisiting, uses[old] > 0, terms=(yielded,))
        combiner = used_once.get(yielded)
        folds = combiner and combiner.name in _COMMUTATIVE and old in combiner.operands and uses[old] == 1
        if combiner and folds and revisiting and not revisiting & map_.inputs:
            term = combiner.operands[1 - combiner.operands.index(old)]
            output.combiner, output.terms = combiner, (term,)
            product = used_once.get(term)
            if combiner.name == "arith.addf" and product and product.name == "arith.mulf":
                output.product, output.terms = product, tuple(product.operands)
        outputs.append(output)
    return outputs


def _revisiting_loops(map_: AffineMap, tensor: Array, sizes: list[int]) -> set[int]:
    dropped = {loop for loop, size in enumerate(sizes) if size > 1 and loop not in map_.inputs}
    if map_.loops is not None:
        return dropped
    space = [range(size if loop in map_.inputs else 1) for loop, size in enumerate(sizes)]
    written = np.zeros(tensor.shape, bool)
    written[loops.addresses(map_, tensor.shape, space)] = True
    if written.sum() == math.prod(map(len, space)):
        return dropped
    return dropped | (map_.inputs - {result.loop for result in map_.results})


def _plan_steps(
    machine: Machine, op: Op, sizes: list[int], outputs: list[_Output], body: Block, serial: bool
) -> list[int]:
    points, every_loop = math.prod(sizes), range(len(sizes))
    if serial:
        stepped = set().union(*(output.revisiting for output in outputs))
        sizes = [1 if loop in stepped else size for loop, size in enumerate(sizes)]
    elif all(output.product for output in outputs) and all(_is_unary(inner) for inner in body.ops):
        # Only operands are ever laid out, never the whole space.
        machine.charge(points // loops.PRODUCTS_PER_WORK)
        return loops.chunk_steps(sizes, [map_.inputs for map_ in op.attributes["indexing_maps"]])
    machine.charge(points * max(1, len(op.body.ops)))
    return loops.chunk_steps(sizes, [every_loop])


def _is_unary(op: Op) -> bool:
    return len(op.operands) <= 1 and not op.regions


def _store(output: _Output, chunk: Chunk, terms: list[Array]) -> None:
    if output.combiner is None:
        loops.write(output.tensor, output.map, chunk, terms[0])
        return
    name, axes = output.combiner.name, tuple(sorted(output.revisiting))
    # A term that does not vary along a reduced loop still counts once for each of its points.
    reduced_shape = [len(span) if loop in axes else 1 for loop, span in enumerate(chunk)]
    shape = np.broadcast_shapes(*(term.shape for term in terms), tuple(reduced_shape))
    old = loops.read(output.tensor, output.map, chunk)
    if output.product is not None:
        left, right = (term if term.ndim else term.reshape([1] * len(chunk)) for term in terms)
        repeats = math.prod(shape) // math.prod(np.broadcast_shapes(left.shape, right.shape))
        new = old + loops.contract(left, right, axes) * repeats
    elif name in _SUMS:
        new = old + np.broadcast_to(terms[0], shape).astype(old.dtype).sum(axes, keepdims=True)
    else:
        values = np.broadcast_to(terms[0], shape).astype(old.dtype)
        for axis in axes:
            values = _fold(name, output.element, values, axis)
        new = FORMULAS[name](output.element, old, values)
    loops.write(output.tensor, output.map, chunk, new if name in _ROUNDING else output.element.cast(new))


def _fold(name: str, element: Element, values: Array, axis: int) -> Array:
    """Combines the halves of `axis` until one entry is left."""
    while (size := values.shape[axis]) > 1:
        first, second, odd = np.split(values, [size // 2, size // 2 * 2], axis)
        combined = FORMULAS[name](element, first, second)
        values = np.concatenate([combined if name in _ROUNDING else element.cast(combined), odd], axis)
    return values


@evaluates("linalg.index", "iree_linalg_ext.index")
def _index(machine: Machine, op: Op, _: list[Any]) -> list[Array]:
    indices, loop = machine.loop_indices or (), op.attributes["dim"]
    if loop >= len(indices) or indices[loop] is None:
        raise Violation(f"loop d{loop} has no index here")
    return [indices[loop]]


def softmax(scores: Array, axes: tuple[int, ...]) -> Array:
    weights = np.exp(widen(scores - scores.max(axes, keepdims=True, initial=-np.inf)))
    return weights / weights.sum(axes, keepdims=True)


@evaluates("linalg.softmax")
def _softmax(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    source, destination = operands
    if source.shape != destination.shape:
        raise Violation(
            f"the input is {show_shape(source.shape)}, the output {show_shape(destination.shape)}"
        )
    machine.order_dependent.update(op.results)
    return [machine.element(op.results[0]).cast(softmax(widen(source), (op.attributes["dimension"],)))]
