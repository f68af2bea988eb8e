"""ONNX files as people have them: with external data, odd names, or damaged."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx_builds import build, call, command, parse
from op_cases import case, f, model_of

from iree_reshape import InputError
from iree_reshape.frontends.onnx import files_of, import_onnx

WEIGHT = f(20, 30)


def linear():
    model = parse("g (float[n,20] x) => (y) { [layer] y = MatMul(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(WEIGHT, "w"))
    return model


def with_external_data(location="w.data", offset=0):
    """Saves `models/m.onnx`, and its weight in `models/w.data`."""
    model = linear()
    Path("models").mkdir(exist_ok=True)
    Path("models/w.data").write_bytes(bytes(offset) + WEIGHT.tobytes())
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, offset, WEIGHT.nbytes)
    model.graph.initializer[0].ClearField("raw_data")
    Path("models/m.onnx").write_bytes(model.SerializeToString())
    return Path("models/m.onnx")


def assert_is_linear(model):
    build(model)
    np.testing.assert_allclose(call([x := f(3, 20)], 1)[0], x @ WEIGHT, atol=1e-4)


def error_of(path):
    Path("kept.vmfb").write_text("precious")
    done = command("iree-reshape-compile", path, "-o", "kept.vmfb")
    assert (done.returncode, Path("kept.vmfb").read_text()) == (1, "precious")
    (line,) = done.stderr.splitlines()
    return line


def test_the_callers_model_is_not_changed():
    model = linear()
    imported = import_onnx(model, Path())
    assert model == linear()
    described = [(x.name, x.shape, x.dtype) for x in imported.inputs + imported.outputs]
    assert described == [("x", ("n", 20), np.float32), ("y", ("n", 30), np.float32)]


def test_external_data_at_any_offset():
    path = with_external_data(offset=3)
    assert files_of(path) == [path, Path("models/w.data")]
    assert_is_linear(path)


def test_files_that_a_hub_has_cached_as_links():
    with_external_data()
    Path("snapshot").mkdir()
    for name in ("m.onnx", "w.data"):
        Path("snapshot", name).symlink_to(Path("../models", name))
    assert_is_linear(Path("snapshot/m.onnx"))


@pytest.mark.parametrize("location", ["../outside.data", "link.data", "{}/outside.data"])
def test_external_data_stays_in_the_models_folder(location, tmp_path):
    path = with_external_data(location.format(tmp_path))
    Path("outside.data").write_bytes(WEIGHT.tobytes())
    Path("models/link.data").symlink_to("../outside.data")
    with pytest.raises(InputError, match="outside the model's folder"):
        import_onnx(path, Path())


def test_external_data_that_is_cut_missing_or_not_loaded():
    path = with_external_data()
    with pytest.raises(InputError, match="load the model with its external data"):
        import_onnx(onnx.load(path, load_external_data=False), Path())
    Path("models/w.data").write_bytes(bytes(100))
    assert "'models/w.data' is cut short" in error_of(path)
    Path("models/w.data").unlink()
    assert "'w.data', which is missing" in error_of(path)


def test_a_file_that_is_cut_anywhere_is_an_error():
    data = parse("g (float[2] x) => (y) <float[2] w = {1, 2}> { y = Mul(x, w) }").SerializeToString()
    # The last field names an opset that no node uses.
    for length in range(len(data) - len("local") - 6):
        Path("m.onnx").write_bytes(data[:length])
        with pytest.raises(InputError, match=r"m\.onnx: error: it is no"):
            import_onnx(Path("m.onnx"), Path())


def test_a_corrupt_byte_gives_an_error_or_a_model():
    data, refused = (
        model_of([case("Conv", f(1, 2, 4), [[[1.0], [2.0]]], pads=[1, 0])])[0].SerializeToString(),
        0,
    )
    for position in range(len(data)):
        for flipped in (1, 0x40, 0x80):
            Path("m.onnx").write_bytes(
                data[:position] + bytes([data[position] ^ flipped]) + data[position + 1 :]
            )
            try:
                import_onnx(Path("m.onnx"), Path())
            except InputError:
                refused += 1
    assert len(data) < refused < 3 * len(data)


def test_a_git_lfs_pointer():
    Path("m.onnx").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
    assert "git lfs pull" in error_of("m.onnx")


def test_names_stay_text():
    model, names = linear(), ['a"b\\', "%0 = \n{-#", "../вес 🙂"]
    (node,), (weight,) = model.graph.node, model.graph.initializer
    model.graph.input[0].name, weight.name, model.graph.output[0].name = names
    node.input[:], node.output[:], node.name, model.graph.name = (
        names[:2],
        names[2:],
        "\0".join(names),
        names[0],
    )
    assert_is_linear(model)
    assert import_onnx(model, Path()).outputs[0].name == names[2]


def test_what_iree_cannot_build_is_named_by_its_node():
    onnx.save(model_of([case("Conv", f(1, 1, 3, 3, 3, 3), f(1, 1, 2, 2, 2, 2))])[0], "m.onnx")
    assert "error: IREE can't build node 'Conv0' (Conv): " in error_of("m.onnx")


def test_explain_names_nodes():
    onnx.save(parse("g (float[8,9] x) => (y) { [turn] y = Transpose(x) }"), "m.onnx")
    assert (
        "node 'turn' (Transpose)"
        in command("iree-reshape-compile", "m.onnx", "--explain", "-o", "m.vmfb").stderr
    )


def test_a_missing_package_gets_the_command_that_installs_it():
    onnx.save(linear(), "m.onnx")
    script = "import sys; sys.modules['onnx'] = None; import iree_reshape.cli.main as m; m.main_compile()"
    done = subprocess.run(
        [sys.executable, "-c", script, "m.onnx", "-o", "m.vmfb"], capture_output=True, text=True
    )
    assert "pip install 'iree-reshape-opt[onnx]'" in done.stderr and "Traceback" not in done.stderr
