"""Ops that move data, and control flow."""

import numpy as np
import pytest
from snippets import floats, function, run

from iree_reshape.check import Violation

GRID = np.arange(12, dtype=np.int32).reshape(3, 4)
T = "tensor<3x4xi32>"


@pytest.mark.parametrize(
    ("body", "type_", "expected"),
    [
        (f"%r = tensor.extract_slice %a[%c1, 1] [1, 2] [1, %c2] : {T} to tensor<2xi32>", "2", [5, 7]),
        (f"%r = flow.tensor.slice %a[%c1, %c0 for %c1, %c4] : {T} -> tensor<1x4xi32>", "1x4", GRID[1:2]),
        (f"%r = flow.tensor.reshape %a : {T} -> tensor<?x6xi32>{{%c2}}", "?x6", GRID.reshape(2, 6)),
        (f"%r = flow.tensor.clone %a : {T}", "3x4", GRID),
        (f"%r = tensor.concat dim(1) %a, %a : ({T}, {T}) -> tensor<3x8xi32>", "3x8", np.hstack([GRID, GRID])),
        (
            f"""%x = flow.tensor.load %a[%c1, %c2] : {T}
                %s = flow.tensor.splat %x : tensor<?x4xi32>{{%c1}}
                %u = flow.tensor.update %s, %a[%c2, %c0] : tensor<?x4xi32>{{%c1}} -> %a as {T}
                %r = flow.tensor.store %x, %u[%c0, %c1] : {T}""",
            "3x4",
            [[0, 6, 2, 3], [4, 5, 6, 7], [6, 6, 6, 6]],
        ),
        (
            f"""%s = tensor.from_elements %c2, %c3, %c2 : tensor<3xindex>
                %r = tensor.reshape %a(%s) : ({T}, tensor<3xindex>) -> tensor<?x?x?xi32>""",
            "?x?x?",
            GRID.reshape(2, 3, 2),
        ),
        (
            f"""%r = tensor.pad %a low[0, %c1] high[0, 1] {{
                ^bb0(%i: index, %j: index):
                  %sum = arith.addi %i, %j : index
                  %x = arith.index_cast %sum : index to i32
                  tensor.yield %x : i32
                }} : {T} to tensor<3x?xi32>""",
            "3x?",
            np.column_stack([[0, 1, 2], GRID, [5, 6, 7]]),
        ),
        (
            f"""%r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %a) -> {T} {{
                  %x = tensor.extract %t[%i, %c3] : {T}
                  %next = tensor.insert %x into %t[%c0, %i] : {T}
                  scf.yield %next : {T}
                }}""",
            "3x4",
            [[3, 7, 11, 3], *GRID[1:]],
        ),
        (
            f"""%e = tensor.empty() : tensor<2x2x2x2xi32>
                %pad = arith.constant -1 : i32
                %r = linalg.pack %a padding_value(%pad : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
                    inner_tiles = [2, 2] into %e : {T} -> tensor<2x2x2x2xi32>""",
            "2x2x2x2",
            np.vstack([GRID, [-1] * 4]).reshape(2, 2, 2, 2).transpose(2, 0, 3, 1),
        ),
        (
            f"""%e = tensor.empty() : tensor<2x3x2xi32>
                %p = linalg.pack %a outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
                    into %e : {T} -> tensor<2x3x2xi32>
                %r = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
                    into %a : tensor<2x3x2xi32> -> {T}""",
            "3x4",
            GRID,
        ),
    ],
)
def test_movement(body, type_, expected):
    np.testing.assert_array_equal(run(function(f"%a: {T}", body, f"tensor<{type_}xi32>"), GRID), expected)


