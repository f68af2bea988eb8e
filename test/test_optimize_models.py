"""`optimize` on whole models: the values stay PyTorch's, and IREE needs fewer dispatches."""

import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from programs.toolchain import compile_phases, execute
from recorded import DATA, MODELS, recorded_arguments, recorded_call, recorded_results

from iree_reshape import ir, rewrite_text
from iree_reshape.check import evaluate

# With IREE 3.14 at its default flags.
MOST_DISPATCHES = {
    "bert_dyn": 31,
    "gpt2_dyn": 23,
    "llama_decode_paged": 46,
    "llama_prefill_dyn": 31,
    "llama_prefill_static": 33,
    "llama_rope_complex": 25,
    "moe_static": 11,
    "quant_mlp_dyn": 6,
    "swin_static": 65,
    "unet_groupnorm": 93,
}


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: model.stem)
def optimized(request):
    result = rewrite_text(request.param.read_text(), "optimize")
    assert result.passes[0].ops_changed
    return request.param, result.text


def require_recorded_values(model, results):
    for have, want in zip(results, recorded_results(model), strict=True):
        np.testing.assert_allclose(have, want, rtol=0, atol=1e-4 * np.abs(want).max(initial=1))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_values_before_the_kernels(model):
    text = rewrite_text(model.read_text(), "optimize{layouts=false}").text
    require_recorded_values(
        model, evaluate(ir.Module.parse(text, ir.Context()), "main", recorded_arguments(model))
    )


def test_values_of_the_built_module(optimized):
    model, text = optimized
    assert 'iree_reshape.schedule = "contraction' in text
    built = compile_phases(text.encode(), "cpu", start="global-optimization")
    [(results, _)] = execute(built, [recorded_call(model)])
    require_recorded_values(model, results)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_dispatches(model):
    text = rewrite_text(model.read_text(), "optimize{layouts=false}").text
    compiler = Path(sysconfig.get_path("scripts"), "iree-compile")
    flags = ["--compile-from=global-optimization", "--compile-to=dispatch-creation"]
    formed = subprocess.run([compiler, "-", *flags], input=text, capture_output=True, text=True, check=True)
    assert 0 < formed.stdout.count("flow.dispatch.workgroups") <= MOST_DISPATCHES[model.stem]


@pytest.mark.parametrize("name", ["bert_dyn", "gpt2_dyn", "llama_prefill_dyn"])
def test_no_opaque_reshape_is_left(name):
    text = (DATA / "models" / f"{name}.mlir").read_text()
    assert " tensor.reshape " in text
    assert " tensor.reshape " not in rewrite_text(text, "optimize").text


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_a_second_run_of_the_stages_changes_nothing(model):
    """`optimize` skips them in a module that has kernels."""
    once = rewrite_text(model.read_text(), "optimize{layouts=false}").text
    assert rewrite_text(once, "optimize{layouts=false}").text == once


def test_a_second_run_makes_no_more_kernels(optimized):
    assert rewrite_text(optimized[1], "optimize").passes[0].ops_changed == 0
