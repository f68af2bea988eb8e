"""The ONNX front end."""

from pathlib import Path
from typing import TYPE_CHECKING

from iree_reshape.frontends.imported import Imported, TensorInfo
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.packages import bindings_module, is_installed
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import UsageError

if TYPE_CHECKING:
    from onnx import ModelProto, ValueInfoProto


def import_onnx(model: "Path | ModelProto", folder: Path) -> Imported:
    """Writes the model into `folder` as MLIR bytecode."""
    if not is_installed("onnx"):
        raise UsageError("ONNX models need the onnx package; run 'pip install \"iree-reshape-opt[onnx]\"'")
    import onnx

    proto = onnx.load(model) if isinstance(model, Path) else model
    if proto.opset_import[0].version < 17:
        proto = onnx.version_converter.convert_version(proto, 17)
    proto = onnx.shape_inference.infer_shapes(proto, data_prop=True)
    proto.graph.name = "main"
    importer = bindings_module("extras.onnx_importer")
    info = importer.ModelInfo(proto)
    module = info.create_module(ir.Context()).operation
    importer.NodeImporter.define_function(info.main_graph, module).import_all()
    path = folder / "model.mlirbc"
    with open(path, "wb") as file:
        module.write_bytecode(file)

    def describe(value: "ValueInfoProto") -> TensorInfo:
        tensor = value.type.tensor_type
        shape = tuple(
            d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in tensor.shape.dim
        )
        return TensorInfo(value.name, shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))

    inputs = tuple(map(describe, info.main_graph.input_map.values()))
    return Imported(path, "main", inputs, tuple(map(describe, proto.graph.output)))


def files_of(path: Path) -> list[Path]:
    """The file, and those that hold its external data."""
    return [path]


def explain_failure(printed: str, imported: Imported) -> list[Diagnostic]:
    """What iree-compile printed, in terms of the model's nodes. Empty if it names none."""
    return []
