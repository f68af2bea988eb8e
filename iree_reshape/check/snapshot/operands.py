"""Which operand of an op is which. The evaluator and the prover share this, but not what the op computes."""

from collections.abc import Sequence
from typing import Any

from iree_reshape.check.snapshot.elements import fill_in
from iree_reshape.check.snapshot.program import Op

# Ops that return their first operand, and whose other operands start with its dynamic dims.
SHAPE_CARRIERS = (
    "flow.tensor.tie_shape",
    "flow.tensor.clone",
    "flow.tensor.transfer",
    "flow.tensor.barrier",
    "iree_tensor_ext.compute_barrier",
    "iree_tensor_ext.compute_barrier.start",
    "iree_tensor_ext.compute_barrier.end",
)
# Ops that return their first operands as they are.
IDENTITIES = (
    "tensor.cast",
    "util.optimization_barrier",
    "hal.tensor.barrier",
    "hal.tensor.transients",
    "iree_encoding.set_encoding",
    "iree_encoding.unset_encoding",
    "flow.tensor.encode",
    "flow.dispatch.tie_shape",
    "iree_tensor_ext.dispatch.workload.ordinal",
)
RESHAPES = ("flow.tensor.reshape", "flow.tensor.bitcast", "iree_tensor_ext.bitcast")
HANDLES = ("util.null", "hal.devices.get", "hal.fence.create", "hal.fence.join")
NO_VALUE = ("hal.fence.signal", "flow.tensor.trace", "util.status.check_ok")


def slice_parameters(op: Op, operands: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The offsets, sizes and strides."""
    names = ("static_offsets", "static_sizes", "static_strides")
    dynamic = op.segments(operands)[-3:]
    return [fill_in(op.attributes[name], given) for name, given in zip(names, dynamic, strict=True)]


def kept_dims(static_sizes: Sequence[int | None], reduced: Sequence[int | None]) -> list[int]:
    """The dims of a slice that its rank-reduced type keeps."""
    kept: list[int] = []
    for dim, size in enumerate(static_sizes):
        if len(kept) < len(reduced) and (size != 1 or reduced[len(kept)] == 1):
            kept.append(dim)
    return kept


def padding(op: Op, operands: Sequence[Any]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    _, low, high = op.segments(operands)
    return fill_in(op.attributes["static_low"], low), fill_in(op.attributes["static_high"], high)


def tile_sizes(op: Op, operands: Sequence[Any]) -> tuple[Any, ...]:
    """The inner_tiles of a pack or an unpack. The dynamic ones are its last operands."""
    static = op.attributes["static_inner_tiles"]
    return fill_in(static, operands[len(operands) - static.count(None) :])
