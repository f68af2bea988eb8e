"""The plugins in examples/."""

import ast
import re
from pathlib import Path

import pytest
from shell import BUBBLE, ROOT, ROW_SUMS, SPLIT_HEADS, opt, write

import iree_reshape

EXAMPLES = ROOT / "examples"
SORTED_ROWS = EXAMPLES / "sorted_rows.mlir"
POLICY, SORT, BARRIERS = (
    f"--load-plugin={EXAMPLES / name}.py" for name in ("keep_broadcasts", "describe_sort", "drop_barriers")
)
NO_SORT = """
from iree_reshape import OpFamily, Refusal, register_op

@register_op("iree_linalg_ext.sort")
class NoSort(OpFamily):
    def describe(self, op, sizes):
        return Refusal("it is not described")
"""


def sort_then_negate(before: str, after: str) -> str:
    """A reshape, from 12x5 to 3x4x5 or back, keeps a sort of the last dim from fusing with its reader."""
    source, result = f"tensor<{before}xf32>", f"tensor<{after}xf32>"
    expands = before == "12x5"
    return f"""func.func @main(%a: {source}, %init: {source}, %out: {result}) -> {result} {{
      %sorted = iree_linalg_ext.sort dimension({before.count("x")}) ins(%a : {source})
          outs(%init : {source}) {{
      ^bb0(%x: f32, %y: f32):
        %ascending = arith.cmpf olt, %x, %y : f32
        iree_linalg_ext.yield %ascending : i1
      }} -> {source}
      %reshaped = tensor.{"expand" if expands else "collapse"}_shape %sorted [[0, 1], [2]]
          {"output_shape [3, 4, 5]" if expands else ""} : {source} into {result}
      %r = linalg.map {{ arith.negf }} ins(%reshaped : {result}) outs(%out : {result})
      return %r : {result}
    }}"""


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_only_public_names_are_imported(example: Path) -> None:
    imports = [node for node in ast.walk(ast.parse(example.read_text())) if isinstance(node, ast.ImportFrom)]
    (ours,) = (node for node in imports if node.module.startswith("iree_reshape"))
    assert ours.module == "iree_reshape"
    assert {alias.name for alias in ours.names} <= set(iree_reshape.__all__)


def test_policy_stops_only_what_it_refuses() -> None:
    run = opt(SPLIT_HEADS, POLICY, BUBBLE, "--explain")
    assert "is stopped by linalg.generic on line 6: it broadcasts an operand" in run.err
    assert b"tensor.expand_shape %arg0" not in run.out
    assert opt(ROW_SUMS, POLICY, BUBBLE).out == opt(ROW_SUMS, BUBBLE).out


@pytest.fixture
def no_sort() -> str:
    """A plugin that takes the built-in description of sort away, so that only the example's can be used."""
    return f"--load-plugin={write('no_sort.py', NO_SORT)}"


@pytest.mark.parametrize(
    ("pass_", "before", "after", "dim"),
    [
        ("bubble-up-expand", "12x5", "3x4x5", 2),
        ("optimize", "12x5", "3x4x5", 2),
        ("sink-reshapes", "3x4x5", "12x5", 1),
    ],
)
def test_described_op_is_crossed(no_sort: str, pass_: str, before: str, after: str, dim: int) -> None:
    program = write("in.mlir", sort_then_negate(before, after))
    assert "it is not described" in opt(program, no_sort, f"--pass={pass_}", "--explain").err
    run = opt(program, no_sort, SORT, f"--pass={pass_}", "--check")
    assert run.code == 0
    assert re.search(rf"sort dimension\({dim}\) \w+\(%\w+ : tensor<{after}xf32>\)", run.out.decode())


def test_described_op_keeps_its_fixed_loop(no_sort: str) -> None:
    columns = write("in.mlir", SORTED_ROWS.read_text().replace("dimension(1)", "dimension(0)"))
    assert "it sorts along that dim" in opt(columns, no_sort, SORT, BUBBLE, "--explain").err


def test_new_pass_runs_beside_the_built_in_ones() -> None:
    run = opt(SORTED_ROWS, SORT, BARRIERS, "--pass=drop-barriers", BUBBLE, "--check")
    assert run.code == 0
    assert b"tensor.expand_shape %arg0" in run.out
    assert b"barrier" in opt(SORTED_ROWS, BARRIERS, "--pass=drop-barriers{op-name=tensor.cast}").out
