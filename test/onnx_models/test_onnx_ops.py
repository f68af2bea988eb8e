"""Each lowering gives onnxruntime's values, or a refusal that names the node."""

import re
from pathlib import Path

import layer_cases
import numpy as np
import onnx
import pytest
import quantized_cases
import tensor_cases
from onnx_builds import assert_right, build, call, command, expected_of, parse, wrong_outputs
from op_cases import IMAGE, case, const, f, i, i8, int4, model_of, ms, u8
from quantized_cases import n_bits

import iree_reshape
from iree_reshape import InputError
from iree_reshape.frontends.onnx import import_onnx
from iree_reshape.passes.optimize import Optimize

FAMILIES = tensor_cases.FAMILIES | layer_cases.FAMILIES | quantized_cases.FAMILIES
SLOW_IF_DYNAMIC = ("onnxruntime's transformer ops", "pools", "resizing", "sampling")


@pytest.mark.parametrize("sizes", ["static", "dynamic"])
@pytest.mark.parametrize("family", FAMILIES)
def test_ops_give_the_values_of_onnxruntime(family, sizes):
    cases, is_dynamic = FAMILIES[family], sizes == "dynamic"
    cases = [x for x in cases if not (is_dynamic and x.op_type == "NonMaxSuppression")]
    model, feed = model_of(cases[::4] if is_dynamic and family in SLOW_IF_DYNAMIC else cases, is_dynamic)
    # IREE alone gets a loop after the first one wrong, and mixes up the paddings of dynamic poolings.
    if family == "recurrent layers" or (family == "pools" and is_dynamic):
        (imported := iree_reshape.compile(model, cache=False)).save("model.vmfb")
    else:
        imported = build(model)
    assert wrong_outputs(model, feed) == []
    assert [x.dtype for x in imported.outputs] == [x.dtype for x in expected_of(model, feed).values()]


def test_the_guards_alone_keep_the_paddings_of_two_poolings_apart():
    model, feed = model_of(FAMILIES["pools"][:5:4], True)
    onnx.save(model, "model.onnx")
    command(
        "iree-reshape-compile", "model.onnx", "--pass=guard-buffers", "-o", "model.vmfb"
    ).check_returncode()
    assert wrong_outputs(model, feed) == []


def test_ops_that_onnxruntime_reads_less_of():
    matrices, rows = f(3, 5, 5), u8(4, 9)
    weights, zeros, filters = i(9, 5, dtype=np.int8), u8(4), u8(3, 2, 1, 1)
    image = u8(1, 2, 2, 2)
    model, feed = model_of(
        [
            case("Det", matrices),
            case("MatMulInteger", rows, const(weights), zeros),
            case("ConvInteger", image, const(filters), None, const(zeros[:3])),
            case("ReduceProd", matrices, [1]),
        ]
    )
    build(model)
    determinants, products, convolved, row_products = call(list(feed.values()), 4)
    np.testing.assert_allclose(determinants, np.linalg.det(matrices), rtol=1e-4)
    assert (products == (rows.astype(int) - zeros[:, None]) @ weights).all()
    assert (
        convolved == np.einsum("nchw,fc->nfhw", image, filters[..., 0, 0].astype(int) - zeros[:3, None])
    ).all()
    np.testing.assert_allclose(row_products, matrices.prod(1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize(
    ("node", "size"),
    [
        (case("MatMulInteger", u8(3, 512), const(i8(512, 512)), None, const(i8(512))), 512 * 512),
        (case("DequantizeLinear", int4(512, 512), f(4, 512), axis=0, block_size=128), 512 * 256),
        (n_bits(512, 512), 512 * 256),
        (n_bits(512, 512, bits=2), 512 * 128),
    ],
)
def test_weights_keep_their_narrow_types(node, size):
    imported = import_onnx(model_of([node])[0], Path())
    assert size < imported.path.stat().st_size < size + 40_000


@pytest.mark.parametrize(
    "nodes",
    [
        [case("NonMaxSuppression", f(1, 9, 4), f(1, 1, 9), 5)],
        [case("ReduceProd", f(9))],
    ],
)
def test_ops_that_need_static_shapes(nodes):
    with pytest.raises(InputError, match="static shape"):
        import_onnx(model_of(nodes, is_dynamic=True)[0], Path())


def test_a_scatter_leaves_its_argument():
    model = parse("""g (float[4] x, int64[1] at, float[1] new) => (float[4] y, float[4] same) {
        y = ScatterElements(x, at, new)
        same = Identity(x)
    }""")
    assert_right(model, [f(4), [2], f(1)])


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        (case("Frobnicate", IMAGE), "has no such op"),
        (ms("Frobnicate", IMAGE), "has no such op"),
        (case("Unique", IMAGE), "this op is not supported"),
        (case("Elu", IMAGE, slope=2.0), "its attribute 'slope' is not supported"),
        (case("Relu", IMAGE, slope=2.0), "its attribute 'slope' is not supported"),
        (case("MaxPool", IMAGE, kernel_shape=[2, 2], wrap=1), "'wrap'"),
        (case("Add", f(3), f(4)), "do not broadcast"),
        (case("Add", f(3), i(3)), "not valid for inputs of float32[3], int64[3]"),
        (case("MatMul", f(3, 4)), "with inputs of float32[3, 4]"),
        (case("Reshape", f(3, 4), [5]), "can't take the shape [5]"),
        (case("Softmax", f(3), axis=2), "has no axis 2"),
        (case("Cast", f(3), to=8), "strings"),
        (case("ReduceSum", IMAGE, np.array([1])), "its axes must be constant"),
        (case("Dropout", IMAGE, 0.5, True), "training mode"),
    ],
)
def test_a_refusal_names_the_node(node, reason):
    name = node.op_type.rpartition(".")[2]
    with pytest.raises(InputError, match=re.escape(f"node '{name}0' ({name})") + ".*" + re.escape(reason)):
        import_onnx(model_of([node])[0], Path())


def test_loops_with_dynamic_sizes_are_right_even_if_optimize_fails(monkeypatch):
    model, feed = model_of(FAMILIES["recurrent layers"][:2], is_dynamic=True)
    monkeypatch.setattr(Optimize, "stages", None)
    with pytest.warns(RuntimeWarning, match="with no rewrite but the guards"):
        iree_reshape.compile(model, cache=False).save("model.vmfb")
    assert wrong_outputs(model, feed) == []


def test_a_scatter_takes_the_mean_with_the_old_value():
    text = """g (float[3] x, int32[3] n, int64[3] at) => (float[3] y, int32[3] m) {
        y = ScatterElements<reduction = "mean">(x, at, x)
        m = ScatterElements<reduction = "mean">(n, at, n)
    }"""
    build(parse(text))
    means, floored = call([np.float32([1, 2, 8]), np.int32([1, 2, -8]), np.int64([0, 0, 1])], 2)
    np.testing.assert_allclose(means, [4 / 3, 5, 8])
    assert floored.tolist() == [1, -3, -8]


def test_empty_tensors():
    model = parse("""g (float[0, 3] x, int64[2] shape, uint8[2, 0] b) => (float[?, ?] y, uint8[2, 0] c) {
        y = Reshape<allowzero = 1>(x, shape)
        c = BitwiseNot(b)
    }""")
    assert_right(model, [f(0, 3), [5, 0], u8(2, 0)])
