"""Gives a node of an old opset today's meaning.

Most changes only made an attribute an input, which `lower` sees to. ONNX's version converter is not used:
it needs the whole model in 2 GB, and it changes what Resize and Upsample compute.
"""

from typing import Any

from iree_reshape.frontends.onnx.graph import Unsupported, Value, lower, op

_RENAMED = {"paddings": "pads"}
# Hints to runtimes of the time.
_DROPPED = ("consumed_inputs", "is_test", "output_sequence")


def lower_at_opset(op_type: str, opset: int, inputs: list[Any], attributes: dict[str, Any]) -> Any:
    attributes = {_RENAMED.get(name, name): x for name, x in attributes.items() if name not in _DROPPED}
    if opset < 7 and "broadcast" in attributes:
        is_on, axis = attributes.pop("broadcast"), attributes.pop("axis", None)
        if is_on and axis is not None:
            a, b = inputs
            inputs = [a, op.Unsqueeze(b, range(b.rank, a.rank - a.axis(axis)))]
    match op_type:
        case "Softmax" | "LogSoftmax" | "Hardmax" if opset < 13:
            (x,), axis = inputs, attributes.get("axis", 1)
            if x.axis(axis) < x.rank - 1:
                return op.Reshape(lower(op_type, [op.Flatten(x, axis=axis)], {}), op.Shape(x))
            attributes = {}
        case "Upsample" | "Resize" if op_type == "Upsample" or opset < 11:
            if "height_scale" in attributes:
                attributes["scales"] = [1.0, 1.0, attributes["height_scale"], attributes["width_scale"]]
            return op.Resize(
                inputs[0],
                None,
                attributes.get("scales") or inputs[1],
                mode=attributes.get("mode", "nearest").replace("bilinear", "linear"),
                coordinate_transformation_mode="asymmetric",
                nearest_mode="simple",
            )
        case "RoiAlign" if opset < 16:
            attributes["coordinate_transformation_mode"] = "output_half_pixel"
        case "DFT" if opset < 20:
            attributes.setdefault("axis", 1)
        case "Concat" if opset < 4:
            attributes.setdefault("axis", 1)
        case "PRelu" if opset < 7 and inputs[1].rank == 1 and inputs[0].rank > 1:
            inputs = [inputs[0], inputs[1].along(1, inputs[0].rank)]
        case "Scan" if opset < 9:
            return _batched_scan(*inputs, **attributes)
    return lower(op_type, inputs, attributes)


def _batched_scan(lengths: Value | None, *inputs: Value, directions: Any = (), **attributes: Any) -> Any:
    """Every tensor has a batch dim in front, so it is a scan of scans."""
    if lengths:
        raise Unsupported("its sequence_lens are not supported")

    def of_one(*rows: Value) -> list[Value]:
        return list(op.Scan(*rows, scan_input_directions=directions, **attributes))

    return op.Scan(*inputs, body=of_one, num_scan_inputs=len(inputs))
