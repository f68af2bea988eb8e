"""Cases where only IREE says what is right. The expected values are what IREE 3.14 computes on the CPU."""

import numpy as np
import pytest
from snippets import accepts_every_style, floats, function, run

from iree_reshape.check import Violation

MASK = [0, 1, 2, 3, -1, -2]


def program(body, result_types, **shapes):
    """@main takes a tensor for each keyword. In `body`, `$a` stands for the type of `%a`."""
    for name, shape in shapes.items():
        body, result_types = (text.replace(f"${name}", f"tensor<{shape}>") for text in (body, result_types))
    return function(
        ", ".join(f"%{name}: tensor<{shape}>" for name, shape in shapes.items()), body, result_types
    )


def lists(results):
    return [result.tolist() for result in results]


SCATTER = """%r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(INS) outs(%o : $o) {
    ^bb0(%new: i32, %old: i32): iree_linalg_ext.yield %new : i32 } -> $o"""
GATHER = "%r = iree_linalg_ext.gather dimension_map = [0] ins(INS) outs(%o : $o) -> $o"


@pytest.mark.parametrize("op", [SCATTER, GATHER], ids=["scatter", "gather"])
def test_a_mask_is_its_low_bit(op):
    text = program(
        op.replace("INS", "%u, %i, %m : $u, $i, $m"), "$o", u="6xi32", i="6xi32", m="6xi8", o="6xi32"
    )
    assert run(text, [1] * 6, range(6), MASK, [0] * 6).tolist() == [0, 1, 0, 1, 1, 0]


def test_a_smaller_slice_is_the_leading_part():
    scatter = program(
        SCATTER.replace("INS", "%u, %i : $u, $i"), "$o", u="2x?x?xi32", i="2xi32", o="4x?x?xi32"
    )
    result = run(scatter, np.arange(1, 9).reshape(2, 2, 2), [3, 1], np.zeros((4, 2, 3), int))
    assert result.reshape(4, 6).tolist() == [[0] * 6, [5, 6, 0, 7, 8, 0], [0] * 6, [1, 2, 0, 3, 4, 0]]
    gather = program(GATHER.replace("INS", "%u, %i : $u, $i"), "$o", u="4x?x?xi32", i="2xi32", o="2x?x?xi32")
    table = np.arange(24).reshape(4, 2, 3)
    result = run(gather, table, [3, 1], np.zeros((2, 2, 2), int))
    assert result.tolist() == [[[18, 19], [21, 22]], [[6, 7], [9, 10]]]
    with pytest.raises(Violation, match="slices of 2x4 don't fit in 4x2x3"):  # IREE reads past the row.
        run(gather, table, [3, 1], np.zeros((2, 2, 4), int))


@pytest.mark.parametrize("op", ["flow.tensor.bitcast", "iree_tensor_ext.bitcast"])
@pytest.mark.parametrize(
    ("source", "values", "target", "expected"),
    [
        ("8xi1", [1, 0, 1, 1, 0, 0, 0, 1], "8xi8", [1, 0, 1, 1, 0, 0, 0, 1]),
        ("6xi8", MASK, "6xi1", [0, 1, 0, 1, 1, 0]),
        ("2xi32", [257, 1 << 24], "8xi1", [1, 1, 0, 0, 0, 0, 0, 1]),
        ("1xi8", [13], "8xi1, #iree_encoding.packed_storage", [1, 0, 1, 1, 0, 0, 0, 0]),
        ("2xi8", [0x1B, 0x65], "8xi2", [-1, -2, 1, 0, 1, 1, -2, 1]),
        ("2xi8", [0x1B, 0x65], "4xi4", [-5, 1, 5, 6]),
        ("2xi8", [0x1B, 0x65], "2xi6", [27, -27]),
    ],
)
def test_bitcast_of_narrow_types(op, source, values, target, expected):
    text = program(f"%r = {op} %a : $a -> tensor<{target}>", f"tensor<{target}>", a=source)
    assert run(text, values).tolist() == expected


