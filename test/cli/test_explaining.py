"""--explain, --stats and --around on programs like an exported model."""

import json
import re
from pathlib import Path

import pytest
from shell import MODELS, ROOT, error_of, opt, output_of, write

from iree_reshape.support.diagnostics import Position

SITE = "/venv/lib/python3.11/site-packages"
EXPORTER = f'"{SITE}/torch/_dynamo/functional_export.py":232:0'
EXPLAIN = "--pass=optimize", "--explain", "-o", "/dev/null"


def transposes(*sizes_and_locations: tuple[int, str]) -> Path:
    """A function for each, which returns an n x 250 transpose of f32: n kB."""
    function = """func.func @f{number}(%x: tensor<250x{n}xf32>) -> tensor<{n}x250xf32> {{
      %init = tensor.empty() : tensor<{n}x250xf32>
      %r = linalg.transpose ins(%x : tensor<250x{n}xf32>) outs(%init : tensor<{n}x250xf32>) permutation = [1, 0] {at}
      return %r : tensor<{n}x250xf32>
    }}\n"""  # noqa: E501
    listed = enumerate(sizes_and_locations)
    return write("in.mlir", "".join(function.format(number=i, n=n, at=at) for i, (n, at) in listed))


def in_model(line: int) -> str:
    return (
        f'loc(callsite("{SITE}/torch/nn/functional.py":9:0 at callsite("model.py":{line}:0 at {EXPORTER})))'
    )


def sizes_in(printed: str) -> list[str]:
    return re.findall(r"\(moves (.*?) of", printed)


def test_the_largest_total_comes_first_and_layers_are_grouped() -> None:
    printed = opt(transposes((2, ""), (7, ""), *[(3, "")] * 4), *EXPLAIN).err
    assert sizes_in(printed) == ["12 kB: 4 transposes", "7 kB: 1 transpose", "2 kB: 1 transpose"]
    assert "3 more with the same cause (lines 18, 23, 28)" in printed


def test_a_remark_shows_the_line_of_the_model() -> None:
    write("model.py", "def forward(x):\n    return x.T\n")
    lines = opt(transposes((2, in_model(2)), (2, in_model(2))), *EXPLAIN).err.splitlines()
    assert re.fullmatch(r"model\.py:2:0: remark: .* \(moves 4 kB: 2 transposes of 2x250xf32\)", lines[0])
    assert lines[1] == "    return x.T"
    assert "1 more with the same cause, on the same line" in lines[2]


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        (f'fused[{EXPORTER}, "name"("model.py":4:0)]', "model.py"),
        (
            f'callsite("<eval_with_key>.3":1:0 at callsite("/me/torch/model.py":4:0 at {EXPORTER}))',
            "model.py",
        ),
        (f'callsite("{SITE}/jax/_src/lax.py":1:0 at callsite("layer.py":4:0 at "main.py":9:0))', "layer.py"),
        (
            f'callsite("{SITE}/transformers/activations.py":1:0 at "{SITE}/transformers/models/a.py":4:0)',
            "a.py",
        ),
        (EXPORTER, "functional_export.py"),
    ],
)
def test_which_frame_is_the_models(location: str, expected: str) -> None:
    assert Path(Position.of(f"loc({location})").file).name == expected


def test_the_report_ranks_the_copies() -> None:
    output_of(transposes((2, ""), (7, "")), "--pass=optimize", "--report=r.json")
    (result,) = json.loads(Path("r.json").read_text())["modules"][0]["passes"]
    copies = [(x["kind"], x["tensor"], x["bytes"], x["position"]["line"]) for x in result["copies"]]
    assert copies == [("transpose", "7x250xf32", 7000, 8), ("transpose", "2x250xf32", 2000, 3)]
    assert (result["bytes_moved_before"], result["bytes_moved_after"]) == (9000, 9000)


