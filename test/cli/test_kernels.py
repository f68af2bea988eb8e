"""What the flags say about a module that gets generated kernels."""

import json
from pathlib import Path

import pytest
from shell import PLUGIN, error_of, opt, write

from iree_reshape import InternalError, Pass, UsageError, ir, prove, rewrite_module, rewrite_text
from iree_reshape.mlir.bindings import nested_ops
from iree_reshape.passes import generate_kernels

SQUARE = "tensor<16x16xf32>"
MATMUL = f"linalg.matmul ins({{}} : {SQUARE}, {SQUARE}) outs(%zero : {SQUARE}) -> {SQUARE}"
LAYERS = f"""
util.global private @cpu = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "">]> : !hal.device
func.func @main(%x: {SQUARE}, %w: {SQUARE}) -> ({SQUARE}, {SQUARE}) {{
  %zero = arith.constant dense<0.0> : {SQUARE}
  %a = {MATMUL.format("%x, %w")}
  %b = {MATMUL.format("%w, %x")}
  return %a, %b : {SQUARE}, {SQUARE}
}}"""
WITH_SUM = f"""
func.func @sum(%x: f32, %y: f32) -> f32 {{
  %r = arith.addf %x, %y : f32
  return %r : f32
}}{LAYERS}"""
UP_TO = "up to the generated kernels, which are tested and not proved"
ADVICE = "optimize{layouts=false}"


def test_explain_stats_report_and_graph() -> None:
    flags = "--explain", "--stats", "--report=r.json", "--graph=g.dot"
    run = opt(write("in.mlir", LAYERS), "--pass=optimize", *flags)
    assert run.code == 0 and run.err.count("remark:") == 1, run.err
    assert "in.mlir:5:8: remark: kernel @contraction_0: contraction on baseline, tiles of" in run.err
    assert "1 more with the same kernel (line 6)" in run.err
    assert "16.4 k -> 16.4 k" in run.err and "kernel calls    2, which read and write 6.14 kB" in run.err
    (result,) = json.loads(Path("r.json").read_text())["modules"][0]["passes"]
    assert result["operations_before"] == result["operations_after"] == 4 * 16**3
    assert [(x["name"], x["position"]["line"], x["operations"], x["bytes"]) for x in result["kernels"]] == [
        ("contraction_0", line, 2 * 16**3, 3 * 4 * 16**2) for line in (5, 6)
    ]
    assert Path("g.dot").read_text().count("@contraction_0") == 2


def test_verdicts_reach_up_to_the_kernels() -> None:
    run = opt(write("in.mlir", LAYERS), "--pass=optimize", "--check", "--prove")
    assert run.code == 0 and b"flow.dispatch" in run.out
    checked, proved = run.err.splitlines()
    assert checked.startswith("@main: equal: ") and checked.endswith(UP_TO)
    assert proved == f"@main: proved: {UP_TO}"


def test_a_fault_before_the_kernels_is_found() -> None:
    run = opt(write("in.mlir", WITH_SUM), PLUGIN, "--pass=miscompile", "--pass=optimize", "--check")
    assert run.code == 1 and "caused by pass 'miscompile' (1 of 2)\n" in run.err, run.err


def test_a_pass_after_the_kernels_is_not_passed_over() -> None:
    run = opt(write("in.mlir", WITH_SUM), PLUGIN, "--pass=optimize", "--pass=miscompile", "--prove")
    assert run.code == 3 and run.err.startswith("@sum: undecided") and ADVICE in run.err


def test_a_stored_module_with_kernels_is_undecided() -> None:
    stored = rewrite_text(LAYERS, "optimize").text
    run = opt(write("in.mlir", LAYERS), f"--check-against={write('stored.mlir', stored)}")
    assert run.code == 3 and ADVICE in run.err
    for pair in ((LAYERS, stored), (stored, LAYERS), (stored, stored)):
        assert [(x.outcome, ADVICE in x.detail) for x in prove(*pair)] == [("undecided", True)]


def test_wrong_uses_of_the_pass(monkeypatch: pytest.MonkeyPatch) -> None:
    assert "did you mean 'AVX2'" in error_of(write("in.mlir", LAYERS), "--pass=generate-kernels{unit=AVX3}")
    with pytest.raises(UsageError, match="is for CPUs"):
        rewrite_text(LAYERS.replace("llvm-cpu", "rocm"), "generate-kernels")
    monkeypatch.setattr(generate_kernels, "HAS_IREE", False)
    with pytest.raises(UsageError, match="stock MLIR lacks"):
        rewrite_text(LAYERS, "generate-kernels")


class CorruptAll(Pass):
    name = "corrupt-all"

    def run(self, module: ir.Module) -> int:
        for op in nested_ops(module.operation):
            if op.name == "arith.addi":
                op.result.set_type(ir.F16Type.get())
        return 1


def test_invalid_ir_in_several_executables_is_an_error() -> None:
    """With threads, MLIR verifies them side by side, and may hang as it reports the errors."""
    module = ir.Module.parse(rewrite_text(LAYERS.replace("%w, %x", "%a, %a"), "optimize").text, ir.Context())
    threads = module.context.get_num_threads()
    with pytest.raises(InternalError, match="left invalid IR"):
        rewrite_module(module, CorruptAll())
    assert module.context.get_num_threads() == threads


def test_each_piece_of_a_concat_counts_its_own_bytes() -> None:
    text = """func.func @f(%x: tensor<8x1xf32>, %y: tensor<8x99xf32>) -> tensor<8x100xf32> {
      %r = tensor.concat dim(1) %x, %y : (tensor<8x1xf32>, tensor<8x99xf32>) -> tensor<8x100xf32>
      return %r : tensor<8x100xf32>
    }"""
    (result,) = rewrite_text(text, "generate-kernels").passes
    assert [call.bytes_moved for call in result.kernels] == [8 * 4, 8 * 99 * 4]
