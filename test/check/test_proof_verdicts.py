"""What is proved, and what must not be. Each pair differs in one place."""

from pathlib import Path

import pytest
from snippets import function, generic, parse, replaced

from iree_reshape import ir, prove
from iree_reshape.check.proof.verdicts import Prover
from iree_reshape.mlir.bindings import nested_ops
from iree_reshape.passes.optimize import Optimize
from iree_reshape.support.errors import InternalError

PAIRS = Path(__file__).parent / "data"


def verdict(before, after=None):
    (only,) = prove(parse(before), parse(after or before), function="main")
    return only


def outcome(before, old, new):
    assert verdict(before).outcome == "proved"
    return verdict(before, replaced(before, old, new)).outcome


def reduction(maps, shape, result, step="%z = arith.addf %p, %q : f32"):
    body = f"^bb0(%p: f32, %q: f32): {step}\n linalg.yield %z : f32"
    return generic(maps, f"%y : tensor<{shape}xf32>", f"%init : {result}", body)


def test_a_transpose_may_be_split_into_two():
    def transposed(*orders):
        steps = [
            f"%x{n + 1} = linalg.transpose ins(%x{n} : !t) outs(%x0 : !t) permutation = {order}"
            for n, order in enumerate(orders)
        ]
        body = "\n".join(steps).replace(f"%x{len(orders)} =", "%r =")
        return function("%x0: !t", body, "!t").replace("!t", "tensor<100000x100000x100000xf32>")

    assert verdict(transposed([1, 2, 0]), transposed([1, 0, 2], [0, 2, 1])).outcome == "proved"
    # Far too large for the evaluator, so the one element is evaluated on the terms.
    wrong = verdict(transposed([1, 2, 0]), transposed([0, 2, 1], [1, 0, 2]))
    assert wrong.outcome == "different"
    assert wrong.detail.startswith("result 0 at [")


@pytest.mark.parametrize("limit", [16, 5000, 2**40])
def test_a_fault_that_needs_a_large_size_is_found(limit):
    text = replaced((PAIRS / "index_modulo.wrong.mlir").read_text(), "i32", "i64")
    right = replaced(text, "index_cast %k", "index_cast %i")
    found = verdict(right, replaced(text, "constant 16 ", f"constant {limit} "))
    assert found.outcome == "different"
    assert int(found.detail.rpartition(" is ")[2].partition("x")[0]) > limit


@pytest.mark.parametrize("name", ["dropped_terms_bf16", "index_modulo", "scatter_order"])
def test_realistic_mistakes_are_different(name):
    right, wrong = ((PAIRS / f"{name}{end}").read_text() for end in (".mlir", ".wrong.mlir"))
    assert verdict(right, wrong).outcome == "different"


@pytest.mark.parametrize("path", sorted(PAIRS.glob("*equal/*.mlir")), ids=lambda path: path.stem)
def test_pairs_at_the_edge_of_what_is_assumed(path):
    found = verdict(*path.read_text().split("// -----"))
    assert (found.outcome == "proved") == (path.parent.name == "equal"), found.detail


@pytest.mark.parametrize("path", sorted(PAIRS.glob("rounded/*.mlir")), ids=lambda path: path.stem)
def test_what_rounding_explains_is_not_different(path):
    before, after = path.read_text().split("// -----")
    assert verdict(before, after).outcome == verdict(after, before).outcome == "undecided"


def test_a_proof_that_the_evaluator_refutes_is_an_internal_error(monkeypatch):
    monkeypatch.setattr("iree_reshape.check.proof.verdicts.prove", lambda *_: None)
    text = function("%x: f32", "%r = math.exp %x : f32", "f32")
    with pytest.raises(InternalError, match="@main was proved, but the evaluator says: result 0 was"):
        verdict(text, replaced(text, "exp", "sin"))


