"""Faults that plain random arguments, or a look at the results alone, would pass as `equal`."""

import pytest
from snippets import function, generic, judge, parse, replaced

from iree_reshape.check import Checker


def computed_on_a_slice(source, body, result):
    """`body` makes %r from %s, which is a slice at offset 0, and from %b."""
    whole, part = f"tensor<65x{source}>", f"tensor<64x{source}>"
    body = f"%s = tensor.extract_slice %a[0] [64] [1] : {whole} to {part} {body.replace('PART', part)}"
    return function(f"%a: {whole}, %b: {part}", body, f"tensor<64x{result}>")


@pytest.mark.parametrize(
    ("source", "body", "result"),
    [
        ("f32", "%r = arith.fptosi %s : PART to tensor<64xi8>", "i8"),
        ("f16", "%r = arith.cmpf oeq, %s, %b : PART", "i1"),
        ("i64", "%r = arith.cmpi eq, %s, %b : PART", "i1"),
        ("f32", "%k = arith.constant dense<6.0> : PART %r = arith.maximumf %s, %k : PART", "f32"),
    ],
    ids=["quantized", "equal floats", "equal integers", "threshold"],
)
def test_a_wrong_offset_shows_through_an_op_that_flattens_its_input(source, body, result):
    text = computed_on_a_slice(source, body, result)
    assert judge(text).detail == "bit-exact on 4 argument sets"
    assert judge(text, replaced(text, "%a[0]", "%a[1]")).outcome == "different"


def test_a_result_that_never_varied_is_named():
    body = "%k = arith.constant dense<1.0e3> : PART %r = arith.cmpf ogt, %s, %k : PART"
    assert judge(computed_on_a_slice("f32", body, "i1")).detail.endswith("but result 0 was always False")


def test_a_constant_infinity_is_a_result_like_any_other():
    text = function("%a: f32", "%r = arith.constant dense<0xFF800000> : tensor<2xf32>", "tensor<2xf32>")
    assert judge(text).detail == "bit-exact on 4 argument sets"


@pytest.mark.parametrize("combiner", ["arith.ori", "arith.andi"])
def test_masks_are_sparse_and_dense_enough_for_any_and_all(combiner):
    block = f"^bb0(%x: i1, %old: i1): %new = {combiner} %x, %old : i1 linalg.yield %new : i1"
    body = generic("i, j: i, j | i", "%a : tensor<40x40xi1>", "%o : tensor<40xi1>", block)
    neutral = f"%o = arith.constant dense<{str(combiner == 'arith.andi').lower()}> : tensor<40xi1>"
    text = function("%a: tensor<40x40xi1>", f"{neutral} {body}", "tensor<40xi1>")
    assert judge(text, replaced(text, " i, j )", "j, i)")).outcome == "different"


def test_a_reduction_loop_that_is_declared_parallel():
    block = "^bb0(%x: f32, %old: f32): %new = arith.addf %x, %old : f32 linalg.yield %new : f32"
    body = generic("i, j: i, j | i", "%a : tensor<2x3xf32>", "%o : tensor<2xf32>", block)
    text = function("%a: tensor<2x3xf32>, %o: tensor<2xf32>", body, "tensor<2xf32>")
    verdict = judge(text, replaced(text, '"parallel", "reduction"', '"reduction", "parallel"'))
    assert verdict.outcome == "different"
    assert "d1 is declared parallel" in verdict.detail


def test_a_cache_in_a_global_does_not_start_as_zeros():
    text = """util.global private mutable @cache = dense<0.0> : tensor<8xf32>
        util.func @write(%a: tensor<8xf32>) {
          util.global.store %a, @cache : tensor<8xf32>
          util.return
        }
        util.func @read() -> tensor<2xf32> {
          %c = util.global.load @cache : tensor<8xf32>
          %r = tensor.extract_slice %c[2] [2] [1] : tensor<8xf32> to tensor<2xf32>
          util.return %r : tensor<2xf32>
        }"""
    assert judge(text, function="read").outcome == "equal"
    assert judge(text, replaced(text, "%c[2]", "%c[3]"), function="read").outcome == "different"


def test_an_argument_that_is_updated_in_place_counts_as_a_result():
    text = """util.func @main(%buffer: !hal.buffer_view, %x: f32, %done: !hal.fence) {
          %c1 = arith.constant 1 : index
          %old = hal.tensor.import %buffer : !hal.buffer_view -> tensor<4xf32>
          %new = tensor.insert %x into %old[%c1] : tensor<4xf32>
          %stored = hal.tensor.alias %new : tensor<4xf32> to %buffer : !hal.buffer_view
          %ready = hal.tensor.barrier join(%stored : tensor<4xf32>) => %done : !hal.fence
          util.return
        }"""
    assert judge(text).outcome == "equal"
    assert judge(text, replaced(text, "constant 1", "constant 2")).detail.startswith("argument 0 at [1] was")
    assert (
        judge(text, replaced(replaced(text, "%stored = ", "// "), "%stored", "%new")).outcome == "different"
    )


def test_functions_of_one_name_in_unnamed_modules_are_all_checked():
    def module(*numbers):
        functions = (function("", f"%r = arith.constant {number} : i8", "i8") for number in numbers)
        return parse("".join(f"module {{ {each} }}" for each in functions))

    verdicts = Checker(module(1, 2)).compare(module(7, 2))
    assert [(v.function, v.outcome) for v in verdicts] == [
        ("module0::main", "different"),
        ("module1::main", "equal"),
    ]
