"""The types of one node's results, by ONNX's own rules."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from iree_reshape.frontends.onnx.sizes import Dim, Dynamic

if TYPE_CHECKING:
    from iree_reshape.frontends.onnx.graph import Value

_schema = cache(onnx.defs.get_schema)


class Unsupported(Exception):
    """Why a node can't be built."""


def infer(
    op_type: str, inputs: Sequence["Value | None"], attributes: dict[str, Any]
) -> list[tuple[np.dtype, list[Dim | None] | None]]:
    """The element type and the shape of each result that is not optional."""
    schema, types, values, dims = _schema(op_type), {}, {}, dict[str, Dim]()
    for index, tensor in enumerate(inputs):
        if tensor:
            dims |= {ascii(dim): dim for dim in tensor.shape if isinstance(dim, Dynamic)}
            shape = [dim if isinstance(dim, int) else ascii(dim) for dim in tensor.shape]
            types[f"input {index}"] = helper.make_tensor_type_proto(code_of(tensor.dtype), shape)
            if tensor.value is not None and tensor.value.size <= 64:
                values[f"input {index}"] = numpy_helper.from_array(tensor.value)
    names = [f"input {index}" if tensor else "" for index, tensor in enumerate(inputs)]
    outputs = [f"output {index}" for index in range(schema.min_output)]
    node = helper.make_node(op_type, names, outputs)
    for name, value in attributes.items():
        node.attribute.append(helper.make_attribute(name, value, attr_type=schema.attributes[name].type))
    try:
        inferred = onnx.shape_inference.infer_node_outputs(schema, node, types, values)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        reason = re.sub(r"^\[\w+\] ", "", str(error)).splitlines()[0]
        raise Unsupported(
            f"it is not valid for inputs of {', '.join(map(describe, inputs))}: {reason}"
        ) from None
    results: list[tuple[np.dtype, list[Dim | None] | None]] = []
    for result in (inferred[name].tensor_type for name in outputs):
        sizes = [d.dim_value if d.HasField("dim_value") else dims.get(d.dim_param) for d in result.shape.dim]
        results.append((dtype_of(result.elem_type), sizes if result.HasField("shape") else None))
    return results


def describe(tensor: "Value | None") -> str:
    if tensor is None:
        return "none"
    return f"{tensor.dtype}[{', '.join(str(dim) if isinstance(dim, int) else '?' for dim in tensor.shape)}]"


def code_of(dtype: np.dtype) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype)


def dtype_of(code: int | np.dtype) -> np.dtype:
    """From ONNX's number for an element type."""
    if isinstance(code, np.dtype):
        return code
    if code not in helper.get_all_tensor_dtypes():
        raise Unsupported(f"ONNX has no element type {code!r}")
    dtype = helper.tensor_dtype_to_np_dtype(code)
    if dtype.kind in "Oc":
        raise Unsupported(f"tensors of {'strings' if dtype.kind == 'O' else dtype} are not supported")
    return dtype
