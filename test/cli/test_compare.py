"""How --compare judges, and whom it blames."""

from pathlib import Path

import numpy as np
import pytest
from shell import PLUGIN, ROOT, write
from test_compile import compared

from iree_reshape import ir
from iree_reshape.check.snapshot.program import read_program
from iree_reshape.comparing.agreement import Tolerance, judge, tolerance_of
from iree_reshape.comparing.verdict import Referee

NORMAL = np.random.default_rng(0).standard_normal(1000).astype(np.float32)
F32, QUANTIZED = Tolerance(1e-3), Tolerance(1e-3, is_quantized=True)


def outcome_of(old, new, tolerance=F32):
    return judge({"result 0": old}, {"result 0": new}, tolerance, "before")[0]


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ([100, 1, np.nan, np.inf], [100.01, 1.01, np.nan, np.inf], "equal"),
        ([100, 1], [100, 1.2], "undecided"),
        ([100, 1], [100, 1.5], "different"),
        ([0, 0], [0, 0], "undecided"),
        ([100, 1], [100, np.nan], "different"),
        ([1, np.inf], [1, -np.inf], "different"),
        ([0, 0], [0, 1e-9], "different"),
        ([1, 2], [1], "different"),
        ([np.nan], [np.nan], "undecided"),
    ],
)
def test_when_results_are_equal(old: list[float], new: list[float], outcome: str) -> None:
    assert outcome_of(np.float32(old), np.float32(new)) == outcome


@pytest.mark.parametrize(
    ("tipped", "tolerance", "outcome"), [(1, 1e-3, "undecided"), (20, 1e-3, "different"), (1, 0, "different")]
)
def test_rounding_may_tip_a_few_integers(tipped: int, tolerance: float, outcome: str) -> None:
    arrays = np.ones(1000, np.uint8), np.uint8(np.arange(1000) >= tipped)
    assert outcome_of(*arrays, Tolerance(tolerance)) == outcome


@pytest.mark.parametrize(
    ("op", "expected"), [("arith.extf %x : bf16 to f32", 3e-4), ("math.exp %x : bf16", 0.09)]
)
def test_a_narrow_type_that_is_only_read_does_not_widen_the_tolerance(op: str, expected: float) -> None:
    module = ir.Module.parse(f"func.func @f(%x: bf16) {{ %y = {op} return }}", ir.Context())
    assert tolerance_of(read_program(module)).relative == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("masked", [1, 600, 995])
@pytest.mark.parametrize(("mask", "size"), [(-1e9, 1), (-1e4, 1), (-3e38, 1e-4), (500, 0.1)])
def test_an_outlier_hides_nothing(masked, mask, size):
    old = np.where(np.arange(1000) < masked, np.float32(mask), NORMAL * np.float32(size))
    assert outcome_of(old, old * np.float32(1 + 1e-6) + np.float32(size * 1e-6)) == "equal"
    assert outcome_of(old, np.append(old[:-1], old[-1] + np.float32(size / 10))) == "different"


def test_what_cancellation_leaves_is_not_judged_by_its_own_size():
    old, new = (np.eye(30, dtype=np.float32) + x.reshape(30, 30) * 1e-7 for x in (NORMAL[:900], NORMAL[100:]))
    assert outcome_of(old, new) == "equal"


@pytest.mark.parametrize("stored", [lambda x: x.astype(np.uint8), lambda x: x.astype(np.float32) * 0.02 - 2])
def test_a_quantized_model_may_differ_by_steps(stored):
    steps, some = np.round(NORMAL * 30 + 127), np.arange(1000) % 30 == 0
    assert outcome_of(stored(steps), stored(steps + some), QUANTIZED) == "equal"
    assert outcome_of(stored(steps), stored(steps + some)) == "different"
    assert outcome_of(stored(steps), stored(steps + np.round(NORMAL[::-1] * 2)), QUANTIZED) == "undecided"
    assert outcome_of(stored(steps), stored(steps[::-1]), QUANTIZED) == "different"


def outputs(result=NORMAL, argument=NORMAL):
    return {"result 0": result, "argument 0": argument}


