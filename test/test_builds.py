"""Whole builds, with `optimize` between iree-compile's phases. `tools/fuzz.py --build` is the long run."""

import platform
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import numpy as np
import pytest
from programs import pieces
from programs.builder import Builder
from programs.builds import LAST_STOP, BuildTrial, require_close, stops_for
from programs.choices import Choices
from programs.generate import for_build, network
from programs.properties import Violation, parse
from programs.toolchain import BuildError, compile_phases, execute
from programs.values import Program
from recorded import DATA, recorded_arguments, recorded_call, recorded_results

from iree_reshape import rewrite_text
from iree_reshape.check import evaluate
from iree_reshape.driver import registry
from iree_reshape.mlir.bindings import nested_ops
from iree_reshape.passes.base import Pass

HAZARDS = DATA / "hazards"


def build(hazard, target):
    return build_text((HAZARDS / f"{hazard}.mlir").read_text(), target)


def build_text(text, target):
    halfway = compile_phases(text.encode(), target, stop=LAST_STOP)
    return compile_phases(rewrite_text(halfway, "optimize").text.encode(), target, start=LAST_STOP)


@pytest.mark.parametrize("hazard", sorted(record.stem for record in HAZARDS.glob("*.npz")))
def test_hazard_gives_its_recorded_values(hazard):
    [(results, _)] = execute(build(hazard, "cpu"), [recorded_call(HAZARDS / hazard)])
    for have, want in zip(results, recorded_results(HAZARDS / hazard), strict=True):
        require_close("the result", have, want)


@pytest.mark.parametrize(("hazard", "target"), [("roll_i4", "hip"), ("concat_complex", "vulkan")])
def test_hazard_still_compiles(hazard, target):
    assert build(hazard, target)


@pytest.mark.parametrize("mask_type", ["f32", "i1"])
@pytest.mark.parametrize("attributes", ["", "{iree.abi.output = 0 : index}"], ids=["split", "not split"])
def test_attention_gives_zeros_for_a_row_whose_keys_are_all_masked(mask_type, attributes):
    hazard = HAZARDS / "attn_left_padded_rows"
    text = hazard.with_suffix(".mlir").read_text().replace("2x96x96xf32", f"2x96x96x{mask_type}")
    text = text.replace(", %k: ", f" {attributes}, %k: ")
    (*factors, mask), [want] = recorded_arguments(hazard), recorded_results(hazard)
    mask = np.isfinite(mask) if mask_type == "i1" else mask
    arguments = [*(("f32", factor) for factor in factors), (mask_type, mask)]
    [([built], _)] = execute(build_text(text, "host"), [("main", arguments)])
    for have in (built, *evaluate(parse(text), "main", [*factors, mask])):
        require_close("the result", have, want)
        assert not have[1, :5].any()


def cache(seed):
    builder = Builder(Choices(Random(seed).randrange))
    builder.rounds = True
    pieces.cache_append(builder)
    return builder.finish()


