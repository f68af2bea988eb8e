"""Files as users save them give the same result as a clean one."""

import codecs
import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from shell import BUBBLE, COMMAND, MODELS, ROW_SUMS, SCRIPTS, SPLIT_HEADS, opt, output_of, write

CLEAN = SPLIT_HEADS.read_bytes()
FORMS: dict[str, Callable[[], bytes]] = {
    "byte-order mark": lambda: codecs.BOM_UTF8 + CLEAN,
    "crlf": lambda: CLEAN.replace(b"\n", b"\r\n"),
    "no final newline": lambda: CLEAN.rstrip(),
    "utf-8 comment": lambda: "// größe 形状\n".encode() + CLEAN,
    "latin-1 comment": lambda: "// größe\n".encode("latin-1") + CLEAN,
    "brackets in a comment": lambda: b"// " + b"(" * 1000 + b"\n" + CLEAN,
    "generic form": lambda: output_of(SPLIT_HEADS, "--mlir-print-op-generic"),
    "locations": lambda: output_of(SPLIT_HEADS, "--mlir-print-debuginfo"),
    "bytecode": lambda: output_of(SPLIT_HEADS, "--emit-bytecode"),
}


@pytest.fixture(scope="module")
def expected() -> bytes:
    rewritten = output_of(SPLIT_HEADS, BUBBLE)
    assert b"tensor.expand_shape %arg0" in rewritten
    return rewritten


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_same_result(form: str, expected: bytes) -> None:
    data = FORMS[form]()
    assert output_of(write("in.mlir", data), BUBBLE) == expected
    assert output_of(BUBBLE, stdin=data) == expected


def test_non_ascii_names() -> None:
    file = write('形状 "é".mlir', ROW_SUMS.read_text().replace("@row_sums", '@"größe"'))
    run = opt(file, BUBBLE, "--explain")
    assert run.err.startswith('形状 "é".mlir:19:11: remark: ')
    assert "%grid = tensor.expand_shape" in run.err
    assert b'@"gr\\C3\\B6\\C3\\9Fe"' in run.out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_file_name_that_is_not_utf8(expected: bytes) -> None:
    assert output_of(write(os.fsdecode(b"caf\xe9.mlir"), CLEAN), BUBBLE) == expected


def test_empty_file() -> None:
    assert output_of(write("in.mlir", ""), BUBBLE).split() == [b"module", b"{", b"}"]


def test_nested_modules() -> None:
    nested = b"module { module @inner {\n" + CLEAN + b"}}"
    assert b"tensor.expand_shape %arg0" in output_of(BUBBLE, stdin=nested)


@pytest.mark.parametrize("phase", ["input", "global-optimization", "flow", "stream", "hal", "vm"])
def test_every_phase_of_iree_compile(phase: str) -> None:
    target = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx"]
    compile_ = [SCRIPTS / "iree-compile", SPLIT_HEADS, *target, f"--compile-to={phase}"]
    lowered = subprocess.run(compile_, capture_output=True, check=True).stdout
    rewritten = output_of(BUBBLE, stdin=lowered)
    unchanged = rewritten == output_of(stdin=lowered)
    assert unchanged or phase in ("input", "global-optimization")
    assert b"split_heads" in rewritten


def test_printing_matches_iree_opt() -> None:
    model = MODELS / "bert_dyn.mlir"
    assert output_of(model) == subprocess.run([SCRIPTS / "iree-opt", model], capture_output=True).stdout


@pytest.mark.parametrize(
    ("name", "type_", "op"),
    [
        ("Torch", "!torch.vtensor<[2],f32>", "torch.aten.relu %x : TYPE -> TYPE"),
        ("StableHLO", "tensor<2xf32>", "stablehlo.add %x, %x : TYPE"),
    ],
)
def test_frontend_ops_pass_through_with_a_warning(name: str, type_: str, op: str) -> None:
    text = f"func.func @f(%x: TYPE) -> TYPE {{\n  %y = {op}\n  return %y : TYPE\n}}".replace("TYPE", type_)
    run = opt(BUBBLE, stdin=text.encode())
    assert run.code == 0
    assert op.split()[0].encode() in run.out
    assert run.err.startswith(f"<stdin>:2:8: warning: {name} ops")
    assert "--compile-to=global-optimization" in run.err


def peak_memory(*words: object) -> int:
    """In bytes. A small process starts the command, because a child's peak includes its parent's size."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", script, COMMAND, *map(str, words)]))
    return peak if sys.platform == "darwin" else peak * 1024


def test_resource_blobs_stay_intact_within_four_times_their_size() -> None:
    size = 16_000_000
    blob = b'"0x40000000' + random.Random(0).randbytes(size).hex().upper().encode() + b'"'
    weights = f"util.global private @w = dense_resource<w> : tensor<{size}xi8>\n".encode()
    file = write("in.mlir", weights + CLEAN + b"{-# dialect_resources: { builtin: { w: " + blob + b" } } #-}")
    baseline = peak_memory(SPLIT_HEADS, BUBBLE, "-o", "out.mlir")
    assert peak_memory(file, BUBBLE, "-o", "out.mlir") - baseline < 3.6 * file.stat().st_size
    assert blob in Path("out.mlir").read_bytes()


def test_output_may_replace_the_input_and_keeps_link_and_mode(expected: bytes) -> None:
    file = write("in.mlir", CLEAN)
    file.chmod(0o640)
    Path("link.mlir").symlink_to(file)
    assert output_of(file, BUBBLE, "-o", "link.mlir") == b""
    assert file.read_bytes() == expected
    assert file.stat().st_mode & 0o777 == 0o640
