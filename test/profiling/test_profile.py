"""--profile and Model.profile. Of the times, only their order is tested, where one op has far more to do."""

import json
import subprocess
import sysconfig
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest

import iree_reshape
from iree_reshape.profiling import profile as profiling
from iree_reshape.profiling.timing import Span
from iree_reshape.support.diagnostics import Position

COMMAND = Path(sysconfig.get_path("scripts"), "iree-reshape-compile")
HEADER = '<ir_version: 10, opset_import: ["" : 21]>'
LAYERS = """g (float[n, 64] x, float[64, 64] w, float[m] long) => (float[n, 64] y, float[m] sorted) {
    [first] a = MatMul(x, w)
    ["<b>"] b = Relu(a)
    [second] c = MatMul(b, w)
    [again] y = Relu(c)
    count = Shape(long)
    [slow] sorted, places = TopK(long, count)
}"""


def onnx_file(text):
    onnx.save(onnx.parser.parse_model(HEADER + text), "model.onnx")
    return "model.onnx"


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.fixture
def known_limits(monkeypatch):
    monkeypatch.setattr(profiling, "measure_limits", lambda *_: {"memory": 1e10, "f32": 1e11})


def test_the_command_puts_the_slow_op_first():
    inputs = ["--input=40x64xf32", "--input=64x64xf32", "--input=3000xf32"]
    reports = ["--report=r.json", "--trace=t.json", "--graph=g.dot", "--around=node:slow", "--stats"]
    done = subprocess.run(
        [COMMAND, onnx_file(LAYERS), "--profile", *inputs, *reports], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    first, *below = done.stderr.partition("origin\n")[2].splitlines()
    assert "IREE" in first and first.endswith("node 'slow' (TopK)")
    assert [line.split()[0] for line in below[:2]] == ["why:", "try:"]
    assert "663 k -> 663 k" in done.stderr

    profile = json.loads(Path("r.json").read_text())["profile"]
    assert sum(row["seconds"] for row in profile["rows"]) == pytest.approx(profile["seconds"])
    assert profile["limits"].keys() == {"memory", "f32"} and min(profile["limits"].values()) > 1e8
    (matmuls,) = [row for row in profile["rows"] if row["code"] == "kernel"]
    assert [x["file"] for x in matmuls["origins"]] == ["node 'first' (MatMul)", "node 'second' (MatMul)"]
    assert [x["file"] for x in matmuls["fused"]] == ["node '<b>' (Relu)"]
    assert (matmuls["calls"], matmuls["operations"]) == (2, 2 * 40 * 64 * (2 * 64 + 1))
    assert matmuls["bytes"] == 2 * 4 * 64 * (2 * 40 + 64)

    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert [x["name"] for x in events if x["cat"] == "kernel"] == [x["file"] for x in matmuls["origins"]]
    darkest = [line for line in Path("g.dot").read_text().splitlines() if "0.07 1.00 1" in line]
    assert len(darkest) == 2 and all("'slow'" in line for line in darkest)


def test_a_loaded_model_is_profiled_at_the_sizes_of_its_inputs(known_limits):
    iree_reshape.compile(onnx_file(LAYERS)).save("model.vmfb")
    model = iree_reshape.load("model.vmfb", threads=1)
    Path("model.vmfb").unlink()
    first = model.profile(random(20000, 64), w=random(64, 64), long=random(3)).rows[0]
    assert (first.code, first.origins[0].file) == ("kernel", "node 'first' (MatMul)")
    assert first.operations == 2 * 20000 * 64 * (2 * 64 + 1)
    with pytest.raises(iree_reshape.UsageError, match="the input 'long' is missing"):
        model.profile(random(2, 64), random(64, 64))


def test_a_long_loop_loses_no_dispatch_and_gets_a_kernel(known_limits):
    text = """g (float[steps, 1, 16] x, float[1, 128, 16] w, float[1, 128, 32] r) => (float[?, 1, 1, 32] y) {
        [layer] y = LSTM<hidden_size = 32>(x, w, r)
    }"""
    model = iree_reshape.compile(onnx_file(text), threads=1)
    rows = model.profile(random(2000, 1, 16), random(1, 128, 16), random(1, 128, 32)).rows
    assert sum(row.calls for row in rows if row.schedule.startswith("contraction")) == 1 + 2000


def test_rows_name_the_lines_of_mlir_and_count_what_a_lookup_reads(known_limits):
    Path(
        "model.mlir"
    ).write_text("""func.func @f(%table: tensor<1000x8xf32>, %at: tensor<?xi32>) -> tensor<?x8xf32> {
      %c0 = arith.constant 0 : index
      %count = tensor.dim %at, %c0 : tensor<?xi32>
      %init = tensor.empty(%count) : tensor<?x8xf32>
      %rows = iree_linalg_ext.gather dimension_map = [0] ins(%table, %at : tensor<1000x8xf32>, tensor<?xi32>)
          outs(%init : tensor<?x8xf32>) -> tensor<?x8xf32>
      return %rows : tensor<?x8xf32>
    }""")
    profile = iree_reshape.compile("model.mlir").profile(random(1000, 8), np.int32([1, 2, 3]))
    (row,) = [row for row in profile.rows if row.code == "IREE"]
    assert (row.origins[0].line, row.bytes) == (5, 4 * 3 * (8 + 8 + 1))
    assert "computed indices" in row.reasons[0]


def test_a_module_that_lists_no_dispatches_says_so(known_limits):
    text = "!t = tensor<9xf32> func.func @f(%x: !t) -> !t { %y = math.exp %x : !t return %y : !t }"
    profile = iree_reshape.compile(text, flags=["--mlir-disable-threading"]).profile(random(9))
    (row,) = [row for row in profile.rows if row.code == "IREE"]
    assert "elementwise" in row.name and "does not list its dispatches" in row.advice


def test_dispatches_that_overlap_share_their_time():
    spans = (Span("a", 0, 4), Span("b", 2, 6), Span("a", 7, 8))
    assert profiling.own_seconds(spans) == {"a": 4, "b": 3}
    row = profiling.ProfileRow("a", "IREE", 4, 2, (Position("\x1b[31m", 0, 0),))
    profile = profiling.Profile("f", 2, 8, 8, {}, (row, replace(row, name="b")), spans)
    profile.write_trace("t.json")
    assert [x["tid"] for x in json.loads(Path("t.json").read_text())["traceEvents"]] == [0, 1, 0]
    assert "\x1b" not in str(profile)


def test_each_op_of_a_fused_location_has_its_own_line():
    stack = 'callsite("torch/nn/a.py":1:0 at callsite("my, model.py":{}:0 at "main.py":9:0))'
    positions = Position.of_each(f"loc(fused[{stack.format(3)}, {stack.format(4)}, {stack.format(3)}])")
    assert positions == [Position("my, model.py", 3, 0), Position("my, model.py", 4, 0)]


def test_an_op_that_no_family_describes_is_no_copy(known_limits):
    text = "g (float[40, 64] x) => (int64[40, 1] y) { [soft] p = Softmax(x) [best] y = ArgMax<axis = 1>(p) }"
    rows = iree_reshape.compile(onnx_file(text)).profile(random(40, 64)).rows
    (row,) = [row for row in rows if "arg_compare" in row.name]
    assert row.reasons[0].endswith("no kernel takes this kind of op") and "copy" not in row.advice
    assert (row.operations, row.fused) == (None, ())


def test_a_profile_counts_the_passing_of_arrays_and_leaves_the_state(known_limits):
    model = iree_reshape.compile(b"""
util.global private mutable @total = dense<0.0> : tensor<4xf32>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %old = util.global.load @total : tensor<4xf32>
  %new = arith.addf %old, %x : tensor<4xf32>
  util.global.store %new, @total : tensor<4xf32>
  return %new : tensor<4xf32>
}""")
    profile = model.profile(x := random(4))
    assert "passing arguments and results" in str(profile)
    assert sum(row.seconds for row in profile.rows) == pytest.approx(profile.seconds)
    np.testing.assert_array_equal(model(x), x)
