"""iree_linalg_ext.attention: softmax(region(scale * Q K) + mask) V, in double precision."""

import math

import numpy as np

from iree_reshape.check.elements import Array, widen
from iree_reshape.check.machine import Machine, evaluates
from iree_reshape.check.program import Op
from iree_reshape.check.semantics import loops
from iree_reshape.check.semantics.structured import softmax


@evaluates("iree_linalg_ext.attention")
def _attention(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    maps, element = op.attributes["indexing_maps"], machine.element(op.results[0])
    sizes = loops.loop_sizes(maps, operands)
    query_loops, key_loops, value_loops, result_loops = (maps[i].inputs for i in (0, 1, 2, -1))
    reduced = set(range(len(sizes))) - result_loops
    head_loops = (reduced & query_loops) - value_loops  # IREE's K1.
    sequence_loops = reduced - head_loops  # IREE's K2.
    score_loops = (query_loops | key_loops) - head_loops
    for used in (query_loops | key_loops, score_loops | value_loops):
        machine.charge(math.prod(sizes[loop] for loop in used) // loops.PRODUCTS_PER_WORK)
    machine.charge(math.prod(sizes[loop] for loop in score_loops) * (len(op.body.ops) + 4))
    machine.order_dependent.update(op.results)

    result = np.zeros(operands[-1].shape, element.dtype)
    tiled_sizes = [1 if loop in reduced else size for loop, size in enumerate(sizes)]
    for tile in loops.chunks(tiled_sizes, loops.chunk_steps(sizes, [score_loops], whole=reduced)):
        chunk = [range(sizes[loop]) if loop in reduced else span for loop, span in enumerate(tile)]
        query, key, value, scale, *masks = (
            loops.read(operand, map_, chunk) for operand, map_ in zip(operands[:-1], maps[:-1], strict=True)
        )
        scores = loops.contract(query, key, head_loops) * widen(scale)
        indices = [
            None if loop in head_loops and sizes[loop] > 1 else index
            for loop, index in enumerate(loops.LoopIndices(chunk))
        ]
        with machine.lanes(indices):
            (scores,) = machine.run_block(op.body, [machine.element(op.body.arguments[0]).cast(scores)])
        scores = widen(scores)
        for mask in masks:
            is_boolean = machine.element(op.operands[4]).kind == "int"
            scores = scores + (np.where(mask, 0.0, -np.inf) if is_boolean else widen(mask))
        row_shape = tuple(len(span) if loop in sequence_loops else 1 for loop, span in enumerate(chunk))
        scores = np.broadcast_to(scores, np.broadcast_shapes(scores.shape, row_shape))
        weights = softmax(scores, tuple(sequence_loops))
        loops.write(result, maps[-1], chunk, element.cast(loops.contract(weights, value, sequence_loops)))
    return [result]
