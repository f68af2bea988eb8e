"""iree-reshape-compile, with IREE's real compiler and runtime."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from iree import runtime
from shell import PLUGIN, ROOT, SCRIPTS, SPLIT_HEADS, Run, write

COMMAND = SCRIPTS / "iree-reshape-compile"
CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]
TORCH = ROOT / "examples/linear_layer.mlir"
ONNX = """func.func @main(%a: !torch.vtensor<[?,8],f32>, %b: !torch.vtensor<[8,4],f32>)
    -> !torch.vtensor<[?,4],f32>
    attributes {torch.onnx_meta.ir_version = 7 : si64, torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.MatMul"(%a, %b)
      : (!torch.vtensor<[?,8],f32>, !torch.vtensor<[8,4],f32>) -> !torch.vtensor<[?,4],f32>
  return %0 : !torch.vtensor<[?,4],f32>
}"""
STABLEHLO = """func.func @main(%a: tensor<4x8xbf16>) -> tensor<8x4xbf16> {
  %0 = stablehlo.transpose %a, dims = [1, 0] : (tensor<4x8xbf16>) -> tensor<8x4xbf16>
  return %0 : tensor<8x4xbf16>
}"""
ROOT_OF = """func.func @root(%x: tensor<?xf32>, %n: i32) -> (tensor<?xf32>, i32) {
  %r = math.sqrt %x : tensor<?xf32>
  return %r, %n : tensor<?xf32>, i32
}"""


@pytest.fixture(autouse=True)
def leaves_no_temporary_files(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch):
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert list(folder.iterdir()) == []


def build(*words: object, stdin: bytes = b"") -> Run:
    done = subprocess.run([COMMAND, *map(str, words)], input=stdin, capture_output=True)
    return Run(done.returncode, done.stdout, done.stderr.decode(errors="replace"))


def compared(*words: object, code: int = 0) -> tuple[str, dict]:
    run = build(*words, "--compare", "--report=r.json", "-o", "m.vmfb")
    assert (run.code, Path("m.vmfb").exists()) == (code, code != 1), run.err
    return run.err, json.loads(Path("r.json").read_text())["comparison"]


def error_of(*words: object) -> str:
    kept = write("kept.vmfb", "precious")
    run = build("-o", kept, *words)
    assert (run.code, run.out, kept.read_text()) == (1, b"", "precious")
    assert run.err.count("error:") == 1 and "Traceback" not in run.err, run.err
    return run.err


def write_parameters(file: str, **arrays: np.ndarray) -> None:
    index = runtime.ParameterIndex()
    for key, array in arrays.items():
        index.add_buffer(key, array)
    index.create_archive_file(file)


def test_the_module_computes_what_numpy_does() -> None:
    random = np.random.default_rng(0)
    shapes = (100, 256), (512, 256), (512,)
    x, weight, bias = (random.standard_normal(shape, np.float32) for shape in shapes)
    write_parameters("w.irpa", weight=weight, bias=bias)
    np.save("x.npy", x)
    assert build(TORCH, "-o=m.vmfb") == Run(0, b"", "")
    words = [
        "--module=m.vmfb",
        "--function=main",
        "--parameters=model=w.irpa",
        "--input=@x.npy",
        "--output=@y.npy",
    ]
    subprocess.run([SCRIPTS / "iree-run-module", *words], check=True)
    np.testing.assert_allclose(np.load("y.npy"), np.maximum(x @ weight.T + bias, 0).T, atol=1e-3)


def test_prove_explain_stats_and_report() -> None:
    run = build(TORCH, "--prove", "--explain", "--stats", "--report=r.json", "--graph=g.dot", "-o", "m.vmfb")
    assert (run.code, run.err.count("@main: proved"), run.err.count("bytes moved")) == (0, 2, 2), run.err
    assert f"{TORCH}:" in run.err and "remark: kernel @" in run.err and "torch.aten." in run.err
    modules = json.loads(Path("r.json").read_text())["modules"]
    assert [(x["input"], x["phase"], x["proof"][0]["outcome"]) for x in modules] == [
        (str(TORCH), "input", "proved"),
        (str(TORCH), "global-optimization", "proved"),
    ]
    assert "cluster_after" in Path("g.dot").read_text()


def test_compare_draws_what_is_not_given() -> None:
    write_parameters("w.irpa", bias=np.ones(512, np.float32))
    printed, comparison = compared(TORCH, "--parameters=model=w.irpa", "--device=local-sync")
    assert (
        printed.startswith("@main: equal")
        and "IREE alone" in printed
        and " ms" in printed
        and " MB" in printed
    )
    assert (comparison["drawn_arguments"], comparison["drawn_parameters"]) == (["64x256xf32"], 1)
    for side in ("with_tool", "iree_alone"):
        assert comparison[side]["seconds"] > 0 and comparison[side]["peak_bytes"] > 512 * 256 * 4


@pytest.mark.parametrize(
    ("text", "words", "drawn"),
    [(ONNX, ["--input=3x8xf32"], ["3x8xf32", "8x4xf32"]), (STABLEHLO, ["--input=4x8xbf16=1.5"], [])],
)
def test_other_dialects(text: str, words: list[str], drawn: list[str]) -> None:
    _, comparison = compared(write("in.mlir", text), *words)
    assert (comparison["outcome"], comparison["drawn_arguments"]) == ("equal", drawn)


def test_a_wrong_rewrite_is_found_by_both_checks_and_writes_no_module() -> None:
    wrong = SPLIT_HEADS, PLUGIN, "--pass=miscompile"
    printed, comparison = compared(*wrong, code=1)
    assert comparison["outcome"] == "different" and "the build with the tool is wrong" in printed
    assert (comparison["source"], comparison["wrong"]) == ("the evaluator", ["with_tool"])
    run = build(*wrong, "--prove", "-o", "m.vmfb")
    assert (run.code, Path("m.vmfb").exists()) == (1, False) and "different" in run.err


def test_scalars_and_roots_of_negative_numbers() -> None:
    assert compared(write("in.mlir", ROOT_OF))[1]["outcome"] == "equal"


def test_a_wrong_value_in_a_global_shows_in_the_second_call() -> None:
    text = """util.global private mutable @sum = dense<1.0> : tensor<4xf32>
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %old = util.global.load @sum : tensor<4xf32>
      %new = arith.addf %old, %x : tensor<4xf32>
      util.global.store %new, @sum : tensor<4xf32>
      return %old : tensor<4xf32>
    }"""
    printed, _ = compared(write("in.mlir", text), PLUGIN, "--pass=miscompile", code=1)
    assert "different: the second call's result 0" in printed


def test_the_second_build_overwrites_no_file_of_the_first() -> None:
    static = ["--iree-llvmcpu-link-embedded=false", "--iree-llvmcpu-link-static"]
    words = TORCH, *static, "--iree-llvmcpu-static-library-output-path=lib.o"
    assert build(*words, "-o", "first.vmfb").code == 0
    library = Path("lib.o").read_bytes()
    printed, comparison = compared(*words, code=3)
    assert "does not run" in printed and comparison["with_tool"] is None
    assert Path("lib.o").read_bytes() == library


def test_the_exported_parameters_are_those_of_iree_alone() -> None:
    values = np.arange(128 * 128, dtype=np.float32).tobytes().hex()
    text = f"""func.func @main(%x: tensor<64x128xf32>) -> tensor<64x128xf32> {{
      %w = arith.constant dense_resource<w> : tensor<128x128xf32>
      %t = math.sqrt %w : tensor<128x128xf32>
      %z = arith.constant dense<0.0> : tensor<64x128xf32>
      %r = linalg.matmul ins(%x, %t : tensor<64x128xf32>, tensor<128x128xf32>) outs(%z : tensor<64x128xf32>)
          -> tensor<64x128xf32>
      return %r : tensor<64x128xf32>
    }}
    {{-# dialect_resources: {{ builtin: {{ w: "0x04000000{values}" }} }} #-}}"""
    file, export = write("in.mlir", text), "--iree-opt-export-parameters=model="
    assert compared(file, f"{export}ours.irpa")[1]["outcome"] == "equal"
    subprocess.run([SCRIPTS / "iree-compile", file, *CPU, f"{export}theirs.irpa", "-o", "x.vmfb"], check=True)
    assert [x["phase"] for x in json.loads(Path("r.json").read_text())["modules"]] == ["global-optimization"]
    assert Path("ours.irpa").read_bytes() == Path("theirs.irpa").read_bytes()


def test_an_unused_argument_and_one_that_is_updated_in_place() -> None:
    text = """func.func @main(%unused: !torch.vtensor<[3],f32>, %cache: !torch.tensor<[4],f32>) {
      %old = torch.copy.to_vtensor %cache : !torch.vtensor<[4],f32>
      %new = torch.aten.exp %old : !torch.vtensor<[4],f32> -> !torch.vtensor<[4],f32>
      torch.overwrite.tensor.contents %new overwrites %cache : !torch.vtensor<[4],f32>, !torch.tensor<[4],f32>
      return
    }"""
    assert compared(write("in.mlir", text))[1]["outcome"] == "equal"


def test_however_the_flags_and_the_input_are_given() -> None:
    def phase(*words: object, stdin: bytes = b"") -> bytes:
        run = build(*words, "--compile-to=global-optimization", stdin=stdin)
        assert (run.code, run.err) == (0, "")
        return run.out

    expected = phase(SPLIT_HEADS)
    assert b"util.func public @split_heads" in expected
    write("flags.txt", "--iree-input-type none\r\n'with space.mlir'\r\n")
    write("with space.mlir", b"\xef\xbb\xbf" + SPLIT_HEADS.read_bytes().replace(b"\n", b"\r\n"))
    assert phase("@flags.txt") == expected
    write("twice.txt", "--iree-hal-local-target-device-backends=llvm-cpu")
    assert build(SPLIT_HEADS, "@twice.txt", "@twice.txt", "--compile-to=input").code == 0
    assert phase("--iree-opt-const-eval", "-", "-prove=false", stdin=SPLIT_HEADS.read_bytes()) == expected
    assert build(SPLIT_HEADS, "--compile-to=input", "--emit-mlir-bytecode", "-o", "in.mlirbc").code == 0
    assert Path("in.mlirbc").read_bytes().startswith(b"ML\xefR")
    assert phase("in.mlirbc", "--compile-from", "input") == expected


def test_remarks_name_a_file_with_a_byte_order_mark() -> None:
    file = write("marked.mlir", b"\xef\xbb\xbf" + TORCH.read_bytes())
    printed = build(file, "--explain", "--compile-to=global-optimization").err
    assert printed.startswith("marked.mlir:") and "torch.aten." in printed


def test_phases_in_which_nothing_is_rewritten() -> None:
    assert build(SPLIT_HEADS, "--compile-to=flow", "-o", "flow.mlir").code == 0
    run = build("flow.mlir", "--compile-from=flow", "--output-format=vm-asm")
    assert run.code == 0 and b"vm.module" in run.out and "iree-compile runs alone" in run.err


def test_only_the_first_error_is_shown() -> None:
    two_errors = "func.func @f() -> i32 { return }\nfunc.func @g() -> f32 { return }"
    assert "in.mlir:1:" in error_of(write("in.mlir", two_errors))
    late = error_of(SPLIT_HEADS, "--iree-llvmcpu-target-triple=none-such")
    assert "see current operation" not in late


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gone.mlir"], "cannot read 'gone.mlir'"),
        ([], "give an input file"),
        ([TORCH, SPLIT_HEADS], "give one input"),
        (["@gone.txt"], "cannot read the flags in 'gone.txt'"),
        (["kept.vmfb"], "-o would overwrite 'kept.vmfb'"),
        ([TORCH, "--iree-no-such-flag"], "Unknown command line argument"),
        ([TORCH, "--compile-to=flo"], "did you mean 'flow'?"),
        ([TORCH, "--pass=optimise"], "did you mean 'optimize'?"),
        ([TORCH, "--compar"], "did you mean '--compare'?"),
        ([TORCH, "--compare", "--device=local-snyc"], "did you mean 'local-sync'?"),
        ([TORCH, "--graph=g.dot", "--around=here"], "--around takes"),
        ([TORCH, "--graph=g.dot", "--around=9999"], "from '9999'"),
        ([TORCH, "--iree-opt-import-parameters=model=kept.vmfb"], "-o would overwrite 'kept.vmfb'"),
        ([TORCH, "--input=5"], "is for --compare"),
        ([TORCH, "--trace=t.json"], "--trace needs --profile"),
        ([TORCH, "--profile", "--device=cuda"], "runs on the CPU"),
        ([TORCH, "--profile", "--compile-to=flow"], "--profile needs a module"),
        ([TORCH, "--profile", "--trace=kept.vmfb"], "--trace would overwrite"),
        ([TORCH, "--compare", "--compile-to=flow"], "needs a module to run"),
        ([TORCH, "--compare", "--input=3x5xf32"], "does not fit argument 0"),
        ([TORCH, "--compare", "--function=mian"], "there is no function @mian"),
        ([TORCH, "--compare", "--parameters=model=gone.irpa"], "cannot read the parameters in 'gone.irpa'"),
    ],
)
def test_mistakes(words: list[object], message: str) -> None:
    assert message in error_of(*words)