def test_scatter_combines_duplicates_in_batch_order():
    body = """%r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
            ins(%u, %i : tensor<2x2xi32>, tensor<2x2xi32>) outs(%o : tensor<3xi32>) {
        ^bb0(%new: i32, %old: i32):
          %ten = arith.constant 10 : i32
          %shifted = arith.muli %old, %ten : i32
          %digits = arith.addi %shifted, %new : i32
          iree_linalg_ext.yield %digits : i32
        } -> tensor<3xi32>"""
    text = function("%u: tensor<2x2xi32>, %i: tensor<2x2xi32>, %o: tensor<3xi32>", body, "tensor<3xi32>")
    assert run(text, [[1, 2], [3, 4]], [[2, 2], [0, 2]], [7, 8, 9]).tolist() == [73, 8, 9124]


def test_gather_follows_the_dimension_map_and_the_mask():
    types = "tensor<2x3x4x5xf32>, tensor<2x3xi32>, tensor<2xi1>"
    body = f"""%r = iree_linalg_ext.gather dimension_map = [1, 2, 0]
        ins(%t, %i, %m : {types}) outs(%o : tensor<2x5xf32>) -> tensor<2x5xf32>"""
    parameters = "%t: {}, %i: {}, %m: {}, %o: tensor<2x5xf32>".format(*types.split(", "))
    table, initial = floats(2, 3, 4, 5), floats(2, 5)
    text = function(parameters, body, "tensor<2x5xf32>")
    result = run(text, table, [[2, 3, 1], [99, 99, 99]], [True, False], initial)
    np.testing.assert_array_equal(result, [table[1, 2, 3], initial[1]])


@pytest.mark.parametrize("size", [0, 1, 2, 7, 16, 37])
def test_sort_is_stable(size):
    types = "tensor<?x3xf32>, tensor<?x3xi64>"
    body = f"""%r:2 = iree_linalg_ext.sort dimension(0) ins(%k, %v : {types}) outs(%k, %v : {types}) {{
        ^bb0(%a: f32, %b: f32, %x: i64, %y: i64):
          %before = arith.cmpf ogt, %a, %b : f32
          iree_linalg_ext.yield %before : i1
        }} -> {types}"""
    keys, positions = np.round(floats(size, 3) * 3), np.indices((size, 3))[0]
    ordered, order = run(function("%k: tensor<?x3xf32>, %v: tensor<?x3xi64>", body, types), keys, positions)
    np.testing.assert_array_equal(order, np.argsort(-keys, axis=0, kind="stable"))
    np.testing.assert_array_equal(ordered, np.take_along_axis(keys, order, 0))


def test_initializers_calls_and_branches():
    text = """
    util.global private @limit : index
    util.initializer {
      %five = arith.constant 5 : index
      util.global.store %five, @limit : index
      util.return
    }
    util.func private @double(%n: index) -> index {
      %twice = arith.addi %n, %n : index
      util.return %twice : index
    }
    util.func @main(%start: index) -> index {
      %limit = util.global.load @limit : index
      cf.br ^test(%start : index)
    ^test(%n: index):
      %small = arith.cmpi slt, %n, %limit : index
      cf.cond_br %small, ^grow, ^done(%n : index)
    ^grow:
      %next = util.call @double(%n) : (index) -> index
      cf.br ^test(%next : index)
    ^done(%result: index):
      util.return %result : index
    }"""
    assert run(text, 1) == 8


def test_while():
    body = """%r = scf.while (%n = %c1) : (index) -> index {
          %small = arith.cmpi slt, %n, %limit : index
          scf.condition(%small) %n : index
        } do {
        ^bb0(%m: index):
          %next = arith.muli %m, %c3 : index
          scf.yield %next : index
        }"""
    assert run(function("%limit: index", body, "index"), 10) == 27


def test_dispatch_region():
    body = f"""%r = flow.dispatch.region -> (tensor<?xi32>{{%n}}) {{
          %row = tensor.extract_slice %a[1, 0] [1, %c3] [1, 1] : {T} to tensor<?xi32>
          flow.return %row : tensor<?xi32>
        }}"""
    text = function(f"%a: {T}, %n: index", body, "tensor<?xi32>")
    assert run(text, GRID, 3).tolist() == [4, 5, 6]
    with pytest.raises(Violation, match="the dims say 2, but the tensor is 3"):
        run(text, GRID, 2)
