"""Element types, constants and scalar ops."""

import math

import ml_dtypes
import numpy as np
import pytest
from snippets import floats, function, judge, run

NAN, INF = math.nan, math.inf


@pytest.mark.parametrize(
    ("op", "type_", "left", "right", "expected"),
    [
        ("arith.addi", "i4", 7, 1, -8),
        ("arith.addi", "i1", 1, 1, 0),
        ("arith.muli", "i8", 100, 3, 44),
        ("arith.subi", "i64", -(2**63), 1, 2**63 - 1),
        ("arith.divsi", "i32", -7, 2, -3),
        ("arith.remsi", "i32", -7, 2, -1),
        ("arith.floordivsi", "i32", -7, 2, -4),
        ("arith.ceildivsi", "i32", -7, 2, -3),
        ("arith.ceildivsi", "index", 7, 2, 4),
        ("arith.ceildivui", "i8", -1, 2, -128),
        ("arith.divui", "i8", -2, 2, 127),
        ("arith.remui", "i4", -1, 4, 3),
        ("arith.maxui", "i8", -1, 5, -1),
        ("arith.maxsi", "i1", 1, 0, 0),
        ("arith.shrui", "i8", -128, 4, 8),
        ("arith.shrsi", "i8", -128, 4, -8),
        ("arith.shli", "i4", 3, 2, -4),
        ("math.ipowi", "i32", -3, 3, -27),
        ("arith.remf", "f32", -7.0, 2.0, -1.0),
        ("arith.maximumf", "f32", NAN, 1.0, NAN),
        ("arith.maxnumf", "f32", NAN, 1.0, 1.0),
        ("arith.maximumf", "f32", 0.0, -0.0, 0.0),
        ("arith.minimumf", "f32", 0.0, -0.0, -0.0),
        ("arith.addf", "f16", 2048.0, 1.0, 2048.0),
        ("arith.addf", "bf16", 256.0, 1.0, 256.0),
        ("arith.mulf", "f16", 300.0, 300.0, INF),
    ],
)
def test_binary_op(op, type_, left, right, expected):
    if type_[0] != "i":
        dtype = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}[type_]
        left, right = dtype(left), dtype(right)
    result = run(function(f"%a: {type_}, %b: {type_}", f"%r = {op} %a, %b : {type_}", type_), left, right)
    assert repr(type(expected)(result.item())) == repr(expected)


@pytest.mark.parametrize(
    ("op", "source", "target", "value", "expected"),
    [
        ("arith.extui", "i4", "i32", -1, 15),
        ("arith.extsi", "i1", "i32", 1, -1),
        ("arith.trunci", "i32", "i4", 25, -7),
        ("arith.trunci", "i32", "i1", 2, 0),
        ("arith.uitofp", "i8", "f32", -1, 255),
        ("arith.index_castui", "i8", "index", -1, 255),
        ("arith.fptosi", "f32", "i32", np.float32(-2.7), -2),
        ("arith.fptoui", "f32", "i8", np.float32(200), -56),
        ("arith.truncf", "f32", "f8E4M3FN", np.float32(1.3), 1.25),
        ("arith.bitcast", "f32", "i32", np.float32(1), 0x3F800000),
        ("arith.bitcast", "i16", "bf16", 0x4000, 2),
    ],
)
def test_conversion(op, source, target, value, expected):
    assert run(function(f"%a: {source}", f"%r = {op} %a : {source} to {target}", target), value) == expected


@pytest.mark.parametrize(("op", "expected"), [("ctlz", [8, 4, 0]), ("cttz", [8, 2, 0]), ("ctpop", [0, 2, 8])])
def test_bit_counts(op, expected):
    text = function("%a: tensor<3xi8>", f"%r = math.{op} %a : tensor<3xi8>", "tensor<3xi8>")
    assert run(text, [0, 12, -1]).tolist() == expected


TRUTH_TABLES = """false:0000 oeq:0100 ogt:0010 oge:0110 olt:1000 ole:1100 one:1010 ord:1110
    ueq:0101 ugt:0011 uge:0111 ult:1001 ule:1101 une:1011 uno:0001 true:1111"""


@pytest.mark.parametrize(
    ("predicate", "less_equal_greater_nan"), [t.split(":") for t in TRUTH_TABLES.split()]
)
def test_float_predicates(predicate, less_equal_greater_nan):
    body = f"%r = arith.cmpf {predicate}, %a, %b : tensor<4xf32>"
    text = function("%a: tensor<4xf32>, %b: tensor<4xf32>", body, "tensor<4xi1>")
    result = run(text, np.float32([0, 1, 2, NAN]), np.ones(4, np.float32))
    assert "".join(str(int(bit)) for bit in result) == less_equal_greater_nan


