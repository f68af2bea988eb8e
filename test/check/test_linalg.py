"""Structured ops and attention, against loops and formulas written out in NumPy."""

import numpy as np
import pytest
from snippets import floats, function, generic, run

from iree_reshape.check.evaluator.semantics import loops


@pytest.fixture(autouse=True, params=[loops.CHUNK_POINTS, 5], ids=["whole", "chunked"])
def chunk_size(request, monkeypatch):
    monkeypatch.setattr(loops, "CHUNK_POINTS", request.param)


def reduction(body, maps="i, j, k: j, i, k | i", element="f32"):
    source, target = f"tensor<3x4x5x{element}>", f"tensor<4x{element}>"
    block = f"^bb0(%x: {element}, %old: {element}): {body} linalg.yield %new : {element}"
    return function(
        f"%a: {source}, %o: {target}", generic(maps, f"%a : {source}", f"%o : {target}", block), target
    )


@pytest.mark.parametrize(
    ("body", "step"),
    [
        ("%new = arith.addf %x, %old : f32", lambda old, x: old + x),
        ("%new = arith.mulf %old, %x : f32", lambda old, x: old * x),
        ("%new = arith.maximumf %old, %x : f32", max),
        ("%new = arith.subf %old, %x : f32", lambda old, x: old - x),
        ("%new = arith.subf %x, %old : f32", lambda old, x: x - old),
        ("%new = math.fma %x, %x, %old : f32", lambda old, x: old + x * x),
        ("%new = arith.negf %x : f32", lambda old, x: -x),
        ("%one = arith.constant 1.0 : f32 %new = arith.addf %old, %one : f32", lambda old, x: old + 1),
        (
            "%k = arith.constant 2.0 : f32 %p = arith.mulf %k, %k : f32 %new = arith.addf %old, %p : f32",
            lambda old, x: old + 4,
        ),
        (
            "%p = arith.mulf %x, %x : f32 %s = arith.addf %old, %p : f32 %new = arith.subf %s, %x : f32",
            lambda old, x: old + x * x - x,
        ),
        ("%s = arith.mulf %old, %x : f32 %new = arith.addf %s, %x : f32", lambda old, x: old * x + x),
    ],
)
def test_reduction_equals_its_loop(body, step):
    source, initial = floats(3, 4, 5), floats(4)
    expected = initial.astype(float)
    for i, j, k in np.ndindex(4, 3, 5):
        expected[i] = step(expected[i], float(source[j, i, k]))
    np.testing.assert_allclose(run(reduction(body), source, initial), expected, rtol=1e-5)


def test_integer_sum_wraps():
    source = np.arange(60, dtype=np.int8).reshape(3, 4, 5)
    result = run(reduction("%new = arith.addi %x, %old : i8", element="i8"), source, [1, 2, 3, 4])
    assert result.tolist() == (source.sum((0, 2)) + np.arange(1, 5)).astype(np.int8).tolist()


def test_loop_order_does_not_change_a_sum():
    add, source, initial = "%new = arith.addf %x, %old : f32", floats(3, 4, 5), floats(4)
    permuted = run(reduction(add, "k, i, j: j, i, k | i"), source, initial)
    assert run(reduction(add), source, initial).tobytes() == permuted.tobytes()


@pytest.mark.parametrize("extreme", ["arith.maximumf %x, %best", "arith.select %better, %x, %best"])
@pytest.mark.parametrize(("predicate", "first_wins"), [("ogt", True), ("oge", False)])
def test_argmax_breaks_ties_in_loop_order(extreme, predicate, first_wins):
    block = f"""^bb0(%x: f32, %best: f32, %where: index):
        %j = linalg.index 0 : index
        %k = linalg.index 2 : index
        %here = affine.apply affine_map<(j, k) -> (j * 5 + k)>(%j, %k)
        %better = arith.cmpf {predicate}, %x, %best : f32
        %max = {extreme} : f32
        %at = arith.select %better, %here, %where : index
        linalg.yield %max, %at : f32, index"""
    types = "tensor<4xf32>, tensor<4xindex>"
    body = generic("j, i, k: i, j, k | i | i", "%a : tensor<4x3x5xf32>", f"%m, %w : {types}", block, "%r:2")
    text = function("%a: tensor<4x3x5xf32>, %m: tensor<4xf32>, %w: tensor<4xindex>", body, types)
    source = np.round(floats(4, 3, 5) * 2)
    best, where = run(text, source, np.float32([-9, -9, -9, 9]), [-1] * 4)
    rows = source.reshape(4, 15)[:3]
    assert best.tolist() == [*rows.max(1), 9]
    assert where.tolist() == [*(rows.argmax(1) if first_wins else 14 - rows[:, ::-1].argmax(1)), -1]


def test_strided_dilated_convolution():
    types = "tensor<1x2x9x8xf32>", "tensor<3x2x2x2xf32>", "tensor<1x3x4x6xf32>"
    body = f"""%r = linalg.conv_2d_nchw_fchw
        {{strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}}
        ins(%a, %w : {types[0]}, {types[1]}) outs(%o : {types[2]}) -> {types[2]}"""
    image, weights, bias = floats(1, 2, 9, 8), floats(3, 2, 2, 2), floats(1, 3, 4, 6)
    expected = bias.copy()
    for f, y, x in np.ndindex(3, 4, 6):
        expected[0, f, y, x] += (image[0, :, 2 * y : 2 * y + 2, x : x + 3 : 2] * weights[f]).sum()
    text = function("%a: {}, %w: {}, %o: {}".format(*types), body, types[2])
    np.testing.assert_allclose(run(text, image, weights, bias), expected, atol=1e-6)


