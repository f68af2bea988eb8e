"""Windows and bands are held to the elements that they stand for."""

from itertools import product

import numpy as np
import pytest
from plain_graphs import GraphBuilder, node_of, shape, size

from iree_reshape.core.nest import Extents, Kind, Loop, Traits
from iree_reshape.core.size import Size
from iree_reshape.core.window import Window, are_disjoint, within
from iree_reshape.planning.crossing import cross_with_transposes
from iree_reshape.planning.slices.bands import bands_of, may_be_empty, windows_in
from iree_reshape.planning.slices.narrowing import OTHER_USERS, narrow

WINDOWS = [Window(*map(Size, numbers)) for numbers in product(range(5), range(1, 4), range(1, 4))]
SIZES = GraphBuilder().graph.sizes
SLICEABLE = Traits(Kind.LINALG, has_maps=True, sliceable=True)


def indices(window):
    offset, length, stride = (each.static for each in window)
    return [offset + step * stride for step in range(length)]


def test_disjoint_windows_share_no_index():
    disjoint = [pair for pair in product(WINDOWS, repeat=2) if are_disjoint(*pair, SIZES)]
    assert disjoint and all(set(indices(a)).isdisjoint(indices(b)) for a, b in disjoint)


def test_window_within_another_names_the_same_indices():
    found = [(a, b, inner) for a, b in product(WINDOWS, repeat=2) if (inner := within(a, b, SIZES, 0))]
    assert len(found) > len(WINDOWS)
    for window, outer, inner in found:
        assert [indices(outer)[index] for index in indices(inner)] == indices(window)


def test_dynamic_window_ends_where_the_next_starts():
    past, row = Window(size(0), size("n")), Window(size("n"), size(1))
    assert are_disjoint(past, row, SIZES)
    assert within(Window(size(0), size(1)), past, SIZES, 0) is None


@pytest.mark.parametrize("spec", ["48", "2x24", "8x6", "2x4x6", "1x8x1x6", "3x16"])
def test_bands_take_the_same_elements_in_another_shape(spec):
    def taken(parts, windows):
        elements = np.arange(48).reshape([part.static for part in parts])
        return elements[np.ix_(*map(indices, windows))].ravel().tolist()

    fitted = 0
    for rows, columns in product((x for x in WINDOWS if indices(x)[-1] < 4), WINDOWS):
        g, windows = GraphBuilder(), [rows, columns]
        offsets, lengths, strides = ([each.static for each in part] for part in zip(*windows, strict=True))
        slice_ = node_of(g.slice(g.argument("4x12"), offsets, "x".join(map(str, lengths)), strides))
        if found := windows_in(shape(spec), bands_of(slice_).values()):
            assert taken(*found) == taken(shape("4x12"), windows)
            fitted += 1
    assert fitted or spec == "3x16"


def test_dynamic_part_of_a_unit_dim_may_be_empty():
    g = GraphBuilder()
    assert may_be_empty(node_of(g.slice(g.argument("1x8"), [0, 2], "n x 3")))
    assert not may_be_empty(node_of(g.slice(g.argument("4x8"), [0, 2], "n x 3")))


def test_narrowing_slices_the_operand():
    g = GraphBuilder()
    whole = g.elementwise(g.argument("6x8"), traits=SLICEABLE)
    returned = g.returns(g.slice(whole, ["n", 0], "2x8"))
    assert narrow(g.graph, node_of(whole)) is None
    assert returned.source is whole.source and whole.source.shape == shape("2x8")
    assert node_of(whole).inputs[0].source.node.loops[0].low == size("n")


def test_narrowing_needs_the_offset_and_every_reader():
    g = GraphBuilder(late_sizes="n")
    whole = g.elementwise(g.argument("6x8"), traits=SLICEABLE)
    g.returns(g.slice(whole, ["n", 0], "2x8"))
    assert "is not known until" in narrow(g.graph, node_of(whole)).reason
    g.returns(whole)
    assert narrow(g.graph, node_of(whole)) == OTHER_USERS


def test_transposes_cancel_across_a_pad():
    g = GraphBuilder()
    x, loops = g.argument("3x4"), [Loop(extents=Extents.WINDOW, low=size(2)), Loop()]
    padded = g.op(
        Traits(Kind.PAD, transposable=True), loops, [(g.transpose(x), (0, 1))], (0, 1), shape("6x3")
    )
    returned = g.returns(g.transpose(padded))
    cross_with_transposes(g.graph)
    pad = node_of(padded)
    assert pad.inputs[0].source is x.source and returned.source is padded.source
    assert [loop.low for loop in pad.loops] == [size(0), size(2)]
