"""What the IR asserts is an error when it does not hold."""

import numpy as np
import pytest
from snippets import floats, function, generic, run

from iree_reshape.check import Violation

T = "tensor<?xf32>"
COPY = "^bb0(%x: f32, %old: f32): linalg.yield %x : f32"
SCATTER = f"""%fixed = arith.constant dense<INDICES> : tensor<2xi32>
    %i = tensor.cast %fixed : tensor<2xi32> to tensor<?xi32>
    %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
        ins(%UPDATES, %i : {T}, tensor<?xi32>) outs(%three : {T}) {{
    ^bb0(%x: f32, %old: f32):
      iree_linalg_ext.yield %x : f32
    }} -> {T}"""


def scatter(updates, indices):
    return SCATTER.replace("UPDATES", updates).replace("INDICES", indices)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            f"%e = tensor.expand_shape %three [[0, 1]] output_shape [%c2, 2] : {T} into tensor<?x2xf32>",
            "tensor.expand_shape: output_shape 2x2 does not multiply out to 3",
        ),
        (
            f"""%s = tensor.from_elements %c4 : tensor<1xindex>
                %r = tensor.reshape %three(%s) : ({T}, tensor<1xindex>) -> {T}""",
            "shape 4 does not multiply out to 3",
        ),
        (generic("i: i | i", f"%two : {T}", f"%three : {T}", COPY), "d0 has size 2, but 3 in operand 1"),
        (generic("i: i * 2 | i", f"%three : {T}", f"%three : {T}", COPY), "index 4 is out of bounds"),
        (f"%r = arith.addf %two, %three : {T}", "shapes differ: 2 and 3"),
        (f"%x = tensor.extract %three[%c3] : {T}", "index 3 is out of bounds for size 3"),
        (f"%r = tensor.extract_slice %three[%c1] [%c2] [2] : {T} to {T}", "out of bounds for dim 0 of 3"),
        (f"%r = tensor.insert_slice %two into %three[0] [%c1] [1] : {T} into {T}", "but the slice is 1"),
        (f"%x = tensor.cast %three : {T} to tensor<2xf32>", "is 3, not a tensor<2xf32>"),
        (f"%r = flow.tensor.tie_shape %three : {T}{{%c2}}", "the dims say 2, but the tensor is 3"),
        (f"%r = flow.tensor.reshape %three : {T}{{%c3}} -> {T}{{%c4}}", "3 does not fill"),
        (f"%n = arith.subi %c0, %c1 : index %r = tensor.empty(%n) : {T}", "negative size"),
        ("%x = arith.divui %c1, %c0 : index", "division by zero"),
        ('%no = arith.constant false cf.assert %no, "too long"', "cf.assert: too long"),
        ("%x = util.assume.int %c3<umin = 1, umax = 2> : index", "3 breaks the assumption"),
        ("%x = util.assume.int %c3<udiv = 2> : index", "3 breaks the assumption"),
        (scatter("two", "[1, 1]"), "declared unique, but repeat"),
        (scatter("two", "[1, 3]"), r"index \[3\] is out of bounds"),
        (scatter("three", "[0, 1]"), "the batch is 3, but 2 indexes it"),
    ],
)
def test_violation(body, message):
    text = f"""func.func @main(%two: {T}, %three: {T}, %c0: index, %c1: index, %c2: index, %c3: index,
                               %c4: index) {{ {body} \n return }}"""
    with pytest.raises(Violation, match=message):
        run(text, floats(2), floats(3), *range(5))


def test_concat_needs_the_other_dims_to_agree():
    type_ = "tensor<?x?xi8>"
    text = function(
        f"%a: {type_}, %b: {type_}",
        f"%r = tensor.concat dim(0) %a, %b : ({type_}, {type_}) -> {type_}",
        type_,
    )
    with pytest.raises(Violation, match="2x3, 2x4 don't line up"):
        run(text, np.zeros((2, 3), np.int8), np.zeros((2, 4), np.int8))
