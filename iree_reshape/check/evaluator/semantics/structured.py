"""linalg.generic and the named ops, which carry the same maps and body.

The body runs on whole chunks of the iteration space. Only a recurrence that `reductions` does not
recognize is stepped through, and even then all parallel loops run at once.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from iree_reshape.check.evaluator.machine import STRUCTURED, Machine, evaluates, require_small
from iree_reshape.check.evaluator.rounding import squared
from iree_reshape.check.evaluator.semantics import loops, reductions
from iree_reshape.check.evaluator.semantics.loops import Chunk
from iree_reshape.check.evaluator.semantics.reductions import BodyUses, Fold, Reduced
from iree_reshape.check.failures import Undecidable, Violation
from iree_reshape.check.snapshot.elements import Array, show_shape, widen
from iree_reshape.check.snapshot.program import Block, Op


@evaluates(STRUCTURED)
def _structured(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    if not op.results:
        raise Undecidable(f"unsupported op {op.name} on buffers")
    sizes = loops.loop_sizes(op.attributes["indexing_maps"], operands)
    if 0 in sizes:
        return operands[-len(op.results) :]
    nest = _Nest(machine, op, operands, sizes)
    nest.require_parallel_loops_independent()
    folds = [reductions.match_fold(nest.uses, output) for output in nest.outputs]
    rounding = [
        output
        for output, fold in zip(nest.outputs, folds, strict=True)
        if output.accumulates_floats and (fold is None or fold.rounds)
    ]
    for output in rounding if machine.rounding.pattern else ():
        output.squares = np.array(squared(output.tensor))
    folds = [fold if output.revisiting else None for output, fold in zip(nest.outputs, folds, strict=True)]
    if all(fold or not output.recurs for output, fold in zip(nest.outputs, folds, strict=True)):
        nest.run_folds(folds)
    elif argmax := reductions.match_argmax(nest.uses, nest.outputs):
        nest.run_argmax(argmax)
        rounding = []
    else:
        nest.run_steps()
    return [
        output.element.cast(nest.rounded(result, output) if output in rounding else output.tensor)
        for result, output in zip(op.results, nest.outputs, strict=True)
    ]


class _Nest:
    def __init__(self, machine: Machine, op: Op, operands: list[Array], sizes: list[int]) -> None:
        self.machine, self.op, self.sizes = machine, op, sizes
        self.maps, self.uses = op.attributes["indexing_maps"], BodyUses(op.body)
        self.inputs = operands[: -len(op.results)]
        self.outputs = []
        for position, yielded in enumerate(op.body.terminator.operands, len(self.inputs)):
            tensor, map_ = np.array(operands[position], order="C"), self.maps[position]
            old = op.body.arguments[position] if position < len(op.body.arguments) else None
            revisiting = loops.revisiting_loops(map_, tensor.shape, sizes)
            read = old if self.uses.users.get(old) else None
            self.outputs.append(Reduced(tensor, map_, machine.element(yielded), revisiting, read, yielded))
        self.reduced = set().union(*(output.revisiting for output in self.outputs))

    def require_parallel_loops_independent(self) -> None:
        """The evaluator needs only the maps, but a compiler may reorder any loop that is called parallel."""
        kinds = re.findall("parallel|reduction", str(self.op.attributes.get("iterator_types", "")))
        for number, output in enumerate(self.outputs):
            for loop, kind in enumerate(kinds):
                if kind == "parallel" and output.is_plain_reduction and loop in output.revisiting:
                    raise Violation(f"loop d{loop} is declared parallel, but result {number} reduces over it")

    def run_folds(self, folds: list[Fold | None]) -> None:
        """Each output is either written outright, or folded from terms that don't depend on it."""
        wanted: list[int] = []
        for output, fold in zip(self.outputs, folds, strict=True):
            wanted += fold.inputs if fold else [output.yielded]
            if fold and fold.rounds:
                output.tensor = widen(output.tensor)
        body = self.uses.without({inner for fold in folds if fold for inner in fold.ops}, wanted)
        if all(fold and fold.is_contraction for fold in folds) and all(map(_is_unary, body.ops)):
            # A matrix product needs memory for its operands only, not for every iteration.
            self.machine.charge(math.prod(self.sizes) // loops.PRODUCTS_PER_WORK)
            steps = loops.chunk_steps(self.sizes, [map_.inputs for map_ in self.maps])
        else:
            steps = self._plan(self.sizes)
        for chunk in loops.chunks(self.sizes, steps):
            values = self._run(body, chunk, self._arguments(chunk))
            for output, fold in zip(self.outputs, folds, strict=True):
                output.write(chunk, fold.apply(output, chunk, values) if fold else values[output.yielded])
                if fold and output.squares is not None:
                    fold.add_squares(output, chunk, values)

    def run_argmax(self, argmax: reductions.Argmax) -> None:
        require_small([self.sizes[loop] for loop in self.reduced])
        for chunk in loops.chunks(self.sizes, self._plan(self.sizes, whole=sorted(self.reduced))):
            arguments = self._arguments(chunk)
            terms = self._run(argmax.term_body, chunk, arguments)
            arguments[len(self.inputs) + self.outputs.index(argmax.extreme)] = argmax.scan(chunk, terms)
            argmax.select(chunk, self._run(argmax.select_body, chunk, arguments))

    def run_steps(self) -> None:
        parallel_sizes = [1 if loop in self.reduced else size for loop, size in enumerate(self.sizes)]
        for chunk in loops.chunks(self.sizes, self._plan(parallel_sizes)):
            values = self._run(self.op.body, chunk, self._arguments(chunk))
            for output in self.outputs:
                output.write(chunk, values[output.yielded])
                if output.squares is not None:  # The terms are unknown, so the largest partial result counts.
                    largest = np.fmax(
                        loops.read(output.squares, output.map, chunk), squared(output.read(chunk))
                    )
                    loops.write(output.squares, output.map, chunk, largest)

    def rounded(self, result: int, output: Reduced) -> Array:
        return self.machine.rounding.reduced([result], output.element, output.tensor, lambda: output.squares)

    def _plan(self, sizes: list[int], whole: Sequence[int] = ()) -> list[int]:
        self.machine.charge(math.prod(self.sizes) * max(1, len(self.op.body.ops)))
        return loops.chunk_steps(sizes, [range(len(sizes))], whole)

    def _arguments(self, chunk: Chunk) -> list[Array]:
        inputs = [
            loops.read(tensor, map_, chunk) for tensor, map_ in zip(self.inputs, self.maps, strict=False)
        ]
        # Copied because the body may yield one output's old value as another's new one.
        return inputs + [None if output.old is None else output.read(chunk).copy() for output in self.outputs]

    def _run(self, body: Block, chunk: Chunk, arguments: list[Array]) -> dict[int, Array]:
        with self.machine.scalar_body(loops.LoopIndices(chunk)):
            return dict(zip(body.terminator.operands, self.machine.run_block(body, arguments), strict=True))


def _is_unary(op: Op) -> bool:
    return len(op.operands) <= 1 and not op.regions


@evaluates("linalg.index", "iree_linalg_ext.index")
def _index(machine: Machine, op: Op, _: list[Any]) -> list[Array]:
    indices, loop = machine.loop_indices or (), op.attributes["dim"]
    if loop >= len(indices) or indices[loop] is None:
        raise Violation(f"loop d{loop} has no index here")
    return [indices[loop]]


@evaluates("linalg.softmax")
def _softmax(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    source, destination = operands
    if source.shape != destination.shape:
        raise Violation(
            f"the input is {show_shape(source.shape)}, the output {show_shape(destination.shape)}"
        )
    element, dim = machine.element(op.results[0]), op.attributes["dimension"]
    weights = np.exp(widen(source) - widen(source).max(dim, keepdims=True, initial=-np.inf))
    weights /= weights.sum(dim, keepdims=True)
    return [element.cast(machine.rounding.reduced(op.results, element, weights))]
