"""Rewrites that only change how a reduction rounds are equal. One that loses a term is not."""

from pathlib import Path

import pytest
from snippets import function, generic, judge, parse, replaced

from iree_reshape.check import Checker
from iree_reshape.driver.pipeline import run_pass
from iree_reshape.driver.registry import parse_pass

SEEDS = range(4)
BITS = {"f64": 64, "f32": 32, "f16": 16, "bf16": 16}


def outcomes(before, after):
    return {judge(before, after, seed=seed).outcome for seed in SEEDS}


@pytest.mark.parametrize("name", ["fold-transposes", "optimize"])
def test_a_sum_that_cancels(name):
    text = (Path(__file__).with_name("data") / "sum_cancels_f64.mlir").read_text()
    rewritten = parse(text)
    run_pass(parse_pass(name), rewritten)
    verdicts = [Checker(parse(text), seed=seed).compare(rewritten)[0] for seed in SEEDS]
    assert {verdict.outcome for verdict in verdicts} == {"equal"}
    assert outcomes(text, replaced(text, "96.0", "96.0001")) == {"different"}


def converted(result, value, shape, source, target):
    op = "tensor.cast" if source == target else f"arith.{'truncf' if BITS[source] > BITS[target] else 'extf'}"
    return f"{result} = {op} {value} : tensor<{shape}x{source}> to tensor<{shape}x{target}> "


def layers(element, accumulator, depth, spans):
    """`depth` products of 6x96 and 96x96, each rounded to `element`. Each sums over `spans` in turn."""
    wide, body = f"tensor<6x96x{accumulator}>", ""
    for layer in range(depth):
        total = f"%zero{layer}"
        body += f"{total} = arith.constant dense<0.0> : {wide} "
        for start, size in spans:
            name, left, right = (
                f"{layer}_{start}",
                f"tensor<6x{size}x{element}>",
                f"tensor<{size}x96x{element}>",
            )
            body += f"""
              %a{name} = tensor.extract_slice %x{layer}[0, {start}] [6, {size}] [1, 1]
                : tensor<6x96x{element}> to {left}
              %b{name} = tensor.extract_slice %w[{start}, 0] [{size}, 96] [1, 1]
                : tensor<96x96x{element}> to {right}
              %s{name} = linalg.matmul ins(%a{name}, %b{name} : {left}, {right})
                outs({total} : {wide}) -> {wide}
            """
            total = f"%s{name}"
        body += converted(
            "%r" if layer == depth - 1 else f"%x{layer + 1}", total, "6x96", accumulator, element
        )
    return function(
        f"%x0: tensor<6x96x{element}>, %w: tensor<96x96x{element}>", body, f"tensor<6x96x{element}>"
    )


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("types", ["f64 f64", "f32 f32", "f16 f32", "bf16 f32", "f16 f16", "bf16 bf16"])
def test_a_product_summed_in_parts(types, depth):
    whole = layers(*types.split(), depth, [(0, 96)])
    assert outcomes(whole, layers(*types.split(), depth, [(64, 32), (0, 20), (20, 44)])) == {"equal"}
    assert outcomes(whole, layers(*types.split(), depth, [(0, 95)])) == {"different"}


def test_a_few_dropped_terms_show_through_a_narrow_result():
    text = (Path(__file__).with_name("data") / "dropped_terms_bf16.mlir").read_text()
    wrong = text.replace("[8,4096]", "[8,4088]").replace("to tensor<8x4096", "to tensor<8x4088")
    assert outcomes(text, replaced(wrong, "%y:tensor<8x4096", "%y:tensor<8x4088")) == {"different"}


T, PACKED = "tensor<?x?xf32>", "tensor<?x?x4x4xf32>"
MATMUL = f"%r = linalg.matmul ins(%a, %b : {T}, {T}) outs(%o : {T}) -> {T}"


def packed(name, order):
    sizes = " ".join(
        f"""%{name}_size{dim} = tensor.dim %{name}, %c{dim} : {T}
            %{name}{dim} = arith.ceildivui %{name}_size{dim}, %c4 : index """
        for dim in order
    )
    return f"""{sizes} %{name}_empty = tensor.empty(%{name}{order[0]}, %{name}{order[1]}) : {PACKED}
        %{name}_packed = linalg.pack %{name} padding_value(%zero : f32) outer_dims_perm = {order}
            inner_dims_pos = {order} inner_tiles = [4, 4] into %{name}_empty : {T} -> {PACKED} """