def test_a_rare_value_leaves_it_undecided_and_names_the_ops():
    body = """%rare = arith.constant dense<123456789> : tensor<4xi32>
      %is = arith.cmpi eq, %x, %rare : tensor<4xi32>
      %r = arith.select %is, %y, %x : tensor<4xi1>, tensor<4xi32>"""
    text = function("%x: tensor<4xi32>, %y: tensor<4xi32>", body, "tensor<4xi32>")
    found = verdict(text, replaced(text, "123456789", "123456788"))
    assert found.outcome == "undecided"
    assert found.detail.startswith("could not match arith.select at -:9:12 with arith.select at -:9:12")


@pytest.mark.parametrize(
    ("step", "expected"),
    [("%z = arith.addf %p, %q : f32", "proved"), ("%z = arith.subf %p, %q : f32", "different")],
)
def test_only_a_commutative_reduction_may_change_its_order(step, expected):
    parameters, result = "%y: tensor<?x3xf32>, %init: tensor<f32>", "tensor<f32>"
    before = function(parameters, reduction("i, j: i, j | ", "?x3", result, step), result)
    assert outcome(before, "(i, j) ->", "(j, i) ->") == expected


def test_a_sum_may_gain_zeros_only():
    def summed(prepare, shape, maps):
        body = prepare + reduction(maps, shape, "tensor<f32>")
        return function("%x: tensor<10xf32>, %init: tensor<f32>", body, "tensor<f32>")

    plain = summed("%y = tensor.cast %x : tensor<10xf32> to tensor<10xf32>\n", "10", "i: i | ")
    pack = """%pad = arith.constant 0.0 : f32
      %e = tensor.empty() : tensor<3x4xf32>
      %y = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %e
        : tensor<10xf32> -> tensor<3x4xf32>
    """
    packed = summed(pack, "3x4", "i, j: i, j | ")
    assert verdict(plain, packed).outcome == "proved"
    assert verdict(plain, replaced(packed, "0.0", "1.0")).outcome == "different"
    plain, packed = (replaced(text, "addf", "maximumf") for text in (plain, packed))
    assert verdict(plain, packed).outcome != "proved"


@pytest.mark.parametrize(
    "unused",
    [
        "%u = tensor.extract %x[%c3] : tensor<?xf32>",
        "%u = tensor.extract_slice %x[1] [2] [1] : tensor<?xf32> to tensor<2xf32>",
        "%u = tensor.cast %x : tensor<?xf32> to tensor<4xf32>",
        "%u = arith.divui %c4, %n : index",
        "%u = util.assume.int %n<udiv = 2> : index",
        "%u = tensor.expand_shape %x [[0, 1]] output_shape [%c2, 2] : tensor<?xf32> into tensor<?x2xf32>",
    ],
)
def test_the_rewrite_may_require_only_what_the_original_does(unused):
    def program(more):
        body = f"%n = tensor.dim %x, %c0 : tensor<?xf32>\n{more}\n%r = arith.negf %x : tensor<?xf32>"
        return function("%x: tensor<?xf32>", body, "tensor<?xf32>")

    assert verdict(program(""), program(unused)).outcome == "different"
    assert verdict(program(unused), program("")).outcome == "proved"


def test_a_lookup_must_stay_within_the_rows_that_the_original_checks():
    def looked_up(count):
        body = """^bb0(%i: index, %o: f32):
          %v = tensor.extract %table[%i] : tensor<9xf32>
          linalg.yield %v : f32"""
        steps = [
            f"%some = tensor.extract_slice %ids[0] [{count}] [1] : tensor<8xindex> to tensor<{count}xindex>",
            f"%e = tensor.empty() : tensor<{count}xf32>",
            generic("i: i | i", f"%some : tensor<{count}xindex>", f"%e : tensor<{count}xf32>", body, "%all"),
            f"%r = tensor.extract_slice %all[0] [2] [1] : tensor<{count}xf32> to tensor<2xf32>",
        ]
        return function("%table: tensor<9xf32>, %ids: tensor<8xindex>", "\n".join(steps), "tensor<2xf32>")

    assert verdict(looked_up(4), looked_up(2)).outcome == "proved"
    assert "out of bounds" in verdict(looked_up(2), looked_up(4)).detail


