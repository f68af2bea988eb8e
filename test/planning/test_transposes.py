"""Transposes fold into the ops that read them."""

import pytest
from plain_graphs import node_of, reasons, shape

from iree_reshape.core.graph import WallKind
from iree_reshape.core.refusal import Refusal
from iree_reshape.planning.transposes import (
    NO_MAPS,
    fold_transposes,
    order_loops_by_result,
    pinned_transposes,
    stuck_transposes,
)


def test_reader_takes_the_transpose_into_its_map(g):
    a = g.argument("2x3x4")
    transposed = g.transpose(a, "ijk->kij")
    operand = node_of(g.elementwise(transposed)).inputs[0]
    fold_transposes(g.graph)
    assert (operand.source, operand.shape, operand.dims) == (a.source, a.shape, (1, 2, 0))
    assert node_of(transposed).dead


def test_inverse_transposes_cancel(g):
    a = g.argument("2x3x4")
    end = g.returns(g.transpose(g.transpose(a, "ijk->kij"), "kij->ijk"))
    fold_transposes(g.graph)
    assert end.source is a.source
    assert all(node.dead for node in g.graph.nodes)


def test_slice_moves_to_the_input(g):
    a = g.argument("6x8")
    part = g.slice(g.transpose(a), [1, 2], "5x3")
    operand = node_of(g.elementwise(part)).inputs[0]
    fold_transposes(g.graph)
    assert node_of(part).inputs[0].source is a.source
    assert [loop.low.static for loop in node_of(part).loops] == [2, 1]
    assert (operand.shape, operand.dims) == (shape("3x5"), (1, 0))


def test_extract_permutes_its_indices_through_two_transposes(g):
    a = g.argument("2x3x4")
    extract = g.wall(g.transpose(g.transpose(a, "ijk->jik"), "jik->jki"), WallKind.EXTRACT)
    fold_transposes(g.graph)
    assert (extract.source, extract.indices) == (a.source, (2, 0, 1))


def test_transpose_stays_for_the_readers_that_cannot_fold_it(g):
    a = g.argument("3x4")
    transposed = g.transpose(a)
    folding = g.elementwise(transposed)
    g.elementwise(g.reshape(transposed, "12"))
    g.wall(transposed)
    fold_transposes(g.graph)
    assert node_of(folding).inputs[0].source is a.source
    behind_reshape, wall = reasons(stuck for _, stuck in stuck_transposes(g.graph))
    assert "a reshape stands before it" in behind_reshape and wall == NO_MAPS.reason


@pytest.mark.parametrize(("field", "value"), [("pinned", Refusal("pinned")), ("placed", True)])
def test_transpose_that_has_to_stay(g, field, value):
    transposed = g.transpose(g.argument("3x4"))
    reader = node_of(g.elementwise(transposed))
    setattr(node_of(transposed), field, value)
    fold_transposes(g.graph)
    assert reader.inputs[0].source is transposed.source
    assert field in reasons(pinned_transposes(g.graph))[0]


def test_result_map_becomes_the_identity(g):
    node = node_of(g.generic("ijk->kij", g.argument("2x3x4")))
    order_loops_by_result(g.graph)
    assert (node.results[0].dims, node.inputs[0].dims, node.old_indices) == ((0, 1, 2), (1, 2, 0), (1, 2, 0))
