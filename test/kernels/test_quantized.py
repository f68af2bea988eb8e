"""Sums of bytes are exact, and use the CPU's dot product."""

from random import Random

import numpy as np
import pytest
from groups import quantized
from groups.cases import Case, module_text
from groups.schedules import matmul
from groups.trials import Trial, schedules_of
from programs.toolchain import CPUS, execute

from iree_reshape.passes.generate_kernels import GenerateKernels

DEPTH, COLUMNS = 514, 24


def product(weight, extension="extui", zero_point=0):
    """As MatMulInteger is imported."""
    left, right, result = f"tensor<5x{DEPTH}xi8>", f"tensor<{DEPTH}x{COLUMNS}xi8>", f"tensor<5x{COLUMNS}xi32>"
    return f"""func.func @main(%a: {left}) -> {result} {{
      %w = arith.constant dense<"0x{weight.astype(np.int8).tobytes().hex()}"> : {right}
      %zeros = arith.constant dense<0> : {result}
      %point = arith.constant {zero_point} : i32
      %r = linalg.generic {{iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
          affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]}}
          ins(%a, %w : {left}, {right}) outs(%zeros : {result}) {{
      ^bb0(%x: i8, %y: i8, %total: i32):
        %wide = arith.{extension} %x : i8 to i32
        %first = arith.subi %wide, %point : i32
        %second = arith.extsi %y : i8 to i32
        %product = arith.muli %first, %second : i32
        %sum = arith.addi %total, %product : i32
        linalg.yield %sum : i32
      }} -> {result}
      return %r : {result}
    }}"""


def extremes(low, high, shape):
    """The first two rows hold one extreme each, and the others mix them."""
    values = np.random.default_rng(0).choice([low, high], shape)
    values[0], values[1] = low, high
    return values


@pytest.mark.parametrize("unit", ["AVX-512-VNNI", "AVX-512", "AVX2", "NEON-dotprod"])
@pytest.mark.parametrize(
    ("extension", "zero_point", "highest"), [("extui", 0, 127), ("extui", 255, 63), ("extsi", -128, 64)]
)
def test_extreme_bytes_give_exact_sums(unit, extension, zero_point, highest):
    """This machine's instructions are used where it has them."""
    weight = extremes(-highest - 1, highest, (COLUMNS, DEPTH)).T
    left = extremes(*((0, 255) if extension == "extui" else (-128, 127)), (5, DEPTH))
    trial = Trial(unit, is_late=True)
    module = trial.rewritten(product(weight, extension, zero_point))
    assert "integer dot products" in str(schedules_of(module))
    ((results, _),) = execute(trial.compiled(module), [("main", [("i8", left.astype(np.int8))])])
    np.testing.assert_array_equal(results[0], (left - zero_point) @ weight)


@pytest.mark.parametrize(
    ("unit", "highest", "instruction"),
    [
        ("AVX-512-VNNI", 127, "vpdpbusd"),
        ("AVX-VNNI", 127, "vpdpbusd"),
        ("AVX-512", 63, "vpmaddubsw"),
        ("AVX2", 63, "vpmaddubsw"),
        ("AVX2", 127, "vpmaddwd"),
        ("NEON-dotprod", 127, "sdot"),
    ],
)
def test_the_instruction_of_each_cpu(tmp_path, unit, highest, instruction):
    trial = Trial(unit, unit, is_late=True)
    module = trial.rewritten(product(extremes(-highest - 1, highest, (COLUMNS, DEPTH)).T))
    trial.compiled(module, f"--iree-hal-dump-executable-intermediates-to={tmp_path}")
    assembly = "".join(path.read_text() for path in tmp_path.glob("*.s"))
    assert instruction in assembly
    assert ("vpmaddubsw" in assembly) == (highest < 127)


@pytest.mark.parametrize("unit", ["AVX-512-VNNI", "AVX2", "NEON-dotprod"])
def test_scales_and_zero_points(unit):
    roots = [quantized.linear, quantized.convolution] * 3
    cases = [Case.build(f"layer{n}", x, lambda n=n: Random(n).randrange) for n, x in enumerate(roots)]
    schedules = Trial(unit, is_late=unit == "AVX2").check(cases)
    assert sum("integer dot products of" in str(each) for each in schedules.values()) >= len(cases) // 2


def test_the_verdict_names_an_exact_sum_and_a_moved_scale():
    def left_out(text):
        return GenerateKernels().left_out(Trial("AVX2").rewritten(text))

    exact = left_out(product(extremes(-128, 127, (COLUMNS, DEPTH)).T))
    assert "sums of 1 are exact for every byte" in exact and "scale" not in exact
    scaled = Case.build("layer", quantized.linear, lambda: Random(0).randrange)
    assert "1 move a scale out of the sum" in left_out(module_text([scaled]))


@pytest.mark.parametrize(
    ("unit", "cpu", "instruction"),
    [("AVX-512-VNNI", "znver4", "vdpbf16ps"), ("NEON-dotprod", "neoverse-v2", "bfdot")],
)
def test_bf16_is_summed_by_its_dot_product(tmp_path, monkeypatch, unit, cpu, instruction):
    monkeypatch.setitem(CPUS, unit, (*CPUS[unit][:-1], f"--iree-llvmcpu-target-cpu={cpu}"))
    case = Case.build("layer", lambda builder: matmul(builder, 7, 64, 37, "resource", element="bf16"))
    trial = Trial(unit, unit, is_late=True)
    module = trial.rewritten(module_text([case]))
    trial.compiled(module, f"--iree-hal-dump-executable-intermediates-to={tmp_path}")
    assert instruction in "".join(path.read_text() for path in tmp_path.glob("*.s"))