def test_what_a_branch_requires_holds_only_there():
    guarded = """%r = scf.if %b -> f32 {
        %v = tensor.extract %x[%c2] : tensor<?xf32>
        scf.yield %v : f32
      } else {
        scf.yield %d : f32
      }"""
    hoisted = "%v = tensor.extract %x[%c2] : tensor<?xf32>\n%r = arith.select %b, %v, %d : f32"
    first, second = (
        function("%x: tensor<?xf32>, %b: i1, %d: f32", body, "f32") for body in (guarded, hoisted)
    )
    assert verdict(first, second).outcome == "different"
    assert verdict(second, first).outcome == "proved"


@pytest.mark.parametrize(("type_", "expected"), [("i8", "different"), ("i64", "proved")])
def test_narrow_integers_wrap(type_, expected):
    body = f"""%n = tensor.dim %x, %c0 : tensor<?xf32>
      %narrow = arith.index_cast %n : index to {type_}
      %r = arith.index_cast %narrow : {type_} to index"""
    before = function("%x: tensor<?xf32>", body, "index")
    assert outcome(before, "return %r", "return %n") == expected


def test_an_uninitialized_element_may_become_anything_but_not_the_reverse():
    text = function("%x: tensor<4xf32>", "%r = tensor.empty() : tensor<4xf32>", "tensor<4xf32>")
    defined = replaced(text, "return %r", "return %x")
    assert verdict(text, defined).outcome == "proved"
    assert verdict(defined, text).outcome == "different"


SCATTER = function(
    "%u: tensor<4x8xf32>, %i: tensor<4xi32>, %d: tensor<16x8xf32>",
    """%r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
        ins(%u, %i : tensor<4x8xf32>, tensor<4xi32>) outs(%d : tensor<16x8xf32>) {
      ^bb0(%new: f32, %old: f32):
        iree_linalg_ext.yield %new : f32
      } -> tensor<16x8xf32>""",
    "tensor<16x8xf32>",
)


@pytest.mark.parametrize(("old", "new"), [("(false)", "(true)"), ("yield %new", "yield %old")])
def test_a_scatter_keeps_its_region_and_its_claim(old, new):
    assert outcome(SCATTER, old, new) == "different"


BLOCKS = function(
    "%x: tensor<?xf32>",
    """%n = tensor.dim %x, %c0 : tensor<?xf32>
      %e = tensor.empty(%n) : tensor<?xf32>
      %r = scf.for %at = %c0 to %n step %c4 iter_args(%all = %e) -> tensor<?xf32> {
        %left = arith.subi %n, %at : index
        %size = arith.minui %left, %c4 : index
        %part = tensor.extract_slice %x[%at] [%size] [1] : tensor<?xf32> to tensor<?xf32>
        %done = arith.negf %part : tensor<?xf32>
        %more = tensor.insert_slice %done into %all[%at] [%size] [1] : tensor<?xf32> into tensor<?xf32>
        scf.yield %more : tensor<?xf32>
      }""",
    "tensor<?xf32>",
)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("", "", "proved"), ("%left, %c4", "%left, %c3", "different"), ("%x[%at]", "%x[0]", "different")],
)
def test_a_loop_over_blocks_must_cover_the_tensor(old, new, expected):
    whole = function("%x: tensor<?xf32>", "%r = arith.negf %x : tensor<?xf32>", "tensor<?xf32>")
    assert verdict(whole, replaced(BLOCKS, old, new)).outcome == expected


