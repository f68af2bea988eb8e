"""What takes more than one node: dynamic sizes, control flow, functions, and stated shapes."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_builds import assert_right, build, call, command, parse, wrong_outputs
from op_cases import f

import iree_reshape
from iree_reshape import InputError
from iree_reshape.frontends.onnx import import_onnx


def output_shapes(model):
    return [output.shape for output in import_onnx(model, Path()).outputs]


def test_a_nan_is_not_equal_to_itself():
    assert_right(parse("g (float[2] x) => (bool[2] y) { y = Equal(x, x) }"), [np.float32([np.nan, 1])])


def test_a_dynamic_size_of_one_broadcasts():
    model = parse(
        """g (float[a,3] x, float[b,3] y, float[c,2,3] z, int64[2] to) => (sum, biased, wide) {
        sum = Add(x, y)
        row = Unsqueeze(y, one)
        biased = Add(z, row)
        wide = Expand(x, to)
    }""".replace("{", "<int64[1] one = {1}> {", 1)
    )
    assert_right(
        model, *([f(a, 3), f(b, 3), f(4, 2, 3), [4, 1]] for a, b in [(1, 4), (4, 1), (4, 4), (1, 1)])
    )
    with pytest.raises(
        RuntimeError, match=r"node 'sum' \(Add\): the sizes of its inputs .* do not broadcast"
    ):
        call([f(2, 3), f(4, 3), f(4, 2, 3), np.array([2, 3])], 3)


def test_sizes_are_followed_through_computed_shapes():
    model = parse("""g (float[batch,time,64] x) => (heads, mask)
            <int64[2] tail = {-1, 16}, int64[1] any = {-1}> {
        head = Shape<end = 2>(x)
        shape = Concat<axis = 0>(head, tail)
        heads = Reshape(x, shape)
        wanted = Concat<axis = 0>(any, head)
        is_any = Equal(wanted, any)
        one = Neg(any)
        sizes = Where(is_any, one, wanted)
        mask = ConstantOfShape(sizes)
    }""")
    assert output_shapes(model) == [("batch", "time", 4, 16), (1, "batch", "time")]
    assert_right(model, [f(2, 5, 64)])


def test_stated_shapes_count_only_where_they_can_be_right():
    model = parse("""g (float[n,1,h,8] x, int64[2] to) => (float[1,1,4,4] pooled, float[1,16] y) {
        pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
        y = Reshape(pooled, to)
    }""")
    assert output_shapes(model) == [("n", 1, None, 4), (None, None)]
    assert_right(model, [f(3, 1, 6, 8), [2, -1]])
    assert output_shapes(parse("g (float[n] x, int64[2] to) => (float[m,4] y) { y = Reshape(x, to) }")) == [
        ("m", 4)
    ]


def test_nodes_in_any_order_and_initializers_among_the_inputs():
    model = parse("""g (float[2] x, float[2] w) => (z, z, w, x) <float[2] w = {1, 2}> {
        z = Neg(y)
        y = Mul(x, w)
    }""")
    assert [x.name for x in build(model).inputs] == ["x"]
    assert np.array_equal(call([np.float32([3, 4])], 4), [[-3, -8], [-3, -8], [1, 2], [3, 4]])


def test_opset_6_broadcasts_along_an_axis():
    x, y = f(2, 3, 3), f(3)
    build(parse("g (float[2,3,3] x, float[3] y) => (z) { z = Add<broadcast = 1, axis = 1>(x, y) }", opset=6))
    np.testing.assert_allclose(call([x, y], 1)[0], x + y[:, None])


def test_the_models_own_functions():
    model = parse("""g (float[4] x) => (y, z) {
        y = local.leak<slope = 0.5>(x)
        z = local.leak(x)
    }
    <domain: "local", opset_import: ["" : 21]>
    leak <slope: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }""")
    assert_right(model, [np.float32([-4, -1, 0, 2])])


def test_a_branch_that_shapes_decide_may_change_the_rank():
    model = parse("""g (float[n,1] x) => (y) <int64[1] one = {1}> {
        last = Shape<start = 1>(x)
        is_one = Equal(last, one)
        y = If(is_one) <then_branch = a () => (s) { s = Squeeze(x, one) },
                        else_branch = b () => (t) { t = Identity(x) }>
    }""")
    assert assert_right(model, [f(3, 1)]).outputs[0].shape == ("n",)


def test_branches_with_results_of_different_sizes():
    model = parse("""g (bool c, float[3] x) => (y) {
        y = If(c) <then_branch = a () => (s) { s = Concat<axis = 0>(x, x) },
                   else_branch = b () => (t) { t = Neg(x) }>
    }""")
    assert_right(model, [True, f(3)], [False, f(3)])


def test_a_loop_that_ends_early_grows_and_stacks():
    model = parse("""g (int64 count, bool starts, float[2] x) => (total, grown, rows) <float limit = {20}> {
        total, grown, rows = Loop(count, starts, x, x) <body = b (int64 i, bool c, float[2] t, float[n] l)
                => (bool goes_on, float[2] u, float[m] longer, float[2] row) {
            u = Add(t, t)
            most = ReduceMax<keepdims = 0>(u)
            goes_on = Less(most, limit)
            longer = Concat<axis = 0>(l, u)
            number = Cast<to = 1>(i)
            row = Mul(u, number)
        }>
    }""")
    assert_right(
        model, *([count, starts, np.float32([1, 2])] for count, starts in [(2, True), (9, True), (9, False)])
    )


def test_a_loop_that_passes_on_its_condition_still_reads_it():
    model = parse("""g (int64 count, bool starts, float[2] x) => (total) {
        total = Loop(count, starts, x) <body = b (int64 i, bool c, float[2] t) => (bool d, float[2] u) {
            d = Identity(c)
            u = Add(t, x)
        }>
    }""")
    assert_right(model, [3, True, f(2)], [3, False, f(2)])


def test_a_scan_of_opset_8_has_a_batch():
    text = """g (float[2, 2] start, float[2, 3, 2] x) => (float[2, 2] total, float[2, 3, 2] sums) {
        total, sums = Scan("", start, x) <num_scan_inputs = 1, directions = [1],
                body = b (float[2] t, float[2] e) => (float[2] u, float[2] v) {
            u = Add(t, e)
            v = Identity(u)
        }>
    }"""
    assert_right(parse(text, opset=8), [f(2, 2), f(2, 3, 2)])


def test_a_scan_backwards_along_another_axis():
    model = parse("""g (float[2] start, float[2,n] x) => (total, sums) {
        total, sums = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                scan_output_axes = [1], body = b (float[2] t, float[2] e) => (float[2] u, float[2] v) {
            u = Add(t, e)
            v = Neg(u)
        }>
    }""")
    assert_right(model, [f(2), f(2, 5)])


def test_sequences():
    model = parse("""g (float[5,n] x) => (y) <int64 two = {2}, int64 last = {-1}, int64 first = {0}> {
        parts = SplitToSequence(x, two)
        end = SequenceAt(parts, last)
        others = SequenceErase(parts)
        turned = SequenceInsert(others, end, first)
        y = ConcatFromSequence<axis = 0>(turned)
    }""")
    assert_right(model, [f(5, 3)])
    with pytest.raises(InputError, match="the output 'y' is no tensor"):
        import_onnx(parse("g (float[5] x) => (y) { y = SplitToSequence(x) }"), Path())


def test_attention_in_f16_builds_with_the_layouts():
    model = parse("""g (float16[b,12,s,s] scores, float16[b,12,s,32] v) => (y) {
        probabilities = Softmax(scores)
        y = MatMul(probabilities, v)
    }""")
    onnx.save(model, "model.onnx")
    done = command("iree-reshape-compile", "model.onnx", "-o", "model.vmfb")
    assert (done.returncode, done.stderr) == (0, "")
    feed = {"scores": f(2, 12, 21, 21, dtype=np.float16), "v": f(2, 12, 21, 32, dtype=np.float16)}
    assert wrong_outputs(model, feed) == []


def test_a_difference_of_two_dynamic_slices_after_a_computed_pad():
    """As in a piper voice. IREE alone fails on the pad's amounts, and on the subtraction."""
    model = parse("""g (float[n, m] x) => (float[?, ?] y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] back = {-1}, int64[1] start = {-99},
         int64[1] end = {9999999999}, int64[2] pairs = {-1, 2}> {
        width = Shape<start = 1>(x)
        listed = Concat<axis = 0>(zero, width, zero, zero)
        table = Reshape(listed, pairs)
        reversed = Slice(table, back, start, zero, back)
        turned = Transpose(reversed)
        pads = Reshape(turned, back)
        padded = Pad(x, pads)
        later = Slice(padded, one, end, one)
        earlier = Slice(padded, zero, back, one)
        y = Sub(later, earlier)
    }""")
    compiled, x = iree_reshape.compile(model, cache=False), np.float32(np.arange(12).reshape(3, 4) ** 2)
    np.testing.assert_array_equal(compiled(x), np.diff(np.pad(x, [(0, 0), (0, 4)])))