@pytest.mark.parametrize(
    ("ours", "alone", "outcome", "wrong", "words"),
    [
        (outputs(), outputs(), "equal", [], "as in PyTorch"),
        (outputs(), outputs(NORMAL * np.nan), "equal", ["iree_alone"], "IREE alone is wrong: result 0"),
        (outputs(), "does not run: no", "equal", [], "with IREE alone, the model does not run"),
        (outputs(-NORMAL), outputs(), "different", ["with_tool"], "the build with the tool is wrong"),
        (outputs(-NORMAL), outputs(-NORMAL), "different", ["with_tool", "iree_alone"], "both builds"),
    ],
)
def test_the_source_says_which_side_is_wrong(ours, alone, outcome, wrong, words):
    verdict = Referee({"argument 0": NORMAL}, F32, False).verdict(
        ours, alone, "PyTorch", {"result 0": NORMAL}
    )
    assert (verdict[0], verdict[2]) == (outcome, wrong) and words in verdict[1]


@pytest.mark.parametrize("source", [None, "PyTorch"])
@pytest.mark.parametrize(
    ("ours", "alone", "is_asked", "outcome", "words"),
    [
        (-NORMAL, NORMAL, False, "different", "only the build with the tool overwrites argument 0"),
        (NORMAL, -NORMAL, False, "equal", "IREE alone overwrites argument 0"),
        (NORMAL, -NORMAL, True, "different", "only IREE alone updates argument 0"),
        (2 * NORMAL, -NORMAL, True, "different", "argument 0 at"),
        (-NORMAL, -NORMAL, True, "equal", "exactly"),
    ],
)
def test_arguments_after_the_call(source, ours, alone, is_asked, outcome, words):
    referee, expected = Referee({"argument 0": NORMAL}, F32, is_asked), {"result 0": NORMAL} if source else {}
    verdict = referee.verdict(outputs(argument=ours), outputs(argument=alone), source, expected)
    assert verdict[0] == outcome and words in verdict[1]


def test_an_argument_that_only_the_rewritten_module_overwrites():
    text = """func.func @main(%x: tensor<8xf32>, %new: tensor<2xf32>) -> tensor<8xf32> {
      %zeros = arith.constant dense<0.5> : tensor<8xf32>
      %copy = arith.addf %x, %zeros : tensor<8xf32>
      %y = tensor.insert_slice %new into %copy[3] [2] [1] : tensor<2xf32> into tensor<8xf32>
      return %y : tensor<8xf32>
    }"""
    plugin = """from iree_reshape import Pass, register_pass
from iree_reshape.mlir.bindings import nested_ops

@register_pass
class InPlace(Pass):
    name = "in-place"

    def run(self, module):
        for op in nested_ops(module.operation):
            if op.name == "tensor.insert_slice" and op.operands[1].owner.name == "arith.addf":
                op.operands[1] = op.operands[1].owner.operands[0]
        return 1
"""
    words = f"--load-plugin={write('plugin.py', plugin)}", "--pass=in-place"
    printed, _ = compared(write("in.mlir", text), *words, code=1)
    assert "only the build with the tool overwrites argument 0" in printed


def test_iree_alone_is_blamed_for_its_own_fault():
    model = ROOT / "test/data/compare/attention_dynamic_head.mlir"
    printed, comparison = compared(model, *["--input=2x32x32xf32"] * 3)
    assert comparison["wrong"] == ["iree_alone"] and "IREE alone is wrong" in printed


def test_an_onnx_file_is_judged_by_onnxruntime():
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    text = """<ir_version: 10, opset_import: ["" : 21]> g (float[n,8] x, int64[2] unused, float[8] b) => (y)
        <float scale = {0.002}, uint8 zero = {128}>
        { sum = Add(x, b)  y = QuantizeLinear(sum, scale, zero) }"""
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    printed, comparison = compared("m.onnx")
    assert printed.startswith("@main: equal: as in onnxruntime") and "\n  onnxruntime " in printed
    assert comparison["source"] == "onnxruntime" and comparison["source_figures"]["seconds"] > 0
    Path("m.vmfb").unlink()
    assert compared("m.onnx", PLUGIN, "--pass=miscompile", code=1)[1]["wrong"] == ["with_tool"]


def test_a_saved_program_is_judged_by_pytorch():
    torch = pytest.importorskip("torch")
    torch.export.save(torch.export.export(torch.nn.Linear(8, 4), (torch.ones(3, 8),)), "m.pt2")
    _, comparison = compared("m.pt2")
    assert (comparison["outcome"], comparison["source"]) == ("equal", "PyTorch")
