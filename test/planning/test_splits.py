"""Expands go up and collapses go down."""

import pytest
from plain_graphs import GraphBuilder, allow, node_of, reasons, shape, snapshot

from iree_reshape.core.refusal import Refusal
from iree_reshape.planning.splits import NO_GAIN, spread_splits, stuck_splits


@pytest.mark.parametrize(("flat", "split"), [("12x5", "3x4x5"), ("4*n x 5", "n x 4 x 5"), ("m*n", "m x n")])
def test_expand_goes_up_a_chain(g, flat, split):
    first = g.elementwise(g.argument(flat))
    end = g.returns(g.reshape(g.elementwise(first), split))
    spread_splits(g.graph, allow)
    assert end.is_direct
    assert node_of(first).inputs[0].shape == shape(split)


def test_collapse_goes_down(g):
    result = g.elementwise(g.reshape(g.argument("3x4"), "12"))
    end = g.returns(result)
    spread_splits(g.graph, allow)
    assert node_of(result).inputs[0].is_direct
    assert (end.source.shape, end.shape) == (shape("3x4"), shape("12"))


def test_split_follows_the_maps(g):
    result = g.generic("ji,j->ij", g.argument("12x5"), g.argument("12"))
    g.returns(g.reshape(result, "5x3x4"))
    spread_splits(g.graph, allow)
    assert [x.shape for x in node_of(result).inputs] == [shape("3x4x5"), shape("3x4"), shape("5x3x4")]


def test_later_of_two_crossing_splits_wins(g):
    result = g.elementwise(g.argument("12"))
    earlier, later = g.returns(g.reshape(result, "4x3")), g.returns(g.reshape(result, "3x4"))
    spread_splits(g.graph, allow)
    assert later.is_direct and not earlier.is_direct
    assert "crosses this one" in reasons(stuck_splits(g.graph, allow))[0]


def test_slice_is_split_with_its_offset(g):
    part = g.slice(g.argument("24"), [8], "12")
    g.returns(g.reshape(part, "3x4"))
    spread_splits(g.graph, allow)
    assert node_of(part).inputs[0].shape == shape("6x4")
    assert [loop.low.static for loop in node_of(part).loops] == [2, 0]


@pytest.mark.parametrize(("offset", "stride", "why"), [(2, 1, "whole groups"), (0, 2, "stride")])
def test_slice_that_does_not_fit_stays(g, offset, stride, why):
    part = g.slice(g.argument("24"), [offset], "12", [stride])
    g.returns(g.reshape(part, "3x4"))
    spread_splits(g.graph, allow)
    assert not node_of(part).changed
    assert why in reasons(stuck_splits(g.graph, allow))[0]


def test_size_must_be_known_before_the_op():
    g = GraphBuilder(late_sizes="n")
    g.returns(g.reshape(g.elementwise(g.argument("4*n")), "n x 4"))
    assert reasons(stuck_splits(g.graph, allow)) == ["a size of the split is not known until after it"]


@pytest.mark.parametrize("pinned", [True, False], ids=["pin", "policy"])
def test_split_goes_as_far_as_the_op_that_refuses(g, pinned):
    first = g.elementwise(g.argument("12"))
    end = g.returns(g.reshape(g.elementwise(first), "3x4"))
    blocker, refusal = node_of(first), Refusal("not this one")
    blocker.pinned = refusal if pinned else None
    spread_splits(g.graph, lambda move: refusal if move.node is blocker and not pinned else None)
    assert end.is_direct and not blocker.changed


def test_split_that_enables_a_fusion_is_kept(g):
    result = g.elementwise(g.reshape(g.elementwise(g.argument("12")), "3x4"))
    g.returns(result)
    spread_splits(g.graph, allow, only_to_fuse=True)
    assert node_of(result).inputs[0].is_direct


def test_split_that_only_moves_the_obstacle_leaves_no_trace(g):
    product = g.matmul(g.argument("12x7"), g.argument("7x5"))
    g.returns(g.elementwise(g.reshape(g.elementwise(product), "3x4x5")))

    def policy(move):
        return Refusal("it is a matmul") if move.has_reduction else None

    before = snapshot(g.graph)
    spread_splits(g.graph, policy, only_to_fuse=True)
    assert snapshot(g.graph) == before
    assert reasons(stuck_splits(g.graph, policy, only_to_fuse=True)) == [NO_GAIN.reason]
