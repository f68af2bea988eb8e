"""Merging loops: in step everywhere, around a root, and by dropping those of size 1."""

from dataclasses import replace

import pytest
from plain_graphs import allow, node_of, reasons, shape

from iree_reshape.core.graph import WallKind
from iree_reshape.core.refusal import Refusal
from iree_reshape.planning.merges import LoopPair, merge_in_step, why_not_merge
from iree_reshape.planning.sinking import lift_collapses, sink_expands, stuck_above_epilogues
from iree_reshape.planning.unit_dims import fold_unit_dims, stuck_unit_dims


def test_chain_merges_to_one_loop(g):
    result = g.elementwise(g.elementwise(g.argument("n x 4 x 5")))
    g.returns(result)
    merge_in_step(g.graph, allow)
    assert [node.loop_sizes() for node in g.graph.nodes] == [shape("20*n")] * 2


def test_producer_merges_only_what_its_consumer_can(g):
    first = g.elementwise(g.argument("3x4x5"))
    g.returns(g.generic("ijk->ij", first))
    merge_in_step(g.graph, allow)
    assert [node.loop_sizes() for node in g.graph.nodes] == [shape("12x5")] * 2


@pytest.mark.parametrize(("kind", "loops"), [(WallKind.COMPUTE, "3x4"), (WallKind.OTHER, "12")])
def test_only_a_wall_that_may_fuse_holds_a_merge_back(g, kind, loops):
    result = g.elementwise(g.argument("3x4"))
    g.wall(result, kind)
    merge_in_step(g.graph, allow)
    assert node_of(result).loop_sizes() == shape(loops)


@pytest.mark.parametrize(
    ("maps", "pair", "why"),
    [
        ("ij->i", (0, 1), "different kinds"),
        ("ij->ji", (0, 1), "side by side"),
        ("ji->", (1, 0), "order of its"),
    ],
)
def test_loops_that_must_stay_apart(g, maps, pair, why):
    node = node_of(g.generic(maps, g.argument("3x4")))
    assert why in why_not_merge(LoopPair(node, *pair), allow, "down").reason


def test_slice_merges_only_with_a_whole_inner_dim(g):
    a = g.argument("6x4")
    rows, columns = g.slice(a, [2, 0], "3x4"), g.slice(a, [0, 1], "6x2")
    merge_in_step(g.graph, allow)
    assert (node_of(rows).loop_sizes(), node_of(rows).loops[0].low.static) == (shape("24"), 8)
    assert "only a part" in why_not_merge(LoopPair(node_of(columns), 0, 1), allow, "down").reason


def test_expand_sinks_below_the_whole_epilogue(g):
    product = g.matmul(g.argument("12x7"), g.argument("7x5"))
    end = g.returns(g.elementwise(g.elementwise(g.reshape(product, "3x1x4x5"))))
    sink_expands(g.graph, allow)
    assert [node.results[0].shape for node in g.graph.nodes] == [shape("12x5")] * 3
    assert end.shape == shape("3x1x4x5")


def test_expand_stays_above_a_broadcast_along_half_of_it(g):
    product = g.matmul(g.argument("12x7"), g.argument("7x5"))
    result = g.generic("ijk,j->ijk", g.reshape(product, "3x4x5"), g.argument("4"))
    sink_expands(g.graph, allow)
    assert not node_of(result).changed
    assert "side by side" in reasons(stuck_above_epilogues(g.graph, allow))[0]


def test_nothing_sinks_without_a_root(g):
    result = g.elementwise(g.reshape(g.elementwise(g.argument("12")), "3x4"))
    sink_expands(g.graph, allow)
    assert not node_of(result).changed
    assert "epilogue" in reasons(stuck_above_epilogues(g.graph, allow))[0]


@pytest.mark.parametrize(("shared", "loops"), [(False, "12x5"), (True, "3x4x5")])
def test_collapse_is_lifted_above_a_root_that_has_no_other_user(g, shared, loops):
    sums = g.generic("ijk->ij", g.argument("3x4x5"))
    g.returns(g.elementwise(g.reshape(sums, "12")))
    if shared:
        g.returns(sums)
    lift_collapses(g.graph, allow)
    assert node_of(sums).loop_sizes() == shape(loops)


def test_unit_loops_go_and_the_reader_keeps_its_shape(g):
    end = g.returns(g.elementwise(g.argument("1 x n x 1 x 5")))
    fold_unit_dims(g.graph)
    assert (end.source.shape, end.shape) == (shape("n x 5"), shape("1 x n x 1 x 5"))


def test_slice_of_one_row_keeps_its_loop_and_loses_the_dim(g):
    row = g.slice(g.argument("6x4"), [2, 0], "1x4")
    fold_unit_dims(g.graph)
    assert (node_of(row).loop_sizes(), row.source.shape) == (shape("6x4"), shape("4"))


def test_needed_role_keeps_one_unit_loop(g):
    node = node_of(g.generic("ijk->i", g.argument("5x1x1")))
    node.nest = replace(node.nest, needed_roles=frozenset({"reduction"}))
    fold_unit_dims(g.graph)
    assert node.loop_sizes() == shape("5x1")
    assert reasons(stuck_unit_dims(g.graph)) == ["it needs one reduction loop"]


def test_pinned_op_keeps_its_unit_loop(g):
    node = node_of(g.elementwise(g.argument("1x5")))
    node.pinned = Refusal("pinned")
    fold_unit_dims(g.graph)
    assert not node.changed
    assert reasons(stuck_unit_dims(g.graph)) == ["pinned"]
