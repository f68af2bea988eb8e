"""The judge: it can fail, it can abstain, and it says why."""

import re

import pytest
from snippets import function, generic, judge, parse, replaced

from iree_reshape.check import Checker, Verdict
from iree_reshape.check.evaluator import machine

INDEXED = function(
    "%o: tensor<3x3xindex>",
    generic(
        "i, j: i, j",
        "",
        "%o : tensor<3x3xindex>",
        "^bb0(%old: index): %i = linalg.index 0 : index linalg.yield %i : index",
    ),
    "tensor<3x3xindex>",
)
REGROUPED = function(
    "%a: tensor<?x?xf32>",
    """%m = tensor.dim %a, %c0 : tensor<?x?xf32>
       %n = tensor.dim %a, %c1 : tensor<?x?xf32>
       %f = tensor.collapse_shape %a [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
       %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>""",
    "tensor<?x?xf32>",
)
SLICED = function(
    "%a: tensor<8xf32>",
    "%r = tensor.extract_slice %a[2] [3] [1] : tensor<8xf32> to tensor<3xf32>",
    "tensor<3xf32>",
)


def reduced(combiner, initial, element="f32", then="%r = tensor.cast %sum : tensor<4xT> to tensor<4xT>"):
    block = f"^bb0(%x: T, %old: T): %new = {combiner} %x, %old : T linalg.yield %new : T"
    body = f"""%e = tensor.empty() : tensor<4xT>
        %k = arith.constant {initial} : T
        %filled = linalg.fill ins(%k : T) outs(%e : tensor<4xT>) -> tensor<4xT>
        {generic("i, j: i, j | i", "%a : tensor<4x50xT>", "%filled : tensor<4xT>", block, "%sum")}
        {then}"""
    return function("%a: tensor<4x50xT>", body, "tensor<4xT>").replace("T", element)


def test_stale_index():
    verdict = judge(INDEXED, replaced(INDEXED, "linalg.index 0", "linalg.index 1"))
    assert verdict == Verdict(
        "main", "different", "result 0 at [0, 1] was 0 and is now 1; 6 of 9 elements differ"
    )


def test_swapped_sizes():
    verdict = judge(REGROUPED, replaced(REGROUPED, "[%m, %n]", "[%n, %m]"))
    assert verdict.outcome == "different"
    assert re.fullmatch(r"result 0 was (\d)x(\d) .* is now \2x\1 .* \(argument 0 is \1x\2\)", verdict.detail)


def test_wrong_offset():
    assert judge(SLICED, replaced(SLICED, "%a[2]", "%a[3]")).outcome == "different"


def test_a_candidate_that_fails_an_assertion_differs():
    verdict = judge(REGROUPED, replaced(REGROUPED, "[%m, %n]", "[%m, %m]"))
    assert verdict.outcome == "different"
    assert "does not multiply out" in verdict.detail


@pytest.mark.parametrize(
    ("old", "new", "detail"), [("@main", "@other", "is gone"), ("8xf32", "9xf32", "the signature was")]
)
def test_a_changed_interface_differs(old, new, detail):
    verdict = judge(SLICED, replaced(SLICED, old, new))
    assert verdict.outcome == "different"
    assert detail in verdict.detail


def test_a_stored_global_counts_as_a_result():
    text = """util.global private mutable @state : f32
        util.func @main(%a: f32) {
          util.global.store %a, @state : f32
          util.return
        }"""
    assert judge(text).outcome == "equal"
    assert judge(text, replaced(text, "util.global.store", "//")).detail.startswith("global @state was")


def test_the_reference_may_be_rewritten_in_place():
    module = parse(INDEXED)
    checker = Checker(module)
    (main,) = module.body.operations
    block = main.regions[0].blocks[0]
    block.operations[len(block.operations) - 1].operands[0] = block.arguments[0]
    assert [checker.compare(each)[0].outcome for each in (module, parse(INDEXED))] == ["different", "equal"]


def test_only_public_functions_are_checked_unless_one_is_named():
    module = parse(SLICED + INDEXED.replace("@main", "private @helper") + REGROUPED.replace("@main", "@last"))
    assert [verdict.function for verdict in Checker(module).compare(module)] == ["main", "last"]
    assert [verdict.function for verdict in Checker(module, function="@helper").compare(module)] == ["helper"]


def test_the_seed_fixes_the_arguments():
    details = [judge(SLICED, replaced(SLICED, "%a[2]", "%a[3]"), seed=seed).detail for seed in (1, 1, 2)]
    assert details[0] == details[1] != details[2]


def test_progress_names_each_run():
    lines = []
    judge(SLICED, progress=lines.append)
    assert {"@main: original, argument set 1", "@main: rewritten, argument set 3"} <= set(lines)


def scaled(factor):
    return f"""%f = arith.constant dense<{factor}> : tensor<4xT>
               %r = arith.mulf %sum, %f : tensor<4xT>"""


