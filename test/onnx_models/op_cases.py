"""Single ONNX nodes, with the attributes, types and values that IREE's own lowerings get wrong or lack.

An array is an input of the model. A list, a number or a `const(array)` is an initializer.
"""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_random = np.random.default_rng(0)
NAN, INF = np.nan, np.inf


def f(*shape, dtype=np.float32):
    return _random.standard_normal(shape).astype(dtype)


def i(*shape, dtype=np.int64, low=None, high=None, below=None):
    low, high = (0, below - 1) if below else (low, high)
    limits = np.iinfo(dtype)
    return _random.integers(
        limits.min if low is None else low, limits.max if high is None else high, shape, dtype, endpoint=True
    )


def u8(*shape):
    return i(*shape, dtype=np.uint8)


def i8(*shape):
    """Of 7 bits, since on AVX2 onnxruntime's sums of products with u8 saturate."""
    return i(*shape, dtype=np.int8, low=-64, high=63)


def f32(*values):
    return np.array(values, np.float32)


def const(value, dtype=None):
    return numpy_helper.from_array(np.asarray(value, dtype))


@dataclass
class Case:
    op_type: str
    inputs: tuple
    attributes: dict
    opset: int
    outputs: int | list[bool]
    """How many, or which."""

    def parts(self, prefix, is_dynamic):
        """The node, the graph's inputs with their values, and its initializers."""
        names, inputs, initializers = [], [], []
        for index, value in enumerate(self.inputs):
            names.append("" if value is None else f"{prefix}_input{index}")
            if isinstance(value, np.ndarray):
                # Equal sizes share a name. Those of 1, and the last of a tensor of indices, stay static.
                shape = [f"n{size}" if is_dynamic and size > 2 else size for size in value.shape]
                code = helper.np_dtype_to_tensor_dtype(value.dtype)
                inputs.append((helper.make_tensor_value_info(names[-1], code, shape), value))
            elif value is not None:
                is_float = not isinstance(value, TensorProto) and np.asarray(value).dtype == float
                initializers.append(TensorProto())
                initializers[-1].CopyFrom(
                    value
                    if isinstance(value, TensorProto)
                    else const(value, np.float32 if is_float else None)
                )
                initializers[-1].name = names[-1]
        wanted = [True] * self.outputs if isinstance(self.outputs, int) else self.outputs
        outputs = [f"{prefix}_output{index}" * is_wanted for index, is_wanted in enumerate(wanted)]
        domain, _, op_type = self.op_type.rpartition(".")
        node = helper.make_node(op_type, names, outputs, prefix, domain=domain, **self.attributes)
        return node, inputs, initializers


def case(op_type, *inputs, opset=21, outputs=1, **attributes):
    return Case(op_type, inputs, attributes, opset, outputs)


def ms(op_type, *inputs, **attributes):
    return case(f"com.microsoft.{op_type}", *inputs, **attributes)


def model_of(cases, is_dynamic=False):
    """One model that holds all the nodes side by side, with no stated outputs, and its arguments."""
    parts = [c.parts(f"{c.op_type.rpartition('.')[2]}{index}", is_dynamic) for index, c in enumerate(cases)]
    inputs = [pair for _, pairs, _ in parts for pair in pairs]
    graph = helper.make_graph(
        [node for node, _, _ in parts],
        "cases",
        [info for info, _ in inputs],
        [helper.make_empty_tensor_value_info(name) for node, _, _ in parts for name in node.output if name],
        [tensor for _, _, tensors in parts for tensor in tensors],
    )
    opsets = [helper.make_opsetid("", cases[0].opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), {
        x.name: value for x, value in inputs
    }


EDGES = f32(
    -INF, -1e30, -200, -90, -20, -2.5, -1, -0.5, -1e-6, 0, 1e-6, 0.5, 1, 1.5, 2.5, 20, 90, 200, 1e30, INF, NAN
)
FINITE = EDGES[1:-2]
IMAGE = f(2, 4, 7, 9)


def int4(*shape, signed=True):
    return helper.make_tensor(
        "",
        TensorProto.INT4 if signed else TensorProto.UINT4,
        shape,
        (i(*shape, below=16) - 8 * signed).ravel(),
    )
