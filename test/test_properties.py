"""Every pass and option on generated programs. tools/fuzz.py is the long run."""

from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, given, settings
from programs.generate import from_seed, network
from programs.properties import PASSES, Trial, Violation, parse, sequences, variants
from programs.strategy import programs
from programs.values import Program
from recorded import DATA

from iree_reshape.driver import registry
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.passes.base import Pass

QUICK = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
# Few programs hold a contraction, but nearly all hold a reshape.
LEAST_SHARE_REWRITTEN = dict.fromkeys(PASSES, 0.3) | {"infer-contraction-dims": 0.03}


def rewritten_shares(pipelines, seeds, first_seed):
    """Checks each pipeline, and returns the share of programs that it rewrote."""
    rewritten, tried = Counter(), []

    def check(program):
        trial = Trial(program)
        tried.append(program)
        rewritten.update(pipeline for pipeline in pipelines if trial.check(pipeline))

    settings(QUICK, max_examples=seeds // 3)(given(programs())(check))()
    # Hypothesis leans to small programs that resemble each other; plain seeds give larger ones.
    for seed in range(first_seed, first_seed + seeds):
        try:
            check(from_seed(seed))
        except Violation as violation:
            raise AssertionError(f"seed {seed}: {from_seed(seed)}") from violation
    return {pipeline: rewritten[pipeline] / len(tried) for pipeline in pipelines}


@pytest.mark.parametrize("name", PASSES)
def test_pass_keeps_values_and_settles_in_one_run(name):
    shares = rewritten_shares([(spec,) for spec in variants(name)], 60, first_seed=1000 * PASSES.index(name))
    assert min(shares.values()) >= LEAST_SHARE_REWRITTEN[name], shares


def test_passes_in_sequence_keep_values():
    shares = rewritten_shares(sequences(), 45, first_seed=20_000)
    assert min(shares.values()) >= 0.5, shares


@pytest.mark.parametrize(
    "name", ["optimize", "pack-contractions", "decompose-attention", "layout-convolutions"]
)
def test_networks_keep_their_values_and_settle_in_one_run(name):
    assert sum(Trial(network(seed)).check([name]) for seed in range(40)) >= 5


def test_every_pass_of_ours_is_tested():
    """`guard-buffers` needs a CPU target, so the tests of whole builds cover it."""
    assert {*PASSES, "cse", "canonicalize", "guard-buffers"} == set(registry._BUILT_IN)


def test_the_judge_decides_on_generated_programs():
    for seed in range(100):
        program = from_seed(seed)
        verdict = Trial(program).judge(parse(program.text))
        assert verdict.outcome == "equal", f"seed {seed}: {verdict.detail} {program}"


def test_generated_programs_cover_every_op_family():
    modules = [parse(from_seed(seed).text) for seed in range(400)]
    found = {op.name for module in modules for op in nested_ops(module.operation)}
    families = {
        "linalg": "generic index matmul batch_matmul transpose broadcast reduce fill softmax pack unpack",
        "tensor": "expand_shape collapse_shape extract_slice insert_slice pad concat cast reshape extract",
        "iree_linalg_ext": "scatter gather attention index sort topk scan online_attention map_store",
        "iree_tensor_ext": "bitcast",
        "flow.tensor": "bitcast reshape splat",
        "scf": "if for",
        "hal.tensor": "import alias",
        "util.global": "load store",
    }
    assert {f"{dialect}.{op}" for dialect, ops in families.items() for op in ops.split()} <= found


@dataclass(frozen=True)
class StaleIndices(Pass):
    """Wrong on purpose: every linalg.index reads loop 0."""

    name = "stale-indices"

    def run(self, module):
        ops = [op for op in nested_ops(module.operation) if op.name == "linalg.index"]
        for op in ops:
            op.attributes["dim"] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 0)
        return len(ops)


@dataclass(frozen=True)
class CountRuns(Pass):
    """Wrong on purpose: it never settles."""

    name = "count-runs"

    def run(self, module):
        attributes = module.operation.attributes
        attributes[f"test.run{len(attributes)}"] = ir.UnitAttr.get()
        return 1


@pytest.mark.parametrize(("broken", "kind"), [(StaleIndices, "different"), (CountRuns, "unstable")])
def test_a_broken_pass_is_caught(broken, kind, monkeypatch):
    monkeypatch.setitem(registry._registered, broken.name, broken)
    with pytest.raises(Violation, match=f"^{kind}"):
        for seed in range(100):
            Trial(from_seed(seed)).check([broken.name])


def test_bitcast_that_lines_up_only_once_sizes_are_static():
    assert Trial(Program.read(DATA / "generated/bitcast_of_late_static_sizes.mlir")).check(
        ("canonicalize-reshapes",)
    )


@pytest.mark.parametrize("spec", ["bubble-up-expand{reductions=true}", variants("bubble-up-expand")[-1]])
def test_expands_of_reductions_with_unit_dims_settle_in_one_run(spec):
    assert Trial(Program.read(DATA / "generated/expands_of_unit_reductions.mlir")).check((spec,))