@pytest.mark.parametrize(
    ("combiner", "factor", "outcome"),
    [
        ("arith.addf", "1.0000002", "equal"),
        ("arith.addf", "1.0001", "different"),
        ("arith.maximumf", "1.0000002", "different"),
    ],
)
def test_only_a_rounding_reduction_earns_a_tolerance(combiner, factor, outcome):
    verdict = judge(reduced(combiner, "0.0"), reduced(combiner, "0.0", then=scaled(factor)))
    assert verdict.outcome == outcome
    assert ("within 2e-05" in verdict.detail) == (outcome == "equal")


def test_the_sign_of_zero_counts():
    text = function("", "%r = arith.constant 0.0 : f32", "f32")
    assert judge(text, replaced(text, "0.0", "-0.0")).outcome == "different"


@pytest.mark.parametrize(
    ("combiner", "initial", "element"),
    [
        ("arith.addf", "0.0", "f32"),
        ("arith.maxnumf", "0xFF800000", "f32"),
        ("arith.minnumf", "0x7C00", "f16"),
        ("arith.addi", "0", "i8"),
        ("arith.andi", "1", "i1"),
    ],
)
def test_a_dropped_fill_shows(combiner, initial, element):
    text = reduced(combiner, initial, element).replace("4x50x", "4x2x")
    assert judge(text, replaced(text, "outs(%filled", "outs(%e")).outcome == "different"


def test_uninitialized_elements_may_become_anything_but_the_others_may_not():
    body = """%e = tensor.empty() : tensor<6xf32>
              %r = tensor.insert_slice %a into %e[1] [3] [1] : tensor<3xf32> into tensor<6xf32>"""
    text = function("%a: tensor<3xf32>", body, "tensor<6xf32>")
    zeroed = replaced(text, "tensor.empty()", "arith.constant dense<0.0>")
    assert judge(text, zeroed).outcome == "equal"
    assert judge(zeroed, text).outcome == "different"
    assert judge(text, replaced(zeroed, "%e[1]", "%e[2]")).outcome == "different"


EMPTY = function("", "%r = tensor.empty() : tensor<2xi32>", "tensor<2xi32>")
UNKNOWN = function(
    "%a: tensor<8xf32>", '%r = "my.op"(%a) : (tensor<8xf32>) -> tensor<3xf32>', "tensor<3xf32>"
)
IMPOSSIBLE = """%n = tensor.dim %a, %c0 : tensor<?xf32>
    %m = arith.addi %n, %c1 : index
    %r = flow.tensor.tie_shape %a : tensor<?xf32>{%m}"""
NOT_A_NUMBER = "%z = arith.subf %a, %a : f32 %r = arith.divf %z, %z : f32"
OVERFLOW = "%z = arith.constant 0.0 : f32 %r = arith.divf %a, %z : f32"
ENDLESS = "scf.while : () -> () { scf.condition(%r) } do { scf.yield }"
HUGE = "tensor<99999x99999xf32>"


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (UNKNOWN, SLICED, "unsupported op my.op"),
        (SLICED, UNKNOWN, "unsupported op my.op"),
        (function("%r: vector<4xf32>", "", "vector<4xf32>"), None, "unsupported type vector<4xf32>"),
        (function("%a: tensor<?xf32>", IMPOSSIBLE, "tensor<?xf32>"), None, "no valid arguments found"),
        (function("%a: f32", NOT_A_NUMBER, "f32"), None, "result 0 is all NaN"),
        (function("%a: f32", OVERFLOW, "f32"), None, "result 0 is all infinite or NaN"),
        (function("%r: !util.list<f32>", "", "!util.list<f32>"), None, "unsupported type !util.list<f32>"),
        (function("%a: f32", "%r = arith.truncf %a upward : f32 to f16", "f16"), None, "rounding mode"),
        (function("%r: i1", ENDLESS, "i1"), None, "scf.while is over the size limit"),
        (function(f"%r: {HUGE}", "", HUGE), None, "over the size limit"),
        (function("", f"%r = tensor.empty() : {HUGE}", HUGE), None, "over the size limit"),
        (EMPTY, EMPTY.replace("tensor.empty()", "arith.constant dense<0>"), "contents of tensor.empty"),
        (function("", "%r = call @main() : () -> f32", "f32"), None, "calls nest too deeply"),
        (
            "func.func private @outside() -> f32 " + function("", "%r = call @outside() : () -> f32", "f32"),
            None,
            "@outside, which has no body",
        ),
        ("module {}", None, "no public function"),
    ],
    ids=lambda value: value if value and len(value) < 40 else "",
)
def test_undecided(before, after, reason):
    verdict = judge(before, after)
    assert verdict.outcome == "undecided"
    assert reason in verdict.detail


def test_an_endless_loop_meets_the_size_limit(monkeypatch):
    monkeypatch.setattr(machine, "MAX_WORK", 10**6)
    verdict = judge("func.func @main() { cf.br ^again \n ^again: cf.br ^again }")
    assert verdict.outcome == "undecided"
    assert "over the size limit" in verdict.detail
