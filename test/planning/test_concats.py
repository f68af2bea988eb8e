"""A concat becomes a copy, a gather or a select."""

import pytest
from plain_graphs import node_of, reasons, shape, snapshot

from iree_reshape.core.expr import Choice
from iree_reshape.core.graph import Element
from iree_reshape.core.traits import is_copy, is_transpose
from iree_reshape.planning.concats.find import find_concat
from iree_reshape.planning.concats.rewrite import rewrite_concats, stuck_concats
from iree_reshape.targets.backends import common_target

ANY, CPU = common_target([]), common_target(["llvm-cpu"])
I4, COMPLEX = Element("signless", 4), Element("complex", 64)


def roll(g, a):
    return g.concat(0, g.slice(a, [6], "2"), g.slice(a, [0], "6"))


def test_interleaved_slices_become_a_transpose(g):
    a = g.argument("12")
    end = g.returns(g.concat(0, g.slice(a, [0], "6", [2]), g.slice(a, [1], "6", [2])))
    assert rewrite_concats(g.graph, ANY) == []
    new = end.source.node
    assert is_transpose(new)
    assert (new.inputs[0].source, new.inputs[0].shape, end.source.shape) == (
        a.source,
        shape("6x2"),
        shape("2x6"),
    )
    assert [node for node in g.graph.nodes if not node.dead] == [new]


def test_repeats_become_a_broadcast(g):
    a = g.argument("n x 4")
    end = g.returns(g.concat(1, a, a, a))
    rewrite_concats(g.graph, ANY)
    assert is_copy(end.source.node)
    assert (end.source.shape, end.source.node.inputs[0].dims) == (shape("n x 3 x 4"), (0, 2))


def test_roll_becomes_a_gather(g):
    a = g.argument("8")
    end = g.returns(roll(g, a))
    rewrite_concats(g.graph, ANY)
    (operand,) = end.source.node.inputs
    assert operand.source is a.source
    assert end.source.node.loops[operand.dims[0]].access.bounds == shape("2")


def test_pieces_of_one_size_become_a_select(g):
    a, b = g.argument("2x3"), g.argument("2x3")
    end = g.returns(g.concat(1, a, b))
    rewrite_concats(g.graph, ANY)
    assert isinstance(end.source.node.body, Choice)
    assert [operand.source for operand in end.source.node.inputs] == [a.source, b.source]


@pytest.mark.parametrize(
    ("dim", "pieces", "why"),
    [(1, ["2x3", "2x4"], "differ in size"), (1, ["2x3"] * 5, "more than 4"), (0, ["2x3"] * 2, "in place")],
)
def test_select_that_would_not_pay(g, dim, pieces, why):
    g.returns(g.concat(dim, *map(g.argument, pieces)))
    (reason,) = reasons(rewrite_concats(g.graph, ANY))
    assert why in reason


@pytest.mark.parametrize(
    ("backends", "refused"),
    [
        ([], ["sub-byte", "complex"]),
        (["llvm-cpu"], []),
        (["rocm"], ["sub-byte"]),
        (["vulkan-spirv", "llvm-cpu"], ["complex"]),
        (["llvm-cpu", "unheard-of"], ["sub-byte", "complex"]),
    ],
)
def test_only_what_every_back_end_compiles(g, backends, refused):
    g.returns(roll(g, g.argument("8", I4)))
    g.returns(g.concat(1, g.argument("2x3", COMPLEX), g.argument("2x3", COMPLEX)))
    found = reasons(rewrite_concats(g.graph, common_target(backends)))
    assert all(word in reason for word, reason in zip(refused, found, strict=True))


@pytest.mark.parametrize(("first", "second", "covers"), [(3, 0, True), (0, 2, False), (0, 0, False)])
def test_inserts_are_a_concat_if_they_cover_the_result(g, first, second, covers):
    a, b = g.argument("2x3"), g.argument("2x3")
    concat = find_concat(
        g.graph, node_of(g.insert(b, g.insert(a, g.argument("2x6"), [0, first]), [0, second]))
    )
    assert (concat and concat.pieces) == ([b, a] if covers else None)


def test_explaining_changes_nothing(g):
    g.returns(roll(g, g.argument("8")))
    before = snapshot(g.graph)
    assert stuck_concats(g.graph, CPU) == []
    assert snapshot(g.graph) == before
    rewrite_concats(g.graph, CPU)
    assert snapshot(g.graph) != before
