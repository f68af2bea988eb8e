"""`infer_contraction` beside MLIR's own inference."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from iree.compiler.dialects import linalg

from iree_reshape import infer_contraction
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.infer_contraction_dims import InferContractionDims

# One letter for each loop. Capitals are the outer loops of mmt4d.
SIZES = {"b": 2, "m": 3, "n": 4, "k": 5, "M": 6, "N": 7, "K": 8, "d": "?"}
PRODUCTS = {
    "matmul": ("mk", "kn", "mn"),
    "batch_matmul": ("bmk", "bkn", "bmn"),
    "mmt4d": ("MKmk", "NKnk", "MNmn"),
}


@pytest.fixture(autouse=True, scope="module")
def context():
    with ir.Context():
        yield


def product(loops, operands, reductions):
    """A module whose first function starts with a multiply-accumulate generic."""
    types = ["tensor<" + "".join(f"{SIZES[loop]}x" for loop in dims) + "f32>" for dims in operands]
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(dims)})>" for dims in operands)
    kinds = ", ".join('"reduction"' if loop in reductions else '"parallel"' for loop in loops)
    return ir.Module.parse(f"""
        func.func @main(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) {{
          %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
              ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]}) {{
          ^bb0(%x: f32, %y: f32, %acc: f32):
            %p = arith.mulf %x, %y : f32
            %s = arith.addf %acc, %p : f32
            linalg.yield %s : f32
          }} -> {types[2]}
          return
        }}""")


def first_op(module):
    return module.body.operations[0].regions[0].blocks[0].operations[0]


def roles(found):
    return [list(loops) for loops in (found.batch, found.m, found.n, found.k)]


@pytest.mark.parametrize("operands", PRODUCTS.values(), ids=PRODUCTS)
def test_every_loop_order_agrees_with_mlir_and_tiles_the_same_dims(operands):
    tiles = {"b": 2, "m": 32, "n": 16, "k": 8}
    for loops in permutations(sorted(set("".join(operands)))):
        module = product(loops, operands, reductions="kK")
        found = infer_contraction(first_op(module))
        assert roles(found) == roles(linalg.infer_contraction_dimensions(first_op(module)))
        assert found.other == ()
        assert found.sizes == tuple(SIZES[loop] for loop in loops)
        assert found.tile_sizes(batch=2, m=32, n=16, k=8) == tuple(tiles.get(loop, 0) for loop in loops)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_generated_maps_agree_with_mlir(data):
    some_loops = st.lists(st.sampled_from(sorted(SIZES)), unique=True, max_size=6)
    operands = [data.draw(some_loops) for _ in range(3)]
    loops = data.draw(st.permutations(sorted(set().union(*operands))))
    reductions = [loop for loop in loops if loop not in operands[2] and data.draw(st.integers(0, 5)) < 5]
    module = product(loops, operands, reductions)
    found = infer_contraction(first_op(module))
    assert roles(found) == roles(linalg.infer_contraction_dimensions(first_op(module)))
    assert sorted(found.batch + found.m + found.n + found.k + found.other) == list(range(len(loops)))


def test_tiles_ignore_the_loop_order_where_the_inputs_disagree_on_the_layout():
    for loops in permutations("mnkK"):
        module = product(loops, ("mKk", "nkK", "mn"), reductions="kK")
        assert infer_contraction(first_op(module)).tile_sizes(k=8).index(8) == loops.index("k")


def test_totals_multiply_the_loops_of_a_role():
    module = product("MNKmnk", PRODUCTS["mmt4d"], reductions="kK")
    found = infer_contraction(first_op(module).operation)
    assert (found.total_batch, found.total_m, found.total_n, found.total_k) == (1, 6 * 3, 7 * 4, 8 * 5)


def test_a_dynamic_loop_makes_only_its_own_total_unknown():
    module = product("dmk", ("dmk", "k", "dm"), reductions="k")
    found = infer_contraction(first_op(module))
    assert found.sizes == (None, 3, 5)
    assert (found.total_m, found.total_n, found.total_k) == (None, 1, 5)


def test_other_ops_are_no_contractions():
    module = product("mnk", PRODUCTS["matmul"], reductions="k")
    assert infer_contraction(module.operation) is None
    assert [infer_contraction(op) for op in first_op(module).regions[0].blocks[0]] == [None] * 3


def test_the_pass_counts_only_the_ops_that_it_changed():
    module = product("mnk", PRODUCTS["matmul"], reductions="k")
    passes = [InferContractionDims(), InferContractionDims(), InferContractionDims(tile_m=4)]
    assert [each.run(module) for each in passes] == [1, 0, 1]
