"""A trial that is not kept leaves the graph as it was."""

import pytest
from plain_graphs import GraphBuilder, allow, node_of, shape, size, snapshot

from iree_reshape.core.edits import merge_loops, split_loops
from iree_reshape.core.graph import WallKind
from iree_reshape.planning.concats.rewrite import rewrite_concats
from iree_reshape.planning.merges import merge_in_step
from iree_reshape.planning.sinking import lift_collapses, sink_expands
from iree_reshape.planning.splits import spread_splits
from iree_reshape.planning.transposes import fold_transposes, order_loops_by_result
from iree_reshape.planning.unit_dims import fold_unit_dims
from iree_reshape.targets.backends import Target

PLANNERS = {
    "splits": lambda graph: spread_splits(graph, allow),
    "splits that pay": lambda graph: spread_splits(graph, allow, only_to_fuse=True),
    "merges": lambda graph: merge_in_step(graph, allow),
    "sinking": lambda graph: sink_expands(graph, allow),
    "lifting": lambda graph: lift_collapses(graph, allow),
    "unit dims": fold_unit_dims,
    "transposes": fold_transposes,
    "loop order": order_loops_by_result,
    "concats": lambda graph: rewrite_concats(graph, Target()),
}


def work_for_every_planner():
    g = GraphBuilder()
    transposed = g.transpose(g.argument("7x12"))
    g.wall(transposed, WallKind.EXTRACT)
    product = g.matmul(transposed, g.argument("7x5"))
    sums = g.generic("ijk->ij", g.elementwise(g.reshape(product, "3x4x5")))
    column = g.elementwise(g.reshape(g.elementwise(g.reshape(sums, "12")), "12x1"))
    g.returns(g.concat(1, column, g.argument("12x1")))
    g.returns(g.elementwise(g.reshape(g.generic("ijk->ij", g.argument("3x4x5")), "12")))
    return g.graph


@pytest.mark.parametrize("name", PLANNERS)
def test_every_planner_is_rolled_back(name):
    graph = work_for_every_planner()
    before = snapshot(graph)
    with graph.journal.trial():
        PLANNERS[name](graph)
        assert snapshot(graph) != before
    assert snapshot(graph) == before


@pytest.mark.parametrize(
    ("keep_outer", "keep_inner", "loops"),
    [(True, True, "3x20"), (True, False, "3x4x5"), (False, True, "12x5"), (False, False, "12x5")],
)
def test_trials_nest(g, keep_outer, keep_inner, loops):
    node = node_of(g.elementwise(g.argument("12x5")))
    with g.graph.journal.trial() as outer:
        split_loops(g.graph, node, {0: [size(4)]})
        with g.graph.journal.trial() as inner:
            merge_loops(g.graph, node, {1: 2})
            if keep_inner:
                inner.keep()
        if keep_outer:
            outer.keep()
    assert (node.loop_sizes(), node.changed) == (shape(loops), keep_outer)


def test_exception_rolls_back_only_its_own_trial(g):
    node = node_of(g.elementwise(g.argument("12x5")))
    with g.graph.journal.trial() as trial:
        split_loops(g.graph, node, {0: [size(4)]})
        trial.keep()
    with pytest.raises(LookupError), g.graph.journal.trial():
        merge_loops(g.graph, node, {1: 2})
        raise LookupError
    assert node.loop_sizes() == shape("3x4x5")