def test_one_byte_does_not_fill_eight_booleans():
    with pytest.raises(Violation, match="does not fill"):
        run(program("%r = flow.tensor.bitcast %a : $a -> tensor<8xi1>", "tensor<8xi1>", a="1xi8"), [13])


def test_sizes_of_a_bitcast_count_a_byte_for_each_boolean():
    body = """%n = tensor.dim %a, %c0 : $a
        %m = tensor.dim %b, %c0 : $b
        %r = flow.tensor.bitcast %a : $a{%n} -> $b{%m}"""
    assert accepts_every_style(program(body, "$b", a="?xi1", b="?xi32"))


def scan(inclusive):
    body = f"""%r:2 = iree_linalg_ext.scan dimension(1) inclusive({inclusive})
        ins(%a : $a) outs(%o, %t : $o, $t) {{
      ^bb0(%total: i32, %x: i32):
        %ten = arith.constant 10 : i32
        %shifted = arith.muli %total, %ten : i32
        %digits = arith.addi %shifted, %x : i32
        iree_linalg_ext.yield %digits : i32
    }} -> $o, $t"""
    return program(body, "$o, $t", a="?x?xi32", o="?x?xi32", t="?xi32")


@pytest.mark.parametrize(
    ("inclusive", "source", "expected"),
    [
        ("true", [[1, 2, 3, 4], [5, 6, 7, 8]], [[[1, 12, 123, 1234], [5, 56, 567, 5678]], [1234, 5678]]),
        ("false", [[1, 2, 3, 4], [5, 6, 7, 8]], [[[9, 91, 912, 9123], [7, 75, 756, 7567]], [9123, 7567]]),
        ("true", [[1], [2]], [[[1], [2]], [9, 7]]),
        ("false", [[1], [2]], [[[9], [7]], [9, 7]]),
    ],
)
def test_scan(inclusive, source, expected):
    assert lists(run(scan(inclusive), source, np.full_like(source, 5), [9, 7])) == expected


def topk(predicate, ins):
    body = f"""%r:2 = iree_linalg_ext.topk dimension(1) ins({ins}) outs(%o, %p : $o, $p) {{
      ^bb0(%x: f32, %y: f32):
        %better = arith.cmpf {predicate}, %x, %y : f32
        iree_linalg_ext.yield %better : i1
    }} -> $o, $p"""
    return program(body, "$o, $p", a="?x?xf32", i="?x?xi32", o="?x?xf32", p="?x?xi32")


@pytest.mark.parametrize(
    ("predicate", "ins", "indices"),
    [
        ("ogt", "%a : $a", [[1, 3, 2], [1, 21, 3]]),
        ("oge", "%a : $a", [[3, 1, 4], [3, 21, 1]]),
        ("ogt", "%a, %i : $a, $i", [[6, 8, 5], [6, 21, 8]]),
    ],
)
def test_topk_with_ties_and_earlier_results(predicate, ins, indices):
    values, earlier = np.float32([[1, 5, 3, 5, 3, 0]] * 2), np.float32([[-np.inf] * 3, [4, 9, 0]])
    results = run(topk(predicate, ins), values, [[9, 8, 7, 6, 5, 4]] * 2, earlier, [[0, 0, 0], [20, 21, 22]])
    assert lists(results) == [[[5, 5, 3], [5, 9, 5]], indices]


MAP_STORE = program(
    """%r = iree_linalg_ext.map_store %a into %o {
      ^bb0(%i: index):
        %row = arith.remui %i, %c3 : index
        %column = arith.divui %i, %c3 : index
        %stored = arith.cmpi ne, %i, %c4 : index
        iree_linalg_ext.yield %row, %column, %stored : index, index, i1
    } : $a into $o -> $o""",
    "$o",
    a="?xi32",
    o="3x?xi32",
)


def test_map_store():
    assert run(MAP_STORE, range(1, 7), np.full((3, 2), -1)).tolist() == [[1, 4], [2, -1], [3, 6]]
    with pytest.raises(Violation, match="index 2 is out of bounds for size 2"):
        run(MAP_STORE, range(7), np.full((3, 2), -1))


