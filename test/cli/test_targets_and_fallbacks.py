"""Which machine iree-reshape-compile builds for, and what it does when a rewrite fails."""

import json
import subprocess
from pathlib import Path

import pytest
from shell import PLUGIN, SCRIPTS, SPLIT_HEADS, write
from test_compile import CPU, TORCH, build, error_of

KERNELS_FAIL = """
from iree_reshape.passes.generate_kernels import GenerateKernels
GenerateKernels.run = lambda self, module: 1 // 0
"""


def target(*words: object) -> tuple[str, str]:
    run = build(*words, "--compile-to=preprocessing")
    assert run.code == 0, run.err
    return next(line for line in run.out.decode().splitlines() if "executable.target<" in line), run.err


def test_with_no_target_the_build_is_for_this_cpu() -> None:
    assert target(SPLIT_HEADS) == (target(SPLIT_HEADS, *CPU)[0], "")
    commented = write("in.mlir", '// #hal.device.target<"local">\n' + SPLIT_HEADS.read_text())
    assert target(commented) == target(SPLIT_HEADS)


def test_a_cpu_alone_is_enough() -> None:
    words = "--iree-llvmcpu-target-triple=aarch64-linux-gnu", "--iree-llvmcpu-target-cpu=cortex-a76"
    line, printed = target(SPLIT_HEADS, *words)
    assert 'cpu = "cortex-a76"' in line and not printed


@pytest.mark.parametrize("form", [[], ["--emit-mlir-bytecode"]])
def test_a_target_in_the_module_is_kept(form: list[str]) -> None:
    vmvx = CPU[0], "--iree-hal-local-target-device-backends=vmvx"
    assert build(SPLIT_HEADS, *vmvx, *form, "--compile-to=global-optimization", "-o", "vmvx.mlir").code == 0
    line, printed = target("vmvx.mlir")
    assert "vmvx" in line and not printed


@pytest.mark.parametrize("words", [CPU[:2], ["--iree-hal-target-backends=llvm-cpu"]])
def test_a_generic_cpu_gets_one_line(words: list[str]) -> None:
    (line,) = build(SPLIT_HEADS, *words, "-o", "m.vmfb").err.splitlines()
    assert "slower" in line and "add --iree-llvmcpu-target-cpu=host" in line
    assert 'cpu = "generic"' in target(SPLIT_HEADS, *words)[0]
    assert target(SPLIT_HEADS, *words, "--iree-llvmcpu-target-cpu=generic")[1] == ""


def test_half_of_another_target_is_not_taken_for_the_cpu() -> None:
    assert "no HAL devices" in error_of(SPLIT_HEADS, "--iree-rocm-target=gfx942")


@pytest.mark.parametrize(("name", "cause"), [("unbuildable", "iree-compile failed"), ("raise", "KeyError")])
def test_a_failed_rewrite_gives_what_iree_alone_builds(name: str, cause: str) -> None:
    run = build(SPLIT_HEADS, PLUGIN, f"--pass={name}", "--report=r.json", "-o", "m.vmfb")
    (line,) = run.err.splitlines()
    assert run.code == 0 and "warning: the model is built as IREE alone builds it" in line and cause in line
    assert json.loads(Path("r.json").read_text())["fallback"] in line
    inputs = ["--input=16x32xf32=1", "--input=32xf32=2", "--input=4xf32=3"]
    printed = subprocess.check_output([SCRIPTS / "iree-run-module", "--module=m.vmfb", *inputs], text=True)
    assert "16x4x8xf32=[[9 9 " in printed


def test_the_kernels_are_given_up_first() -> None:
    run = build(TORCH, f"--load-plugin={write('fail.py', KERNELS_FAIL)}", "--report=r.json", "-o", "m.vmfb")
    assert run.code == 0 and "without generated kernels" in run.err and "ZeroDivisionError" in run.err
    assert len(json.loads(Path("r.json").read_text())["modules"]) == 2
