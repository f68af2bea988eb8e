"""The prover on the passes' output, and on faulty mutants of it. tools/fuzz_proofs.py is the long run."""

import subprocess
import sysconfig
from collections import Counter
from pathlib import Path

import pytest
from programs.mutants import MUTATIONS, try_proofs
from programs.properties import variants
from recorded import CASES, DATA, MODELS

from iree_reshape import prove, rewrite_text

SCRIPTS = Path(sysconfig.get_path("scripts"))
UP_TO_KERNELS = "optimize{layouts=false}"
AVX2 = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-triple=x86_64-unknown-linux-gnu",
    "--iree-llvmcpu-target-cpu=x86-64-v3",
]


def outcomes(before, after):
    return [(verdict.outcome, verdict.detail) for verdict in prove(before, after)]


@pytest.mark.parametrize(
    "spec", [UP_TO_KERNELS, variants("bubble-up-expand")[-1]], ids=["optimize", "bubble"]
)
@pytest.mark.parametrize("program", [*MODELS, *CASES], ids=lambda program: program.stem)
def test_recorded_programs_are_proved(program, spec):
    text = program.read_text()
    assert outcomes(text, rewrite_text(text, spec).text) == [("proved", "")]


@pytest.mark.parametrize("name", ["distilgpt2_prefill", "minilm_dyn", "whisper_tiny_encoder"])
def test_layouts_of_full_size_models_are_proved(name):
    command = [SCRIPTS / "iree-compile", DATA / f"full_size/{name}.mlir", "--compile-to=global-optimization"]
    before = subprocess.check_output([*command, *AVX2], text=True)
    after = rewrite_text(
        before, [UP_TO_KERNELS, "decompose-attention", "layout-convolutions", "pack-contractions"]
    ).text
    assert "mmt4d" in after
    assert outcomes(before, after) == [("proved", "")]


def test_generated_rewrites_are_proved_and_their_mutants_are_not():
    counts = sum((try_proofs(seed, tries=12) for seed in range(48)), Counter())
    assert counts["proved"] >= 9 * counts["undecided"]
    assert min(counts[kind] for kind in MUTATIONS) >= 3, counts
