"""Bad input gets one clear error and exit code 1, and `-o` stays as it was."""

import gzip
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from shell import BUBBLE, COMMAND, MODELS, PLUGIN, SPLIT_HEADS, error_of, opt, output_of, write

from iree_reshape.reading.nesting import MAX_MAP_LENGTH, MAX_NESTING

CLEAN = SPLIT_HEADS.read_bytes()


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_error_shows_the_line(start: bytes) -> None:
    file = write("in.mlir", start + b"func.func @f() {\r\n  return %x : f32\r\n}\r\n")
    assert error_of(file).splitlines() == [
        "in.mlir:2:10: error: use of undeclared SSA value name",
        "  return %x : f32",
        "         ^",
    ]


def test_truncated_text() -> None:
    assert "cut short" in error_of(write("in.mlir", CLEAN[: CLEAN.index(b"output_shape")]))


def test_truncated_model() -> None:
    """The `=>` of a barrier closes no bracket."""
    model = (MODELS / "moe_static.mlir").read_bytes()
    assert "cut short" in error_of(write("in.mlir", model[: model.rindex(b"}")]))


def test_colour_codes_are_shown_and_not_taken_for_truncation() -> None:
    error = error_of(write("in.mlir", CLEAN.replace(b"func.func", b"\x1b[1mfunc.func\x1b[0m")))
    assert "unexpected character\n\N{REPLACEMENT CHARACTER}[1mfunc.func" in error
    assert "cut short" not in error


def test_truncated_bytecode() -> None:
    assert "cut short" in error_of(write("in.mlirbc", output_of(SPLIT_HEADS, "--emit-bytecode")[:-40]))


@pytest.mark.parametrize(
    "data",
    [gzip.compress(CLEAN), bytes(100), CLEAN.decode().encode("utf-16"), b'"func.\xff"() : () -> ()'],
    ids=["gzip", "zeros", "utf-16", "latin-1 name"],
)
def test_not_mlir(data: bytes) -> None:
    assert "'in.mlir' is neither MLIR bytecode nor UTF-8 text" in error_of(write("in.mlir", data))


def test_missing_file_and_directory() -> None:
    assert "cannot read 'gone.mlir': No such file" in error_of("gone.mlir")
    assert "cannot read '.': Is a directory" in error_of(".")


def test_unwritable_output() -> None:
    assert "there is no directory 'gone'" in error_of(SPLIT_HEADS, "-o", "gone/out.mlir")
    assert "it is a directory" in error_of(SPLIT_HEADS, "-o", ".")
    assert "cannot write 'gone/r.json'" in error_of(SPLIT_HEADS, "--report=gone/r.json")


