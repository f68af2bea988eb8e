"""iree_linalg_ext's attention and online_attention, in double precision.

Both start from the scores `region(scale * Q K) + mask`. An integer mask hides a score if its low bit is 0.
"""

import math
from collections.abc import Iterator

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, evaluates
from iree_reshape.check.evaluator.rounding import squared, tolerance
from iree_reshape.check.evaluator.semantics import loops
from iree_reshape.check.evaluator.semantics.loops import Chunk
from iree_reshape.check.snapshot.elements import Array, low_bit, widen
from iree_reshape.check.snapshot.program import Op


class _Attention:
    def __init__(self, machine: Machine, op: Op, operands: list[Array]) -> None:
        self.machine, self.op, self.operands = machine, op, operands
        self.maps = op.attributes["indexing_maps"]
        self.sizes = loops.loop_sizes(self.maps, operands)
        self.input_count = len(operands) - len(op.results)
        query, key, value, result = (self.maps[i].inputs for i in (0, 1, 2, self.input_count))
        self.reduced = set(range(len(self.sizes))) - result
        self.head_loops = (self.reduced & query) - value  # IREE's K1.
        self.sequence_loops = tuple(self.reduced - self.head_loops)  # IREE's K2.
        self.score_loops = (query | key) - self.head_loops
        for used in (query | key, self.score_loops | value):
            machine.charge(math.prod(self.sizes[loop] for loop in used) // loops.PRODUCTS_PER_WORK)
        machine.charge(math.prod(self.sizes[loop] for loop in self.score_loops) * (len(op.body.ops) + 4))

    def chunks(self) -> Iterator[Chunk]:
        """Each has the reduced loops whole, even if they are empty."""
        sizes = [1 if loop in self.reduced else size for loop, size in enumerate(self.sizes)]
        for tile in loops.chunks(sizes, loops.chunk_steps(self.sizes, [self.score_loops], self.reduced)):
            yield [
                range(self.sizes[loop]) if loop in self.reduced else span for loop, span in enumerate(tile)
            ]

    def read(self, operand: int, chunk: Chunk) -> Array:
        return loops.read(self.operands[operand], self.maps[operand], chunk)

    def scores(self, chunk: Chunk) -> Array:
        machine, element = self.machine, self.machine.element(self.op.body.arguments[0])
        query, key, scale = self.read(0, chunk), self.read(1, chunk), widen(self.read(3, chunk))
        scores = loops.contract(query, key, self.head_loops) * scale
        scores = machine.rounding.reduced(
            self.op.results,
            element,
            scores,
            lambda: loops.contract(squared(query), squared(key), self.head_loops) * scale**2,
        )
        indices = [
            None if loop in self.head_loops and self.sizes[loop] > 1 else index
            for loop, index in enumerate(loops.LoopIndices(chunk))
        ]
        with machine.scalar_body(indices):
            scores = widen(machine.run_block(self.op.body, [element.cast(scores)])[0])
        if self.input_count > 4:
            mask, is_boolean = self.read(4, chunk), machine.element(self.op.operands[4]).kind == "int"
            scores = scores + (np.where(low_bit(mask), 0.0, -np.inf) if is_boolean else widen(mask))
        row = tuple(len(span) if loop in self.sequence_loops else 1 for loop, span in enumerate(chunk))
        return widen(np.broadcast_to(scores, np.broadcast_shapes(scores.shape, row)))

    def weighted_values(self, chunk: Chunk, weights: Array, start: Array = 0.0) -> Array:
        value, result = self.read(2, chunk), self.op.results[0]
        # IREE rounds the weights to the type of V.
        narrowest = max(map(self.machine.element, (self.op.operands[2], result)), key=tolerance)
        return self.machine.rounding.reduced(
            [result],
            narrowest,
            start + loops.contract(weights, value, self.sequence_loops),
            lambda: start**2 + loops.contract(squared(weights), squared(value), self.sequence_loops),
        )


@evaluates("iree_linalg_ext.attention")
def _attention(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    """softmax(scores) V. A row whose scores are all -inf gives zeros, as in PyTorch."""
    attention, element = _Attention(machine, op, operands), machine.element(op.results[0])
    result = np.zeros(operands[-1].shape, element.dtype)
    for chunk in attention.chunks():
        scores = attention.scores(chunk)
        highest = scores.max(attention.sequence_loops, keepdims=True, initial=np.finfo(scores.dtype).min)
        weights = np.exp(scores - highest)
        weights /= np.maximum(weights.sum(attention.sequence_loops, keepdims=True), 1)
        loops.write(
            result, attention.maps[-1], chunk, element.cast(attention.weighted_values(chunk, weights))
        )
    return [result]


@evaluates("iree_linalg_ext.online_attention")
def _online_attention(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    """Adds more keys to a running (output, maximum, sum). The attention so far is output / sum.

    IREE computes exp(x) as exp2(x * log2(e)), so the maximum is that of the scores times log2(e).
    """
    attention, results = _Attention(machine, op, operands), [np.array(each) for each in operands[-3:]]
    for chunk in attention.chunks():
        old_output, old_maximum, old_sum = (widen(attention.read(operand, chunk)) for operand in (-3, -2, -1))
        scores = attention.scores(chunk) * math.log2(math.e)
        maximum = np.maximum(
            old_maximum, scores.max(attention.sequence_loops, keepdims=True, initial=-np.inf)
        )
        weights, decay = np.exp2(scores - maximum), np.exp2(old_maximum - maximum)
        output = attention.weighted_values(chunk, weights, old_output * decay)
        total = old_sum * decay + weights.sum(attention.sequence_loops, keepdims=True)
        total = machine.rounding.reduced(op.results[2:], machine.element(op.results[2]), total)
        for value, result, map_, new in zip(
            op.results, results, attention.maps[-3:], (output, maximum, total), strict=True
        ):
            loops.write(result, map_, chunk, machine.element(value).cast(new))
    return results
