"""--explain, --stats, --report and --graph."""

import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from shell import BUBBLE, MODELS, ROW_SUMS, SPLIT_HEADS, error_of, opt, output_of, write

REASON = "it has a reduction loop"
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")


def copies(count: int) -> bytes:
    aliases, keyword, function = ROW_SUMS.read_text().partition("func.func")
    return (aliases + "".join(keyword + function.replace("row_sums", f"f{i}") for i in range(count))).encode()


def test_a_common_cause_is_shown_once_with_a_count() -> None:
    assert opt(BUBBLE, "--explain", stdin=copies(5)).err.count("remark:") == 5
    many = opt(BUBBLE, "--explain", "--stats", stdin=copies(7)).err
    assert many.count("remark:") == 1
    assert "6 more with the same cause (lines 36, 53, 70, 87, 104, 121)" in many
    assert re.search(r"reshapes before +7\n +reshapes after +7\n", many)
    assert f"7  linalg.generic: {REASON}; reductions=true enables the rewrite" in many


def test_report() -> None:
    assert opt(BUBBLE, "--check", "--report=r.json", stdin=ROW_SUMS.read_bytes()).code == 0
    report = json.loads(Path("r.json").read_text())
    assert report["version"] == 1
    (module,) = report["modules"]
    (result,) = module["passes"]
    cause = {"blocker": "linalg.generic", "reason": REASON, "lifted_by": "reductions"}
    assert (result["name"], result["reshapes_before"], result["reshapes_after"]) == ("bubble-up-expand", 1, 1)
    assert result["refusals"] == [{**cause, "count": 1}]
    assert result["remarks"] == [
        {
            "op": "tensor.expand_shape",
            "position": {"file": "<stdin>", "line": 19, "column": 11},
            "blocker_position": {"file": "<stdin>", "line": 6, "column": 11},
            **cause,
        }
    ]
    assert [(v["function"], v["outcome"]) for v in module["check"]] == [("row_sums", "equal")]


def test_report_has_the_contractions() -> None:
    matmul = b"""func.func @f(%a: tensor<2x?xf32>, %b: tensor<?x5xf32>, %c: tensor<2x5xf32>) {
      %0 = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x5xf32>) outs(%c : tensor<2x5xf32>)
          -> tensor<2x5xf32>
      return
    }"""
    (found,) = json.loads(output_of("--report=-", "-o", "out.mlir", stdin=matmul))["modules"][0][
        "contractions"
    ]
    assert [found[key] for key in ("batch", "m", "n", "k", "sizes")] == [[], [0], [1], [2], [2, 5, None]]


def test_graph_marks_the_stuck_reshape_also_after_a_later_pass() -> None:
    output_of(ROW_SUMS, BUBBLE, "--pass=cse", "--graph=g.dot")
    before, after = Path("g.dot").read_text().split("subgraph cluster_after {")
    assert REASON not in before
    assert re.search(rf'label="tensor.expand_shape[^"]*{REASON}\\nreductions=true', after)
    assert '" 32x64xf32"' in before
    assert "tensor.empty" not in before


def test_graph_of_a_model_follows_the_call_and_leaves_scalars_out() -> None:
    output_of(MODELS / "bert_dyn.mlir", "--graph=g.dot", "--function=main")
    graph = Path("g.dot").read_text()
    assert "@main$async" in graph
    assert "linalg.batch_matmul" in graph
    assert not re.search(r"arith\.|tensor\.dim|compute_barrier", graph)


def test_graph_of_one_function() -> None:
    file = write("in.mlir", copies(2))
    assert "did you mean 'f1'?" in error_of(file, "--graph=g.dot", "--function=ff1")
    output_of(file, "--graph=g.dot", "--function=f1")
    assert set(re.findall(r"@f\d", Path("g.dot").read_text())) == {"@f1"}


@needs_dot
def test_names_stay_plain_text_in_the_picture() -> None:
    text = SPLIT_HEADS.read_text().replace("@split_heads", r'@"<b>é&amp;\\N\22</b>"')
    output_of("--graph=g.svg", stdin=text.encode())
    assert r"@<b>é&amp;\\N\22</b>" in [element.text for element in ElementTree.parse("g.svg").iter()]


def test_svg_without_graphviz() -> None:
    assert "needs Graphviz" in error_of(SPLIT_HEADS, "--graph=g.svg", env={**os.environ, "PATH": ""})