def test_split_attention_with_dynamic_sizes_is_built_rightly_with_data_tiling():
    text = (HAZARDS / "attn_dynamic_sizes.mlir").read_text()
    assert BuildTrial(Program(text, ("2x9x16xf32", "2x7x16xf32")), "host-o3").check(["decompose-attention"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the module names an x86 CPU")
def test_a_module_that_an_earlier_release_laid_out_is_built_rightly():
    """It holds mmt4d ops, and an elementwise op that works on their tiles."""
    text = rewrite_text((DATA / "stored/laid_out.mlir").read_text(), "optimize").text
    x, w = (np.random.default_rng(n).uniform(-0.3, 0.3, (n, 96)).astype(np.float32) for n in (70, 96))
    built = compile_phases(text.encode(), "host", start=LAST_STOP)
    [([have], _)] = execute(built, [("main", [("f32", x), ("f32", w)])])
    require_close("the result", have, np.tanh(x @ w) @ w)


def host_network(seed):
    return network(seed, 2, for_cpu=False)


@pytest.mark.parametrize(
    ("generate", "target", "first", "wanted"),
    [
        (for_build, "cpu", 22, 5),
        (cache, "cpu", 0, 4),
        (for_build, "hip", 100, 2),
        (for_build, "vulkan", 200, 2),
        (host_network, "host", 0, 4),
        (host_network, "host-o3", 10, 3),
    ],
)
def test_generated_programs_are_still_built_rightly(generate, target, first, wanted):
    compared = 0
    for seed in range(first, first + 10 * wanted):
        with suppress(BuildError):  # IREE alone fails too.
            compared += BuildTrial(generate(seed), target, stops_for(seed)).check(["optimize"])
        if compared == wanted:
            break
    assert compared == wanted


def test_layouts_are_built_rightly_at_o3():
    """An unpack of this network has two readers."""
    trial = BuildTrial(host_network(55), "host-o3")
    assert trial.check(["decompose-attention", "layout-convolutions", "pack-contractions"])


@dataclass(frozen=True)
class SwapOperands(Pass):
    """Wrong on purpose: a - b becomes b - a."""

    name = "swap-operands"

    def run(self, module):
        ops = [op for op in nested_ops(module.operation) if op.name == "arith.subf"]
        for op in ops:
            op.operands[0], op.operands[1] = op.operands[1], op.operands[0]
        return len(ops)


SUBTRACTS_FROM_STATE = """
util.global private mutable @g = dense<[1.0, 2.0]> : tensor<2xf32>
func.func @main(%x: tensor<2xf32>) {
  %old = util.global.load @g : tensor<2xf32>
  %new = arith.subf %old, %x : tensor<2xf32>
  util.global.store %new, @g : tensor<2xf32>
  return
}
func.func @state() -> tensor<2xf32> {
  %g = util.global.load @g : tensor<2xf32>
  return %g : tensor<2xf32>
}"""
SUBTRACTS = """
func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %r = arith.subf %x, %y : tensor<2xf32>
  return %r : tensor<2xf32>
}"""


def test_wrong_state_is_blamed_on_the_pass(monkeypatch):
    monkeypatch.setitem(registry._registered, SwapOperands.name, SwapOperands)
    with pytest.raises(Violation, match="result 0 of call 3, to @state"):
        BuildTrial(Program(SUBTRACTS_FROM_STATE, ("2xf32",)), "cpu").check([SwapOperands.name])


def test_a_build_that_is_wrong_without_the_pass_is_not_blamed_on_it(monkeypatch):
    monkeypatch.setitem(registry._registered, SwapOperands.name, SwapOperands)
    # No module stores the result into the argument, as the program claims.
    program = Program(SUBTRACTS, ("2xf32", "2xf32"), overwritten=((0, 0),))
    with pytest.raises(BuildError, match="argument 0 of call 1"):
        BuildTrial(program, "cpu").check([SwapOperands.name])


@dataclass(frozen=True)
class ReadUpdatedCache(Pass):
    """Right as MLIR, but IREE then no longer copies the argument before it updates it."""

    name = "read-updated-cache"

    def run(self, module):
        ops = {op.name: op for op in nested_ops(module.operation)}
        ops["tensor.extract_slice"].operands[0] = ops["tensor.insert_slice"].result
        return 1


def test_only_a_faulty_pass_overwrites_a_plain_argument(monkeypatch):
    monkeypatch.setitem(registry._registered, ReadUpdatedCache.name, ReadUpdatedCache)
    text = (HAZARDS / "cache_argument_overwritten.mlir").read_text()
    trial = BuildTrial(Program(text, ("8x4xf32", "1x4xf32")), "cpu")
    trial.check(["optimize"])
    with pytest.raises(Violation, match="changes element 20 of argument 0"):
        trial.check([ReadUpdatedCache.name])


TRANSPOSES_IN_PLACE = """
func.func @main(%x: tensor<32x32xf32> {iree.abi.output = 0 : index}) -> tensor<32x32xf32> {
  %e = tensor.empty() : tensor<32x32xf32>
  %r = linalg.transpose ins(%x : tensor<32x32xf32>) outs(%e : tensor<32x32xf32>) permutation = [1, 0]
  return %r : tensor<32x32xf32>
}"""
SWAPS_ITS_OWN_ROWS = """
func.func @main(%x: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %places = arith.constant dense<[1, 0]> : tensor<2xi32>
  %rows = tensor.extract_slice %x[0, 0] [2, 32] [1, 1] : tensor<?x32xf32> to tensor<2x32xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%rows, %places : tensor<2x32xf32>, tensor<2xi32>) outs(%x : tensor<?x32xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<?x32xf32>
  return %r : tensor<?x32xf32>
}"""

READS_THE_OLD_CONTENTS = """
!t = tensor<32x32xf32>
func.func @main(%x: !t {iree.abi.output = 0 : index}) -> (!t, !t) {
  %e = tensor.empty() : !t
  %new = linalg.map {math.absf} ins(%x : !t) outs(%e : !t)
  %old = linalg.transpose ins(%x : !t) outs(%e : !t) permutation = [1, 0]
  %sum = linalg.map {arith.addf} ins(%old, %new : !t, !t) outs(%e : !t)
  return %new, %sum : !t, !t
}"""


@pytest.mark.parametrize(
    "text",
    [TRANSPOSES_IN_PLACE, SWAPS_ITS_OWN_ROWS, READS_THE_OLD_CONTENTS],
    ids=["transpose", "scatter", "late"],
)
@pytest.mark.parametrize("element", ["f32", "i4"])
def test_a_buffer_is_read_before_it_is_overwritten(text, element):
    if element == "i4":
        text = text.replace("f32", "i4").replace("absf", "absi").replace("addf", "addi")
    assert BuildTrial(Program(text, (f"32x32x{element}",)), "cpu").check(["optimize"])
    spec = "optimize{layouts=false}"
    once = rewrite_text(compile_phases(text.encode(), "cpu", stop=LAST_STOP), spec).text
    assert rewrite_text(once, spec).text == once


@pytest.mark.parametrize(("offsets", "scalars"), [("0, 3", ()), ("%at, 0", ("1",)), ("1, %at", ("5",))])
def test_a_slice_may_start_inside_a_byte(offsets, scalars):
    text = f"""func.func @main(%x: tensor<4x35xi4>{", %at: index" * len(scalars)}) -> tensor<2x16xi8> {{
      %s = tensor.extract_slice %x[{offsets}] [2, 16] [1, 1] : tensor<4x35xi4> to tensor<2x16xi4>
      %r = arith.extsi %s : tensor<2x16xi4> to tensor<2x16xi8>
      return %r : tensor<2x16xi8>
    }}"""
    assert BuildTrial(Program(text, ("4x35xi4", *scalars)), "cpu").check(["optimize"])


@pytest.mark.parametrize("name", ["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivui"])
@pytest.mark.parametrize("size", ["?", "9"])
def test_the_unused_lanes_of_a_division_do_not_trap(name, size):
    type_ = f"tensor<{size}xi64>"
    text = f"""func.func @main(%a: {type_}, %b: {type_}) -> {type_} {{
      %r = arith.{name} %a, %b : {type_}
      return %r : {type_}
    }}"""
    arguments = [np.arange(9) * 7 - 30, np.array([3, -2, 5, 1, -1, 9, 4, -7, 2])]
    (((result,), _),) = execute(build_text(text, "host"), [("main", [("i64", x) for x in arguments])])
    np.testing.assert_array_equal(result, evaluate(parse(text), "main", arguments)[0])


@pytest.mark.parametrize(("name", "shapes"), [("diagonal_write", [(8,), (8, 8)]), ("two_pads", [(3, 6, 6)])])
def test_a_guard_mends_what_iree_alone_gets_wrong(name, shapes):
    text = (DATA.parent / f"iree_faults/data/{name}.mlir").read_text()
    guarded = rewrite_text(compile_phases(text.encode(), "cpu", stop=LAST_STOP), "guard-buffers").text
    assert rewrite_text(guarded, "guard-buffers").text == guarded
    arguments = [np.float32(np.random.default_rng(0).standard_normal(shape)) for shape in shapes]
    module = compile_phases(guarded.encode(), "cpu", start=LAST_STOP)
    (((result,), _),) = execute(module, [("main", [("f32", x) for x in arguments])])
    np.testing.assert_array_equal(result, evaluate(parse(text), "main", arguments)[0])
