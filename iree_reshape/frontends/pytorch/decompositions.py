"""Which of PyTorch's ops reach IREE. The others are spelled out in simpler ones."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table, get_decompositions

from iree_reshape.frontends.pytorch.repairs import HALVES, repairs
from iree_reshape.mlir.bindings import ir

aten = torch.ops.aten

# Core ops that IREE's release of torch-mlir fails on, or gets wrong, in some of their forms.
_SPELLED_OUT = [
    aten._native_batch_norm_legit_no_training, aten._native_batch_norm_legit.no_stats, aten.native_group_norm,
    aten.native_layer_norm, aten._adaptive_avg_pool2d, aten.grid_sampler_2d, aten.squeeze.dims,
    aten.upsample_bilinear2d,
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
    table = unknown | torch.export.default_decompositions().materialize() | get_decompositions(_SPELLED_OUT)
    table[aten.scaled_dot_product_attention.default] = _attention
    return table | repairs(table)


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
    if dtype in HALVES:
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
