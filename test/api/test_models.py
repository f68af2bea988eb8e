"""compile, load and Model."""

import gc
import os
import platform
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from iree import runtime
from onnx import parser

import iree_reshape
from iree_reshape import InputError, TensorInfo, UsageError, ir, load
from iree_reshape.compiling.targets import host_features

SCRIPTS = Path(sysconfig.get_path("scripts"))
EXAMPLES = Path(__file__).parents[2] / "examples"
ONNX = """<ir_version: 8, opset_import: ["": 17]>
graph (float[rows, 4] x, float[rows, 4] y)
    => (float[rows, 4] sum, uint8[rows, 4] bytes, float[rows, 4] same) {
  sum = Add(x, y)
  whole = Cast<to = 6>(sum)
  bytes = Cast<to = 2>(whole)
  same = Identity(x)
}"""
DOUBLE = """func.func @double(%x: tensor<?xf32> {iree.abi.name = "x"}) -> tensor<?xf32> {
  %r = arith.addf %x, %x : tensor<?xf32>
  return %r : tensor<?xf32>
}"""
X = np.arange(8, dtype=np.float32).reshape(2, 4)
pytestmark = pytest.mark.filterwarnings("error:the model is built")
ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names features of x86")


@pytest.fixture(scope="module")
def model():
    return iree_reshape.compile(parser.parse_model(ONNX), cache=False)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.vmfb")
    return tmp_path / "model.vmfb"


def test_inputs_by_name_or_position_and_results_of_the_models_types(model):
    for total, as_bytes, _ in (model(X, X + 200), model(y=X + 200, x=X), model(X.tolist(), y=X + 200)):
        np.testing.assert_array_equal(total, 2 * X + 200, strict=True)
        np.testing.assert_array_equal(as_bytes, np.uint8(2 * X + 200), strict=True)
    np.testing.assert_array_equal(model(np.asfortranarray(X), X[::-1])[0], X + X[::-1])


@pytest.mark.parametrize(
    ("arguments", "named", "message"),
    [
        ([X], {}, "'y' is missing; the model takes x: float32[rows, 4], y: float32[rows, 4]"),
        ([X], {"yy": X}, "did you mean 'y'?"),
        ([X, X], {"x": X}, "given twice"),
        ([X, X, X], {}, "3 inputs are given"),
        ([X, X.astype(np.float64)], {}, "expected y: float32[rows, 4], but got float64[2, 4]"),
        ([X, X.T], {}, "but got float32[4, 2]"),
        ([X, X[0]], {}, "but got float32[4]"),
        ([X, None], {}, "but got NoneType"),
        ([X, [[1], [2, 3]]], {}, "is no array"),
        ([X, X[:1]], {}, "dim 0 of 'x' is 2 and dim 0 of 'y' is 1"),
    ],
)
def test_wrong_inputs(model, arguments, named, message):
    with pytest.raises(UsageError) as caught:
        model(*arguments, **named)
    assert message in str(caught.value)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_saved_model_keeps_its_signature(model, saved, threads):
    saved.chmod(0o444)
    loaded = load(saved, threads=threads)
    assert loaded.inputs == model.inputs and loaded.outputs[1] == TensorInfo(
        "bytes", ("rows", 4), np.dtype("u1")
    )
    np.testing.assert_array_equal(loaded(x=X, y=X)[0], 2 * X)


def test_a_saved_model_is_an_ordinary_module(saved):
    words = [f"--module={saved}", "--function=main", "--input=1x4xf32=1", "--input=1x4xf32=2"]
    assert "1x4xf32=[3 3 3 3]" in subprocess.check_output([SCRIPTS / "iree-run-module", *words], text=True)


