"""For each remark that `--explain` can make on a schedule, a group that gets it on every kind of CPU."""

from programs.values import Dim

from groups import attention, rows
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


def _causal_attention(builder):
    builder.dynamic_percent = 100
    dims = [Dim(1), Dim(1), builder.free(70, 110), Dim(8), builder.free(130, 200), Dim(8)]
    attention.attention_op(builder, dims, is_causal=True)


def _softmax(builder, position):
    rows.softmax_op(builder, builder.argument([Dim(37), Dim(67)], "f32"), position)


SCHEDULES = {
    "a packed weight": lambda builder: matmul(builder, (25, 9), 19, 37, "constant"),
    "panels copied to scratch memory": lambda builder: matmul(
        builder, 150, (300, 45), 37, is_transposed=True
    ),
    "sums in parts": lambda builder: matmul(builder, 26, 9001, 67, "parameter"),
    "dot products along the lanes": lambda builder: matmul(builder, 1, (259, 64), 21, is_transposed=True),
    "masked ones are skipped": _causal_attention,
    "lanes along each row": lambda builder: _softmax(builder, 1),
    "lanes across the rows": lambda builder: _softmax(builder, 0),
}
