"""Ops on images and sequences, and old opsets, by family."""

import numpy as np
from op_cases import IMAGE, case, const, f, f32, u8


def recurrent(op_type, gates, sides=1, lengths=None, peepholes=False, **attributes):
    weights = const(f(sides, gates * 4, 6)), const(f(sides, gates * 4, 4) / 2), const(f(sides, gates * 8))
    states = [f(sides, 3, 4)] * (1 + (gates == 4)) + [const(f(sides, 12))] * peepholes
    return case(
        op_type, f(5, 3, 6), *weights, lengths, *states, hidden_size=4, outputs=2 + (gates == 4), **attributes
    )


FAMILIES = {
    "convolutions": [
        case("Conv", IMAGE, const(f(6, 2, 3, 2)), const(f(6)), group=2, pads=[0, 1, 2, 0], dilations=[2, 1]),
        case("Conv", IMAGE, const(f(8, 1, 2, 4)), group=4, auto_pad="SAME_LOWER", strides=[2, 3]),
        case("Conv", IMAGE, const(f(4, 1, 3, 3)), const(f(4)), group=4, pads=[1, 1, 1, 1], strides=[2, 2]),
        case("Conv", f(2, 4, 9), const(f(6, 2, 3)), group=2, auto_pad="SAME_UPPER", strides=[2]),
        case("Conv", f(2, 4, 9), const(f(4, 1, 3)), group=4, pads=[2, 2], dilations=[2]),
        case("Conv", f(1, 4, 5, 5, 5), const(f(6, 2, 2, 3, 2)), group=2, pads=[1, 0, 1, 1, 0, 1]),
        case(
            "ConvTranspose",
            IMAGE,
            const(f(4, 3, 3, 3)),
            const(f(3)),
            strides=[2, 2],
            pads=[1, 1, 1, 1],
            output_padding=[1, 1],
        ),
        case(
            "ConvTranspose",
            IMAGE,
            const(f(4, 3, 2, 3)),
            group=2,
            strides=[3, 2],
            pads=[0, 3, 2, 1],
            dilations=[2, 1],
        ),
        case("ConvTranspose", IMAGE, const(f(4, 3, 3, 3)), strides=[2, 2], auto_pad="SAME_LOWER"),
        case("ConvTranspose", IMAGE, const(f(4, 3, 3, 3)), strides=[2, 2], output_shape=[14, 16]),
        case("ConvTranspose", f(2, 4, 9), const(f(4, 3, 4)), strides=[2], dilations=[2], pads=[1, 1]),
        case("Col2Im", f(2, 12, 12), [5, 6], [2, 3], strides=[2, 1], pads=[1, 0, 0, 0]),
    ],
    "pools": [
        *(
            case(name, IMAGE, kernel_shape=[3, 2], **attributes)
            for name in ("MaxPool", "AveragePool", "LpPool")
            for attributes in (
                {"strides": [2, 2], "auto_pad": "SAME_LOWER"},
                {"strides": [3, 2], "pads": [1, 1, 0, 1], "ceil_mode": 1},
                {"dilations": [2, 3], "pads": [1, 0, 1, 0]},
            )
        ),
        case(
            "AveragePool",
            IMAGE,
            kernel_shape=[3, 3],
            strides=[3, 3],
            pads=[1, 0, 1, 0],
            ceil_mode=1,
            count_include_pad=1,
        ),
        *(
            case(name, f(1, 2, 5, 5), kernel_shape=[3, 3], strides=[3, 3])
            for name in ("MaxPool", "AveragePool")
        ),
        case("AveragePool", f(1, 2, 5, 5), kernel_shape=[3, 3], dilations=[2, 2]),
        case("AveragePool", f(2, 3, 9), kernel_shape=[4], pads=[2, 1], count_include_pad=1, dilations=[2]),
        case("AveragePool", f(1, 2, 4, 5, 6), kernel_shape=[2, 3, 2], pads=[1, 1, 0, 0, 1, 1]),
        *(
            case("MaxPool", IMAGE.round(), kernel_shape=[2, 2], pads=[1, 0, 0, 1], outputs=2, storage_order=o)
            for o in (0, 1)
        ),
        case(
            "MaxUnpool",
            f(1, 2, 1, 2),
            np.array(
                [
                    [
                        [
                            [1, 6],
                        ],
                        [[8, 15]],
                    ]
                ]
            ),
            kernel_shape=[2, 2],
            strides=[2, 2],
        ),
        *(case(name, f(2, 3, 9)) for name in ("GlobalMaxPool", "GlobalLpPool")),
    ],
    "resizing": [
        *(
            case(
                "Resize",
                IMAGE,
                None,
                None,
                [2, 4, 12, 5],
                mode=mode,
                coordinate_transformation_mode=transformation,
            )
            for mode in ("nearest", "linear", "cubic")
            for transformation in ("half_pixel", "align_corners", "asymmetric")
        ),
        *(
            case("Resize", IMAGE, None, [1, 1, 2, 0.6], nearest_mode=mode)
            for mode in ("floor", "ceil", "round_prefer_ceil")
        ),
        case(
            "Resize",
            IMAGE,
            None,
            [1, 1, 0.5, 1.5],
            mode="linear",
            coordinate_transformation_mode="align_corners",
        ),
        case("Resize", IMAGE, None, [1, 1, 0.4, 0.7], mode="linear", antialias=1),
        case("Resize", IMAGE, None, [1, 1, 1.5, 2], mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1),
        case("Resize", IMAGE, None, None, [5, 5], axes=[3, 2], keep_aspect_ratio_policy="not_smaller"),
        case("Resize", f(1, 5, 6, 3), None, [1, 2, 2, 1.0], mode="linear"),
        case("Resize", u8(1, 2, 5, 6), None, [1, 1, 2, 2.0]),
    ],
    "sampling": [
        *(
            case("GridSample", IMAGE, f(2, 5, 6, 2), mode=mode, padding_mode=padding, align_corners=corners)
            for mode, corners in (("nearest", 0), ("linear", 1), ("linear", 0), ("cubic", 0))
            for padding in ("zeros", "border", "reflection")
        ),
        case("AffineGrid", f(2, 2, 3), [2, 1, 4, 5]),
        *(
            case(
                "RoiAlign",
                IMAGE,
                f32([1, 0.5, 8, 6], [-2, 2, 3, 9]),
                np.array([1, 0]),
                output_height=2,
                output_width=3,
                sampling_ratio=n,
            )
            for n in (0, 2)
        ),
    ],
    "recurrent layers": [
        recurrent(
            "LSTM",
            4,
            sides=2,
            direction="bidirectional",
            peepholes=True,
            lengths=np.array([5, 2, 4], np.int32),
        ),
        recurrent("LSTM", 4, clip=0.7, input_forget=1),
        recurrent("GRU", 3, direction="reverse", lengths=np.array([1, 5, 4], np.int32)),
        recurrent(
            "GRU",
            3,
            linear_before_reset=1,
            activations=["HardSigmoid", "Softsign"],
            activation_alpha=[0.3],
            activation_beta=[0.4],
        ),
        recurrent("RNN", 1, sides=2, direction="bidirectional", activations=["Relu", "Tanh"]),
    ],
    "opset 7": [
        case("Upsample", IMAGE, scales=[1, 1, 2, 3.0], mode=mode, opset=7) for mode in ("nearest", "linear")
    ]
    + [
        case("Softmax", IMAGE, opset=7),
        case("Hardmax", IMAGE, axis=2, opset=7),
        case("Slice", IMAGE, starts=[1], ends=[-1], axes=[2], opset=7),
        case("Pad", f(3, 4), pads=[1, 0, 0, 2], value=3.0, opset=7),
        case("Clip", IMAGE, max=0.5, opset=7),
        case("TopK", IMAGE, k=2, outputs=2, opset=7),
        case("Split", IMAGE, split=[1, 3], axis=1, outputs=2, opset=7),
        case("ReduceSum", IMAGE, axes=[1], opset=7),
        case("Unsqueeze", IMAGE, axes=[1], opset=7),
        case("Dropout", IMAGE, ratio=0.3, opset=7),
        case("BatchNormalization", IMAGE, f(4), f(4), f(4), f(4) ** 2, spatial=1, opset=7),
    ],
    "opset 10": [
        *(case("Resize", IMAGE, [1, 1, 0.6, 1.7], mode=mode, opset=10) for mode in ("nearest", "linear")),
        case("RoiAlign", IMAGE, f32([1, 0.5, 8, 6]), np.array([1]), opset=10),
        case("Scatter", f(3, 5), np.array([[1, 0]]), f(1, 2), opset=10),
    ],
}
