"""Builds ONNX models, runs them, and compares them with onnxruntime."""

import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from iree_reshape.frontends.onnx import import_onnx

SCRIPTS = Path(sysconfig.get_path("scripts"))
HOST = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]


def parse(text, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]> {text}')


def command(name, *words):
    return subprocess.run([SCRIPTS / name, *map(str, words)], capture_output=True, text=True, timeout=600)


def build(model):
    """Into `model.vmfb`, with no rewrite, so that only the front end is on trial."""
    imported = import_onnx(model, Path())
    done = command("iree-compile", imported.path, *HOST, *imported.flags, "-o", "model.vmfb")
    assert done.returncode == 0, done.stderr[:2000]
    return imported


def call(arguments, count):
    for index, argument in enumerate(arguments):
        np.save(f"in{index}.npy", argument)
    words = [f"--input=@in{index}.npy" for index in range(len(arguments))]
    words += [f"--output=@out{index}.npy" for index in range(count)]
    done = command("iree-run-module", "--module=model.vmfb", "--function=main", "--device=local-sync", *words)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return [np.load(f"out{index}.npy") for index in range(count)]


def expected_of(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return dict(zip((output.name for output in model.graph.output), session.run(None, feed), strict=True))


def wrong_outputs(model, feed):
    """The names of those in which `model.vmfb` differs from onnxruntime."""
    expected = expected_of(model, feed)
    results = call(list(feed.values()), len(expected))
    return [
        name for (name, want), have in zip(expected.items(), results, strict=True) if not agree(have, want)
    ]


def agree(have, want):
    if (have.shape, have.itemsize) != (want.shape, want.itemsize):
        return False
    if want.dtype.kind != "f":
        return np.array_equal(have.view(want.dtype), want)
    tolerance = 4e-3 if want.dtype == np.float16 else 1e-4
    return np.allclose(have, want, tolerance, tolerance, equal_nan=True)


def assert_right(model, *calls):
    """Each call is a list of arguments."""
    imported = build(model)
    for arguments in calls:
        feed = dict(zip((x.name for x in imported.inputs), map(np.asarray, arguments), strict=True))
        assert wrong_outputs(model, feed) == []
    return imported