def test_write_that_fails_half_way_keeps_the_old_output() -> None:
    kept = write("out.mlir", "precious")
    limited = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", COMMAND, MODELS / "bert_dyn.mlir", "-o", kept]
    done = subprocess.run(limited, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == "iree-reshape-opt: error: cannot write 'out.mlir': File too large\n"
    assert list(Path().iterdir()) == [kept]
    assert kept.read_text() == "precious"


def test_report_does_not_overwrite_the_input() -> None:
    file = write("in.mlir", CLEAN)
    assert "--report would overwrite" in error_of(file, "--report=./in.mlir")
    assert file.read_bytes() == CLEAN


def test_deep_nesting_is_refused() -> None:
    error = error_of(write("in.mlir", "// a\nmodule attributes {a.b = " + "[" * 200_000))
    assert error.startswith(f"in.mlir:2:{25 + MAX_NESTING}: error: brackets are nested more than")
    assert len(error) < 1000


@pytest.mark.parametrize("step", ["-", "d0 + d1 mod 3 + "])
def test_affine_expression_nests_without_brackets(step: str) -> None:
    def with_steps(count: int) -> Path:
        return write(
            "in.mlir", f"module attributes {{a.b = affine_map<(d0, d1) -> ({step * count}d0)>}} {{}}"
        )

    assert "in.mlir:1:26: error: the results of an affine map are longer" in error_of(with_steps(200_000))
    assert b"affine_map" in output_of(with_steps((MAX_MAP_LENGTH - 10) // len(step)))


def test_nesting_up_to_the_limit_works() -> None:
    text = b"module {" * MAX_NESTING + b"}" * MAX_NESTING
    assert output_of(BUBBLE, stdin=text).count(b"module") == MAX_NESTING


def test_syntax_of_another_release() -> None:
    text = (MODELS / "llama_prefill_static.mlir").read_text()
    other, reader = ("{", "3.12.0") if "attention <" in text else ("<", "3.14.0")
    file = write("in.mlir", re.sub(r"(?<=ext.attention )[<{]", other, text))
    assert f"pip install iree-base-compiler=={reader}" in error_of(file)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--explian", "--explain"),
        ("--pass=buble-up-expand", "did you mean 'bubble-up-expand'?"),
        ("--pass=bubble-up-expand{multiuse}", "did you mean 'multi-use'?"),
        ("--pass=bubble-up-expand{multi-use=maybe}", "takes true or false"),
        ("--pass=infer-contraction-dims{tile-m=big}", "takes an integer"),
        ("--pass=infer-contraction-dims{tile-m}", "needs a value"),
        ("--pass=cse,canonicalize", "one pass at a time"),
        ("--graph=g.png", ".dot or .svg"),
        ("--input=5", "--check"),
        ("--load-plugin=gone.py", "cannot load the plugin"),
    ],
)
def test_bad_flag(flag: str, message: str) -> None:
    assert message in error_of(SPLIT_HEADS, flag)


def test_internal_error_names_the_pass_and_the_op() -> None:
    flags = [SPLIT_HEADS, PLUGIN, "--pass=raise{op-name=tensor.expand_shape status=7}"]
    error = error_of(*flags)
    assert error.startswith(
        f"{SPLIT_HEADS}:15:12: error: pass 'raise' failed on tensor.expand_shape: KeyError: 7"
    )
    assert "--traceback" in error
    assert "Traceback" in opt(*flags, "--traceback").err


def test_ir_is_verified_after_each_pass() -> None:
    assert "pass 'corrupt' left invalid IR" in error_of(SPLIT_HEADS, PLUGIN, "--pass=corrupt", "--pass=cse")


def test_ctrl_c_ends_quietly() -> None:
    kept = write("out.mlir", "precious")
    done = subprocess.run(
        [COMMAND, SPLIT_HEADS, PLUGIN, "--pass=interrupt", "-o", kept],
        capture_output=True,
        # A test run in the background ignores the signal, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")
    assert kept.read_text() == "precious"


def test_closed_pipe_ends_quietly() -> None:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([COMMAND, MODELS / "swin_static.mlir"], **pipes) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def run_with_closed(descriptor: int, *words: str | Path) -> tuple[int, str]:
    """The exit code and stderr."""
    done = subprocess.run(
        [COMMAND, *words], capture_output=True, text=True, preexec_fn=lambda: os.close(descriptor)
    )
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    ("descriptor", "words", "action"),
    [
        (0, [], "read standard input"),
        (1, [SPLIT_HEADS], "write to standard output"),
        (1, [SPLIT_HEADS, "-o", "out.mlir", "--report=-"], "write to standard output"),
    ],
)
def test_closed_stream_that_the_run_needs(descriptor: int, words: list[str | Path], action: str) -> None:
    message = f"iree-reshape-opt: error: cannot {action}: it is closed\n"
    assert run_with_closed(descriptor, *words) == (1, message)


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_closed_stream_that_the_run_does_not_need(descriptor: int) -> None:
    code, err = run_with_closed(descriptor, SPLIT_HEADS, "--check", "-o", "out.mlir")
    assert code == 0
    assert "Traceback" not in err
    assert Path("out.mlir").read_bytes() == output_of(SPLIT_HEADS)
