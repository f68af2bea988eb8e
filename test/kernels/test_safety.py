"""Kernels stay inside their buffers, and the tests would see it if they did not."""

import numpy as np
import pytest
from groups.cases import Case
from groups.schedules import SCHEDULES, matmul
from groups.trials import Trial
from programs.toolchain import BuildError, execute

from iree_reshape.kernels.emitting.memory import Pointer

CHECKED = Trial("AVX2", checks_bounds=True)
RAGGED = Case.build("ragged", lambda builder: matmul(builder, 2, 3, (13,)))


def test_a_read_past_an_argument_is_seen(monkeypatch):
    """The lanes that it adds reach no result, so comparing values would not show it."""
    load = Pointer.load
    monkeypatch.setattr(Pointer, "load", lambda self, lanes=0, mask=None: load(self, lanes))
    with pytest.raises(BuildError, match="module crashes"):
        CHECKED.check([RAGGED])


def test_a_masked_write_past_a_result_is_seen(monkeypatch):
    store = Pointer.store
    monkeypatch.setattr(
        Pointer, "store", lambda self, value, mask=None: store(self + bool(mask), value, mask)
    )
    with pytest.raises(BuildError, match="module crashes"):
        CHECKED.check([RAGGED])


def test_a_write_past_scratch_memory_is_seen(monkeypatch):
    to_stack = Pointer.to_stack
    monkeypatch.setattr(
        Pointer, "to_stack", lambda code, type_, count, *rest: to_stack(code, type_, count - 1, *rest)
    )
    with pytest.raises(BuildError, match="module crashes"):
        CHECKED.check([Case.build("staged", SCHEDULES["panels copied to scratch memory"])])


def test_sizes_that_disagree_are_an_error():
    case = Case.build("product", lambda builder: matmul(builder, 4, (20,), 8))
    built = CHECKED.compiled(CHECKED.rewritten(case.text))

    def call(*depths):
        arrays = np.ones((4, depths[0]), np.float32), np.ones((depths[1], 8), np.float32)
        return execute(built, [(case.name, [("f32", x) for x in arrays])])[0][0][0]

    assert (call(20, 20) == 20).all()
    for depths in ((20, 19), (19, 20), (0, 1), (1, 0)):
        with pytest.raises(BuildError, match=r"module fails.*sizes of the operands disagree"):
            call(*depths)


def test_a_slice_whose_length_comes_from_another_operand_is_checked():
    text = """!t = tensor<?xf32>
    func.func @main(%x: !t, %other: !t) -> tensor<f32> {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %length = tensor.dim %other, %c0 : !t
      %even = tensor.extract_slice %x[0] [%length] [2] : !t to !t
      %zero = arith.constant dense<0.0> : tensor<f32>
      %sum = linalg.dot ins(%even, %other : !t, !t) outs(%zero : tensor<f32>) -> tensor<f32>
      return %sum : tensor<f32>
    }"""
    built = CHECKED.compiled(CHECKED.rewritten(text))

    def call(*lengths):
        return execute(built, [("main", [("f32", np.ones(n, np.float32)) for n in lengths])])[0][0][0]

    assert (call(9, 5), call(0, 0)) == (5, 0)
    with pytest.raises(BuildError, match="disagree"):
        call(8, 5)


def test_a_later_kernel_checks_its_sizes_against_the_first_ones():
    """The second argument's own size would do for the second kernel, if the ops were trusted."""
    text = """!t = tensor<?x8xf32>
    func.func @main(%x: !t, %init: !t, %w: tensor<8x8xf32>) -> !t {
      %first = linalg.matmul ins(%x, %w : !t, tensor<8x8xf32>) outs(%x : !t) -> !t
      %c0 = arith.constant 0 : index
      %rows = tensor.dim %init, %c0 : !t
      %known = util.assume.int %rows<umin = 1> : index
      %second = linalg.matmul ins(%first, %w : !t, tensor<8x8xf32>) outs(%init : !t) -> !t
      return %second : !t
    }"""
    arguments = [("f32", np.ones((rows, 8), np.float32)) for rows in (2, 50, 8)]
    with pytest.raises(BuildError, match="disagree"):
        execute(CHECKED.compiled(CHECKED.rewritten(text)), [("main", arguments)])
