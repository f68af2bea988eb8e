"""Faults that show only at some sizes or indices."""

from pathlib import Path

import pytest
from snippets import function, generic, judge, replaced

from iree_reshape.check.arguments import trials

PAIRS = Path(__file__).with_name("data")
SEEDS = range(5)


def outcomes(before, after):
    return {judge(before, after, seed=seed).outcome for seed in SEEDS}


def assert_shows(text):
    """`text` has a `%fault` of type i1. The wrong program negates %x where it holds."""
    right = replaced(text, "RESULT", "%y = arith.select %fault, %x, %x : f32")
    wrong = replaced(text, "RESULT", "%neg = arith.negf %x : f32 %y = arith.select %fault, %neg, %x : f32")
    assert outcomes(right, right) == {"equal"}
    assert outcomes(right, wrong) == {"different"}


@pytest.mark.parametrize("name", ["dropped_terms_bf16", "index_modulo", "scatter_order"])
def test_realistic_mistakes(name):
    right, wrong = ((PAIRS / f"{name}{suffix}").read_text() for suffix in (".mlir", ".wrong.mlir"))
    assert outcomes(right, wrong) == {"different"}


def holds(*comparisons):
    """Each comparison is like "eq %m 1"."""
    lines = ["%all0 = arith.constant true"]
    for number, (predicate, value, constant) in enumerate(map(str.split, comparisons)):
        lines.append(f"""%k{number} = arith.constant {constant} : index
            %is{number} = arith.cmpi {predicate}, {value}, %k{number} : index
            %all{number + 1} = arith.andi %all{number}, %is{number} : i1""")
    return " ".join(lines).replace(f"%all{len(comparisons)}", "%fault")


def on_a_matrix(fault, before=""):
    type_ = "tensor<?x?xf32>"
    sizes = f"%m = tensor.dim %a, %c0 : {type_} %n = tensor.dim %a, %c1 : {type_} {before}"
    block = f"^bb0(%x: f32): %i = linalg.index 0 : index {fault} RESULT linalg.yield %y : f32"
    return function(f"%a: {type_}", sizes + generic("i, j: i, j", "", f"%a : {type_}", block), type_)


@pytest.mark.parametrize(
    "comparisons",
    [
        ["eq %m 1", "ugt %n 1"],
        ["ugt %m 1", "eq %n 1"],
        ["eq %m 1", "eq %n 1"],
        ["uge %i 64"],
        ["ugt %n 128"],
    ],
    ids=" and ".join,
)
def test_fault_at_a_size(comparisons):
    assert_shows(on_a_matrix(holds(*comparisons)))


@pytest.mark.parametrize("comparison", ["eq %part 1", "ugt %part 64"])
def test_fault_at_a_size_that_a_reshape_splits_off(comparison):
    split = """%part = affine.apply affine_map<()[s0] -> (s0 floordiv 48)>()[%m]
        %split = tensor.expand_shape %a [[0, 1], [2]] output_shape [%part, 48, %n]
            : tensor<?x?xf32> into tensor<?x48x?xf32>"""
    assert_shows(on_a_matrix(holds(comparison), split))


INDEX_FORMS = {
    "plain": "%row = arith.addi %id, %c0 : index",
    "offset": "%k = arith.constant 700 : index %row = arith.addi %id, %k : index",
    "paged": "%row = affine.apply affine_map<()[s0] -> (s0 * 16 + 15)>()[%id]",
    "clamped": "%k = arith.constant 49999 : index %row = arith.minui %id, %k : index",
    "wrapped": "%k = arith.constant 50000 : index %row = arith.remui %id, %k : index",
}


def lookup(form, fault):
    block = f"""^bb0(%raw: i32, %old: f32):
        %id = arith.index_cast %raw : i32 to index {INDEX_FORMS[form]}
        %x = tensor.extract %table[%row] : tensor<50000xf32>
        {holds(fault)} RESULT linalg.yield %y : f32"""
    body = generic("i: i | i", "%ids : tensor<3xi32>", "%o : tensor<3xf32>", block)
    return function(
        "%table: tensor<50000xf32>, %ids: tensor<3xi32>, %o: tensor<3xf32>", body, "tensor<3xf32>"
    )


