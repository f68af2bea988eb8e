"""Searching for arguments, and reading them from `--input=`."""

import ml_dtypes
import numpy as np
import pytest
from snippets import accepts_every_style, floats, function, judge, parse, replaced

from iree_reshape.check import Checker
from iree_reshape.check.arguments.given import bind_inputs, parameter_types
from iree_reshape.check.arguments.source import STYLES, ArgumentSource
from iree_reshape.check.snapshot.program import read_program
from iree_reshape.support.errors import UsageError

T = "tensor<?xf32>"


def program(parameters, body):
    """It has vectors %r and %b of sizes %m and %n, and returns %r."""
    sizes = f"%m = tensor.dim %r, %c0 : {T} %n = tensor.dim %b, %c0 : {T}"
    return function(f"%r: {T}, %b: {T}{parameters}", f"{sizes} {body}", T)


def expand(source, *sizes):
    type_ = "x".join("?" if isinstance(size, str) else str(size) for size in sizes)
    return f"""%{source}_split = tensor.expand_shape %{source} [{list(range(len(sizes)))}]
        output_shape [{", ".join(map(str, sizes))}] : {T} into tensor<{type_}xf32>"""


def divided(size, by):
    return f"%part = affine.apply affine_map<()[s0] -> (s0 floordiv {by})>()[{size}]"


def draws(text):
    """Three draws, each as the size of every vector and the value of every scalar."""
    snapshot = read_program(parse(text))
    main = snapshot.functions["main"]
    source = ArgumentSource(snapshot, main, parameter_types(snapshot, main), {}, seed=0)
    for round_ in range(3):
        source.resize(source.chooser.ordinary(round_))
        yield tuple(len(value) if value.ndim else int(value) for value in source.draw(STYLES[0]))


@pytest.mark.parametrize(
    ("parameters", "body", "holds"),
    [
        ("", "", lambda m, n: m != n and 2 <= m < 10 and 2 <= n < 10),
        ("", divided("%m", 12) + expand("r", "%part", 12), lambda m, n: m % 12 == 0 and m >= 24),
        ("", divided("%m", 4096) + expand("r", "%part", 4096), lambda m, n: m % 4096 == 0 and m > 4096),
        (", %p: index", expand("r", "%p", 1), lambda m, n, p: m == p > 1),
        (", %p: index, %q: index", expand("r", "%p", "%q"), lambda m, n, p, q: m == p * q and 1 < p != q > 1),
        ("", expand("r", 4, "%n"), lambda m, n: m == 4 * n),
        (
            "",
            expand("r", 4, "%n") + divided("%n", 7) + expand("b", "%part", 7),
            lambda m, n: m == 4 * n and n % 7 == 0,
        ),
        (
            ", %p: index",
            "%q = arith.divui %m, %p : index" + expand("r", "%p", "%q"),
            lambda m, n, p: m % p == 0 and 1 < p < m,
        ),
        (
            "",
            f"%x = tensor.concat dim(0) %r, %b : ({T}, {T}) -> tensor<100xf32>",
            lambda m, n: m + n == 100,
        ),
        (
            ", %p: index",
            f"%x = tensor.extract_slice %r[%p] [40] [2] : {T} to tensor<40xf32>",
            lambda m, n, p: p + 78 < m,
        ),
        (
            "",
            "%x = util.assume.int %m<umin = 3000, umax = 4000, udiv = 16> : index",
            lambda m, n: 3000 <= m <= 4000 and m % 16 == 0,
        ),
    ],
)
def test_sizes_meet_the_programs_demands(parameters, body, holds):
    text = program(parameters, body)
    found = list(draws(text))
    assert all(holds(*sizes) for sizes in found), found
    assert len(set(found)) > 1
    assert accepts_every_style(text)


def test_an_argument_may_be_a_shape():
    body = f"%x = tensor.reshape %r(%s) : ({T}, tensor<3xi64>) -> tensor<?x5x?xf32>"
    assert accepts_every_style(program(", %s: tensor<3xi64>", body))


def test_a_demand_hoisted_out_of_its_branch_shows():
    demand = divided("%m", 11) + expand("r", "%part", 11)
    guarded = program(", %flag: i1", f"scf.if %flag {{ {demand} }}")
    assert judge(guarded).outcome == "equal"
    assert judge(guarded, program(", %flag: i1", demand)).outcome == "different"
    assert judge(guarded, replaced(guarded, "floordiv 11", "floordiv 5")).outcome == "different"