@pytest.mark.parametrize(("old", "new"), [("%x[%at]", "%x[%next]"), ("%at = %c0", "%at = %c1")])
def test_a_loop_may_fail_only_on_the_steps_where_its_twin_does(old, new):
    body = """%last = scf.for %i = %c0 to %c4 step %c1 iter_args(%at = %c0) -> index {
        %next = arith.addi %at, %c1 : index
        %unused = tensor.extract %x[%at] : tensor<4xf32>
        scf.yield %next : index
      }
      %r = arith.negf %x : tensor<4xf32>"""
    assert outcome(function("%x: tensor<4xf32>", body, "tensor<4xf32>"), old, new) == "different"


def test_a_loops_own_value_is_not_that_of_the_loop_around_it():
    def doubling(name, start, doubled):
        return f"""{name} = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = {start}) -> f32 {{
          %s = arith.addf {doubled}, %x : f32
          scf.yield %s : f32
        }}"""

    def program(doubled):
        outer = f"""%r = scf.for %j = %c0 to %c2 step %c1 iter_args(%b = %first) -> f32 {{
          {doubling("%inner", "%x", doubled)}
          scf.yield %inner : f32
        }}"""
        return function("%x: f32", doubling("%first", "%x", "%a") + outer, "f32")

    assert verdict(program("%a"), program("%b")).outcome == "different"


@pytest.mark.parametrize(("old", "new"), [("%v, %c2", "%v, %c3"), ("(%v = %n)", "(%v = %c4)")])
def test_an_op_without_a_formula_is_proved_only_unchanged(old, new):
    body = """%r = scf.while (%v = %n) : (index) -> index {
        %more = arith.cmpi ugt, %v, %c1 : index
        scf.condition(%more) %v : index
      } do {
      ^bb0(%v: index):
        %half = arith.divui %v, %c2 : index
        scf.yield %half : index
      }"""
    assert outcome(function("%n: index", body, "index"), old, new) != "proved"


GLOBAL = """util.global private mutable @g = 1.0 : f32
    util.func private @set(%x: f32) {
      STORE
      util.return
    }""" + function("", "%r = util.global.load @g : f32", "f32")


@pytest.mark.parametrize(
    ("store", "is_constant"),
    [
        ("", True),
        ("util.global.store %x, @g : f32", False),
        ("%p = util.global.address @g : !util.ptr<f32>", False),
    ],
)
def test_a_global_that_any_function_may_change_holds_anything(store, is_constant):
    text = replaced(GLOBAL, "STORE", store)
    assert (outcome(text, "util.global.load @g", "arith.constant 1.0") == "proved") == is_constant


def test_a_dense_constant_may_be_rearranged():
    def program(rows, order):
        body = f"""%w = arith.constant dense<{rows}> : tensor<2x2xf32>
          %t = linalg.transpose ins(%w : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) permutation = {order}
          %r = linalg.matmul ins(%x, %t : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>)
            -> tensor<2x2xf32>"""
        return function("%x: tensor<2x2xf32>", body, "tensor<2x2xf32>")

    before = program([[1.0, 2.0], [3.0, 4.0]], [1, 0])
    assert verdict(before, program([[1.0, 3.0], [2.0, 4.0]], [0, 1])).outcome == "proved"
    assert verdict(before, program([[1.0, 2.0], [3.0, 4.0]], [0, 1])).outcome == "different"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('%r = "my.op"(%x) : (tensor<4xf32>) -> tensor<4xf32>', "unsupported op my.op"),
        ("%r = arith.constant dense_resource<__elided__> : tensor<4xf32>", "an elided constant"),
        ("%r = func.call @main(%x) : (tensor<4xf32>) -> tensor<4xf32>", "recursive"),
        ('%no = arith.constant false\ncf.assert %no, "no"\n%r = math.exp %x : tensor<4xf32>', "accepts no"),
    ],
)
def test_undecided_says_why(body, reason):
    found = verdict(function("%x: tensor<4xf32>", body, "tensor<4xf32>"))
    assert found.outcome == "undecided"
    assert reason in found.detail