@pytest.mark.parametrize(("predicate", "expected"), [("slt", True), ("ult", False), ("uge", True)])
def test_integer_predicates_respect_signedness(predicate, expected):
    assert (
        run(function("%a: i4, %b: i4", f"%r = arith.cmpi {predicate}, %a, %b : i4", "i1"), -1, 1) == expected
    )


@pytest.mark.parametrize(
    ("literal", "type_", "expected"),
    [
        ("[1, -2, 7]", "3xi4", [1, -2, 7]),
        ("[true, false]", "2xi1", [True, False]),
        ("[1.5, 0xFF80]", "2xbf16", [1.5, -INF]),
        ("0x7F800000", "2xf32", [INF, INF]),
        ("[(1.0, 2.0), (3.0, -4.0)]", "2xcomplex<f32>", [1 + 2j, 3 - 4j]),
        (str([float(n) for n in range(120)]), "120xbf16", list(range(120))),
        (str([n % 16 - 8 for n in range(120)]), "120xi4", [n % 16 - 8 for n in range(120)]),
        (str([n % 3 == 0 for n in range(120)]).lower(), "120xi1", [n % 3 == 0 for n in range(120)]),
        ("", "0xf32", []),
    ],
    ids=lambda value: str(value)[:16],
)
def test_dense_constant(literal, type_, expected):
    text = function("", f"%r = arith.constant dense<{literal}> : tensor<{type_}>", f"tensor<{type_}>")
    assert run(text).tolist() == expected


def test_resource():
    text = function("", "%r = arith.constant dense_resource<weights> : tensor<2xf32>", "tensor<2xf32>")
    blob = '{-# dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } } #-}'
    assert run(text + blob).tolist() == [1, 2]


def test_a_parameter_is_drawn_from_its_name():
    def loading(name):
        load = function("", "%r = util.global.load @w : tensor<4xf32>", "tensor<4xf32>")
        return f'util.global private @w = #flow.parameter.named<"model"::"{name}"> : tensor<4xf32>\n{load}'

    assert judge(loading("query"), loading("query")).outcome == "equal"
    assert judge(loading("query"), loading("key")).outcome == "different"


def bitcast(source, target):
    body = f"%r = flow.tensor.bitcast %a : tensor<{source}> -> tensor<{target}>"
    return function(f"%a: tensor<{source}>", body, f"tensor<{target}>")


def test_bitcast_is_little_endian_down_to_nibbles():
    assert run(bitcast("2xi8", "4xi4"), [0x21, -0x0D]).tolist() == [1, 2, 3, -1]
    assert run(bitcast("4xi4", "1xi16"), [1, 2, 3, 4]).tolist() == [0x4321]


def test_bitcast_to_half_precision_complex():
    assert run(bitcast("4xf16", "2xcomplex<f16>"), np.float16([1, 2, 3, 4])).tolist() == [1 + 2j, 3 + 4j]


def test_complex_arithmetic():
    body = """%z = complex.create %a, %b : complex<f32>
              %r = complex.mul %z, %z : complex<f32>"""
    assert run(function("%a: f32, %b: f32", body, "complex<f32>"), np.float32(1), np.float32(2)) == -3 + 4j


@pytest.mark.parametrize("name", ["exp", "tanh", "sin", "erf", "log1p"])
def test_math_gives_the_same_bits_for_any_layout(name):
    text = function("%a: tensor<?x?xf32>", f"%r = math.{name} %a : tensor<?x?xf32>", "tensor<?x?xf32>")
    values = floats(33, 70)[:, ::2]
    result = run(text, values)
    assert result.tobytes() == run(text, values.T.copy()).T.tobytes()
    np.testing.assert_allclose(result, np.vectorize(getattr(math, name))(values.astype(float)), rtol=1e-7)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("s0 floordiv 2", -4), ("s0 ceildiv 2", -3), ("s0 mod 4", 1), ("-s0 * 3 - s0 floordiv 4 + 1", 24)],
)
def test_affine_apply(expression, expected):
    body = f"%r = affine.apply affine_map<()[s0] -> ({expression})>()[%a]"
    assert run(function("%a: index", body, "index"), -7) == expected


def test_delinearize_and_linearize():
    body = """%d:3 = affine.delinearize_index %a into (2, %c3, 5) : index, index, index
              %r = affine.linearize_index [%d#2, %d#1, %d#0] by (%c3, 2) : index"""
    assert run(function("%a: index", body, "index"), 1 * 15 + 2 * 5 + 4) == 4 * 6 + 2 * 2 + 1