def attention(op, outs, *result_maps):
    results = ["b, m, k", "b, j, k", "b, j, n", "", "b, m, j", *result_maps]
    maps = ", ".join(f"affine_map<(b, m, k, j, n) -> ({each})>" for each in results)
    types = outs.replace("%", "$")
    body = f"""%scale = arith.constant 0.5 : f32
        %r:{len(result_maps)} = iree_linalg_ext.{op} <indexing_maps = [{maps}]>
            ins(%q, %k, %v, %scale, %m : $q, $k, $v, f32, $m) outs({outs} : {types}) {{
          ^bb0(%s: f32): iree_linalg_ext.yield %s : f32
        }} -> {types}"""
    shapes = dict.fromkeys("qkv", "?x?x?xf32") | {"m": "?x?x?xi8", "o": "?x?x?xf32"}
    return program(body, types, **shapes, **{name: "?x?xf32" for name in "xy" if f"%{name}" in outs})


ONLINE = attention("online_attention", "%o, %x, %y", "b, m, n", "b, m", "b, m")


def test_an_attention_mask_is_its_low_bit():
    zeros = np.zeros((1, 1, 6), np.float32)
    arguments = zeros[..., :1], floats(1, 6, 1), np.eye(6, dtype=np.float32)[None], [[MASK]], zeros
    result = run(attention("attention", "%o", "b, m, n"), *arguments)
    np.testing.assert_allclose(result.ravel(), np.array([0, 1, 0, 1, 1, 0]) / 3)


def test_online_attention():
    query, keys, mask = np.float32([[[1], [-1]]]), np.float32([[[0], [1], [2]]]), [[[1, 2, 3], [1, 1, 1]]]
    earlier = np.ones((1, 2, 1), np.float32), np.float32([[-1, 2]]), np.float32([[3, 4]])
    results = run(ONLINE, query, keys, keys, mask, *earlier)
    expected = [[2.1839397, 1.3355724], [1.4426950, 2.0], [1.9196985, 4.4936028]]
    np.testing.assert_allclose([result.ravel() for result in results], expected, rtol=1e-6)


BATCH_MMT4D = program(
    """%zero = arith.constant 0 : i8
    %tile = tensor.dim %l, %c3 : $l
    %lhs = linalg.pack %a padding_value(%zero : i8) inner_dims_pos = [1, 2] inner_tiles = [%tile, 2]
        into %l : $a -> $l
    %rhs = linalg.pack %b padding_value(%zero : i8) outer_dims_perm = [0, 2, 1] inner_dims_pos = [2, 1]
        inner_tiles = [4, 2] into %w : $b -> $w
    %product = linalg.batch_mmt4d ins(%lhs, %rhs : $l, $w) outs(%p : $p) -> $p
    %r = linalg.unpack %product inner_dims_pos = [1, 2] inner_tiles = [%tile, 4] into %o : $p -> $o""",
    "$o",
    a="?x?x?xi8",
    b="?x?x?xi8",
    l="?x?x?x?x2xi8",
    w="?x?x?x4x2xi8",
    p="?x?x?x?x4xi32",
    o="?x?x?xi32",
)


def test_a_packed_product_with_dynamic_tiles_and_padding():
    left, right = np.arange(-35, 35).reshape(2, 7, 5), np.arange(60).reshape(2, 5, 6)
    empty = [np.zeros(shape, int) for shape in [(2, 3, 3, 3, 2), (2, 2, 3, 4, 2), (2, 3, 2, 3, 4), (2, 7, 6)]]
    np.testing.assert_array_equal(run(BATCH_MMT4D, left, right, *empty), left @ right)
    with pytest.raises(Violation, match="has no tiles of 2x2"):
        run(BATCH_MMT4D.replace("%l, %c3", "%l, %c0"), left, right, *empty)


@pytest.mark.parametrize(
    "text",
    [scan("false"), topk("ogt", "%a, %i : $a, $i"), MAP_STORE, ONLINE, BATCH_MMT4D],
    ids=["scan", "topk", "map_store", "online_attention", "batch_mmt4d"],
)
def test_dynamic_sizes_are_found(text):
    assert accepts_every_style(text)
