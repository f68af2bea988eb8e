"""RUN lines written for iree-opt, which is the oracle where both tools can run them."""

import subprocess

import pytest
from shell import BUBBLE, PLUGIN, ROW_SUMS, SCRIPTS, error_of, opt, output_of, write

REDUCTIONS = "--pass=bubble-up-expand{reductions multi-use}"
TWO_KINDS = "func.func @a() { return }\nutil.func @b() { util.return }"
WRONG_TYPE = "func.func @f(%a: i32) -> f32 {\n  return %a : i32 LOCATION\n}\n"
CONSTANTS = """func.func @f() -> (tensor<4xi32>, tensor<1xi32>) {
  %a = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %b = arith.constant dense_resource<blob> : tensor<1xi32>
  return %a, %b : tensor<4xi32>, tensor<1xi32>
}
{-# dialect_resources: { builtin: { blob: "0x0400000001000000" } } #-}"""


def agrees_with_iree_opt(text: str, *flags: str, output_too: bool = True) -> int:
    file = write("in.mlir", text)
    theirs, ours = (
        subprocess.run([SCRIPTS / "iree-opt", file, *flags], capture_output=True),
        opt(file, *flags),
    )
    assert ours.code == theirs.returncode, ours.err
    assert not output_too or ours.out.split() == theirs.stdout.split()
    return ours.code


@pytest.mark.parametrize(
    "words",
    [
        ["--pass-pipeline=builtin.module(any(bubble-up-expand{reductions=true multi-use=1},cse))"],
        ["-p", "builtin.module(bubble-up-expand{reductions multi-use},cse)"],
        ["-pass-pipeline", " builtin.module( func.func( bubble-up-expand {reductions, multi-use} ), cse )"],
        ["--pass-pipeline=any(any(),bubble-up-expand{reductions multi-use},cse)"],
        ["--bubble-up-expand=reductions=true multi-use", "-cse"],
        [
            REDUCTIONS,
            "--cse",
            "--verify-each",
            "--mlir-disable-threading",
            "--stats=false",
            "--verify-each=0",
        ],
    ],
)
def test_the_same_passes(words: list[str]) -> None:
    expected = output_of(ROW_SUMS, REDUCTIONS, "--pass=cse")
    assert output_of(*words, ROW_SUMS) == expected != output_of(ROW_SUMS, BUBBLE, "--pass=cse")


def test_passes_as_flags_keep_their_order() -> None:
    printed = opt(ROW_SUMS, "--cse", BUBBLE, "-optimize", "--mlir-print-ir-after-all=true").err
    names = [line.split()[5] for line in printed.splitlines() if "IR Dump After" in line]
    assert names == ["cse", "bubble-up-expand", "optimize"]


def test_a_plugins_pass_is_a_flag_too() -> None:
    assert error_of(ROW_SUMS, "--raise", PLUGIN) == error_of(ROW_SUMS, "--pass=raise", PLUGIN)


def test_a_value_may_look_like_a_flag() -> None:
    output_of(ROW_SUMS, "-o", "--cse")
    assert output_of("--", "--cse") == output_of(ROW_SUMS)


def test_an_anchor_that_selects_nothing_skips_its_pass() -> None:
    run = opt(ROW_SUMS, "--pass-pipeline=builtin.module(util.func(bubble-up-expand))")
    assert (run.code, run.out) == (0, output_of(ROW_SUMS))
    assert "is skipped: its anchor 'util.func' selects no function" in run.err


def test_an_anchor_that_selects_some_functions_is_refused() -> None:
    file = write("in.mlir", TWO_KINDS)
    assert "leaves out a util.func" in error_of(file, "--pass-pipeline=builtin.module(func.func(cse))")
    assert output_of(file, "--pass-pipeline=builtin.module(any(cse))") == output_of(file)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("--pass-pipeline=cse", "stands inside 'builtin.module(...)'"),
        ("--pass-pipeline=", "stands inside 'builtin.module(...)'"),
        ("--pass-pipeline=builtin.module(any(cse)", "a ')' is missing"),
        ("--pass-pipeline=builtin.module(cse,)", "did not expect ')' after ','"),
        ("--pass-pipeline=builtin.module(cse cse)", "did not expect 'cse'"),
        ("--pass-pipeline=builtin.module(cse),cse", "did not expect ',' after ')'"),
        ("--pass-pipeline=builtin.module(cse{a=1)", "did not expect '{'"),
        (
            "--pass-pipeline=builtin.module(any(iree-dispatch-creation-sink-reshapes))",
            "ours is 'sink-reshapes'",
        ),
        ("--iree-dispatch-creation-bubble-up-expand-shapes", "ours is 'bubble-up-expand'"),
        ("--pass=linalg-fold-unit-extent-dims", "ours is 'fold-unit-dims'"),
        ("--iree-stream-layout-slices", "run it with iree-opt"),
        ("--explian", "did you mean '--explain'?"),
        ("--fold-transpose", "did you mean '--fold-transposes'?"),
        ("--no-implicit-module", "no such option or pass '--no-implicit-module'; see --help"),
        ("--pass-pipeline=builtin.module(util.initializer(cse))", "leaves out a func.func"),
        ("--explain=yes", "--explain takes true or false"),
        ("--verify-diagnostics=some", "'only-expected'"),
        ("--mlir-elide-elementsattrs-if-larger=-1", "-1 is not in the range"),
    ],
)
def test_mistakes(word: str, message: str) -> None:
    assert message in error_of(ROW_SUMS, word)


def test_a_pipeline_takes_no_single_passes_beside_it() -> None:
    assert "either" in error_of(ROW_SUMS, "--cse", "--pass-pipeline=builtin.module(cse)")


@pytest.mark.parametrize("flag", ["elementsattrs-if-larger=3", "resource-strings-if-larger=8"])
def test_eliding(flag: str) -> None:
    agrees_with_iree_opt(CONSTANTS, f"--mlir-elide-{flag}")
    assert output_of("in.mlir", f"--mlir-elide-{flag}") != output_of("in.mlir")


def test_the_parts_that_succeed_are_printed_but_replace_no_file() -> None:
    text = "func.func @a() { return }\n// -----\nfunc.func @b( {\n// -----\nfunc.func @c() { return }"
    assert agrees_with_iree_opt(text, "--split-input-file") == 1
    assert b"@c" in opt("in.mlir", "--split-input-file").out
    assert "in.mlir:3:" in error_of("in.mlir", "--split-input-file")


@pytest.mark.parametrize(
    ("comments", "location", "mode", "code"),
    [
        (["error @unknown {{type of return}}"], "loc(unknown)", "", 0),
        (["error @unknown {{type of return}}"], "", "", 1),
        (["error @+2 {{type of return}}"], "loc(unknown)", "", 1),
        (["error @+3 {{type of return}}", "error @+2 {{operand 0}}"], "", "", 1),
        (["error @+2 {{type of return}}"], 'loc("other.py":3:1)', "", 1),
        (["error @+2 {{type of return}}"], 'loc("in.mlir":3:1)', "=all", 0),
        ([], "", "=only-expected", 0),
        (["warning @+2 {{type of return}}"], "", "=only-expected", 1),
    ],
)
def test_verify_diagnostics(comments: list[str], location: str, mode: str, code: int) -> None:
    text = "".join(f"// expected-{x}\n" for x in comments) + WRONG_TYPE.replace("LOCATION", location)
    assert agrees_with_iree_opt(text, f"--verify-diagnostics{mode}", output_too=False) == code