def test_a_dynamic_product_packed_with_zeros():
    body = f"""%zero = arith.constant 0.0 : f32
        {packed("a", [0, 1])} {packed("b", [1, 0])} {packed("o", [0, 1])}
        %p = linalg.mmt4d ins(%a_packed, %b_packed : {PACKED}, {PACKED})
            outs(%o_packed : {PACKED}) -> {PACKED}
        %r = linalg.unpack %p inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %o : {PACKED} -> {T}"""
    plain, tiled = (function(f"%a: {T}, %b: {T}, %o: {T}", each, T) for each in (MATMUL, body))
    assert outcomes(plain, tiled) == outcomes(tiled, tiled) == {"equal"}
    assert outcomes(plain, replaced(tiled, "constant 0.0", "constant 1.0")) == {"different"}


def attention(element, split, scale="0.25"):
    q, kv, scores = (f"tensor<2x{shape}>" for shape in (f"9x16x{element}", f"33x16x{element}", "9x33xf32"))
    parameters = f"%q: {q}, %k: {kv}, %v: {kv}, %m: {scores}"
    if not split:
        results = ["b, m, k", "b, j, k", "b, j, n", "", "b, m, j", "b, m, n"]
        maps = ", ".join(f"affine_map<(b, m, k, j, n) -> ({each})>" for each in results)
        body = f"""%scale = arith.constant {scale} : {element}
            %r = iree_linalg_ext.attention <indexing_maps = [{maps}]>
                ins(%q, %k, %v, %scale, %m : {q}, {kv}, {kv}, {element}, {scores}) outs(%q : {q}) {{
              ^bb0(%s: f32): iree_linalg_ext.yield %s : f32
            }} -> {q}"""
        return function(parameters, body, q)
    product = "^bb0(%x: f32, %y: f32, %t: f32): %p = arith.mulf %x, %y : f32 %n = arith.addf %t, %p : f32"
    product += " linalg.yield %n : f32"
    wide_q, wide_kv = "tensor<2x9x16xf32>", "tensor<2x33x16xf32>"
    ins = f"%qw, %kw : {wide_q}, {wide_kv}"
    body = f"""{converted("%qw", "%q", "2x9x16", element, "f32")}
        {converted("%kw", "%k", "2x33x16", element, "f32")}
        {converted("%vw", "%v", "2x33x16", element, "f32")}
        %zero = arith.constant dense<0.0> : {scores}
        {generic("b, m, j, k: b, m, k | b, j, k | b, m, j", ins, f"%zero : {scores}", product, "%qk")}
        %scale = arith.constant dense<{scale}> : {scores}
        %scaled = arith.mulf %qk, %scale : {scores}
        %masked = arith.addf %scaled, %m : {scores}
        %w = linalg.softmax dimension(2) ins(%masked : {scores}) outs(%zero : {scores}) -> {scores}
        %start = arith.constant dense<0.0> : {wide_q}
        %o = linalg.batch_matmul ins(%w, %vw : {scores}, {wide_kv}) outs(%start : {wide_q}) -> {wide_q}
        {converted("%r", "%o", "2x9x16", "f32", element)}"""
    return function(parameters, body, q)


@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
def test_attention_split_into_f32_products(element):
    whole, split = attention(element, split=False), attention(element, split=True)
    assert outcomes(whole, split) == outcomes(split, whole) == {"equal"}
    assert outcomes(whole, attention(element, split=True, scale="0.3")) == {"different"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("unroll_sum", "undecided"), ("lower_f16", "undecided"), ("regrouped_sum", "different")],
)
def test_only_a_reduction_in_either_program_excuses_rounding(name, expected):
    found = judge(*(Path(__file__).with_name("data") / f"rounded/{name}.mlir").read_text().split("// -----"))
    assert (found.outcome, found.detail.endswith("only by rounding")) == (expected, expected == "undecided")
