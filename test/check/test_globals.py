"""A private global may lose its unit dims, and nothing else."""

import pytest

from iree_reshape.check.checker import Checker
from iree_reshape.mlir.bindings import ir


def module(visibility, shape, op="addf"):
    """Adds the argument to the global, whatever its shape."""
    type_ = f"tensor<{shape}xf32>"
    return ir.Module.parse(f"""
        util.global {visibility} mutable @g : {type_}
        util.func public @main(%a: tensor<6xf32>) {{
          %old = util.global.load @g : {type_}
          %b = flow.tensor.reshape %a : tensor<6xf32> -> {type_}
          %new = arith.{op} %old, %b : {type_}
          util.global.store %new, @g : {type_}
          util.return
        }}""")


@pytest.mark.parametrize(
    ("visibility", "shape", "op", "outcome"),
    [
        ("private", "2x3", "addf", "equal"),
        ("private", "2x3", "subf", "different"),
        ("private", "3x2", "addf", "different"),
        ("public", "2x3", "addf", "different"),
    ],
)
def test_a_stored_global_in_another_shape(visibility, shape, op, outcome):
    with ir.Context():
        (verdict,) = Checker(module(visibility, "2x1x3")).compare(module(visibility, shape, op))
    assert verdict.outcome == outcome
