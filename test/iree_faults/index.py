"""IREE's faults that we work around: what goes wrong, on which releases, and where it is mended.

Some workarounds mend a program. Others only keep our rewrites from making one that shows the fault.

To add one, write a reproducer and run `__main__.py` with each release. The MLIR programs are in `data/`.
`test_iree_faults.py` fails when a workaround has moved, or when IREE no longer needs it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from iree_faults.reproducers import (
    compiles,
    concats_with_one_start,
    f,
    keeps_arguments,
    loop_after_loops,
    onnx_graph,
    onnx_node,
    profile_of_a_long_call,
    result_outlives_its_device,
    runs,
    torch_function,
)

MEASURED = ("3.10", "3.11", "3.12", "3.13", "3.14")
"""On x86-64 with AVX2."""


class Fault(NamedTuple):
    name: str
    what: str
    """What IREE alone does wrong."""
    workarounds: list[str]
    """Each is a file under `iree_reshape/`, and a symbol in it."""
    reproduce: Callable[[], None]
    symptom: str
    """A pattern for the reproducer's error, so that no other failure passes for the fault."""
    seen_on: tuple[str, ...]
    right_on: tuple[str, ...] = ()
    """They get this reproducer right. A release in neither list can't run it, or was not tried."""


def illegal(op):
    """IREE 3.10 does not say which op a `torch.operator` stands for."""
    return f"failed to legalize .*({op}|'torch.operator' that was explicitly marked illegal$)"


def _array_of(dtype):
    return lambda *values: np.array(values, dtype)


f32, i64, u8 = map(_array_of, (np.float32, np.int64, np.uint8))
O3 = ("--iree-opt-level=O3", "--iree-opt-data-tiling")
HALVES = np.full(4096, 1.3, np.float16)
LOOP = """g (int64 n, bool go, float[1] x) => (float[1] y) {
  y = Loop(n, go, x) <body = b (int64 i, bool c, float[1] a) => (bool d, float[1] s) {
    s = Add(a, a)
    d = Not(c)
  }>
}"""

