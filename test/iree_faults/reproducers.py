"""Ways to put a program through IREE alone. Each gives a function that raises `BuildError` on a fault.

The values that it should give come from our evaluator, from onnxruntime or from PyTorch.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from programs.properties import parse
from programs.toolchain import RUN_SECONDS, BuildError, compile_phases, execute
from run_tests_on_3_12 import respell

from iree_reshape.check import evaluate
from iree_reshape.compiling.targets import host_features
from iree_reshape.mlir.bindings import iree_version
from iree_reshape.mlir.packages import bindings_module
from iree_reshape.running.module import runtime_tool

RELEASE = ".".join(iree_version().split(".")[:2])
PROGRAMS = Path(__file__).with_name("data")
_KEEP_F64 = "--iree-input-demote-f64-to-f32=false"


def source(name):
    text = (PROGRAMS / f"{name}.mlir").read_text()
    return respell(text, in_f_strings=False) if RELEASE in ("3.10", "3.11", "3.12") else text


def compiles(name, target="cpu", start=None, flags=()):
    def reproduce():
        text = source(name)
        parse(text)  # An invalid program is no fault of IREE's.
        compile_phases(text.encode(), target, start, flags=flags)

    return reproduce


def runs(name, *arguments, target="cpu", element=None, oracle=None):
    """`element` is the arguments' type, if NumPy lacks it. An `oracle` stands in for the evaluator."""

    def reproduce():
        if target == "AVX2" and "avx2" not in host_features():
            pytest.skip("this CPU can't run the module")
        text = source(name)
        expected = oracle(*arguments) if oracle else evaluate(parse(text), "main", arguments)
        require_same(call(compile_phases(text.encode(), target), arguments, element)[0], expected)

    return reproduce


def keeps_arguments(name, *arguments):
    def reproduce():
        _, afterwards = call(compile_phases(source(name).encode(), "cpu"), arguments)
        require_same(afterwards, arguments, "argument")

    return reproduce


def onnx_node(op_type, *inputs, is_dynamic=False, **attributes):
    """An array is an input of the model. A list or a number is an initializer."""

    def reproduce():
        _need_onnx()
        from onnx_models.op_cases import case, model_of

        _try_onnx(*model_of([case(op_type, *inputs, **attributes)], is_dynamic), is_dynamic)

    return reproduce


def onnx_graph(text, **feed):
    def reproduce():
        _need_onnx()
        from onnx_models.onnx_builds import parse

        _try_onnx(parse(text), feed)

    return reproduce


def _need_onnx():
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")


def _try_onnx(model, feed, is_dynamic=False):
    from onnx import helper, save
    from onnx_models.onnx_builds import expected_of

    expected = list(expected_of(model, feed).values())
    # IREE needs the types of the outputs, which exporters state.
    for output, array in zip(model.graph.output, expected, strict=True):
        if not output.HasField("type"):
            shape = [None] * array.ndim if is_dynamic else array.shape
            code = helper.np_dtype_to_tensor_dtype(array.dtype)
            output.type.CopyFrom(helper.make_tensor_type_proto(code, shape))
    model.graph.name, importer = "main", bindings_module("tools.import_onnx.__main__")
    with tempfile.TemporaryDirectory() as folder:
        save(model, f"{folder}/model.onnx")
        # This is iree-import-onnx, without the time that it takes to start.
        try:
            importer.main(importer.parse_arguments([f"{folder}/model.onnx", "-o", f"{folder}/model.mlir"]))
        except bindings_module("extras.onnx_importer").OnnxImportError as error:
            raise BuildError("does not import", error) from None
        text = Path(folder, "model.mlir").read_bytes()
    results, afterwards = call(compile_phases(text, "cpu", flags=[_KEEP_F64]), feed.values())
    require_same(results, expected)
    require_same(afterwards, feed.values(), "argument")


def torch_function(function, *arguments, is_dynamic=False):
    """`function` gets the module `torch`, and then a tensor for each array."""

    def reproduce():
        torch = pytest.importorskip("torch")
        forward = {"forward": lambda _, tensors: function(torch, *tensors)}
        module, tensors = type("Module", (torch.nn.Module,), forward)(), list(map(torch.tensor, arguments))
        sizes = [[dict.fromkeys(range(x.ndim), torch.export.Dim.AUTO) for x in tensors]]
        program = torch.export.export(module, (tensors,), dynamic_shapes=sizes if is_dynamic else None)
        program = program.run_decompositions({})  # It only makes the graph functional.
        importer = bindings_module("extras.fx_importer").FxImporter()
        try:
            importer.import_frozen_program(program)
        except ValueError as error:
            raise BuildError("does not import", error) from None
        results, _ = call(compile_phases(str(importer.module).encode(), "cpu", flags=[_KEEP_F64]), arguments)
        require_same(results, [module(tensors).numpy()])

    return reproduce