@pytest.mark.parametrize("form", INDEX_FORMS)
def test_fault_at_the_last_index_of_a_table(form):
    assert_shows(lookup(form, "eq %row 49999"))


def test_fault_at_the_first_index_of_a_table():
    assert_shows(lookup("plain", "eq %row 0"))


@pytest.mark.parametrize("index", [0, 4999])
def test_fault_at_either_end_of_a_scalar_index(index):
    body = f"%x = tensor.extract %t[%i] : tensor<5000xf32> {holds(f'eq %i {index}')} RESULT"
    assert_shows(function("%t: tensor<5000xf32>, %i: index", f"{body} %r = arith.negf %y : f32", "f32"))


def scatter(updates, indices, destination, unique, before="", ins="%u, %i", mask=""):
    types = [f"tensor<{updates}xf32>", f"tensor<{indices}xi32>", *[f"tensor<{indices}xi8>"] * bool(mask)]
    result = f"tensor<{destination}xf32>"
    body = f"""{before} %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices({unique})
        ins({ins}{mask} : {", ".join(types)}) outs(%o : {result}) {{
      ^bb0(%new: f32, %old: f32): iree_linalg_ext.yield %new : f32
    }} -> {result}"""
    parameters = [f"{name}: {type_}" for name, type_ in zip(["%u", "%i", "%m"], types, strict=False)]
    return function(", ".join([*parameters, f"%o: {result}"]), body, result)


@pytest.mark.parametrize("unique", ["true", "false"])
def test_fault_at_the_last_row_of_a_scatter(unique):
    clamp = "%k = arith.constant dense<39998> : tensor<3xi32> %j = arith.minsi %i, %k : tensor<3xi32>"
    wrong = scatter("3", "3", "40000", unique, clamp, "%u, %j")
    assert outcomes(scatter("3", "3", "40000", unique), wrong) == {"different"}


@pytest.mark.parametrize(("unique", "outcome"), [("true", "equal"), ("false", "different")])
def test_swapping_two_updates_of_a_scatter(unique, outcome):
    swap = " ".join(
        f"%{name}t = linalg.transpose ins(%{name} : {type_}) outs(%{name} : {type_}) permutation = [1, 0]"
        for name, type_ in (("u", "tensor<2x2xf32>"), ("i", "tensor<2x2xi32>"))
    )
    swapped = scatter("2x2", "2x2", "9000", unique, swap, "%ut, %it")
    assert outcomes(scatter("2x2", "2x2", "9000", unique), swapped) == {outcome}


@pytest.mark.parametrize(("op", "outcome"), [("andi", "equal"), ("minui", "different")])
def test_only_the_low_bit_of_a_mask_counts(op, outcome):
    change = f"%k = arith.constant dense<1> : tensor<4xi8> %n = arith.{op} %m, %k : tensor<4xi8>"
    changed = scatter("4", "4", "9", "true", change, mask=", %n")
    assert outcomes(scatter("4", "4", "9", "true", mask=", %m"), changed) == {outcome}


@pytest.mark.parametrize(
    ("updates", "destination"), [("2x?x?", "4x?x?"), ("2x3x1", "4x3x?"), ("2x3x?", "4x3x5")]
)
def test_assuming_that_a_scatter_fills_its_rows(updates, destination):
    assume = f"""%part = tensor.dim %u, %c2 : tensor<{updates}xf32>
        %whole = tensor.dim %o, %c2 : tensor<{destination}xf32>
        %same = arith.cmpi eq, %part, %whole : index
        cf.assert %same, "assumed equal" """
    right, wrong = (scatter(updates, "2", destination, "true", before) for before in ("", assume))
    assert outcomes(right, right) == {"equal"}
    assert outcomes(right, wrong) == {"different"}


def test_a_set_that_is_left_out_is_mentioned(monkeypatch):
    monkeypatch.setattr(trials, "_WORK_PER_EXTREME", 0)
    type_ = "tensor<?x50000xf32>"
    verdict = judge(function(f"%a: {type_}", f"%r = arith.negf %a : {type_}", type_))
    assert verdict.detail == "bit-exact on 5 argument sets, but 1 more exceeded the size limit"
