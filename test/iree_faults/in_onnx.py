"""The faults of IREE's import of ONNX."""

import numpy as np

from iree_faults.fault import HALVES, Fault, f32, i64, illegal, u8
from iree_faults.reproducers import (
    f,
    onnx_graph,
    onnx_node,
)

LOOP = """g (int64 n, bool go, float[1] x) => (float[1] y) {
  y = Loop(n, go, x) <body = b (int64 i, bool c, float[1] a) => (bool d, float[1] s) {
    s = Add(a, a)
    d = Not(c)
  }>
}"""

FAULTS = [
    Fault(
        "onnx-unsigned-div",
        "Div takes unsigned integers for signed ones.",
        ["frontends/onnx/lowerings/elementwise.py:div", "frontends/onnx/lowerings/element_types.py:ordered"],
        onnx_node("Div", u8(200), u8(3)),
        "has 238, not 66",
    ),
    Fault(
        "onnx-unsigned-abs",
        "Abs takes unsigned integers for signed ones.",
        ["frontends/onnx/lowerings/elementwise.py:abs_"],
        onnx_node("Abs", u8(200)),
        "has 56, not 200",
    ),
    Fault(
        "onnx-sum-of-halves",
        "ReduceSum sums f16 in f16, and so stops growing.",
        ["frontends/onnx/lowerings/element_types.py:widened"],
        onnx_node("ReduceSum", HALVES),
        "wrong values",
    ),
    Fault(
        "onnx-cast-to-int16",
        "A Cast to int16 fails to compile.",
        ["frontends/onnx/lowerings/element_types.py:convert"],
        onnx_node("Cast", f32(3), to=5),
        illegal("onnx.Cast"),
    ),
    Fault(
        "onnx-int4",
        "An int4 weight that is not stored as raw bytes is not imported.",
        [
            "frontends/onnx/lowerings/element_types.py:stored_as",
            "frontends/onnx/lowerings/element_types.py:weight",
        ],
        onnx_graph(
            "g (float[2] x) => (float[2] y) <int4[2] w = {121}> { a = Cast<to=1>(w) y = Add(a, x) }",
            x=f32(1, 2),
        ),
        "does not import: Unhandled ONNX TensorProto data",
    ),
    Fault(
        "onnx-f64-functions",
        "Sin and its like fail to link in f64.",
        ["frontends/onnx/lowerings/elementwise.py:in_f32"],
        onnx_node("Sin", np.ones(2)),
        "undefined symbol: sin",
    ),
    Fault(
        "onnx-inverse-hyperbolic",
        "Asinh cancels below zero.",
        ["frontends/functions.py:_asinh"],
        onnx_node("Asinh", f32(-1e4)),
        "has -inf, not -9.9",
    ),
    Fault(
        "onnx-large-angle",
        "Sin is imprecise for a large angle.",
        ["frontends/functions.py:_periodic"],
        onnx_node("Sin", np.linspace(2e5, 4e5, 50, dtype=np.float32)),
        "wrong values",
    ),
    Fault(
        "onnx-integer-neg",
        "Neg of integers is computed in floats.",
        ["frontends/onnx/lowerings/elementwise.py:neg", "frontends/pytorch/repairs.py:_negated"],
        onnx_node("Neg", i64(2**60 + 1)),
        "wrong values",
    ),
    Fault(
        "onnx-equal-to-itself",
        "A NaN is equal to itself, if it is both operands.",
        ["frontends/onnx/lowerings/elementwise.py:equal", "frontends/pytorch/repairs.py:_equal"],
        onnx_graph("g (float[1] x) => (bool[1] y) { y = Equal(x, x) }", x=f32(np.nan)),
        "wrong values",
    ),
    Fault(
        "onnx-softplus",
        "Softplus overflows.",
        ["frontends/onnx/lowerings/elementwise.py:softplus"],
        onnx_node("Softplus", f32(200)),
        "has inf, not 200",
        seen_on=("3.10", "3.11", "3.12"),
        right_on=("3.13", "3.14"),
    ),
    Fault(
        "onnx-max-of-nan",
        "Max drops a NaN.",
        ["frontends/onnx/lowerings/elementwise.py:extreme"],
        onnx_node("Max", f32(np.nan, 1), f32(1, np.nan)),
        "has 1.0, not nan",
    ),
    Fault(
        "onnx-pow",
        "Pow gives NaN for a negative base.",
        ["frontends/functions.py:power"],
        onnx_node("Pow", f32(-2), f32(3)),
        "has nan, not -8",
    ),
    Fault(
        "onnx-mod",
        "Mod of floats is wrong if the quotient is large.",
        ["frontends/onnx/lowerings/elementwise.py:mod"],
        onnx_node("Mod", f32(1e9), f32(7), fmod=1),
        "wrong values: .* not 6.0",
    ),
    Fault(
        "onnx-long-shift",
        "A BitShift by the whole width does not give zero.",
        ["frontends/onnx/lowerings/elementwise.py:bit_shift"],
        onnx_node("BitShift", np.uint32([1]), np.uint32([32]), direction="LEFT"),
        "wrong values: .* not 0",
    ),
    Fault(
        "onnx-dynamic-broadcast",
        "A dynamic size of 1 is not broadcast, and the op reads past the end.",
        ["frontends/onnx/lowerings/broadcasting.py:broadcast"],
        onnx_graph("g (float[n] a, float[m] b) => (float[k] y) { y = Add(a, b) }", a=f32(1, 2, 3), b=f32(10)),
        "wrong values: .* not 1[23].0",
    ),
    Fault(
        "onnx-conv-integer-1d",
        "A ConvInteger along one dim fails to compile.",
        ["frontends/onnx/lowerings/windows.py:conv_integer"],
        onnx_node("ConvInteger", u8([[1, 2, 3]]), u8([[1, 2]])),
        illegal("aten.convolution"),
    ),
    Fault(
        "onnx-uneven-crop",
        "A ConvTranspose with uneven pads fails to compile.",
        ["frontends/onnx/lowerings/windows.py:conv_transpose"],
        onnx_node("ConvTranspose", f(1, 1, 3, 3), f(1, 1, 2, 2), pads=[0, 0, 1, 1]),
        illegal("onnx.ConvTranspose"),
    ),
    Fault(
        "onnx-transposed-groups",
        "A depthwise ConvTranspose along one dim fails to compile.",
        ["frontends/onnx/lowerings/windows.py:_transposed"],
        onnx_node("ConvTranspose", f(1, 4, 3), f(4, 1, 2), group=4),
        "collapse_shape' op expected reassociation",
    ),
    Fault(
        "onnx-one-window",
        "A pooling in which one window fits takes it to be all of the input.",
        ["frontends/onnx/lowerings/windows.py:_pool"],
        onnx_node("AveragePool", f(1, 1, 3, 3), kernel_shape=[2, 2], strides=[2, 2]),
        "dimension #0 to be 3, but found 2",
    ),
    Fault(
        "onnx-empty-range",
        "A Range that should be empty gets a negative size.",
        ["frontends/onnx/lowerings/shapes.py:range_"],
        onnx_graph(
            "g (int64 a, int64 b) => (int64[n] y) <int64 one = {1}> { y = Range(a, b, one) }",
            a=np.array(3),
            b=np.array(1),
        ),
        "module fails: .*(OUT_OF_RANGE|RESOURCE_EXHAUSTED)|module fails: std::bad_cast|module crashes",
    ),
    Fault(
        "onnx-computed-minus-one",
        "Reshape takes a -1 for a size, unless it is a constant.",
        ["frontends/onnx/lowerings/shapes.py:reshape"],
        onnx_graph(
            "g (float[n, 3] x, int64[2] s) => (float[a, b] y) { y = Reshape(x, s) }", x=f(4, 3), s=i64(-1, 2)
        ),
        "module fails: .*OUT_OF_RANGE",
    ),
    Fault(
        "onnx-guessed-sizes",
        "Reshape guesses that dynamic sizes are those of its result, one for one.",
        ["frontends/onnx/lowerings/shapes.py:_collapse_changed_dims"],
        onnx_graph(
            "g (float[n, m] x) => (float[a, 2] y) <int64[2] s = {-1, 2}> { y = Reshape(x, s) }", x=f(4, 3)
        ),
        "expected 2 but have 3|wrong shape",
    ),
    Fault(
        "onnx-backward-slice",
        "A Slice with a negative step that is no constant reads the wrong elements.",
        ["frontends/onnx/lowerings/shapes.py:_slice_axis"],
        onnx_node("Slice", f(5), i64(9), i64(-9), [0], i64(-2), is_dynamic=True),
        "wrong (values|shape)|legalize operation 'math.absi'",
    ),
    Fault(
        "onnx-scatter-in-place",
        "ScatterND overwrites the caller's argument.",
        ["frontends/onnx/lowerings/indexing.py:_scatter_rows"],
        onnx_node("ScatterND", f(4), i64([1]), f(1)),
        "wrong values: argument 0",
    ),
    Fault(
        "onnx-argmax-after-cast",
        "With dynamic sizes, an ArgMax of widened integers fails to compile.",
        ["frontends/onnx/lowerings/reductions.py:arg_extreme"],
        onnx_graph(
            "g (int8[n, m] x) => (int64[n, 1] y) { w = Cast<to=6>(x) y = ArgMax<axis=1>(w) }",
            x=np.eye(3, dtype=np.int8),
        ),
        "stack allocation",
        seen_on=("3.12", "3.13", "3.14"),
        right_on=("3.10", "3.11"),
    ),
    Fault(
        "onnx-loop-condition",
        "A Loop whose body computes its condition fails to compile.",
        ["frontends/onnx/lowerings/control.py:loop"],
        onnx_graph(LOOP, n=np.array(2), go=np.array(True), x=f32(1)),
        "null operand found",
    ),
    Fault(
        "onnx-quantized-zeros",
        "DynamicQuantizeLinear gives a scale of 0 if all elements are zero.",
        ["frontends/onnx/lowerings/quantized.py:dynamic_quantize_linear"],
        onnx_node("DynamicQuantizeLinear", f32(0, 0), outputs=3),
        "result 1 has 0.0, not 1.0",
    ),
    Fault(
        "onnx-peepholes",
        "LSTM ignores its peepholes.",
        ["frontends/onnx/lowerings/recurrent.py:recurrent"],
        onnx_node("LSTM", f(2, 1, 2), f(1, 8, 2), f(1, 8, 2), f(1, 16), *[None] * 3, f(1, 6), hidden_size=2),
        "wrong values",
    ),
    Fault(
        "onnx-sequence-lengths",
        "RNN ignores the lengths of its sequences.",
        ["frontends/onnx/lowerings/recurrent.py:recurrent"],
        onnx_node("RNN", f(2, 1, 2), f(1, 2, 2), f(1, 2, 2), f(1, 4), np.int32([1]), hidden_size=2),
        "wrong values: .* not 0.0",
    ),
    Fault(
        "onnx-resize-modes",
        "Resize fails to compile in some modes, such as with antialiasing.",
        ["frontends/onnx/lowerings/sampling.py:resize"],
        onnx_node("Resize", f(1, 1, 1, 5), None, [1, 1, 1, 0.6], mode="linear", antialias=1),
        illegal("onnx.Resize"),
    ),
    Fault(
        "onnx-grid-sample-modes",
        "GridSample fails to compile unless it pads with zeros.",
        ["frontends/onnx/lowerings/sampling.py:grid_sample"],
        onnx_node("GridSample", f(1, 1, 2, 2), f(1, 2, 2, 2), padding_mode="border"),
        illegal("onnx.GridSample"),
    ),
    Fault(
        "onnx-empty-unsigned",
        "A constant of unsigned integers fails to compile if it has no elements.",
        ["frontends/onnx/writing.py:_element_type"],
        onnx_graph("g (uint8[1] x) => (uint8[0] y) <uint8[0] z = {}> { y = Identity(z) }", x=u8(1)),
        "vtensor.literal. op inferred type",
        seen_on=("3.11", "3.12", "3.13", "3.14"),
        right_on=("3.10",),
    ),
]
