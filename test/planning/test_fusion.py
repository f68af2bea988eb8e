"""The model of what IREE fuses."""

import pytest
from plain_graphs import GENERIC, MATMUL, node_of, shape

from iree_reshape.core.graph import WallKind
from iree_reshape.core.refusal import Refusal
from iree_reshape.targets.fusion import (
    Epilogues,
    Fusion,
    concatenates_in_place,
    fusion,
    is_matmul_like,
    why_split_hurts,
)

# Each takes a 4x4 tensor, and gives one.
OPS = {
    "elementwise": lambda g, x: g.elementwise(x),
    "widening": lambda g, x: g.elementwise(x, traits=GENERIC._replace(widens=True)),
    "transpose": lambda g, x: g.transpose(x),
    "matmul": lambda g, x: g.matmul(x, g.argument("4x4")),
    "slice": lambda g, x: g.slice(x, [0, 0], "4x4"),
}


@pytest.mark.parametrize(
    ("producer", "consumer", "verdict"),
    [
        ("elementwise", "elementwise", Fusion.EXPECTED),
        ("matmul", "elementwise", Fusion.EXPECTED),
        ("widening", "matmul", Fusion.EXPECTED),
        ("transpose", "matmul", Fusion.EXPECTED),
        ("slice", "matmul", Fusion.EXPECTED),
        ("transpose", "slice", Fusion.EXPECTED),
        ("elementwise", "slice", Fusion.POSSIBLE),
        ("elementwise", "matmul", Fusion.POSSIBLE),
        ("matmul", "matmul", Fusion.NEVER),
    ],
)
def test_pairs(g, producer, consumer, verdict):
    result = OPS[consumer](g, OPS[producer](g, g.argument("4x4")))
    assert fusion(node_of(result).inputs[0]) is verdict


def test_no_rewrite_counts_on_a_pinned_op(g):
    first = g.elementwise(g.argument("4"))
    node_of(first).pinned = Refusal("pinned")
    assert fusion(node_of(g.elementwise(first)).inputs[0]) is Fusion.POSSIBLE


@pytest.mark.parametrize("kind", WallKind)
def test_walls(g, kind):
    may_fuse = kind in (WallKind.COMPUTE, WallKind.EXTRACT)
    assert fusion(g.wall(g.elementwise(g.argument("4")), kind)) is (
        Fusion.POSSIBLE if may_fuse else Fusion.NEVER
    )


def test_epilogue_joins_the_last_root_that_feeds_it(g):
    a = g.argument("4x4")
    alone, first, last = g.elementwise(a), g.matmul(a, a), g.matmul(a, a)
    end = g.elementwise(g.elementwise(alone, last, first))
    roots = Epilogues(g.graph).roots
    assert roots[node_of(end)] is node_of(last)
    assert node_of(alone) not in roots


def test_dot_is_like_a_matmul_and_a_sum_is_not(g):
    a = g.argument("4")
    assert is_matmul_like(node_of(g.generic("k,k->", a, a, traits=MATMUL)))
    assert not is_matmul_like(node_of(g.generic("k->", a)))


@pytest.mark.parametrize(("lhs", "harmless"), [("elementwise", "b"), ("widening", "bk")])
def test_loops_of_a_matmul_that_may_be_split(g, lhs, harmless):
    node = node_of(
        g.generic("bik,bkj->bij", OPS[lhs](g, g.argument("2x4x4")), g.argument("2x4x4"), traits=MATMUL)
    )
    assert "".join(name for loop, name in enumerate("bijk") if not why_split_hurts(node, loop)) == harmless


def test_only_contiguous_pieces_are_written_in_place():
    assert [concatenates_in_place(shape("1x4x6"), dim) for dim in range(3)] == [True, True, False]
