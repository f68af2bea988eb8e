"""The faults of IREE's import of PyTorch."""

import numpy as np

from iree_faults.fault import HALVES, Fault, f32, i64, illegal, u8
from iree_faults.reproducers import (
    f,
    torch_function,
)

FAULTS = [
    Fault(
        "torch-unsigned-bytes",
        "abs takes unsigned bytes for signed ones.",
        ["frontends/pytorch/repairs.py:_widened", "frontends/pytorch/repairs.py:_BYTES"],
        torch_function(lambda _, x: x.abs(), u8(200)),
        "has 56, not 200",
    ),
    Fault(
        "torch-sum-of-halves",
        "sum adds f16 in f16, and so stops growing.",
        ["frontends/pytorch/repairs.py:_widened", "frontends/pytorch/repairs.py:_ACCUMULATE"],
        torch_function(lambda _, x: x.sum(), HALVES),
        "wrong values",
    ),
    Fault(
        "torch-float-to-byte",
        "A float is converted to an unsigned byte as to a signed one.",
        ["frontends/pytorch/repairs.py:_to_copy"],
        torch_function(lambda torch, x: x.to(torch.uint8), f32(100, 200, 250)),
        "has 127, not 200",
    ),
    Fault(
        "torch-fmod",
        "fmod of integers by a number fails to compile.",
        ["frontends/pytorch/repairs.py:_fmod"],
        torch_function(lambda _, x: x.fmod(3), i64(-7, 8)),
        illegal("torch.constant.int"),
    ),
    Fault(
        "torch-integer-power",
        "A power of integers fails to compile.",
        ["frontends/pytorch/repairs.py:_power_of_integers"],
        torch_function(lambda _, x: x**3, i64(-3, 5)),
        "unimplemented: non-floating point dtype",
    ),
    Fault(
        "torch-pow",
        "pow gives NaN for a negative base.",
        ["frontends/pytorch/repairs.py:_power"],
        torch_function(lambda _, x, y: x**y, f32(-2), f32(3)),
        "has nan, not -8",
    ),
    Fault(
        "torch-clamp-of-nan",
        "clamp drops a NaN.",
        ["frontends/pytorch/repairs.py:_keeping_nan"],
        torch_function(lambda _, x: x.clamp(0, 1), f32(np.nan)),
        "wrong values: .* not nan",
    ),
    Fault(
        "torch-argmax-of-nan",
        "argmax passes over a NaN.",
        ["frontends/pytorch/repairs.py:_finding_nan"],
        torch_function(lambda _, x: x.argmax(), f32(1, np.nan, 2)),
        "wrong values: .* not 1",
    ),
    Fault(
        "torch-eye",
        "The compiler crashes on PyTorch's definition of eye, which counts in bytes.",
        ["frontends/pytorch/repairs.py:_eye"],
        torch_function(lambda torch, x: x + torch._refs.eye(2), f(2, 2)),
        "conversion to byte or char type",
    ),
    Fault(
        "torch-stable-sort",
        "A stable sort fails to compile.",
        ["frontends/pytorch/repairs.py:_stable_sort"],
        torch_function(lambda _, x: x.sort(stable=True)[0], f(4)),
        illegal("aten.sort.stable"),
    ),
    Fault(
        "torch-negative-pad",
        "A pad of negative width fails to compile.",
        ["frontends/pytorch/repairs.py:_pad"],
        torch_function(lambda torch, x: torch.constant_pad_nd(x, [-1, 1]), f(4)),
        "padding must be non-negative|wrong values",
    ),
    Fault(
        "torch-pool-without-batch",
        "A pooling with no batch dim fails to compile.",
        ["frontends/pytorch/repairs.py:_with_batch"],
        torch_function(lambda torch, x: torch.nn.functional.avg_pool2d(x, 2), f(1, 4, 4)),
        illegal("aten.avg_pool2d") + "|pooling_nchw_sum' op expected operand",
    ),
    Fault(
        "torch-adaptive-max-pool",
        "adaptive_max_pool2d takes uneven windows for equal ones.",
        ["frontends/pytorch/graphs.py:_WRONG", "frontends/pytorch/repairs.py:_adaptive_max_pool"],
        torch_function(lambda torch, x: torch.nn.functional.adaptive_max_pool2d(x, 3), f(1, 1, 5, 5)),
        "are cast incompatible",
    ),
    Fault(
        "torch-negative-index-put",
        "index_put does not count a negative index from the end.",
        ["frontends/pytorch/repairs.py:_index_put"],
        torch_function(lambda _, x, i, new: x.index_put([i], new), f(4), i64(-1), f(1)),
        "module crashes|wrong values",
    ),
    Fault(
        "torch-dynamic-indices",
        "Indexing with two tensors of dynamic size fails to compile.",
        ["frontends/pytorch/repairs.py:_index"],
        torch_function(lambda _, x, i, j: x[i, j], f(4, 4), i64(0, 1, 1), i64(0, 1, 2), is_dynamic=True),
        illegal("aten.index.Tensor"),
    ),
    Fault(
        "torch-dynamic-as-strided",
        "as_strided with a dynamic size is not imported.",
        ["frontends/pytorch/repairs.py:_as_strided"],
        torch_function(lambda _, x: x.as_strided((x.size(0), 1), (1, 1)), f(4), is_dynamic=True),
        "`size` must be a static int list|legalize operation 'torch.constant.int'",
    ),
    Fault(
        "torch-core-ops",
        "Some of PyTorch's core ops, such as squeeze.dims, fail to compile.",
        ["frontends/pytorch/decompositions.py:_SPELLED_OUT"],
        torch_function(lambda _, x: x.squeeze((0, 1)), f(1, 2)),
        illegal("aten.squeeze.dims"),
    ),
    Fault(
        "torch-unknown-ops",
        "Ops that torch-mlir does not know, such as entr, fail to compile.",
        ["frontends/pytorch/decompositions.py:decompositions"],
        torch_function(lambda torch, x: torch.special.entr(x), f32(0.5, 2)),
        illegal("aten.special_entr"),
    ),
]
