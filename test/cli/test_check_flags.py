"""Verdicts become lines on stderr and exit codes."""

import json
import os
import subprocess
from pathlib import Path

from shell import BUBBLE, COMMAND, PLUGIN, SPLIT_HEADS, error_of, opt, write

DOUBLE = "func.func @f(%x: i32) -> i32 {\n  %y = arith.addi %x, %x : i32\n  return %y : i32\n}\n"


def test_equal() -> None:
    run = opt(SPLIT_HEADS, BUBBLE, "--check")
    assert run.code == 0
    assert run.err.startswith("@split_heads: equal")
    assert b"tensor.expand_shape %arg0" in run.out


def test_different_names_the_pass_and_writes_only_the_report() -> None:
    passes = [BUBBLE, "--pass=miscompile", "--pass=cse"]
    run = opt(SPLIT_HEADS, PLUGIN, *passes, "--check", "-o", "out.mlir", "--report=r.json")
    assert run.code == 1
    assert run.err.startswith("@split_heads: different")
    assert run.err.endswith("caused by pass 'miscompile' (2 of 3)\n")
    assert not Path("out.mlir").exists()
    assert json.loads(Path("r.json").read_text())["modules"][0]["check"][0]["outcome"] == "different"


def test_progress_shows_on_a_terminal_and_is_erased() -> None:
    screen, terminal = os.openpty()
    subprocess.run([COMMAND, SPLIT_HEADS, "--check", "-o", "out.mlir"], stderr=terminal, check=True)
    shown = b""
    while not shown.endswith(b"\n"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"@split_heads: original, argument set 1" in shown
    assert shown.rpartition(b"\r\x1b[K")[2].startswith(b"@split_heads: equal")


def test_undecided_names_the_op() -> None:
    text = DOUBLE.replace("arith.addi %x, %x : i32", '"my.op"(%x) : (i32) -> i32')
    run = opt("--check", "--allow-unregistered-dialect", stdin=text.encode())
    assert run.code == 3
    assert run.err.startswith("@f: undecided")
    assert "my.op" in run.err


def test_nothing_to_check_is_not_a_pass() -> None:
    run = opt("--check", stdin=b"module {}")
    assert run.code == 3
    assert "no public function" in run.err


def test_check_against_with_given_arguments() -> None:
    square = write("square.mlir", DOUBLE.replace("addi", "muli"))
    flags = [write("double.mlir", DOUBLE), f"--check-against={square}", "--function=f"]
    assert opt(*flags, "--input=2").code == 0
    run = opt(*flags, "--input=3")
    assert (run.code, run.out) == (1, b"")
    assert run.err.startswith("@f: different")


def test_error_in_the_other_file_names_that_file() -> None:
    other = write("other.mlir", b"\xef\xbb\xbfnonsense")
    assert error_of(SPLIT_HEADS, f"--check-against={other}").startswith("other.mlir:1:1: error")


def test_proved_is_a_field_of_its_own_in_the_report() -> None:
    run = opt(SPLIT_HEADS, BUBBLE, "--prove", "--report=r.json")
    assert (run.code, run.err) == (0, "@split_heads: proved\n")
    (report,) = json.loads(Path("r.json").read_text())["modules"]
    assert report["proof"] == [{"function": "split_heads", "outcome": "proved", "detail": ""}]
    assert report["check"] == []


def test_check_and_prove_each_give_a_verdict() -> None:
    lines = opt(SPLIT_HEADS, BUBBLE, "--check", "--prove").err.splitlines()
    assert [line.split(": ")[1] for line in lines] == ["equal", "proved"]


def test_a_disproved_rewrite_names_the_pass() -> None:
    run = opt(SPLIT_HEADS, PLUGIN, BUBBLE, "--pass=miscompile", "--prove")
    assert (run.code, run.out) == (1, b"")
    assert run.err.startswith("@split_heads: different: result 0 at [")
    assert run.err.endswith("caused by pass 'miscompile' (2 of 2)\n")


def test_prove_against_another_file_names_the_unmatched_ops() -> None:
    double = DOUBLE.replace("i32", "f32").replace("addi", "addf")
    times = double.replace(
        "%y = arith.addf %x, %x", "%two = arith.constant 2.0 : f32\n  %y = arith.mulf %x, %two"
    )
    run = opt(write("a.mlir", double), f"--check-against={write('b.mlir', times)}", "--prove", "--function=f")
    assert run.code == 3
    assert run.err.startswith("@f: undecided: ")
    assert "one has arith.addf where the other has arith.mulf" in run.err