def test_files_that_are_not_what_they_should_be() -> None:
    assert "is empty" in error_of("-") and "is empty" in error_of(write("empty.mlir", ""))
    assert "include that file itself" in error_of(f"@{write('flags.txt', '@./flags.txt')}")
    assert "marked.mlir:1:" in error_of(write("marked.mlir", b"\xef\xbb\xbfnonsense"))
    assert "UTF-16" in error_of(write("wide.mlir", SPLIT_HEADS.read_text().encode("utf-16")))
    old = "func.func @f(%a: tensor<4xf32>) { %0 = linalg.elemwise_unary ins(%a : tensor<4xf32>) }"
    assert "another IREE release" in error_of(write("old.mlir", old))
    write_parameters("w.irpa", bias=np.ones(512, np.float32))
    assert "give --parameters=model=w.irpa" in error_of(TORCH, "--compare", "--parameters=w.irpa")


def test_compare_without_the_runtime() -> None:
    start = "import sys, iree_reshape.cli.main as m; sys.modules['iree.runtime'] = None; m.main_compile()"
    done = subprocess.run([sys.executable, "-c", start, TORCH, "--compare"], capture_output=True, text=True)
    assert done.returncode == 1 and "pip install iree-base-runtime==3." in done.stderr


def test_a_terminal_gets_progress_and_no_module() -> None:
    def on_terminal(*words: object) -> str:
        ours, theirs = pty.openpty()
        subprocess.run([COMMAND, SPLIT_HEADS, *words], stdout=theirs, stderr=theirs)
        return os.read(ours, 1 << 16).decode()

    printed = on_terminal("-o", "m.vmfb")
    assert "[1/5] compiling to input" in printed and "[5/5]" in printed and printed.endswith("\r\x1b[K")
    assert "give -o FILE" in on_terminal()


def test_a_signal_leaves_nothing_behind() -> None:
    model = ROOT / "test/data/full_size/resnet50.mlir"
    process = subprocess.Popen(
        [COMMAND, model, *CPU, "--compile-from=input", "-o", "m.vmfb"], stderr=subprocess.PIPE
    )
    while process.poll() is None and not list(Path(os.environ["TMPDIR"]).glob("*/*/*.mlirbc")):
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    assert (process.communicate()[1], process.returncode, os.listdir()) == (b"", 128 + signal.SIGTERM, [])