def test_an_output_that_is_only_overwritten_needs_a_step():
    body = "^bb0(%p: f32, %q: f32): linalg.yield %s : f32"
    steps = generic("i: i | ", "%y : tensor<?xf32>", "%init : tensor<f32>", body)
    parameters = "%y: tensor<?xf32>, %init: tensor<f32>, %s: f32"
    texts = [
        function(parameters, each, "tensor<f32>") for each in (steps, "%r = tensor.splat %s : tensor<f32>")
    ]
    assert verdict(*texts).outcome == "different"
    assert verdict(*(text.replace("?", "3") for text in texts)).outcome == "proved"


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("mulf %x, %one", "proved"),
        ("mulf %one, %x", "proved"),
        ("divf %x, %one", "proved"),
        ("divf %one, %x", "different"),
    ],
)
def test_a_factor_of_one_may_go(step, expected):
    text = function("%x: f32", f"%one = arith.constant 1.0 : f32\n%r = arith.{step} : f32", "f32")
    assert outcome(text, "return %r", "return %x") == expected


@pytest.mark.parametrize("type_", ["memref<4xf32>", "tensor<*xf32>"])
def test_an_argument_of_an_unsupported_type_is_named(type_):
    found = verdict(function(f"%x: {type_}", f"%r = {type_[:6]}.rank %x : {type_}", "index"))
    assert (found.outcome, found.detail) == ("undecided", f"unsupported type {type_} in {type_[:6]}.rank")


def test_a_long_chain_is_proved():
    steps = [f"%x{n + 1} = math.exp %x{n} : tensor<6xf32>" for n in range(2000)]
    expand = (
        "%r = tensor.expand_shape %x2000 [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>"
    )
    assert (
        verdict(function("%x0: tensor<6xf32>", "\n".join([*steps, expand]), "tensor<2x3xf32>")).outcome
        == "proved"
    )


def with_attribute(name, attribute, change):
    """The module as it is, and with an invalid attribute. IREE's verifier may accept that, or crash on it."""
    valid, invalid = (parse((PAIRS / name).read_text()) for _ in range(2))
    (op,) = (op for op in nested_ops(invalid.operation) if attribute in op.attributes)
    op.attributes[attribute] = ir.Attribute.parse(change(str(op.attributes[attribute])), invalid.context)
    return valid, invalid


def test_an_attention_must_write_inside_its_result():
    valid, invalid = with_attribute(
        "attention_one_column.mlir", "indexing_maps", lambda maps: replaced(maps, "(d0, d3)>]", "(d0, 1)>]")
    )
    (found,) = Prover(valid).compare(invalid)
    assert (found.outcome, "out of bounds" in found.detail) == ("different", True)


def test_a_scan_along_a_missing_dim_fails_and_is_not_described():
    valid, invalid = with_attribute("scan.mlir", "dimension", lambda _: "1 : i64")
    (found,) = Prover(valid).compare(invalid)
    assert (found.outcome, "has no dim 1" in found.detail) == ("different", True)
    assert Optimize().run(invalid) == 0


@pytest.mark.parametrize("name", ["divsi", "remui"])
def test_a_divisor_may_gain_a_guard_against_zero_but_not_lose_it(name):
    def divided(least):
        steps = f"%least = arith.constant {least} : i32\n %d = arith.maxui %b, %least : i32"
        division = f"%z = arith.{name} %a, {'%d' if least else '%b'} : i32"
        body = f"^bb0(%a: i32, %b: i32, %o: i32): {steps}\n {division}\n linalg.yield %z : i32"
        loops = generic("i: i | i | i", "%x, %y : !t, !t", "%x : !t", body)
        return function("%x: !t, %y: !t", loops, "!t").replace("!t", "tensor<?xi32>")

    assert verdict(divided(0), divided(1)).outcome == "proved"
    assert verdict(divided(1), divided(0)).outcome != "proved"
    assert verdict(divided(0), divided(2)).outcome != "proved"
