"""Elementwise ops, reductions, shapes and linear algebra, by family."""

import numpy as np
from op_cases import EDGES, FINITE, IMAGE, INF, NAN, case, const, f, f32, i, i8, u8

TIES = i(3, 4, 40, below=3).astype(np.float32)
UNSIGNED = [np.uint8, np.uint32, np.uint64]


FAMILIES = {
    "functions at the edges of their domains": [
        *(
            case(name, EDGES)
            for name in [
                "Acos",
                "Acosh",
                "Asin",
                "Asinh",
                "Atan",
                "Atanh",
                "Cosh",
                "Erf",
                "Exp",
                "Log",
                "Sigmoid",
                "Sinh",
                "Tanh",
            ]
        ),
        *(
            case(name, EDGES)
            for name in [
                "Sign",
                "Round",
                "Sqrt",
                "Reciprocal",
                "Relu",
                "LeakyRelu",
                "Softplus",
                "Elu",
                "Selu",
                "IsNaN",
            ]
        ),
        *(
            case(name, FINITE)
            for name in [
                "Mish",
                "Gelu",
                "HardSwish",
                "HardSigmoid",
                "Softsign",
                "Celu",
                "Shrink",
                "ThresholdedRelu",
            ]
        ),
        *(case(name, f(50) * scale) for name in ["Sin", "Cos"] for scale in [3e4, 3e7]),
        *(case(name, f32(89.3, -89.3, 1e-3)) for name in ["Sinh", "Cosh"]),
        case("Tan", f(50) / 3),
        case("Gelu", FINITE[1:-1], approximate="tanh"),
        case("IsInf", EDGES, detect_negative=0),
        case("Clip", EDGES, 2.0, -1.0),
        case("Max", EDGES, EDGES[::-1].copy(), 1.0),
        case("PRelu", IMAGE, f(4, 1, 1)),
        case("PRelu", f(3, 4, 4), f(4)),
    ],
    "powers and remainders": [
        case("Pow", f32(-2, -2, -2, 0, 0, 2, -3, 1, INF, -1), f32(3, 2, 0.5, 0, -1, -1.5, -3, NAN, 0, 1e10)),
        case("Mod", np.array([1, -1e20, 3]), np.array([0.1, 0.7, INF]), fmod=1),
        case("Pow", f32(-INF, -0.0, -1, -1), f32(2.5, -1, NAN, INF)),
        *(case("Pow", f32(-2, -0.5, 0, 3), power) for power in (2.0, 5.0, -1.0, -2.0, 0.5, 0.0, 10.0, 1.5)),
        case("Pow", f(5), np.array([0, 1, 2, -3, 7])),
        case("Pow", np.array([3, -7, 2, -1, 0]), np.array([30, 9, 0, 101, 5])),
        case("Mod", f(9) * 1e6, f(9), fmod=1),
        case("Mod", i(9), i(9, low=-999, high=-1)),
        case("Mod", i(9, dtype=np.int32), i(9, dtype=np.int32, low=1, high=99), fmod=1),
        case("Div", i(9), i(9, low=-999, high=-1)),
        case("Neg", i(9) * (2**53 + 1)),
        case("Div", i(9, dtype=np.int32), const(7, np.int32)),
    ],
    "unsigned integers": [
        *(
            case(name, i(9, dtype=t), i(9, dtype=t))
            for t in UNSIGNED
            for name in ("Less", "Max", "Sub", "Mul")
        ),
        *(
            case(name, i(9, dtype=t), i(9, dtype=t, low=1, high=200))
            for t in UNSIGNED
            for name in ("Div", "Mod")
        ),
        *(
            case("BitShift", i(9, dtype=t), i(9, dtype=t, below=8), direction=d)
            for t in UNSIGNED
            for d in ("LEFT", "RIGHT")
        ),
        *(case(name, u8(3, 9)) for name in ("ReduceMax", "ReduceMin", "ArgMax", "Abs", "Sign", "BitwiseNot")),
        case("Clip", u8(9), const(100, np.uint8), const(200, np.uint8)),
        case("MaxPool", u8(1, 2, 5, 5), kernel_shape=[2, 2], pads=[1, 1, 1, 1]),
        case("MaxPool", i8(1, 2, 5, 5), kernel_shape=[2, 2], pads=[1, 1, 1, 1]),
        case("Where", f(9) > 0, u8(9), u8(9)),
        case("Pad", u8(3, 4), [1, 0, 0, 2], const(200, np.uint8)),
    ],
    "casts": [
        *(
            case("Cast", i(9, dtype=t), to=to)
            for t in [*UNSIGNED, np.uint16, np.int8]
            for to in (1, 7, 9, 12)
        ),
        *(case("Cast", f32(0, 0.7, 1.5, 127.9), to=to) for to in (2, 3, 4, 5, 6, 9, 10, 11, 12, 13)),
        *(case("Cast", f(9) > 0, to=to) for to in (1, 2, 3, 7, 10)),
        case("Cast", f32(200.5, 255), to=2),
        case("Cast", f32(3e9, 4e9), to=12),
        case("Cast", f32(1e19, 3), to=13),
        case("Cast", EDGES, to=9),
        case("Cast", i(9), to=2),
        case("Cast", np.array([2**53 - 1, 3]), to=11),
    ],
    "half and double precision": [
        case("ReduceMean", f(3, 5000, dtype=np.float16) + 100, [1]),
        case("ReduceSum", f(3, 5000, dtype=np.float16) + 1, [1]),
        case("LayerNormalization", f(3, 512, dtype=np.float16) * 300, const(f(512, dtype=np.float16))),
        case("Softmax", f(3, 4000, dtype=np.float16)),
        case("MatMul", f(3, 4000, dtype=np.float16) + 1, f(4000, 5, dtype=np.float16) + 1),
        case("Conv", f(1, 400, 5, 5, dtype=np.float16) + 1, const(f(3, 400, 3, 3, dtype=np.float16) + 1)),
        case("GlobalAveragePool", f(1, 3, 60, 60, dtype=np.float16) + 50),
        *(
            case(name, f(3, 4, dtype=float) + 5)
            for name in [
                "Exp",
                "Log",
                "Tanh",
                "Sigmoid",
                "Sin",
                "Sqrt",
                "Softmax",
                "LogSoftmax",
                "Round",
                "Floor",
            ]
        ),
        case("Pow", f(4, dtype=float) + 5, f(4, dtype=float)),
        case("Mul", f(4, dtype=float), const(1e200)),
    ],
    "reductions": [
        *(
            case(f"Reduce{name}", f(3, 4, 5) + 5, [-1, 0], keepdims=0)
            for name in ["L1", "L2", "LogSum", "Max", "Mean", "Min", "SumSquare"]
        ),
        case("ReduceLogSumExp", f(3, 4) * 1000, [1]),
        case("ReduceL2", f(3, 1), [1]),
        case("ReduceSum", f(1, 3, 4), [0, 1]),
        case("ReduceMean", i(3, 4, dtype=np.int32, low=-99, high=99), [1]),
        case("ReduceMax", i(3, 4), [1]),
        case("ReduceMin", f(3, 4) > -1, [1]),
        case("ReduceMax", f32(-INF, -INF, -INF)),
        *(
            case(name, TIES, axis=-1, select_last_index=last)
            for name in ("ArgMax", "ArgMin")
            for last in (0, 1)
        ),
        case("ArgMax", f32(-INF, -INF, -INF)),
        case("Hardmax", TIES, axis=1),
        case("CumSum", f32(1e9, 1, 1, INF, 1), 0, exclusive=1, reverse=1),
        case("CumSum", i(3, 4, 5, dtype=np.int32, below=99), -2),
        *(case("TopK", TIES, [5], outputs=2, largest=largest) for largest in (0, 1)),
        case("TopK", i(5, 3), [2], outputs=2, axis=0),
    ],
    "normalizations": [
        case("LayerNormalization", f(3, 4, 5) + 100, f(4, 5), f(4, 5), axis=1, outputs=3),
        case("InstanceNormalization", IMAGE + 100, f(4), f(4)),
        case("GroupNormalization", IMAGE, f(4), f(4), num_groups=2),
        case("BatchNormalization", f(3, 4), f(4), f(4), f(4), f(4) ** 2),
        case("LpNormalization", f32([0, 0, 0], [1, -2, 3]), p=1),
        case("LRN", IMAGE, size=3, alpha=0.5),
        case("LogSoftmax", IMAGE * 100, axis=1),
        case("Softmax", f32([-INF, 0, 1], [5, -INF, -INF])),
        case("MeanVarianceNormalization", IMAGE),
        case("SoftmaxCrossEntropyLoss", f(5, 4), np.array([0, 1, 3, 1, 2]), f(4) ** 2, ignore_index=1),
        case("NegativeLogLikelihoodLoss", f(5, 4, 3), i(5, 3, below=4), f(4) ** 2),
    ],
    "shapes": [
        case("Reshape", f(3, 4, 5), [0, -1]),
        case("Reshape", f(3, 4, 5), [-1, 6]),
        case("Reshape", f(3, 4), [4, 3]),
        case("Reshape", f(3, 4, 2), [-1, 2]),
        case("Reshape", f(3, 4, 6), [0, 6, 4]),
        case("Reshape", f(3, 4), np.array([0, -1])),
        *(case("Flatten", f(3, 4, 5), axis=axis) for axis in (0, -1, 3)),
        case("Squeeze", f(3, 1, 4, 1), [-1, 1]),
        case("Unsqueeze", f(3, 4), [-1, 1]),
        case("Expand", f(3, 1, 4), [2, 1, 5, 1]),
        case("Expand", f(3, 1, 4), [5, 4]),
        case("Tile", f(3, 4), [2, 3]),
        case("Split", f(3, 7), axis=1, num_outputs=3, outputs=3),
        case("Split", f(7, 3), [1, 0, 6], outputs=[True, True, True]),
        case("Concat", f(3, 4), f(3, 0), f(3, 5), axis=-1),
        case("Slice", f(7, 9), [-1, 8], [-(2**63), 1], [0, 1], [-2, -3]),
        case("Slice", f(7, 9), [-100, 2], [2**63 - 1, -2], [1, 0], [4, 1]),
        case("Slice", f(7, 9), [5], [2]),
        case("Slice", f(7, 9), np.array([-3]), np.array([100]), [1]),
        case("Shape", f(3, 4, 5), start=-2),
        case("Range", np.array(10), np.array(-3), np.array(-4)),
        case("Range", np.array(5), np.array(3), 1),
        case("Range", np.array(0.5, np.float32), 3.0, 0.75),
        case("ConstantOfShape", np.array([2, 3]), value=const([2**40 + 1])),
        case("EyeLike", f(3, 5), k=-1, dtype=6),
        case("Trilu", f(2, 4, 5) > 0, -1, upper=0),
        *(case("DepthToSpace", f(3, 18, 4, 5), blocksize=3, mode=mode) for mode in ("DCR", "CRD")),
        case("SpaceToDepth", f(3, 3, 4, 6), blocksize=2),
        *(
            case("Pad", f(4, 5), [1, 3, -1, 2], 7.0, mode=mode)
            for mode in ("constant", "edge", "reflect", "wrap")
        ),
        case("Pad", f(4, 5) > 0, [1, 2], None, [-1]),
        case("CenterCropPad", f(7, 4), [4, 7]),
    ],
    "indexing": [
        case("Gather", f(3, 4, 5), i(3, 2, dtype=np.int32, low=-4, high=3), axis=-2),
        case("Gather", f(3, 4) > 0, np.array(-1)),
        case("GatherElements", f(3, 5), i(2, 6, low=-5, high=4), axis=-1),
        case("GatherND", f(3, 4, 5, 6), i(3, 7, 2, low=-4, high=3), batch_dims=1),
        case("ScatterND", f(3, 4, 5), np.array([[0, -1], [2, 1]]), f(2, 5)),
        case("ScatterND", const(f(3, 4)), np.array([[1]]), f(1, 4)),
        *(
            case("ScatterND", f(3, 40), i(300, 1, below=3), f(300, 40) / 9 + 1, reduction=r)
            for r in ("add", "mul", "min")
        ),
        case("ScatterElements", f(3, 5), i(2, 6, low=-5, high=4), f(2, 6), axis=1, reduction="max"),
        case("ScatterElements", f(3, 5) > 0, np.array([[1, 0]]), f(1, 2) > 0),
        case("OneHot", np.array([[0, -1, 7]]), 4, [0.5, 2.0], axis=1),
        case("ReverseSequence", f(5, 3, 2), np.array([5, 1, 3])),
    ],
    "results whose sizes depend on values": [
        case("NonZero", i(3, 4, 5, below=2)),
        case("NonZero", np.zeros((3, 4), bool)),
        case("Compress", f(4, 5), f(4) > 0, axis=1),
        case("NonMaxSuppression", f(2, 30, 4), f(2, 3, 30), 5, 0.2, 0.3),
        case("NonMaxSuppression", f(1, 30, 4) ** 2, f(1, 1, 30), 2**63 - 1, 0.1, center_point_box=1),
    ],
    "linear algebra": [
        case("Gemm", f(4, 3), f(5, 4), alpha=0.5, transA=1, transB=1),
        case("Gemm", f(3, 4), f(4, 5), f(3, 1), alpha=2.0, beta=-3.0),
        *(
            case("MatMul", f(*a), f(*b))
            for a, b in [((4,), (3, 4, 5)), ((3, 1, 5, 4), (6, 4, 3)), ((4,), (4,))]
        ),
        case("MatMul", i(3, 4, below=2**29), i(4, 5, below=2**29)),
        case("Einsum", f(3, 4, 5), f(3, 6, 5), equation="bid,bjd->bji"),
        case("Einsum", f(2, 3, 4, 4), equation="...ii->...i"),
        case("Einsum", f(3, 4), f(4, 5), f(5, 6), equation="ij,jk,kl"),
        case("Einsum", f(3, 4, 5), f(6), equation="abc,d->da"),
        *(
            case("Det", const(x) if x.ndim == 1 else x)
            for x in (f(2, 2), f32([0, 1], [1, 0]), np.ones((2, 2), np.float32))
        ),
        case("DFT", f(3, 10, 2), 12, 1, inverse=1),
        case("DFT", f(3, 10, 1), None, 1, onesided=1),
        case("STFT", f(1, 50, 1), 4, const(f(16))),
        case("HammingWindow", np.array(9), periodic=0),
    ],
}
