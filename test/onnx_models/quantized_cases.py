"""Quantized ops, and onnxruntime's own, by family."""

import numpy as np
from onnx import TensorProto, helper
from op_cases import EDGES, IMAGE, case, const, f, i, i8, int4, ms, u8


def quantization(dtype, scale=0.02):
    return scale, const(i(dtype=dtype, low=3, high=100))


def n_bits(k, n, bits=4, dtype=np.float32, zeros=None, bias=None):
    blocks = -(-k // 32)
    zeros = {None: None, "packed": const(u8(n * -(-blocks * bits // 8))), "float": const(f(n * blocks) + 8)}[
        zeros
    ]
    weights = const(u8(n, blocks, 4 * bits)), const(f(n * blocks, dtype=dtype) / 50)
    return ms(
        "MatMulNBits",
        f(2, 3, k, dtype=dtype),
        *weights,
        zeros,
        None,
        bias,
        K=k,
        N=n,
        bits=bits,
        block_size=32,
    )


def grouped_attention(length, past, room, packed=False, **attributes):
    qkv = (
        [f(1, length, 128), None, None] if packed else [f(1, length, 64), f(1, length, 32), f(1, length, 32)]
    )
    lengths = np.array([past + length - 1], np.int32), np.array(past + length, np.int32)
    tables = [const(f(20, 8)), const(f(20, 8))] * attributes.get("do_rotary", 0)
    caches = f(1, 2, room, 16), f(1, 2, room, 16)
    outputs = 3 if room == past else [True, True, True]
    for cache in caches:
        cache[:, :, past:] = 0
    return ms(
        "GroupQueryAttention",
        *qkv,
        *caches,
        *lengths,
        *tables,
        num_heads=4,
        kv_num_heads=2,
        outputs=outputs,
        **attributes,
    )


FAMILIES = {
    "quantization": [
        *(
            case("QuantizeLinear", np.arange(-300, 300, dtype=np.float32) * 0.15, 0.3, const(3, t))
            for t in (np.int8, np.uint8, np.uint16)
        ),
        case("QuantizeLinear", EDGES[:-1], 0.5),
        case("QuantizeLinear", IMAGE, const(f(9) ** 2 / 9), const(i8(9)), axis=-1),
        case("QuantizeLinear", f(3, 8), const(f(3, 3) ** 2 / 9), const(u8(3, 3)), block_size=3),
        case("DequantizeLinear", u8(3, 4), const(f(3)), const(u8(3)), axis=0),
        case("DequantizeLinear", i(3, 4, dtype=np.int32), 0.1),
        case("DequantizeLinear", i8(3, 4), const(0.5, np.float16), const(-7, np.int8)),
        case("DequantizeLinear", int4(64, 40), f(2, 40), int4(2, 40), axis=0, block_size=32),
        case("DequantizeLinear", int4(40, 64, signed=False), np.array(0.5, np.float32)),
        case(
            "DequantizeLinear",
            helper.make_tensor("", TensorProto.FLOAT8E4M3FN, [2000], f(2000)),
            np.array(2, np.float32),
        ),
        case("DynamicQuantizeLinear", IMAGE, outputs=3),
        case("MatMulInteger", u8(3, 40), const(i8(40, 5))),
        case("MatMulInteger", u8(2, 3, 40), const(u8(40, 5)), np.array(200, np.uint8), const(u8(5))),
        case(
            "QLinearMatMul",
            u8(2, 3, 9),
            *quantization(np.uint8),
            const(i8(9, 5)),
            const(f(5) ** 2 / 99),
            const(i8(5)),
            *quantization(np.uint8, 0.2),
        ),
        case(
            "ConvInteger",
            u8(2, 4, 5, 6),
            const(u8(6, 2, 3, 3)),
            np.array(200, np.uint8),
            const(9, np.uint8),
            group=2,
            pads=[1, 1, 1, 1],
        ),
        case("ConvInteger", u8(2, 4, 9), const(u8(3, 4, 3)), const(200, np.uint8), pads=[0, 2]),
        *(
            case(
                "QLinearConv",
                u8(2, 4, 5, 6),
                *quantization(np.uint8),
                const(i8(4, 4 // group, 3, 3)),
                const(f(4) ** 2 / 99),
                const(np.zeros(4, np.int8)),
                *quantization(np.uint8, 0.2),
                const(i(4, dtype=np.int32, below=9999)),
                pads=[1, 1, 1, 1],
                group=group,
            )
            for group in (1, 4)
        ),
    ],
    "onnxruntime's quantized ops": [
        n_bits(96, 20),
        n_bits(96, 20, zeros="packed", bias=const(f(20))),
        n_bits(70, 20, zeros="packed"),
        n_bits(96, 20, zeros="float"),
        n_bits(70, 20, bits=8, zeros="packed"),
        n_bits(96, 20, bits=2),
        n_bits(96, 20, dtype=np.float16),
        ms("GatherBlockQuantized", const(u8(50, 32)), i(2, 3, below=50), const(f(50, 2)), block_size=32),
        ms(
            "GatherBlockQuantized",
            int4(50, 64),
            i(2, 3, below=50),
            const(f(50, 2)),
            int4(50, 2),
            block_size=32,
        ),
        *(
            ms(
                name,
                u8(3, 9),
                *quantization(np.uint8),
                u8(9),
                *quantization(np.uint8),
                *quantization(np.uint8, 0.0713),
            )
            for name in ("QLinearAdd", "QLinearMul")
        ),
        ms("QLinearSigmoid", i8(3, 9), *quantization(np.int8), *quantization(np.int8)),
        ms("QLinearLeakyRelu", u8(3, 9), *quantization(np.uint8), *quantization(np.uint8, 0.0317), alpha=0.3),
        ms(
            "QLinearConcat",
            *quantization(np.uint8, 0.0317),
            u8(3, 4),
            *quantization(np.uint8),
            u8(3, 5),
            *quantization(np.uint8),
            axis=1,
        ),
        ms(
            "QLinearGlobalAveragePool",
            u8(2, 5, 5, 3),
            *quantization(np.uint8),
            *quantization(np.uint8),
            channels_last=1,
        ),
        ms(
            "QLinearAveragePool",
            u8(2, 3, 5, 5),
            *quantization(np.uint8),
            *quantization(np.uint8),
            kernel_shape=[3, 3],
        ),
        ms(
            "QGemm",
            u8(3, 9),
            *quantization(np.uint8),
            const(u8(5, 9)),
            *quantization(np.uint8),
            const(i(5, dtype=np.int32, below=999)),
            transB=1,
            alpha=0.5,
        ),
        ms("DynamicQuantizeMatMul", f(3, 9), const(u8(9, 5)), const(f(5)), const(u8(5)), const(f(5))),
    ],
    "onnxruntime's transformer ops": [
        *(ms(name, f(3, 9), f(9)) for name in ("BiasGelu", "FastGelu")),
        ms("QuickGelu", f(3, 9), alpha=1.0),
        ms("FusedMatMul", f(4, 3, 5), f(3, 6, 5), alpha=0.5, transB=1, transBatchA=1),
        case("SimplifiedLayerNormalization", f(3, 4, 8), f(8), epsilon=0.1),
        ms(
            "SkipLayerNormalization",
            f(3, 4, 8),
            f(3, 4, 8),
            f(8),
            f(8),
            f(8),
            outputs=[True, False, False, True],
        ),
        ms(
            "SkipSimplifiedLayerNormalization",
            f(3, 4, 8),
            f(3, 4, 8),
            f(8),
            outputs=[True, False, False, True],
        ),
        ms("RotaryEmbedding", f(2, 3, 32), i(2, 3, below=9), const(f(9, 4)), const(f(9, 4)), interleaved=1),
        ms(
            "RotaryEmbedding",
            f(2, 3, 32),
            np.array([2]),
            const(f(9, 4)),
            const(f(9, 4)),
            num_heads=2,
            rotary_embedding_dim=8,
        ),
        ms(
            "MultiHeadAttention",
            f(2, 3, 8),
            f(2, 5, 8),
            f(2, 5, 8),
            const(f(24)),
            i(2, 5, dtype=np.int32, below=2),
            num_heads=2,
            scale=0.3,
        ),
        ms(
            "MultiHeadAttention",
            *(f(2, 3, 8) for _ in range(3)),
            None,
            None,
            f(1, 2, 3, 7),
            f(2, 2, 4, 4),
            f(2, 2, 4, 4),
            num_heads=2,
            scale=0.3,
            unidirectional=1,
            outputs=3,
        ),
        grouped_attention(5, 0, 0, do_rotary=1),
        grouped_attention(1, 6, 6, packed=True, do_rotary=1, rotary_interleaved=1),
        grouped_attention(3, 4, 12, local_window_size=3, softcap=2.0),
    ],
}
