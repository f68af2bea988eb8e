"""The evaluator against outside results: NumPy's, PyTorch's and IREE's."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from recorded import CASES, DATA, MODELS, recorded_arguments, recorded_inputs, recorded_results
from snippets import accepts_every_style, judge, parse, replaced

from iree_reshape.check import Checker, evaluate
from iree_reshape.driver.pipeline import run_pass
from iree_reshape.driver.registry import parse_pass


def stem(path):
    return path.stem


def tool(name, *arguments, text):
    command = [Path(sys.executable).with_name(name), "-", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("path", CASES + MODELS, ids=stem)
def test_results_are_the_recorded_ones(path):
    results = evaluate(parse(path.read_text()), "main", recorded_arguments(path))
    for have, want in zip(results, recorded_results(path), strict=True):
        assert have.shape == want.shape
        slack = 1e-5 * max(1, np.abs(want).max()) if have.dtype.kind == "f" else 0
        np.testing.assert_allclose(have, want, rtol=0, atol=slack)


@pytest.mark.parametrize("path", sorted((DATA / "cases").glob("*.mlir")) + MODELS, ids=stem)
def test_valid_arguments_are_found(path):
    assert accepts_every_style(path.read_text())


@pytest.mark.parametrize("function", ["main", "main$async"])
def test_recorded_arguments_serve_both_functions_of_a_model(function, tmp_path):
    path = DATA / "models" / "llama_decode_paged.mlir"
    verdict = judge(path.read_text(), function=function, inputs=recorded_inputs(path, tmp_path))
    assert (verdict.function, verdict.outcome) == (function, "equal")


def test_a_model_runs_once_unless_the_rewrite_changes_its_wrapper():
    text = (DATA / "models" / "moe_static.mlir").read_text()
    checker = Checker(parse(text))
    assert [(v.function, v.outcome) for v in checker.compare(parse(text))] == [("main", "equal")]
    renamed = checker.compare(parse(replaced(text, "@main$async", "@other")))
    assert [(v.function, v.outcome) for v in renamed] == [("main$async", "different"), ("main", "equal")]


@pytest.mark.parametrize("path", MODELS, ids=stem)
def test_an_optimized_model_is_equal(path):
    module = parse(path.read_text())
    checker = Checker(module)
    run_pass(parse_pass("optimize{layouts=false}"), module)
    assert [verdict.outcome for verdict in checker.compare(module)] == ["equal"]


def test_a_fault_deep_in_a_model_shows():
    text = (DATA / "models" / "llama_decode_paged.mlir").read_text()
    broken = replaced(text, "%inserted_slice[0, 0, 0, 8]", "%inserted_slice[0, 0, 0, 7]")
    assert judge(text, broken, function="main").outcome == "different"


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("attn_causal_batch_split", "different"),
        ("attn_causal_heads_merged", "different"),
        ("attn_causal_control", "equal"),
    ],
)
def test_irees_bubbling_of_causal_attention(name, outcome):
    text = (DATA / "cases" / f"{name}.mlir").read_text()
    bubbled = tool("iree-opt", "--iree-dispatch-creation-bubble-up-expand-shapes", text=text)
    assert judge(text, bubbled).outcome == outcome


@pytest.mark.parametrize("name", ["moe_static", "gpt2_dyn"])
def test_irees_dispatches_equal_the_model(name):
    text = (DATA / "models" / f"{name}.mlir").read_text()
    phases = "--compile-from=global-optimization", "--compile-to=dispatch-creation"
    dispatched = tool("iree-compile", *phases, text=text)
    assert "flow.dispatch.workgroups" in dispatched
    assert judge(text, dispatched, function="main").outcome == "equal"