FAULTS = [
    # Buffers
    Fault(
        "transpose-in-place",
        "A dispatch overwrites the caller's buffer while it still reads it.",
        ["bridge/guards.py:ReadsBeforeWrites", "core/storage.py:find_pins"],
        runs("transpose_in_place", f(32, 32)),
        "wrong values",
        seen_on=("3.12", "3.13", "3.14"),
        right_on=("3.10", "3.11"),
    ),
    Fault(
        "scatter-of-own-rows",
        "A scatter reads its updates from the buffer that it overwrites.",
        ["bridge/guards.py:ReadsBeforeWrites", "core/storage.py:find_pins"],
        runs("scatter_of_own_rows", f(3, 32)),
        "wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "insert-of-own-slice",
        "A result is written straight into the buffer that its dispatch reads.",
        ["core/storage.py:find_pins", "kernels/block_writer.py:LaunchWriter._launch"],
        runs("insert_of_own_slice", f(64, 32)),
        "wrong values",
        seen_on=("3.11", "3.12", "3.13", "3.14"),
        right_on=("3.10",),
    ),
    Fault(
        "late-read",
        "The caller's buffer is read after a result has been stored in it.",
        ["bridge/guards.py:ReadsBeforeWrites", "core/storage.py:_pin_late_reads"],
        runs("late_read", f(32, 32)),
        "wrong values: result 1",
        seen_on=("3.12", "3.13", "3.14"),
        right_on=("3.10", "3.11"),
    ),
    Fault(
        "overwritten-argument",
        "An update overwrites an argument that has no other use.",
        ["bridge/kept_inputs.py:KeptInputs", "core/storage.py:_pin_copies_of_inputs"],
        keeps_arguments("insert_into_argument", f(4), f(2)),
        "wrong values: argument 0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "sum-into-constant",
        "A matmul that adds to a small constant global fails to compile.",
        ["core/storage.py:_pin_copies_of_inputs"],
        compiles("sum_into_constant"),
        "write affecting operations on global resources",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "loop-start",
        "With dynamic sizes, a loop reads its first value at a wrong offset.",
        ["bridge/guards.py:LoopStarts"],
        loop_after_loops,
        "wrong values: result 2",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "concats-with-one-start",
        "Of two concats of one type that start with the same piece, one may get wrong values.",
        ["bridge/guards.py:ConcatsWithOneStart"],
        concats_with_one_start,
        "result 1",
        seen_on=("3.14",),
    ),
    # Back ends
    Fault(
        "gather-of-i4",
        "A gather of sub-byte elements fails to compile for HIP.",
        ["targets/backends.py:Target.why_no_gather"],
        compiles("gather_i4", "hip"),
        illegal("vector.gather"),
        seen_on=("3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "select-of-complex",
        "A select between complex numbers fails to compile for Vulkan.",
        ["targets/backends.py:Target.why_no_select"],
        compiles("select_complex", "vulkan"),
        illegal("arith.select"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "short-row-of-i4",
        "A row of sub-byte elements that ends inside a vector fails to compile.",
        ["targets/backends.py:why_not_stored"],
        runs("short_row_of_i4", np.arange(10, dtype=np.int8)),
        illegal("vector.maskedstore") + "|compiler hangs",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "slice-inside-a-byte",
        "A slice that starts inside a byte reads the wrong elements.",
        ["targets/backends.py:why_inside_byte", "bridge/guards.py:SlicesInsideBytes"],
        runs("slice_inside_byte", np.arange(32, dtype=np.int8) % 7, element="i4"),
        "wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "late-concat",
        "After global optimization, a concat along an inner dim fails to compile.",
        ["targets/backends.py:concat_needs_lowering"],
        compiles("late_concat", start="global-optimization"),
        illegal("tensor.concat"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "complex-bitcast",
        "The compiler crashes on a collapse before a bitcast to complex numbers.",
        ["targets/backends.py:why_no_expand_or_collapse"],
        compiles("complex_bitcast"),
        "compiler crashes",
        seen_on=("3.11", "3.12", "3.13", "3.14"),
        right_on=("3.10",),
    ),
    Fault(
        "vector-bitcast",
        "The result of a vector.bitcast is taken to be positive, and extended with zeros.",
        ["kernels/emitting/dots.py:dot_product"],
        runs("sum_of_bytes", np.full(4, -1, np.int32), oracle=lambda x: x.view(np.int8).reshape(4, 4).sum(1)),
        "has 1020, not -4",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "from-elements",
        "A tensor.from_elements of rank 2 fails to compile.",
        ["frontends/onnx/folding.py:moved_elements"],
        compiles("from_elements"),
        "invalid Write access range",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    # Layouts and attention
    Fault(
        "wide-tile",
        "An mmt4d whose tile is wider than the CPU's own gives wrong values.",
        ["targets/cpus.py:_PORTABLE_TILES", "targets/cpus.py:Cpu.tiles"],
        runs("wide_tile", f(2, 3, 16, 1), f(2, 3, 16, 1), target="AVX2"),
        "wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "pack-of-booleans",
        "A pack that pads booleans fails to compile.",
        ["planning/layouts/contractions.py:can_be_packed"],
        compiles("pack_of_booleans"),
        "expected padding_value has 'i8'",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "pack-of-softmax",
        "A softmax along a dynamic dim, fused with a pack, fails to compile.",
        ["planning/layouts/contractions.py:fence_packs"],
        compiles("pack_of_softmax", "AVX2"),
        "no basis element may be statically non-positive",
        seen_on=("3.12", "3.13", "3.14"),
        right_on=("3.10", "3.11"),
    ),
    Fault(
        "shared-unpack",
        "At O3, an unpack that is fused with one of its two readers fails to compile.",
        ["planning/layouts/contractions.py:fence_packs"],
        compiles("shared_unpack", "AVX2", flags=O3),
        "write affecting operations on global resources",
        seen_on=("3.12", "3.13", "3.14"),
        right_on=("3.10", "3.11"),
    ),
    Fault(
        "packed-reduction",
        "Data tiling fuses a pack with the reduction before it, and fails to compile that.",
        ["planning/layouts/attention.py:_Decomposition._fenced"],
        compiles("packed_reduction", "AVX2", flags=O3),
        "no basis element may be statically non-positive",
        seen_on=("3.10", "3.12", "3.13", "3.14"),
        right_on=("3.11",),
    ),
    Fault(
        "masked-row",
        "Attention gives NaN for a row whose keys are all masked, where PyTorch gives zeros.",
        ["planning/layouts/attention.py:zero_masked_rows", "kernels/grouping/groups.py:Grouping._why_small"],
        runs("masked_row", f(1, 4, 4), np.full((1, 4, 4), -np.inf, np.float32)),
        "has nan, not 0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "online-attention",
        "online_attention updates its sum once for each tile of columns.",
        ["ops/rewrites/online_attention.py:spell_out_online_attention"],
        runs("online_attention", f(2, 4), f(2, 160), f(2), f(2)),
        "wrong values: result 2|failed to run translation",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    # The runtime
    Fault(
        "profiler-drops-events",
        "The profiler keeps 4,096 events of a call, and drops the rest.",
        ["profiling/timing.py:_recorded"],
        profile_of_a_long_call,
        "drops events",
        seen_on=("3.12", "3.13", "3.14"),
    ),
    Fault(
        "result-outlives-device",
        "Freeing a result after its device crashes the process.",
        ["running/module.py:_Mapping"],
        result_outlives_its_device,
        "runtime crashes: .* on freeing the result",
        seen_on=("3.10", "3.12", "3.13", "3.14"),
        right_on=("3.11",),
    ),
    # ONNX
    Fault(
        "onnx-unsigned-div",
        "Div takes unsigned integers for signed ones.",
        ["frontends/onnx/lowerings/elementwise.py:div", "frontends/onnx/lowerings/element_types.py:ordered"],
        onnx_node("Div", u8(200), u8(3)),
        "has 238, not 66",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-unsigned-abs",
        "Abs takes unsigned integers for signed ones.",
        ["frontends/onnx/lowerings/elementwise.py:abs_"],
        onnx_node("Abs", u8(200)),
        "has 56, not 200",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-sum-of-halves",
        "ReduceSum sums f16 in f16, and so stops growing.",
        ["frontends/onnx/lowerings/element_types.py:widened"],
        onnx_node("ReduceSum", HALVES),
        "wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-cast-to-int16",
        "A Cast to int16 fails to compile.",
        ["frontends/onnx/lowerings/element_types.py:convert"],
        onnx_node("Cast", f32(3), to=5),
        illegal("onnx.Cast"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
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
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-f64-functions",
        "Sin and its like fail to link in f64.",
        ["frontends/onnx/lowerings/elementwise.py:in_f32"],
        onnx_node("Sin", np.ones(2)),
        "undefined symbol: sin",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-inverse-hyperbolic",
        "Asinh cancels below zero.",
        ["frontends/onnx/lowerings/elementwise.py:inverse_hyperbolic"],
        onnx_node("Asinh", f32(-1e4)),
        "has -inf, not -9.9",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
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
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-pow",
        "Pow gives NaN for a negative base.",
        ["frontends/onnx/lowerings/elementwise.py:_real_power"],
        onnx_node("Pow", f32(-2), f32(3)),
        "has nan, not -8",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-mod",
        "Mod of floats is wrong if the quotient is large.",
        ["frontends/onnx/lowerings/elementwise.py:mod"],
        onnx_node("Mod", f32(1e9), f32(7), fmod=1),
        "wrong values: .* not 6.0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-long-shift",
        "A BitShift by the whole width does not give zero.",
        ["frontends/onnx/lowerings/elementwise.py:bit_shift"],
        onnx_node("BitShift", np.uint32([1]), np.uint32([32]), direction="LEFT"),
        "wrong values: .* not 0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-dynamic-broadcast",
        "A dynamic size of 1 is not broadcast, and the op reads past the end.",
        ["frontends/onnx/lowerings/broadcasting.py:broadcast"],
        onnx_graph("g (float[n] a, float[m] b) => (float[k] y) { y = Add(a, b) }", a=f32(1, 2, 3), b=f32(10)),
        "wrong values: .* not 1[23].0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-conv-integer-1d",
        "A ConvInteger along one dim fails to compile.",
        ["frontends/onnx/lowerings/windows.py:conv_integer"],
        onnx_node("ConvInteger", u8([[1, 2, 3]]), u8([[1, 2]])),
        illegal("aten.convolution"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-uneven-crop",
        "A ConvTranspose with uneven pads fails to compile.",
        ["frontends/onnx/lowerings/windows.py:conv_transpose"],
        onnx_node("ConvTranspose", f(1, 1, 3, 3), f(1, 1, 2, 2), pads=[0, 0, 1, 1]),
        illegal("onnx.ConvTranspose"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-transposed-groups",
        "A depthwise ConvTranspose along one dim fails to compile.",
        ["frontends/onnx/lowerings/windows.py:_transposed"],
        onnx_node("ConvTranspose", f(1, 4, 3), f(4, 1, 2), group=4),
        "collapse_shape' op expected reassociation",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-one-window",
        "A pooling in which one window fits takes it to be all of the input.",
        ["frontends/onnx/lowerings/windows.py:_pool"],
        onnx_node("AveragePool", f(1, 1, 3, 3), kernel_shape=[2, 2], strides=[2, 2]),
        "dimension #0 to be 3, but found 2",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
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
        "module fails: .*(OUT_OF_RANGE|RESOURCE_EXHAUSTED)|module fails: std::bad_cast",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-computed-minus-one",
        "Reshape takes a -1 for a size, unless it is a constant.",
        ["frontends/onnx/lowerings/shapes.py:reshape"],
        onnx_graph(
            "g (float[n, 3] x, int64[2] s) => (float[a, b] y) { y = Reshape(x, s) }", x=f(4, 3), s=i64(-1, 2)
        ),
        "module fails: .*OUT_OF_RANGE",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-guessed-sizes",
        "Reshape guesses that dynamic sizes are those of its result, one for one.",
        ["frontends/onnx/lowerings/shapes.py:_collapse_changed_dims"],
        onnx_graph(
            "g (float[n, m] x) => (float[a, 2] y) <int64[2] s = {-1, 2}> { y = Reshape(x, s) }", x=f(4, 3)
        ),
        "expected 2 but have 3|wrong shape",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-backward-slice",
        "A Slice with a negative step that is no constant reads the wrong elements.",
        ["frontends/onnx/lowerings/shapes.py:_slice_axis"],
        onnx_node("Slice", f(5), i64(9), i64(-9), [0], i64(-2), is_dynamic=True),
        "wrong (values|shape)|legalize operation 'math.absi'",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-scatter-in-place",
        "ScatterND overwrites the caller's argument.",
        ["frontends/onnx/lowerings/indexing.py:_scatter_rows"],
        onnx_node("ScatterND", f(4), i64([1]), f(1)),
        "wrong values: argument 0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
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
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-quantized-zeros",
        "DynamicQuantizeLinear gives a scale of 0 if all elements are zero.",
        ["frontends/onnx/lowerings/quantized.py:dynamic_quantize_linear"],
        onnx_node("DynamicQuantizeLinear", f32(0, 0), outputs=3),
        "result 1 has 0.0, not 1.0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-peepholes",
        "LSTM ignores its peepholes.",
        ["frontends/onnx/lowerings/recurrent.py:recurrent"],
        onnx_node("LSTM", f(2, 1, 2), f(1, 8, 2), f(1, 8, 2), f(1, 16), *[None] * 3, f(1, 6), hidden_size=2),
        "wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-sequence-lengths",
        "RNN ignores the lengths of its sequences.",
        ["frontends/onnx/lowerings/recurrent.py:recurrent"],
        onnx_node("RNN", f(2, 1, 2), f(1, 2, 2), f(1, 2, 2), f(1, 4), np.int32([1]), hidden_size=2),
        "wrong values: .* not 0.0",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-resize-modes",
        "Resize fails to compile in some modes, such as with antialiasing.",
        ["frontends/onnx/lowerings/sampling.py:resize"],
        onnx_node("Resize", f(1, 1, 1, 5), None, [1, 1, 1, 0.6], mode="linear", antialias=1),
        illegal("onnx.Resize"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "onnx-grid-sample-modes",
        "GridSample fails to compile unless it pads with zeros.",
        ["frontends/onnx/lowerings/sampling.py:grid_sample"],
        onnx_node("GridSample", f(1, 1, 2, 2), f(1, 2, 2, 2), padding_mode="border"),
        illegal("onnx.GridSample"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    # PyTorch
    Fault(
        "torch-unsigned-bytes",
        "abs takes unsigned bytes for signed ones.",
        ["frontends/pytorch/repairs.py:_widened", "frontends/pytorch/repairs.py:_BYTES"],
        torch_function(lambda _, x: x.abs(), u8(200)),
        "has 56, not 200",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-sum-of-halves",
        "sum adds f16 in f16, and so stops growing.",
        ["frontends/pytorch/repairs.py:_widened", "frontends/pytorch/repairs.py:_ACCUMULATE"],
        torch_function(lambda _, x: x.sum(), HALVES),
        "wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-float-to-byte",
        "A float is converted to an unsigned byte as to a signed one.",
        ["frontends/pytorch/repairs.py:_to_copy"],
        torch_function(lambda torch, x: x.to(torch.uint8), f32(100, 200, 250)),
        "has 127, not 200",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-fmod",
        "fmod of integers by a number fails to compile.",
        ["frontends/pytorch/repairs.py:_fmod"],
        torch_function(lambda _, x: x.fmod(3), i64(-7, 8)),
        illegal("torch.constant.int"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-integer-power",
        "A power of integers fails to compile.",
        ["frontends/pytorch/repairs.py:_power_of_integers"],
        torch_function(lambda _, x: x**3, i64(-3, 5)),
        "unimplemented: non-floating point dtype",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-pow",
        "pow gives NaN for a negative base.",
        ["frontends/pytorch/repairs.py:_power"],
        torch_function(lambda _, x, y: x**y, f32(-2), f32(3)),
        "has nan, not -8",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-clamp-of-nan",
        "clamp drops a NaN.",
        ["frontends/pytorch/repairs.py:_keeping_nan"],
        torch_function(lambda _, x: x.clamp(0, 1), f32(np.nan)),
        "wrong values: .* not nan",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-argmax-of-nan",
        "argmax passes over a NaN.",
        ["frontends/pytorch/repairs.py:_finding_nan"],
        torch_function(lambda _, x: x.argmax(), f32(1, np.nan, 2)),
        "wrong values: .* not 1",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-eye",
        "The compiler crashes on PyTorch's definition of eye, which counts in bytes.",
        ["frontends/pytorch/repairs.py:_eye"],
        torch_function(lambda torch, x: x + torch._refs.eye(2), f(2, 2)),
        "conversion to byte or char type",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-stable-sort",
        "A stable sort fails to compile.",
        ["frontends/pytorch/repairs.py:_stable_sort"],
        torch_function(lambda _, x: x.sort(stable=True)[0], f(4)),
        illegal("aten.sort.stable"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-negative-pad",
        "A pad of negative width fails to compile.",
        ["frontends/pytorch/repairs.py:_pad"],
        torch_function(lambda torch, x: torch.constant_pad_nd(x, [-1, 1]), f(4)),
        "padding must be non-negative|wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-pool-without-batch",
        "A pooling with no batch dim fails to compile.",
        ["frontends/pytorch/repairs.py:_with_batch"],
        torch_function(lambda torch, x: torch.nn.functional.avg_pool2d(x, 2), f(1, 4, 4)),
        illegal("aten.avg_pool2d") + "|pooling_nchw_sum' op expected operand",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-adaptive-max-pool",
        "adaptive_max_pool2d takes uneven windows for equal ones.",
        ["frontends/pytorch/graphs.py:_WRONG", "frontends/pytorch/repairs.py:_adaptive_max_pool"],
        torch_function(lambda torch, x: torch.nn.functional.adaptive_max_pool2d(x, 3), f(1, 1, 5, 5)),
        "are cast incompatible",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-negative-index-put",
        "index_put does not count a negative index from the end.",
        ["frontends/pytorch/repairs.py:_index_put"],
        torch_function(lambda _, x, i, new: x.index_put([i], new), f(4), i64(-1), f(1)),
        "module crashes|wrong values",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-dynamic-indices",
        "Indexing with two tensors of dynamic size fails to compile.",
        ["frontends/pytorch/repairs.py:_index"],
        torch_function(lambda _, x, i, j: x[i, j], f(4, 4), i64(0, 1, 1), i64(0, 1, 2), is_dynamic=True),
        illegal("aten.index.Tensor"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-dynamic-as-strided",
        "as_strided with a dynamic size is not imported.",
        ["frontends/pytorch/repairs.py:_as_strided"],
        torch_function(lambda _, x: x.as_strided((x.size(0), 1), (1, 1)), f(4), is_dynamic=True),
        "`size` must be a static int list|legalize operation 'torch.constant.int'",
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-core-ops",
        "Some of PyTorch's core ops, such as squeeze.dims, fail to compile.",
        ["frontends/pytorch/decompositions.py:_SPELLED_OUT"],
        torch_function(lambda _, x: x.squeeze((0, 1)), f(1, 2)),
        illegal("aten.squeeze.dims"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
    Fault(
        "torch-unknown-ops",
        "Ops that torch-mlir does not know, such as entr, fail to compile.",
        ["frontends/pytorch/decompositions.py:decompositions"],
        torch_function(lambda torch, x: torch.special.entr(x), f32(0.5, 2)),
        illegal("aten.special_entr"),
        seen_on=("3.10", "3.11", "3.12", "3.13", "3.14"),
    ),
]
