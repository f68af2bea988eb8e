"""Every rewriting pass keeps the recorded results of test/data/cases."""

from pathlib import Path

import numpy as np
import pytest
from recorded import CASES, recorded_arguments, recorded_results

from iree_reshape import ir, rewrite_module
from iree_reshape.check import evaluate

PASSES = [
    "bubble-up-expand",
    "bubble-up-expand{multi-use reductions named-ops bit-extend split-k2}",
    "fold-unit-dims",
    "fold-transposes",
    "fold-transposes{into-indices}",
    "canonicalize-reshapes",
    "sink-reshapes",
    "collapse-dims",
    "optimize",
]


@pytest.fixture(scope="module")
def context() -> ir.Context:
    return ir.Context()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
@pytest.mark.parametrize("pass_", PASSES)
def test_results_are_the_recorded_ones(pass_: str, case: Path, context: ir.Context) -> None:
    module = ir.Module.parse(case.read_text(), context)
    rewrite_module(module, pass_)
    results = evaluate(module, "main", recorded_arguments(case))
    for have, want in zip(results, recorded_results(case), strict=True):
        assert have.shape == want.shape
        slack = 1e-5 * np.abs(want).max(initial=1) if have.dtype.kind == "f" else 0
        np.testing.assert_allclose(have, want, rtol=0, atol=slack)


@pytest.mark.parametrize("pass_", PASSES)
def test_the_cases_give_each_pass_work(pass_: str, context: ir.Context) -> None:
    modules = (ir.Module.parse(case.read_text(), context) for case in CASES)
    assert any(rewrite_module(module, pass_).passes[0].ops_changed for module in modules)
