"""Which ops are pinned. Places are strings, and each op is named after its result."""

import pytest

from iree_reshape.core.storage import (
    KEEPS_INPUT,
    OVERWRITTEN,
    READ_LATE,
    Distance,
    Flow,
    Write,
    WriteKind,
    find_pins,
)


class Program:
    def __init__(self):
        self.flows, self.writes, self.inputs = [], [], []

    def flow(self, source, target, distance=Distance.FUSED, **details):
        self.flows.append(Flow(target, source, target, distance, **details))

    def write(self, source, destination, kind=WriteKind.STORE):
        self.flow(source, "write", Distance.VIEW)
        self.writes.append(Write(destination, "write", kind))

    def insert(self, piece, destination, window):
        self.flow(piece, "insert", Distance.PIECE, puts=window)
        self.flow(destination, "insert", Distance.VIEW, tied=True)
        self.writes.append(Write(destination, "insert", WriteKind.INSERT))

    def update(self, destination):
        self.flow(destination, "update", Distance.VIEW, tied=True)
        self.writes.append(Write(destination, "update", WriteKind.UPDATE))

    def flows_from(self, place):
        return [flow for flow in self.flows if flow.source == place]

    def flows_into(self, place):
        return [flow for flow in self.flows if flow.target == place]

    def inputs_of(self, place):
        return [flow.source for flow in self.flows_into(place)]

    def pinned(self):
        return set(find_pins(self).ops)


@pytest.fixture
def p():
    return Program()


@pytest.mark.parametrize("keeps_index", [True, False])
def test_only_a_read_at_another_index_pins(p, keeps_index):
    p.flow("x", "first", keeps_index=keeps_index)
    p.flow("first", "second")
    p.flow("x", "bystander", keeps_index=False)
    p.flow("y", "second", keeps_index=False)
    p.write("second", "x")
    assert find_pins(p).ops == (
        {} if keeps_index else dict.fromkeys(["first", "second", "write"], OVERWRITTEN)
    )


@pytest.mark.parametrize(("distance", "shares"), [(Distance.VIEW, True), (Distance.FUSED, False)])
def test_write_to_a_view_is_a_write_to_the_buffer(p, distance, shares):
    p.flow("x", "destination", distance)
    p.flow("x", "roll", keeps_index=False)
    p.write("roll", "destination")
    assert ("roll" in p.pinned()) == shares


@pytest.mark.parametrize(("window", "pinned"), [("top", set()), ("middle", {"slice", "negate", "insert"})])
def test_slice_may_go_back_to_its_own_window(p, window, pinned):
    p.flow("x", "slice", Distance.VIEW, takes="top")
    p.flow("slice", "negate")
    p.insert("negate", "x", window)
    assert p.pinned() == pinned


@pytest.mark.parametrize(("second", "pinned"), [(Distance.FUSED, True), (Distance.ROOT, False)])
def test_dispatch_takes_no_second_root(p, second, pinned):
    p.flow("x", "matmul", Distance.ROOT, keeps_index=False)
    p.flow("matmul", "second", second)
    p.write("second", "x")
    assert ("matmul" in p.pinned()) == pinned


def test_one_misplaced_path_of_two_is_enough(p):
    p.flow("x", "sum")
    p.flow("x", "roll", keeps_index=False)
    p.flow("roll", "sum")
    p.write("sum", "x")
    assert "roll" in p.pinned()


@pytest.mark.parametrize(("kind", "pinned"), [(WriteKind.UPDATE, True), (WriteKind.INSERT, False)])
def test_only_an_update_may_overwrite_the_piece_of_a_concat(p, kind, pinned):
    p.flow("x", "concat", Distance.PIECE, puts="top")
    p.flow("x", "roll", keeps_index=False)
    p.write("roll", "concat", kind)
    assert ("roll" in p.pinned()) == pinned


@pytest.mark.parametrize(("kind", "why"), [(WriteKind.EXTERNAL, READ_LATE), (WriteKind.STORE, None)])
def test_only_a_write_to_the_callers_buffer_may_overtake_a_read(p, kind, why):
    p.flow("x", "reader")
    p.flow("y", "new")
    p.write("new", "x", kind)
    assert find_pins(p).ops.get("reader") == why


def test_read_that_the_write_waits_for_is_free(p):
    p.flow("x", "reader")
    p.flow("reader", "new")
    p.write("new", "x", WriteKind.EXTERNAL)
    assert p.pinned() == set()


def test_cycle_of_views_ends(p):
    p.flow("x", "carried", Distance.VIEW)
    p.flow("carried", "slice", Distance.VIEW, takes="tail")
    p.flow("slice", "carried", Distance.VIEW)
    p.write("slice", "carried")
    assert "slice" in p.pinned()


@pytest.mark.parametrize(("inputs", "pinned"), [(["x"], ["copy", "view", "update"]), ([], [])])
def test_copy_between_an_input_and_its_update_is_pinned(p, inputs, pinned):
    p.inputs = inputs
    p.flow("x", "copy", Distance.VIEW, copies=True)
    p.flow("copy", "view", Distance.VIEW)
    p.update("view")
    assert find_pins(p).ops == dict.fromkeys(pinned, KEEPS_INPUT)


@pytest.mark.parametrize(("takes", "pinned"), [("row", {"broadcast", "view", "update"}), (None, set())])
def test_larger_copy_of_an_input_is_pinned_only_if_a_slice_could_undo_it(p, takes, pinned):
    p.inputs = ["x"]
    p.flow("x", "broadcast", copies=True)
    p.flow("broadcast", "view", Distance.VIEW, takes=takes)
    p.update("view")
    assert p.pinned() == pinned


@pytest.mark.parametrize("is_dynamic", [True, False])
def test_larger_copy_of_an_input_is_left_to_its_sizes_if_they_are_dynamic(p, is_dynamic):
    p.inputs = ["x"]
    p.flow("x", "broadcast", copies=True, is_dynamic=is_dynamic)
    p.update("broadcast")
    assert p.pinned() == set()
    assert find_pins(p).if_no_larger == ({"broadcast"} if is_dynamic else set())
