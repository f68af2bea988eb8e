"""Writes the graph in the torch dialect, as IREE's ONNX input pipeline takes it."""

from collections import ChainMap
from pathlib import Path
from typing import Any

import numpy as np

from iree_reshape.frontends.imported import Imported
from iree_reshape.frontends.onnx.graph import OnnxBlock, OnnxNode, Scalar, Value
from iree_reshape.frontends.onnx.lowerings.element_types import stored_as
from iree_reshape.frontends.onnx.translating import Translation
from iree_reshape.mlir.bindings import ir

# IREE only checks that this is no older than its own lowering of each op.
_OPSET = 22
_MAX_INLINE_BYTES = 1024
_TERMINATORS = {"torch.operator": "torch.operator_terminator", "torch.prim.Loop": "torch.prim.Loop.condition"}
_FLOATS = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"}


def write_module(program: Translation, path: Path) -> Imported:
    with ir.Context(), ir.Location.unknown():
        writer, module = _Writer(), ir.Module.create()
        writer.write_main(program.body, module)
        with open(path, "wb") as file:
            module.operation.write_bytecode(file)
    flags = ("--iree-input-demote-f64-to-f32=false",) * writer.has_f64
    return Imported(path, "main", program.inputs, program.outputs, flags)


def _drop_unused(block: OnnxBlock, used: set[Value]) -> None:
    """A lowering gives all of its op's outputs, wanted or not."""
    used.update(block.results)
    kept = []
    for node in reversed(block.nodes):
        if not node.outputs or used.intersection(node.outputs):
            kept.append(node)
            used.update(filter(None, node.inputs))
            for inner in node.blocks:
                _drop_unused(inner, used)
    block.nodes = kept[::-1]


class _Writer:
    def __init__(self) -> None:
        self.has_f64 = False
        self._values: ChainMap[Value, ir.Value] = ChainMap()
        self._resources = 0

    def write_main(self, body: OnnxBlock, module: ir.Module) -> None:
        _drop_unused(body, set())
        signature = ir.FunctionType.get(
            list(map(self._type, body.arguments)), list(map(self._type, body.results))
        )
        attributes = {
            "sym_name": ir.StringAttr.get("main"),
            "function_type": ir.TypeAttr.get(signature),
            "torch.onnx_meta.opset_version": _attribute(_OPSET),
        }
        main = ir.Operation.create(
            "func.func", attributes=attributes, regions=1, ip=ir.InsertionPoint(module.body)
        )
        self._write_block(body, main.regions[0], "func.return")

    def _write_block(self, block: OnnxBlock, region: ir.Region, terminator: str) -> None:
        written = ir.Block.create_at_start(region, list(map(self._type, block.arguments)))
        self._values = self._values.new_child(dict(zip(block.arguments, written.arguments, strict=True)))
        with ir.InsertionPoint(written):
            for node in block.nodes:
                # No line, so that nothing takes the label for a file to open.
                with ir.Location.file(node.label, 0, 0):
                    self._write_node(node)
            ir.Operation.create(terminator, operands=list(map(self._value, block.results)))
        self._values = self._values.parents

    def _write_node(self, node: OnnxNode) -> None:
        name, attributes = node.op_type, node.attributes
        if not name.startswith("torch."):
            name = "torch.operator"
            attributes = {f"torch.onnx.{key}": x for key, x in attributes.items()} | {
                "name": f"onnx.{node.op_type}"
            }
        written = ir.Operation.create(
            name,
            list(map(self._type, node.outputs)),
            list(map(self._value, node.inputs)),
            {key: _attribute(value) for key, value in attributes.items()},
            regions=len(node.blocks),
        )
        for block, region in zip(node.blocks, written.regions, strict=True):
            self._write_block(block, region, _TERMINATORS[name])
        self._values.update(zip(node.outputs, written.results, strict=True))

    def _value(self, tensor: Value | None) -> ir.Value:
        """Writes a constant where it is first used."""
        if tensor is None:
            return ir.Operation.create("torch.constant.none", [ir.Type.parse("!torch.none")]).result
        if tensor not in self._values:
            assert tensor.value is not None
            if isinstance(tensor, Scalar):
                kind, width = ("bool", 1) if tensor.dtype == bool else ("int", 64)
                value = ir.IntegerAttr.get(ir.IntegerType.get_signless(width), int(tensor.value))
                self._write_node(OnnxNode(f"torch.constant.{kind}", [], [tensor], {"value": value}, ""))
            else:
                self._write_node(
                    OnnxNode("Constant", [], [tensor], {"value": self._elements(tensor.value)}, "")
                )
        return self._values[tensor]

    def _elements(self, array: np.ndarray) -> ir.Attribute:
        tensor_type = ir.RankedTensorType.get(array.shape, ir.Type.parse(_element_type(array)))
        stored = stored_as(array.dtype)
        data = np.ascontiguousarray(
            array.astype(stored) if "int" in array.dtype.name and array.dtype.kind == "V" else array
        )
        if stored.kind == "b":
            return ir.DenseElementsAttr.get(data, type=tensor_type)
        data = data.reshape(-1).view(f"u{stored.itemsize}")
        if data.nbytes <= _MAX_INLINE_BYTES:
            return ir.DenseElementsAttr.get(data, type=tensor_type)
        self._resources += 1
        return ir.DenseResourceElementsAttr.get_from_buffer(data, f"weight_{self._resources}", tensor_type, 8)

    def _type(self, tensor: Value) -> ir.Type:
        if isinstance(tensor, Scalar):
            return ir.Type.parse("!torch.bool" if tensor.dtype == bool else "!torch.int")
        self.has_f64 |= tensor.dtype == np.float64
        sizes = ",".join(str(dim) if isinstance(dim, int) else "?" for dim in tensor.shape)
        return ir.Type.parse(f"!torch.vtensor<[{sizes}],{_element_type(tensor)}>")


def _element_type(tensor: Value | np.ndarray) -> str:
    stored = stored_as(tensor.dtype)
    if stored.kind in "iu":
        # IREE folds a tensor with no elements to a signed one, and then rejects it.
        return f"{'si' if stored.kind == 'i' or 0 in tensor.shape else 'ui'}{8 * stored.itemsize}"
    return "i1" if stored.kind == "b" else _FLOATS[stored.name]


def _attribute(value: Any) -> ir.Attribute:
    if isinstance(value, ir.Attribute):
        return value
    if isinstance(value, str):
        return ir.StringAttr.get(value)
    if isinstance(value, float):
        return ir.FloatAttr.get(ir.Type.parse("f32"), value)
    if isinstance(value, int):
        return ir.IntegerAttr.get(ir.Type.parse("si64"), value)
    return ir.ArrayAttr.get(list(map(_attribute, value)))
