"""The plugins in examples/."""

import ast
from pathlib import Path

import pytest
from shell import BUBBLE, ROOT, ROW_SUMS, SPLIT_HEADS, opt, write

import iree_reshape

EXAMPLES = ROOT / "examples"
SORTED_ROWS = EXAMPLES / "sorted_rows.mlir"
POLICY, SORT, BARRIERS = (
    f"--load-plugin={EXAMPLES / name}.py" for name in ("keep_broadcasts", "describe_sort", "drop_barriers")
)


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


def test_described_op_is_crossed() -> None:
    assert "sort on line 6: no rule describes it" in opt(SORTED_ROWS, BUBBLE, "--explain").err
    run = opt(SORTED_ROWS, SORT, BUBBLE, "--check")
    assert run.code == 0
    assert b"sort dimension(2) ins(%expanded : tensor<3x4x5xf32>)" in run.out


def test_described_op_keeps_its_fixed_loop() -> None:
    columns = write("in.mlir", SORTED_ROWS.read_text().replace("dimension(1)", "dimension(0)"))
    assert "it sorts along that dim" in opt(columns, SORT, BUBBLE, "--explain").err


def test_new_pass_runs_beside_the_built_in_ones() -> None:
    run = opt(SORTED_ROWS, SORT, BARRIERS, "--pass=drop-barriers", BUBBLE, "--check")
    assert run.code == 0
    assert b"tensor.expand_shape %arg0" in run.out
    assert b"barrier" in opt(SORTED_ROWS, BARRIERS, "--pass=drop-barriers{op-name=tensor.cast}").out