def test_large_results_are_the_callers_own_and_outlive_the_model(saved):
    loaded, ones = load(saved), np.ones((10_000, 4), np.float32)
    twos = loaded(ones, ones)[0]
    fours, _, same = loaded(twos, twos)  # As a KV cache is fed back, without a copy.
    same += 1
    for rows in range(1, 8):
        loaded(ones[rows:], ones[rows:])
    del loaded
    gc.collect()
    assert (twos == 2).all() and (fours == 4).all() and (same == 3).all()


def test_a_process_may_end_with_models_and_results_alive(saved):
    script = "import iree_reshape, numpy, sys; m = iree_reshape.load(sys.argv[1])\n"
    script += "x = numpy.ones((9000, 4), 'f')\n"
    script += "kept = [m(x, x), m]; kept.append(kept); assert 'iree.compiler.ir' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", script, saved], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_calls_from_several_threads(model, tmp_path):
    def work(number):
        model.save(tmp_path / "shared.vmfb")
        x = np.full((3000 + number % 7, 4), number, np.float32)
        return (model(x, x)[0] == 2 * number).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(100)))


def test_a_forked_process_is_told_to_load_it_again(model, monkeypatch):
    monkeypatch.setattr(os, "getpid", lambda: 0)
    with pytest.raises(UsageError, match="does not survive a fork"):
        model(X, X)


def test_an_update_in_place_leaves_the_callers_array():
    text = """func.func @main(%cache: !torch.tensor<[?],f32>) -> !torch.vtensor<[?],f32> {
      %old = torch.copy.to_vtensor %cache : !torch.vtensor<[?],f32>
      %new = torch.aten.neg %old : !torch.vtensor<[?],f32> -> !torch.vtensor<[?],f32>
      torch.overwrite.tensor.contents %new overwrites %cache : !torch.vtensor<[?],f32>, !torch.tensor<[?],f32>
      return %new : !torch.vtensor<[?],f32>
    }"""
    negate = iree_reshape.compile(text)
    negative = negate(np.ones(50_000, np.float32))
    assert (negate(negative) == 1).all() and (negative == -1).all()


@pytest.mark.parametrize("kind", ["path", "bytes", "module"])
def test_mlir(kind, tmp_path):
    (file := tmp_path / "double.mlir").write_text(DOUBLE)
    given = {"path": file, "bytes": DOUBLE.encode(), "module": ir.Module.parse(DOUBLE, ir.Context())}[kind]
    double = iree_reshape.compile(given)
    assert repr(double) == "Model(x: float32[?]) -> (output0: float32[?])"
    assert double(x=[1, 2]).tolist() == [2, 4] and double([]).shape == (0,)


def test_types_and_functions():
    types = "i32, f32, tensor<ui32>, tensor<2xi1>, tensor<2xbf16>, tensor<2xcomplex<f32>>, tensor<4xi4>"
    arguments = ", ".join(f"%a{n}: {type_}" for n, type_ in enumerate(types.split(", ")))
    text = (
        f"func.func @echo({arguments}) -> ({types}) {{ return %a0, %a1, %a2, %a3, %a4, %a5, %a6 : {types} }}"
    )
    values = [np.int32(-3), np.float32(0.5), np.uint32(2**32 - 1), np.array([True, False])]
    values += [
        np.array([1, 2], ml_dtypes.bfloat16),
        np.complex64([1j, 2]),
        np.array([1, -2, 3, -8], ml_dtypes.int4),
    ]
    with pytest.raises(UsageError, match="echo, double; choose one"):
        iree_reshape.compile(text + DOUBLE)
    for got, wanted in zip(
        iree_reshape.compile(text + DOUBLE, function="echo")(*values), values, strict=True
    ):
        assert (got.dtype, got.tolist()) == (wanted.dtype, wanted.tolist())


