"""Any sequence of edits in one stage keeps the values of an op that reads its loops' indices.

An edit is a function in `EDITS`. It makes one random, sound change, or returns False if it finds none.
"""

import random
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from plain_graphs import allow, snapshot

from iree_reshape import ir, rewrite_module
from iree_reshape.check import evaluate
from iree_reshape.core.edits import drop_loops, merge_loops, permute_loops, split_loops
from iree_reshape.core.size import Size
from iree_reshape.passes.graph_pass import GraphPass, Stage
from iree_reshape.planning.merges import LoopPair, why_not_merge
from iree_reshape.planning.unit_dims import unit_loops

SEEDS = range(40)


def split(rng, graph, node):
    """A cut of 1, or of the whole loop, makes a unit loop for a later edit to drop."""
    choices = [
        (number, cut)
        for number, loop in enumerate(node.loops)
        for cut in (*map(Size, (1, 2, 3, 4)), *(Size(1, (x,)) for x in node.extents(number)[0].symbols))
        if not node.why_fixed(number) and all(map(cut.divides, [*node.extents(number), loop.low, loop.high]))
    ]
    if not choices or len(node.loops) >= 10:
        return False
    loop, cut = rng.choice(choices)
    split_loops(graph, node, {loop: [cut]})
    return True


def merge(rng, graph, node):
    pairs = [LoopPair(node, *pair) for pair in permutations(range(len(node.loops)), 2)]
    choices = [pair for pair in pairs if not why_not_merge(pair, allow, "down")]
    if choices:
        _, outer, inner = rng.choice(choices)
        merge_loops(graph, node, {outer: inner})
    return bool(choices)


def drop(rng, graph, node):
    choices = [loop for loop, refusal in unit_loops(node).items() if not refusal]
    if choices:
        drop_loops(graph, node, [rng.choice(choices)])
    return bool(choices)


def permute(rng, graph, node):
    """An op without maps, such as a pad, has its loops in the order of its dims."""
    if node.traits.has_maps:
        permute_loops(graph, node, tuple(rng.sample(range(len(node.loops)), len(node.loops))))
    return node.traits.has_maps


EDITS = [split, merge, drop, permute]


def weighted_sum(indices):
    """Defines %weighted, to which each index adds differently."""
    lines = ["%sum0 = arith.constant 0 : index"]
    for place, index in enumerate(indices):
        lines += [
            f"%weight{place} = arith.constant {17**place} : index",
            f"%term{place} = arith.muli {index}, %weight{place} : index",
            f"%sum{place + 1} = arith.addi %sum{place}, %term{place} : index",
        ]
    return "\n".join([*lines, f"%weighted = arith.index_cast %sum{len(indices)} : index to i32"])


def read_indices(op_name, count):
    reads = [f"%i{loop} = {op_name} {loop} : index" for loop in range(count)]
    return "\n".join([*reads, weighted_sum([f"%i{loop}" for loop in range(count)])])


def generic(a, b, result):
    return f"""func.func @main(%a: {a}, %b: {b}, %init: {result}) -> {result} {{
      %r = linalg.generic {{iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"],
          indexing_maps = [affine_map<(i, j, u, k, r) -> (i, j, u, k, r)>,
            affine_map<(i, j, u, k, r) -> (k, i, j)>, affine_map<(i, j, u, k, r) -> (i, j, u, k)>]}}
          ins(%a, %b : {a}, {b}) outs(%init : {result}) {{
      ^bb0(%x: i32, %y: i32, %total: i32):
        {read_indices("linalg.index", 5)}
        %product = arith.muli %x, %weighted : i32
        %term = arith.addi %product, %y : i32
        %sum = arith.addi %total, %term : i32
        linalg.yield %sum : i32
      }} -> {result}
      return %r : {result}
    }}"""


def pad(source, result):
    return f"""func.func @main(%a: {source}) -> {result} {{
      %r = tensor.pad %a low[2, 0, 0, 4] high[4, 0, 0, 0] {{
      ^bb0(%i: index, %j: index, %u: index, %k: index):
        {weighted_sum(["%i", "%j", "%u", "%k"])}
        tensor.yield %weighted : i32
      }} : {source} to {result}
      return %r : {result}
    }}"""


