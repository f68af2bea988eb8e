"""For each remark that `--explain` can make on a schedule, a group that gets it on every kind of CPU."""

from programs.values import Dim

from groups import attention, ordered, rows
from groups.contractions import multiply
from groups.views import stored


def matmul(builder, height, depth, width, weight="argument", is_transposed=False, element="f32"):
    """A size that is a tuple is dynamic."""
    builder.dynamic_percent = 100
    m, k, n = (builder.free(*x) if isinstance(x, tuple) else Dim(x) for x in (height, depth, width))
    left = builder.argument([m, k], element)
    right = stored(builder, weight, [n, k] if is_transposed else [k, n], element)
    dims = [left.dims[0], right.dims[not is_transposed]]
    return multiply(builder, [(left, [0, 2]), (right, [1, 2] if is_transposed else [2, 1])], dims, [2])


def _products_of_arguments(builder):
    """CPUs differ in which of these they copy."""
    matmul(builder, 600, 70, 83, is_transposed=True)
    matmul(builder, 150, (300, 45), 37, is_transposed=True)
    matmul(builder, 150, 70, 83)


def _causal_attention(builder):
    builder.dynamic_percent = 100
    dims = [Dim(1), Dim(1), builder.free(70, 110), Dim(8), builder.free(130, 200), Dim(8)]
    attention.attention_op(builder, dims, is_causal=True)


def _matrix(builder):
    return builder.argument([Dim(37), Dim(67)], "f32")


SCHEDULES = {
    "a packed weight": lambda builder: matmul(builder, (25, 9), 19, 37, "resource"),
    "panels copied to scratch memory": _products_of_arguments,
    "sums in parts": lambda builder: matmul(builder, 26, 9001, 67, "parameter"),
    "dot products along the lanes": lambda builder: matmul(builder, 1, (259, 64), 21, is_transposed=True),
    "masked ones are skipped": _causal_attention,
    "elements tested at a time": lambda builder: ordered.top_k(builder, [Dim(3), Dim(67)]),
    "running sum": lambda builder: ordered.running_sum(builder, _matrix(builder)),
    "lanes along each row": lambda builder: rows.softmax_op(builder, _matrix(builder), 1),
    "lanes across the rows": lambda builder: rows.softmax_op(builder, _matrix(builder), 0),
}