def test_a_lowered_model_with_parameters(tmp_path):
    index, weight = runtime.ParameterIndex(), np.eye(512, 256, dtype=np.float32)
    index.add_buffer("weight", weight), index.add_buffer("bias", np.ones(512, np.float32))
    index.create_archive_file(str(tmp_path / "w.irpa"))
    words = [SCRIPTS / "iree-compile", EXAMPLES / "linear_layer.mlir", "--compile-to=input"]
    lowered = subprocess.check_output(words)
    layer = iree_reshape.compile(lowered, parameters=[f"model={tmp_path / 'w.irpa'}"])
    assert (layer(np.ones((3, 256), np.float32)) == 1 + weight.sum(1, keepdims=True)).all()
    layer.save(tmp_path / "layer.vmfb")
    with pytest.raises(InputError, match="give its weights"):
        load(tmp_path / "layer.vmfb")


def test_a_call_that_fails_leaves_the_model_usable():
    check = """%c0 = arith.constant 0 : index
      %size = tensor.dim %x, %c0 : tensor<?xf32>
      %some = arith.cmpi ne, %size, %c0 : index
      cf.assert %some, "x is empty"
      %r ="""
    double = iree_reshape.compile(DOUBLE.replace("%r =", check))
    with pytest.raises(UsageError, match=r"can't be run on x: \[0\]: .*x is empty"):
        double([])
    assert double([1, 2]).tolist() == [2, 4]


@pytest.mark.parametrize(
    ("given", "options", "error", "message"),
    [
        ("gone.onnx", {}, InputError, "cannot read 'gone.onnx'"),
        (b"", {}, InputError, "is empty"),
        (b"func.func @f() -> i32 { return }", {}, InputError, "-:1:25: error: "),
        (5, {}, UsageError, "not int"),
        (DOUBLE, {"example_inputs": X}, UsageError, "are for a torch.nn.Module"),
        (DOUBLE, {"threads": 0}, UsageError, "threads must be"),
        (DOUBLE, {"flags": ["--compile-to=flow"]}, UsageError, "a whole build"),
        (DOUBLE, {"flags": ["--no-such-flag"]}, InputError, "Unknown command line argument"),
    ],
)
def test_mistakes(given, options, error, message):
    with pytest.raises(error, match=message):
        iree_reshape.compile(given, **options)


def test_files_that_are_no_whole_module(saved):
    whole = saved.read_bytes()
    flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
    for data in (b"", b"text", whole[:100], whole[: len(whole) // 2], whole[:-1], flipped, whole[-30:]):
        saved.write_bytes(data)
        with pytest.raises(InputError, match=r"cut short|corrupt"):
            load(saved)
    with pytest.raises(InputError, match="cannot read"):
        load(saved.parent)


def built_by(command, folder, *words):
    cpu = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    module = folder / f"{len(os.listdir(folder))}.vmfb"
    subprocess.run([SCRIPTS / command, "-", *cpu, *words, "-o", module], input=DOUBLE.encode(), check=True)
    return module


@ON_X86
@pytest.mark.parametrize("command", ["iree-reshape-compile", "iree-compile"])
def test_a_module_for_another_cpu(command, tmp_path):
    assert load(built_by(command, tmp_path, "--iree-llvmcpu-target-cpu=x86-64"))(x=[1]).tolist() == [2]
    others = [["--iree-llvmcpu-target-triple=aarch64-linux-gnu", "--iree-llvmcpu-target-cpu=generic"]]
    if "avx512f" not in host_features():
        others.append(["--iree-llvmcpu-target-cpu=znver4"])
    for words in others:
        with pytest.raises(InputError, match="built for another CPU"):
            load(built_by(command, tmp_path, *words))


@ON_X86
def test_a_model_for_another_cpu_can_be_saved_but_not_called(tmp_path):
    other = iree_reshape.compile(DOUBLE, flags=["--iree-llvmcpu-target-cpu=bdver4"])
    other.save(tmp_path / "other.vmfb")
    for use in (lambda: other([1]), lambda: load(tmp_path / "other.vmfb")):
        with pytest.raises(InputError, match=r"another CPU, which has .*xop"):
            use()
