"""Which of PyTorch's ops reach IREE. The others are spelled out in simpler ones."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table, get_decompositions
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq

from iree_reshape.mlir.bindings import ir

aten = torch.ops.aten
_HALVES = (torch.float16, torch.bfloat16)

# Core ops that IREE's release of torch-mlir fails on, or gets wrong, in some of their forms.
_SPELLED_OUT = [
    aten._native_batch_norm_legit_no_training, aten._native_batch_norm_legit.no_stats, aten.native_group_norm,
    aten.native_layer_norm, aten._adaptive_avg_pool2d, aten.grid_sampler_2d, aten.squeeze.dims,
]  # fmt: skip


@cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    """To PyTorch's core ops, and from those that IREE does not know to their definitions."""
    context = torch_context()
    unknown = {
        op: rule
        for op, rule in decomposition_table.items()
        if isinstance(op, torch._ops.OpOverload) and op.namespace == "aten" and not is_known(op, context)
    }
    ours = {
        aten.scaled_dot_product_attention.default: _attention,
        aten.index.Tensor: _index,
        aten.as_strided.default: _as_strided,
    }
    return (
        unknown
        | torch.export.default_decompositions().materialize()
        | get_decompositions(_SPELLED_OUT)
        | ours
    )


def torch_context() -> Any:
    context: Any = ir.Context()
    context.dialects["torch"]  # Loads it.
    return context


def is_known(op: Any, context: Any) -> bool:
    return context.is_registered_operation(f"torch.{op}".removesuffix(".default"))


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """A plain matmul, softmax and matmul. PyTorch's own definition looks for masked rows in every score."""
    dtype = query.dtype
    if dtype in _HALVES:
        query, key, value = query.float(), key.float(), value.float()
    if enable_gqa:
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    scores = query @ key.transpose(-2, -1) * (query.size(-1) ** -0.5 if scale is None else scale)
    if is_causal:
        scores = torch.where(
            torch.arange(query.size(-2))[:, None] >= torch.arange(key.size(-2)), scores, -math.inf
        )
    if attn_mask is None:
        return (torch.dropout(scores.softmax(-1), dropout_p, dropout_p > 0) @ value).to(dtype)
    is_boolean = attn_mask.dtype == torch.bool
    scores = torch.where(attn_mask, scores, -math.inf) if is_boolean else scores + attn_mask
    attends = (attn_mask if is_boolean else attn_mask != -math.inf).any(-1, keepdim=True)
    weights = torch.dropout(scores.softmax(-1), dropout_p, dropout_p > 0)
    return torch.where(attends, weights @ value, 0).to(dtype)


def _index(x: Tensor, indices: Sequence[Tensor | None]) -> Any:
    """Several indices become one, since IREE can't broadcast two of dynamic size against each other."""
    given = {dim: index for dim, index in enumerate(indices) if index is not None}
    dynamic = [index for index in given.values() if not all(isinstance(size, int) for size in index.shape)]
    if len(dynamic) < 2 or any(index.dtype in (torch.bool, torch.uint8) for index in given.values()):
        return NotImplemented
    offset: Any = 0
    for dim, index in given.items():
        offset = offset * x.size(dim) + torch.where(index < 0, index + x.size(dim), index).long()
    dims = list(given)
    first = dims[0] if dims[-1] - dims[0] < len(dims) else 0  # Where PyTorch puts the indices' dims.
    merged = x.movedim(dims, list(range(first, first + len(dims)))).flatten(first, first + len(dims) - 1)
    return aten.index(merged, [*[None] * first, offset])


def _as_strided(x: Tensor, sizes: Sequence[int], strides: Sequence[int], offset: int | None = None) -> Any:
    """PyTorch uses it to add unit dims, or set their strides. IREE needs static sizes for it."""
    old, new = (
        [(size, stride) for size, stride in zip(*each, strict=True) if not statically_known_true(size == 1)]
        for each in ((x.shape, x.stride()), (sizes, strides))
    )
    start = x.storage_offset()
    is_same = statically_known_true(sym_eq([start, *old], [start if offset is None else offset, *new]))
    return x.reshape(sizes) if is_same else NotImplemented
