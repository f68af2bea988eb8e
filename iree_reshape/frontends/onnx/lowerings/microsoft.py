"""onnxruntime's own ops, which its quantizers, optimizers and exporters of language models write."""

from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.graph import (
    Unsupported,
    Value,
    add_node,
    arange,
    constant,
    lowers,
    op,
    typed_as,
)
from iree_reshape.frontends.onnx.lowerings.element_types import unpack_bits, widen, widened
from iree_reshape.frontends.onnx.lowerings.quantized import requantize
from iree_reshape.frontends.onnx.lowerings.shapes import move_axis
from iree_reshape.frontends.onnx.upgrading import lower_at_opset


def _plus(x: Value, bias: Value | None) -> Value:
    return x + bias if bias else x


@lowers("com.microsoft.Gelu com.microsoft.BiasGelu com.microsoft.FastGelu")
def gelu(op_type: str, x: Value, bias: Value | None = None) -> Value:
    return op.Gelu(_plus(x, bias), approximate="tanh" if op_type.endswith("FastGelu") else "none")


@lowers("com.microsoft.QuickGelu")
def quick_gelu(x: Value, *, alpha: float = 1.702) -> Value:
    return x * op.Sigmoid(x * alpha)


@lowers("com.microsoft.FusedMatMul")
def fused_matmul(
    a: Value,
    b: Value,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Value:
    a, b = move_axis(a, 0, -2) if transBatchA else a, move_axis(b, 0, -2) if transBatchB else b
    return op.Gemm(a, b, alpha=alpha, transA=transA and a.rank > 1, transB=transB and b.rank > 1)


@lowers("com.microsoft.SkipLayerNormalization")
def skip_layer_normalization(
    x: Value,
    skip: Value,
    scale: Value,
    shift: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-12,
) -> tuple[Value, ...]:
    total = _plus(x + skip, bias)
    return *op.LayerNormalization(total, scale, shift, epsilon=epsilon), total


@lowers("com.microsoft.SkipSimplifiedLayerNormalization")
def skip_simplified_layer_normalization(
    x: Value, skip: Value, scale: Value, bias: Value | None = None, *, epsilon: float = 1e-12
) -> tuple[Value, ...]:
    total = _plus(x + skip, bias)
    y, inverse = op.RMSNormalization(total, scale, epsilon=epsilon)
    return y, inverse * 0, inverse, total


def _split_heads(x: Value, heads: Value | int) -> Value:
    """From batch x time x features, to batch x heads x time x size."""
    return move_axis(x.reshape(*x.dims(0, 2), heads, x.size(2) / heads), 2, 1)


def _merge_heads(x: Value) -> Value:
    return move_axis(x, 1, 2).reshape(x.size(0), x.size(2), x.size(1) * x.size(3))


def _rotate(x: Value, positions: Value, cosines: Value, sines: Value, interleaved: int) -> Value:
    """The first features of each head, in pairs."""
    half = cosines.static_size(1)
    cosine, sine = (op.Unsqueeze(table.at(positions), [1]) for table in (cosines, sines))
    pairs = x.slice(3, 0, 2 * half).reshape(*x.dims(0, 3), *((half, 2) if interleaved else (2, half)))
    axis = 4 if interleaved else 3
    a, b = pairs.at(0, axis), pairs.at(1, axis)
    turned = op.Concat(
        *(op.Unsqueeze(y, [axis]) for y in (a * cosine - b * sine, a * sine + b * cosine)), axis=axis
    )
    return op.Concat(turned.reshape(*x.dims(0, 3), 2 * half), x.slice(3, 2 * half, x.size(3)), axis=3)


@lowers("com.microsoft.RotaryEmbedding")
@widened
def rotary_embedding(
    x: Value,
    positions: Value,
    cosines: Value,
    sines: Value,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    is_packed_batching: int = 0,
    scale: float = 1.0,
) -> Value:
    if is_packed_batching or scale != 1:
        raise Unsupported("is_packed_batching and scale are not supported")
    if rotary_embedding_dim:
        cosines, sines = (table.slice(1, 0, rotary_embedding_dim // 2) for table in (cosines, sines))
    heads = x if x.rank == 4 else _split_heads(x, num_heads or x.size(2) / (cosines.size(1) * 2))
    if positions.rank < 2:
        positions = op.Unsqueeze(positions.reshape() + arange(heads.size(2)), [0])
    y = _rotate(heads, positions, cosines, sines, interleaved)
    return y if x.rank == 4 else _merge_heads(y)


def _scores(q: Value, k: Value, scale: float) -> Value:
    return q @ move_axis(k, -1, -2) * (scale or 1 / op.Sqrt(q.size(-1).to(q.dtype)))


@lowers("com.microsoft.MultiHeadAttention")
@widened
def multi_head_attention(
    q: Value,
    k: Value,
    v: Value,
    bias: Value | None = None,
    key_mask: Value | None = None,
    attention_bias: Value | None = None,
    past_k: Value | None = None,
    past_v: Value | None = None,
    *,
    num_heads: int,
    scale: float = 0.0,
    mask_filter_value: float = -10000.0,
    unidirectional: int = 0,
) -> tuple[Value, Value, Value]:
    if key_mask and key_mask.rank != 2:
        raise Unsupported("only a key_padding_mask of rank 2 is supported")
    biases = (
        op.Split(bias, [q.size(2), q.size(2), bias.size(0) - 2 * q.size(2)], num_outputs=3)
        if bias
        else [None] * 3
    )
    q, k, v = (
        x if x.rank == 4 else _split_heads(_plus(x, b), num_heads)
        for x, b in zip((q, k, v), biases, strict=True)
    )
    if past_k and past_v:
        k, v = op.Concat(past_k, k, axis=2), op.Concat(past_v, v, axis=2)
    scores = _plus(_scores(q, k, scale), attention_bias)
    if key_mask:
        scores = scores + op.Unsqueeze((key_mask <= 0).to(q.dtype) * mask_filter_value, [1, 2])
    if unidirectional:
        times = (arange(q.size(2)) + (past_k.size(2) if past_k else 0)).along(0, 2)
        scores = op.Where(arange(k.size(2)) <= times, scores, -np.inf)
    return _merge_heads(op.Softmax(scores) @ v), k, v


@lowers("com.microsoft.GroupQueryAttention")
@widened
def group_query_attention(
    q: Value,
    k: Value | None,
    v: Value | None,
    past_k: Value | None,
    past_v: Value | None,
    last_positions: Value,
    total_length: Value,
    cosines: Value | None = None,
    sines: Value | None = None,
    position_ids: Value | None = None,
    attention_bias: Value | None = None,
    *,
    num_heads: int,
    kv_num_heads: int,
    do_rotary: int = 0,
    local_window_size: int = -1,
    rotary_interleaved: int = 0,
    scale: float = 0.0,
    softcap: float = 0.0,
    smooth_softmax: int = 0,
    qk_output: int = 0,
) -> tuple[Value, Value, Value]:
    """The cache may have room to spare: `last_positions` says where each sequence ends in it."""
    if smooth_softmax > 0 or qk_output:
        raise Unsupported("smooth_softmax and qk_output are not supported")
    if k and v:
        q, k, v = _split_heads(q, num_heads), _split_heads(k, kv_num_heads), _split_heads(v, kv_num_heads)
    else:
        packed = _split_heads(q, num_heads + 2 * kv_num_heads)
        q, k, v = op.Split(packed, [num_heads, kv_num_heads, kv_num_heads], axis=1, num_outputs=3)
    assert k and v
    batch, _, length, size = q.dims()
    # A first prompt starts at 0, even if it is padded.
    starts = op.Max(last_positions.to(np.int64).reshape(batch, 1) + 1 - length, 0)
    times = starts + arange(length)
    if do_rotary and cosines and sines:
        q, k = (_rotate(x, position_ids or times, cosines, sines, rotary_interleaved) for x in (q, k))
    places = arange(op.Max(total_length.to(np.int64).reshape(), (past_k or k).size(2)))

    def cache(past: Value | None, new: Value) -> Value:
        # The past, then the new entries, then zeros.
        parts, offsets = (
            [past or new, new, op.Expand(constant(0, q.dtype), [batch, kv_num_heads, 1, size])],
            places - starts,
        )
        sources = op.Where(offsets < 0, places, parts[0].size(2) + op.Min(offsets, length))
        indices = op.Expand(op.Unsqueeze(sources, [1, 3]), [batch, kv_num_heads, places.size(0), size])
        return op.GatherElements(op.Concat(*parts, axis=2), indices, axis=2)

    k, v = cache(past_k, k), cache(past_v, v)
    groups = q.reshape(batch, kv_num_heads, num_heads // kv_num_heads, length, size)
    scores = _scores(groups, op.Unsqueeze(k, [2]), scale)
    scores = op.Tanh(scores / softcap) * softcap if softcap else scores
    if attention_bias:
        bias = op.Pad(attention_bias, [0, places.size(0) - attention_bias.size(3)], None, [3])
        scores = (scores.reshape(batch, num_heads, length, places.size(0)) + bias).reshape(*scores.dims())
    ages = op.Unsqueeze(times, [1, 2, 4]) - places
    is_seen = (ages >= 0) & (ages < local_window_size) if local_window_size > 0 else ages >= 0
    y = op.Softmax(op.Where(is_seen, scores, -np.inf)) @ op.Unsqueeze(v, [2])
    return _merge_heads(y.reshape(batch, num_heads, length, size)), k, v


@lowers("com.microsoft.MatMulNBits")
@widened
def matmul_n_bits(
    a: Value,
    b: Value,
    scales: Value,
    zeros: Value | None = None,
    group_indices: Value | None = None,
    bias: Value | None = None,
    *,
    K: int,
    N: int,
    block_size: int,
    bits: int = 4,
    accuracy_level: int = 0,
) -> Value:
    """`accuracy_level` only allows less precision."""
    if bits not in (2, 4, 8) or group_indices:
        raise Unsupported("only 2, 4 and 8 bits are supported, and no g_idx")
    blocks = -(-K // block_size)
    b, scales = b.reshape(N, blocks, block_size * bits // 8), scales.reshape(N, blocks)
    if bits == 4 and not (zeros and zeros.is_float):
        inputs = [
            typed_as(a, Value(a.dtype, (*a.shape[:-1], K))),
            b,
            scales,
            *([zeros.reshape(N, -1)] if zeros else []),
        ]
        result = Value(a.dtype, (*a.shape[:-1], N))
        return _plus(
            add_node("MatMulNBits", inputs, [result], K=K, N=N, bits=bits, block_size=block_size)[0], bias
        )
    if zeros and not zeros.is_float:
        zeros = unpack_bits(zeros.reshape(N, -1), bits).slice(1, 0, blocks)
    middle = zeros.to(a.dtype).reshape(N, blocks, 1) if zeros else 2 ** (bits - 1)
    weights = (unpack_bits(b, bits).to(a.dtype) - middle) * op.Unsqueeze(scales, [2])
    return _plus(a @ op.Transpose(weights.reshape(N, -1).slice(1, 0, K)), bias)


@lowers("com.microsoft.GatherBlockQuantized")
def gather_block_quantized(
    data: Value,
    indices: Value,
    scales: Value,
    zeros: Value | None = None,
    *,
    bits: int = 4,
    block_size: int = 128,
    gather_axis: int = 0,
    quantize_axis: int = 1,
) -> Value:
    if (data.axis(gather_axis), data.axis(quantize_axis)) != (0, data.rank - 1):
        raise Unsupported("only gathers along the first axis, of blocks along the last, are supported")
    rows, scales, zeros = data.at(indices), scales.at(indices), zeros and zeros.at(indices)
    if data.dtype == np.uint8:
        rows = unpack_bits(rows, bits)
        zeros = unpack_bits(zeros, bits) if zeros else constant(2 ** (bits - 1), np.uint8)
    return op.DequantizeLinear(rows, scales, zeros, axis=-1, block_size=block_size)


@lowers("com.microsoft.MatMulIntegerToFloat")
def matmul_integer_to_float(
    a: Value,
    b: Value,
    a_scale: Value,
    b_scale: Value,
    a_zero: Value | None = None,
    b_zero: Value | None = None,
    bias: Value | None = None,
) -> Value:
    y = op.MatMulInteger(a, b, a_zero, b_zero).to(np.float32) * (widen(a_scale) * widen(b_scale))
    return _plus(y.to(a_scale.dtype), bias)


@lowers("com.microsoft.DynamicQuantizeMatMul")
def dynamic_quantize_matmul(
    a: Value, b: Value, b_scale: Value, b_zero: Value | None = None, bias: Value | None = None
) -> Value:
    a, a_scale, a_zero = op.DynamicQuantizeLinear(a)
    return matmul_integer_to_float(a, b, a_scale, b_scale, a_zero, b_zero, bias)


@lowers("com.microsoft.QGemm")
def qgemm(
    a: Value,
    a_scale: Value,
    a_zero: Value,
    b: Value,
    b_scale: Value,
    b_zero: Value,
    c: Value | None = None,
    y_scale: Value | None = None,
    y_zero: Value | None = None,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    a, b = op.Transpose(a) if transA else a, op.Transpose(b) if transB else b
    sums, scale = _plus(op.MatMulInteger(a, b, a_zero, b_zero), c), a_scale * b_scale * alpha
    return requantize(sums, scale, y_scale, y_zero) if y_scale else sums.to(np.float32) * scale


@lowers(
    " ".join(
        f"com.microsoft.QLinear{name}"
        for name in (
            "Add",
            "Mul",
            "Concat",
            "LeakyRelu",
            "Sigmoid",
            "Softmax",
            "AveragePool",
            "GlobalAveragePool",
        )
    )
)
def qlinear(op_type: str, *inputs: Any, channels_last: int = 0, opset: int = 13, **attributes: Any) -> Value:
    """The float op, between dequantized inputs and a quantized result."""
    name = op_type.removeprefix("com.microsoft.QLinear")
    # Each tensor is followed by its scale and its zero point. The result's come last, but for Concat.
    inputs = (*inputs, *[None] * ((2 - len(inputs)) % 3))
    operands, (scale, zero) = (inputs[2:], inputs[:2]) if name == "Concat" else (inputs[:-2], inputs[-2:])
    reals = [op.DequantizeLinear(*operands[i : i + 3]) for i in range(0, len(operands), 3)]
    reals = [move_axis(x, -1, 1) if channels_last else x for x in reals]
    y = lower_at_opset(name, opset, reals, attributes)
    return op.QuantizeLinear(
        move_axis(y, 1, -1) if channels_last else y, scale, zero or constant(0, operands[0].dtype)
    )