def test_an_output_map_may_revisit_and_skip_elements():
    block = "^bb0(%x: f32, %old: f32): %new = arith.addf %x, %old : f32 linalg.yield %new : f32"
    body = generic("i, j: i, j | i + j", "%a : tensor<3x2xf32>", "%o : tensor<?xf32>", block)
    text = function("%a: tensor<3x2xf32>, %o: tensor<?xf32>", body, "tensor<?xf32>")
    assert run(text, np.ones((3, 2), np.float32), np.float32([0, 0, 0, 0, 7])).tolist() == [1, 2, 2, 1, 7]


def test_a_branch_in_the_body_guards_an_extract():
    block = """^bb0(%old: i32):
        %i = linalg.index 0 : index
        %inside = arith.cmpi ult, %i, %c3 : index
        %new = scf.if %inside -> i32 {
          %x = tensor.extract %a[%i] : tensor<3xi32>
          scf.yield %x : i32
        } else {
          scf.yield %old : i32
        }
        linalg.yield %new : i32"""
    body = generic("i: i", "", "%o : tensor<5xi32>", block)
    text = function("%a: tensor<3xi32>, %o: tensor<5xi32>", body, "tensor<5xi32>")
    assert run(text, [1, 2, 3], [9] * 5).tolist() == [1, 2, 3, 9, 9]


def test_a_loop_in_the_body_may_differ_in_length():
    block = """^bb0(%old: index):
        %i = linalg.index 0 : index
        %new = scf.for %k = %c0 to %i step %c1 iter_args(%sum = %old) -> index {
          %next = arith.addi %sum, %k : index
          scf.yield %next : index
        }
        linalg.yield %new : index"""
    text = function(
        "%o: tensor<5xindex>", generic("i: i", "", "%o : tensor<5xindex>", block), "tensor<5xindex>"
    )
    assert run(text, [0] * 5).tolist() == [0, 0, 1, 3, 6]


def test_an_empty_reduction_keeps_the_initial_value():
    body = """%r = linalg.matmul ins(%a, %b : tensor<2x0xf32>, tensor<0x2xf32>)
                                 outs(%o : tensor<2x2xf32>) -> tensor<2x2xf32>"""
    text = function("%a: tensor<2x0xf32>, %b: tensor<0x2xf32>, %o: tensor<2x2xf32>", body, "tensor<2x2xf32>")
    assert (run(text, floats(2, 0), floats(0, 2), floats(2, 2)) == floats(2, 2)).all()


def test_map():
    body = (
        "%r = linalg.map { arith.subi } ins(%a, %b : tensor<2xi32>, tensor<2xi32>) outs(%a : tensor<2xi32>)"
    )
    text = function("%a: tensor<2xi32>, %b: tensor<2xi32>", body, "tensor<2xi32>")
    assert run(text, [5, 7], [1, 2]).tolist() == [4, 5]


@pytest.mark.parametrize("mask_type", ["i1", "f32"])
def test_attention_applies_scale_then_region_then_mask(mask_type):
    types = ["tensor<2x3x4xf32>", "tensor<2x5x4xf32>", "tensor<6x2x5xf32>", "f32", f"tensor<3x5x{mask_type}>"]
    results = ["b, m, k", "b, j, k", "n, b, j", "", "m, j", "b, m, n"]
    maps = ", ".join(f"affine_map<(b, m, k, j, n) -> ({each})>" for each in results)
    body = f"""%e = tensor.empty() : tensor<2x3x6xf32>
        %r = iree_linalg_ext.attention <indexing_maps = [{maps}]>
            ins(%0, %1, %2, %3, %4 : {", ".join(types)}) outs(%e : tensor<2x3x6xf32>) {{
        ^bb0(%score: f32):
          %capped = math.tanh %score : f32
          iree_linalg_ext.yield %capped : f32
        }} -> tensor<2x3x6xf32>"""
    text = function(", ".join(f"%{i}: {type_}" for i, type_ in enumerate(types)), body, "tensor<2x3x6xf32>")
    query, key, value = floats(2, 3, 4), floats(2, 5, 4), floats(6, 2, 5)
    seen = np.tri(3, 5, -1, bool)  # The first row is fully masked, which gives zeros.
    bias = np.where(seen, 0 if mask_type == "i1" else floats(3, 5), -np.inf).astype(np.float32)
    weights = np.exp(np.tanh(3 * query @ key.transpose(0, 2, 1)) + bias)
    expected = weights / weights.sum(-1, keepdims=True).clip(1e-30) @ value.transpose(1, 2, 0)
    result = run(text, query, key, value, np.float32(3), seen if mask_type == "i1" else bias)
    np.testing.assert_allclose(result, expected, atol=1e-6)


def test_softmax():
    type_, source = "tensor<3x4xf32>", floats(3, 4)
    body = f"%r = linalg.softmax dimension(0) ins(%a : {type_}) outs(%a : {type_}) -> {type_}"
    expected = np.exp(source) / np.exp(source).sum(0)
    np.testing.assert_allclose(run(function(f"%a: {type_}", body, type_), source), expected, rtol=1e-6)