@pytest.mark.parametrize("unique", ["true", "false"])
def test_scatter_indices_fill_the_whole_destination(unique):
    body = f"""%i = tensor.expand_shape %flat [[0, 1]] output_shape [6, 2] : tensor<12xi8> into tensor<6x2xi8>
        %r = iree_linalg_ext.scatter dimension_map = [1, 0] unique_indices({unique})
            ins(%u, %i : tensor<6xf32>, tensor<6x2xi8>) outs(%o : tensor<2x3xf32>) {{
        ^bb0(%x: f32, %old: f32):
          iree_linalg_ext.yield %x : f32
        }} -> tensor<2x3xf32>"""
    text = function("%u: tensor<6xf32>, %flat: tensor<12xi8>, %o: tensor<2x3xf32>", body, "tensor<2x3xf32>")
    assert accepts_every_style(text)
    if unique == "false":
        assert "repeat" in judge(text, replaced(text, "(false)", "(true)")).detail


def test_divisors_are_not_zero():
    type_ = "tensor<4000xi8>"
    assert judge(function(f"%a: {type_}", f"%r = arith.divsi %a, %a : {type_}", type_)).outcome == "equal"


def bind(types, *inputs):
    parameters = ", ".join(f"%a{number}: {type_}" for number, type_ in enumerate(types))
    snapshot = read_program(parse(f"func.func @main({parameters}) {{ return }}"))
    return list(bind_inputs("main", parameter_types(snapshot, snapshot.functions["main"]), inputs).values())


@pytest.mark.parametrize(
    ("type_", "text", "expected"),
    [
        ("index", "5", 5),
        ("i32", "i32=-5", -5),
        ("f32", "2.5", 2.5),
        ("i1", "true", True),
        ("tensor<f32>", "f32=3", 3),
        ("tensor<?x2xi32>", "2x2xi32=1 2 3 4", [[1, 2], [3, 4]]),
        ("tensor<2x2xf16>", "2x2xf16=[1,2][3,4]", [[1, 2], [3, 4]]),
        ("tensor<3xi8>", "3xui8=255", [-1, -1, -1]),
    ],
)
def test_literal_input(type_, text, expected):
    assert bind([type_], text)[0].values.tolist() == expected


def test_files_are_read_as_iree_run_module_reads_them(tmp_path):
    path, raw, first, second = tmp_path / "two.npy", tmp_path / "raw.bin", floats(2), floats(3)
    with path.open("wb") as file:
        np.save(file, first)
        np.save(file, second)
    second.tofile(raw)
    for inputs in ([f"@{path}", f"+{path}"], [f"*{path}"], [f"@{path}", f"3xf32=@{raw}"]):
        assert [given.values.tolist() for given in bind([T, T], *inputs)] == [first.tolist(), second.tolist()]


def test_bf16_survives_npy(tmp_path):
    np.save(tmp_path / "a.npy", np.array([1.5, 2], ml_dtypes.bfloat16))
    assert bind(["tensor<2xbf16>"], f"@{tmp_path}/a.npy")[0].values.tolist() == [1.5, 2]


def test_a_shape_without_values_is_filled_at_random():
    text = program("", "")
    verdict = judge(text, replaced(text, "return %r", "return %b"), inputs=["7xf32", "7xf32"])
    assert "7 of 7 elements differ" in verdict.detail


def test_arguments_that_the_original_refuses_leave_it_undecided():
    verdict = judge(program("", expand("r", 4, "%n")), inputs=["7xf32=1", "2xf32=1"])
    assert verdict.outcome == "undecided"
    assert "4x2 does not multiply out to 7" in verdict.detail


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["2xf32"], "takes 2 argument"),
        (["3xf32", "1"], "argument 0 of @main, a tensor<2xf32>: it is 3"),
        (["2xi32", "1"], "its elements are i32"),
        (["2xf32=1 2 3", "1"], "3 values for 2"),
        (["2xf32=a b", "1"], "expected f32 values"),
        (["2xf32", "1.5"], "expected i8 values"),
        (["2xf32", "300"], "don't fit in i8"),
        (["2xf32", "9" * 30], "does not fit argument 1"),
        (["?xf32=1", "1"], "write it like"),
        (["", "1"], "0 values"),
        (["@DIR/missing.npy", "1"], "No such file"),
        (["@DIR/text.npy", "1"], "not a .npy file"),
        (["@DIR/doubles.npy", "1"], "its elements are float64"),
        (["@DIR/doubles.npy", "+DIR/doubles.npy"], "no more arrays"),
        (["2xf32=@DIR/text.npy", "1"], "the file has 11 bytes"),
    ],
)
def test_bad_input(inputs, message, tmp_path):
    (tmp_path / "text.npy").write_text("hello world")
    np.save(tmp_path / "doubles.npy", np.zeros(2))
    module = parse("func.func @main(%a: tensor<2xf32>, %n: i8) { return }")
    with pytest.raises(UsageError, match=message):
        Checker(module, inputs=[text.replace("DIR", str(tmp_path)) for text in inputs])


def test_unknown_function():
    with pytest.raises(UsageError, match=r"no function @mian .* has @main"):
        Checker(parse(program("", "")), function="mian")
