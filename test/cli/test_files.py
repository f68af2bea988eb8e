"""Files as users save them give the same result as a clean one."""

import codecs
import json
import os
import random
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from shell import BUBBLE, COMMAND, MODELS, ROW_SUMS, SCRIPTS, SPLIT_HEADS, error_of, opt, output_of, write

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


@pytest.mark.parametrize("content", [b"", b" \r\n", b"\xef\xbb\xbf"])
def test_empty_input_is_an_error(content: bytes) -> None:
    assert "is empty" in error_of(write("in.mlir", content), BUBBLE)
    assert "is empty" in error_of("in.mlir", "--split-input-file")
    assert "is empty" in error_of(BUBBLE)


def test_comments_alone_and_empty_parts_are_modules() -> None:
    assert output_of(write("in.mlir", "// nothing"), BUBBLE).split() == [b"module", b"{", b"}"]
    assert output_of(write("in.mlir", "// -----\n"), "--split-input-file").count(b"module {") == 2


def test_nested_modules() -> None:
    nested = b"module { module @inner {\n" + CLEAN + b"}}"
    assert b"tensor.expand_shape %arg0" in output_of(BUBBLE, stdin=nested)


def lowered_to(phase: str) -> bytes:
    target = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx"]
    compile_ = [SCRIPTS / "iree-compile", SPLIT_HEADS, *target, f"--compile-to={phase}"]
    return subprocess.run(compile_, capture_output=True, check=True).stdout


@pytest.mark.parametrize("phase", ["input", "global-optimization"])
def test_early_phases_of_iree_compile_are_rewritten(phase: str) -> None:
    lowered = lowered_to(phase)
    run = opt(BUBBLE, "--check", stdin=lowered)
    assert (run.code, run.err.split(": ")[1]) == (0, "equal")
    assert lowered.rindex(b"tensor.expand_shape") > lowered.index(b"linalg.generic")
    assert run.out.rindex(b"tensor.expand_shape") < run.out.index(b"linalg.generic")


@pytest.mark.parametrize("phase", ["flow", "stream", "hal", "vm"])
def test_late_phases_of_iree_compile_pass_through(phase: str) -> None:
    lowered = lowered_to(phase)
    rewritten = output_of(BUBBLE, stdin=lowered)
    assert b"split_heads" in rewritten
    assert rewritten == output_of(stdin=lowered)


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


@pytest.mark.parametrize(
    ("source", "target", "copies"),
    [("text", "text", 6), ("bytecode", "bytecode", 2), ("bytecode", "text", 5)],
)
def test_a_resource_blob_stays_intact_and_takes_the_documented_memory(
    source: str, target: str, copies: int
) -> None:
    size, flags = 40_000_000, {"text": [], "bytecode": ["--emit-bytecode"]}
    blob = b'"0x40000000' + random.Random(0).randbytes(size).hex().upper().encode() + b'"'
    weights = f"util.global private @w = dense_resource<w> : tensor<{size}xi8>\n".encode()
    text = weights + CLEAN + b"{-# dialect_resources: { builtin: { w: " + blob + b" } } #-}"
    file = write("in.mlir", output_of(*flags[source], stdin=text))
    baseline = peak_memory(SPLIT_HEADS, BUBBLE, "-o", "out.mlir")
    used = peak_memory(file, BUBBLE, *flags[target], "-o", "out.mlir") - baseline
    assert used / size < copies + 0.5
    assert blob in output_of("out.mlir")


def test_output_may_replace_the_input_and_keeps_link_and_mode(expected: bytes) -> None:
    file = write("in.mlir", CLEAN)
    file.chmod(0o640)
    Path("link.mlir").symlink_to(file)
    assert output_of(file, BUBBLE, "-o", "link.mlir") == b""
    assert file.read_bytes() == expected
    assert file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("name", "descriptor"), [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/5", 5), ("link", 1)]
)
def test_output_to_an_open_descriptor_appends(name: str, descriptor: int, expected: bytes) -> None:
    log = write("log", "before\n")
    Path("link").symlink_to("/dev/stdout")
    script = f'{{ "$@"; echo after >&{descriptor}; }} {descriptor}>> log'
    subprocess.run(["sh", "-c", script, "sh", COMMAND, SPLIT_HEADS, BUBBLE, "-o", name], check=True)
    assert log.read_bytes() == b"before\n" + expected + b"after\n"


@pytest.mark.parametrize(("words", "name"), [(["-o=a=b"], "a=b"), (["-oa"], "a"), (["-o", "=a"], "=a")])
def test_spellings_of_the_output_flag(words: list[str], name: str, expected: bytes) -> None:
    output_of(SPLIT_HEADS, BUBBLE, *words)
    assert {file.name: file.read_bytes() for file in Path().iterdir()} == {name: expected}


@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGTERM", "SIGUSR1"])
def test_a_signal_while_writing_leaves_only_the_old_file(name: str) -> None:
    script = f"""
import signal
from iree_reshape.support.files import writing
signal.signal(signal.{name}, signal.SIG_DFL)
with writing("out.mlir"):
    signal.raise_signal(signal.{name})
"""
    write("out.mlir", "precious")
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.Signals[name]
    assert {file.name: file.read_text() for file in Path().iterdir()} == {"out.mlir": "precious"}


ODD_NAMES = r"""
util.global private @"g\E9" = dense<1.0> : tensor<4xf32>
util.func private @"callee\E9"(%x: tensor<4xf32>) -> tensor<4xf32> {
  %g = util.global.load @"g\E9" : tensor<4xf32>
  %y = arith.addf %x, %g {"key\E9" = "value\E9"} : tensor<4xf32>
  util.return %y : tensor<4xf32>
}
util.func @"NAME"(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = util.call @"callee\E9"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("place\E9")
  util.return %y : tensor<4xf32>
}
module @"inner\E9" {}
"""


@pytest.mark.parametrize(
    ("in_file", "in_flag", "shown"),
    [
        (r"caf\E9", r"caf\E9", r"caf\E9"),
        (r"caf\E9", r'@"caf\e9"', r"caf\E9"),
        (r"caf\E9", os.fsdecode(b"caf\xe9"), r"caf\E9"),
        (r"caf\C3\A9", "café", "café"),
        (r"a\\b\0A\22", r"a\\b\0A\22", r"a\\b\0A\22"),
    ],
    ids=["escaped", "quoted", "bytes", "utf-8", "control"],
)
def test_symbol_names_may_hold_any_bytes(in_file: str, in_flag: str, shown: str) -> None:
    file = write("in.mlir", ODD_NAMES.replace("NAME", in_file))
    run = opt(file, "--pass=optimize", "--check", f"--function={in_flag}", "--graph=g.dot", "--report=r.json")
    assert (run.code, run.err) == (0, f"@{shown}: equal: bit-exact on 4 argument sets\n")
    assert json.loads(Path("r.json").read_text())["modules"][0]["check"][0]["function"] == shown
    graph = Path("g.dot").read_text(encoding="utf-8")
    assert all("@" + name.replace("\\", "\\\\") in graph for name in (shown, r"callee\E9", r"g\E9"))


def test_a_module_with_any_bytes_in_its_names_builds() -> None:
    file = write("in.mlir", ODD_NAMES.replace("NAME", r"caf\E9"))
    done = subprocess.run([SCRIPTS / "iree-reshape-compile", file, "-o", "out.vmfb"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert Path("out.vmfb").stat().st_size