def loop_after_loops():
    """No small program shows it, so our front end spells out two RNNs. Nothing rewrites its output."""
    _need_onnx()
    from onnx_models.op_cases import case

    def layer(sides, direction, *state):
        inputs = f(5, 3, 2), f(sides, 2, 2), f(sides, 2, 2), None, None, *state
        return case("RNN", *inputs, hidden_size=2, direction=direction, outputs=2)

    _try_lowered([layer(2, "bidirectional"), layer(1, "forward", f(1, 3, 2))])


def concats_with_one_start():
    """No small program shows it. Our front end joins the paddings of each pooling, and starts with zeros."""
    _need_onnx()
    from onnx_models.op_cases import case

    image = f(2, 4, 7, 9)
    maximum = case("MaxPool", image, kernel_shape=[3, 2], strides=[2, 2], auto_pad="SAME_LOWER")
    mean = case("AveragePool", image, kernel_shape=[3, 2], strides=[3, 2], pads=[1, 1, 0, 1], ceil_mode=1)
    _try_lowered([maximum, mean])


def _try_lowered(cases):
    from onnx_models.onnx_builds import expected_of
    from onnx_models.op_cases import model_of

    from iree_reshape.frontends.onnx import import_onnx

    model, feed = model_of(cases, is_dynamic=True)
    with tempfile.TemporaryDirectory() as folder:
        imported = import_onnx(model, Path(folder))
        module = compile_phases(Path(imported.path).read_bytes(), "cpu", flags=imported.flags, seconds=90)
    require_same(call(module, feed.values())[0], expected_of(model, feed).values())


def profile_of_a_long_call():
    if not runtime_tool("iree-profile").is_file():
        pytest.skip("this release has no profiler")
    count = 5000
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module").write_bytes(compile_phases(source("sum_in_a_loop").encode(), "cpu"))
        words = ["--module=module", "--function=main", "--device=local-sync", "--input=4xf32"]
        words += [f"--input={count}", "--device_profiling_mode=host-execution", "--device_profiling_output=p"]
        options = {"cwd": folder, "timeout": RUN_SECONDS}
        subprocess.check_output([runtime_tool("iree-run-module"), *words], **options)
        export = [runtime_tool("iree-profile"), "export", "--format=ireeperf-jsonl", "p"]
        records = list(map(json.loads, subprocess.check_output(export, **options).splitlines()))
    kept = sum(x["record_type"] == "host_execution_event" and x["op"] == "dispatch" for x in records)
    if kept < count and any(x.get("dropped_records") for x in records):
        raise BuildError("drops events", f"it kept {kept} of {count} dispatches")


def result_outlives_its_device():
    module = compile_phases(source("sum_in_a_loop").encode(), "cpu")
    script = PROGRAMS / "result_outlives_its_device.py"
    # glibc then spoils what is freed, so that the crash does not depend on luck.
    spoiling = os.environ | {"MALLOC_PERTURB_": "165"}
    done = subprocess.run(
        [sys.executable, script], input=module, capture_output=True, env=spoiling, timeout=60
    )
    if done.returncode < 0:
        last_step = done.stdout.decode().strip()
        raise BuildError("runtime crashes", f"{signal.Signals(-done.returncode).name} on {last_step}")
    assert done.returncode == 0, done.stderr


def f(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def call(module, arguments, element=None):
    """The results of @main, and what its arguments hold afterwards."""

    def typed(x):
        if x.dtype == bool:
            return "i1", x
        kind = "f" if x.dtype.kind == "f" else "i"
        return element or f"{kind}{8 * x.itemsize}", x.view(f"{kind}{x.itemsize}")

    return execute(module, [("main", [typed(x) if isinstance(x, np.ndarray) else x for x in arguments])])[0]


def require_same(arrays, expected, what="result"):
    """The tolerance is wide, so that rounding can't pass for a fault."""
    for number, (have, want) in enumerate(zip(arrays, expected, strict=True)):
        if have.shape != want.shape:
            raise BuildError("wrong shape", f"{what} {number} is {list(have.shape)}, not {list(want.shape)}")
        have = have.astype(want.dtype)  # The runtime has no unsigned types.
        is_float = want.dtype.kind == "f"
        is_right = np.isclose(have, want, 1e-2, 1e-3, equal_nan=True) if is_float else have == want
        if not is_right.all():
            first = tuple(np.argwhere(~is_right)[0])
            raise BuildError("wrong values", f"{what} {number} has {have[first]!s}, not {want[first]!s}")