def test_stats_say_what_was_saved() -> None:
    text = b"""func.func @f(%a: tensor<50x100xf32>, %b: tensor<50x20xf32>) -> tensor<2x20xf32> {
      %e = tensor.empty() : tensor<100x50xf32>
      %zero = arith.constant dense<0.0> : tensor<100x20xf32>
      %t = linalg.transpose ins(%a : tensor<50x100xf32>) outs(%e : tensor<100x50xf32>) permutation = [1, 0]
      %r = linalg.matmul ins(%t, %b : tensor<100x50xf32>, tensor<50x20xf32>) outs(%zero : tensor<100x20xf32>)
          -> tensor<100x20xf32>
      %s = tensor.extract_slice %r[98, 0] [2, 20] [1, 1] : tensor<100x20xf32> to tensor<2x20xf32>
      return %s : tensor<2x20xf32>
    }"""
    printed = opt("--pass=optimize", "--stats", stdin=text).err
    assert re.search(
        r"bytes moved +160 B -> 0 B, saved 160 B\n +operations +200 k -> 4 k, saved 196 k\n", printed
    )


@pytest.mark.parametrize("name", ["decompose-attention", "generate-kernels"])
def test_attention_in_blocks_or_as_a_kernel_saves_no_operations(name: str) -> None:
    output_of(ROOT / "test/data/hazards/attn_dynamic_sizes.mlir", f"--pass={name}", "--report=r.json")
    (result,) = json.loads(Path("r.json").read_text())["modules"][0]["passes"]
    assert result["operations_before"] == 2 * 256 * 256 * (2 * 16 + 2 * 16 + 4)
    assert result["operations_after"] == pytest.approx(result["operations_before"], rel=0.01)


def drawn(*words: object) -> tuple[list[str], list[str]]:
    """The nodes of the graph, before and after."""
    output_of(*words, "--pass=optimize", "--graph=g.dot", "-o", "/dev/null")
    sides = Path("g.dot").read_text().split("subgraph cluster_after {")
    return tuple(re.findall(r"(?m)^\s*\w+_\d+ \[label.*", side) for side in sides)


def test_around_a_remark_of_a_model() -> None:
    model = MODELS / "swin_static.mlir"
    line = re.findall(r":(\d+):\d+: remark", opt(model, *EXPLAIN).err)[1]
    before, after = drawn(model, "--around=remark:2")
    assert 3 < len(before) <= 40 and 3 < len(after) <= 40 < len(drawn(model)[1])
    assert f"line {line}" in after[0] and "moves " in after[0] and "penwidth=3" in after[0]
    assert len(drawn(model, f"--around=swin_static.mlir:{line}", "--around-depth=1")[1]) < len(after)


def test_around_a_line_that_layers_share_draws_the_first() -> None:
    file = transposes((2, in_model(1)), (3, in_model(5)), (4, in_model(5)))
    for place in ("5", "model.py:5", "model.py:5:0"):
        drawn(file, f"--around={place}")
        assert set(re.findall(r"@f\d", Path("g.dot").read_text())) == {"@f1"}
    drawn(file, "--around=functional_export.py:232")
    assert "@f0" in Path("g.dot").read_text()


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("999", "no op that the graph draws"),
        ("remark:2", "--explain shows 1"),
        ("here", "takes LINE, FILE:LINE"),
    ],
)
def test_around_nothing(place: str, message: str) -> None:
    assert message in error_of(transposes((2, "")), "--pass=optimize", "--graph=g.dot", f"--around={place}")


STRIDED = """func.func @f(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x8xf32>
  %half = affine.apply affine_map<(n) -> (n ceildiv 2)>(%n)
  %even = tensor.extract_slice %x[0, 0] [%half, 8] [2, 1] : tensor<?x8xf32> to tensor<?x8xf32>
  return %even : tensor<?x8xf32>
}"""


def test_given_sizes_replace_the_guesses() -> None:
    words = write("in.mlir", STRIDED), "--pass=optimize", "--explain", "--stats"
    guessed, given = opt(*words), opt(*words, "--input=9x8xf32")
    assert "moves about 4.1 kB: 1 slice of ?x8xf32" in guessed.err and "if each dynamic size" in guessed.err
    assert "moves 160 B: 1 slice of 5x8xf32" in given.err and "if each dynamic size" not in given.err
    assert guessed.out == given.out