def attention(q, kv):
    results = ("b, h, m, k1", "b, h, k2, k1", "b, h, k2, n", "", "b, h, m, n")
    maps = ", ".join(f"affine_map<(b, h, m, k2, k1, n) -> ({result})>" for result in results)
    return f"""func.func @main(%q: {q}, %k: {kv}, %v: {kv}, %init: {q}) -> {q} {{
      %scale = arith.constant 0.1 : f32
      %r = iree_linalg_ext.attention <indexing_maps = [{maps}]>
          ins(%q, %k, %v, %scale : {q}, {kv}, {kv}, f32) outs(%init : {q}) {{
      ^bb0(%score: f32):
        {read_indices("iree_linalg_ext.index", 4)}
        %float = arith.sitofp %weighted : i32 to f32
        %bias = math.sin %float : f32
        %biased = arith.addf %score, %bias : f32
        iree_linalg_ext.yield %biased : f32
      }} -> {q}
      return %r : {q}
    }}"""


GENERIC_SHAPES = [(6, 4, 1, 3, 4), (3, 6, 4), (6, 4, 1, 3)]
PAD_SHAPES = [(6, 4, 1, 8)]
ATTENTION_SHAPES = [(2, 3, 6, 4), (2, 3, 4, 4), (2, 3, 4, 4), (2, 3, 6, 4)]
PROGRAMS = {
    "generic": (generic("tensor<6x4x1x3x4xi32>", "tensor<3x6x4xi32>", "tensor<6x4x1x3xi32>"), GENERIC_SHAPES),
    "dynamic generic": (
        generic("tensor<?x4x1x?x?xi32>", "tensor<?x?x4xi32>", "tensor<?x4x1x?xi32>"),
        GENERIC_SHAPES,
    ),
    "pad": (pad("tensor<6x4x1x8xi32>", "tensor<12x4x1x12xi32>"), PAD_SHAPES),
    "dynamic pad": (pad("tensor<?x?x1x8xi32>", "tensor<?x?x1x12xi32>"), PAD_SHAPES),
    "attention": (attention("tensor<2x3x6x4xf32>", "tensor<2x3x4x4xf32>"), ATTENTION_SHAPES),
    "dynamic attention": (attention("tensor<2x?x?x4xf32>", "tensor<2x?x4x4xf32>"), ATTENTION_SHAPES),
}


class RandomEdits(GraphPass):
    name = "random-edits"

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.kept = []

    def stages(self, target):
        return [Stage(self.plan)]

    def why(self, graph, target):
        return ()

    def plan(self, graph):
        self.kept += self.edit(graph, graph.nodes[0], steps=8)

    def edit(self, graph, node, steps):
        """Returns the edits that were made and not rolled back."""
        made = []
        for _ in range(steps):
            if self.rng.random() < 0.25:
                made += self.try_edits(graph, node, steps // 2)
            elif (edit := self.rng.choice(EDITS))(self.rng, graph, node):
                made.append(edit.__name__)
        return made

    def try_edits(self, graph, node, steps):
        before = snapshot(graph)
        with graph.journal.trial() as trial:
            made = self.edit(graph, node, steps)
            if self.rng.random() < 0.3:
                trial.keep()
                return made
        assert snapshot(graph) == before
        return []


@pytest.mark.parametrize("name", PROGRAMS)
def test_values_stay_equal(name):
    (text, shapes), context, rng = PROGRAMS[name], ir.Context(), np.random.default_rng(0)
    dtype = np.float32 if "attention" in name else np.int32
    arguments = [rng.integers(-4, 5, shape).astype(dtype) for shape in shapes]
    (expected,) = evaluate(ir.Module.parse(text, context), "main", arguments)
    counts = Counter()
    for seed in SEEDS:
        module, edits = ir.Module.parse(text, context), RandomEdits(seed)
        assert rewrite_module(module, edits).passes[0].ops_changed or not edits.kept
        (result,) = evaluate(module, "main", arguments)
        tolerance = 1e-4 if dtype is np.float32 else 0
        np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance, err_msg=f"{seed}: {edits.kept}")
        counts.update(edits.kept)
    assert min(counts[edit.__name__] for edit in (split, merge, drop)) >= 5
    assert counts["permute"] >= 5 or "pad" in name
