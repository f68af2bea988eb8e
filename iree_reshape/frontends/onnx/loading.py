"""Reads a model's file and its weights."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from iree_reshape.frontends.onnx.inference import Unsupported, dtype_of
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InputError


class ModelFile:
    def __init__(self, model: Path | onnx.ModelProto) -> None:
        self._path = model if isinstance(model, Path) else None
        self.proto = self._parse(model) if isinstance(model, Path) else model
        # These come last in a file, so one that was cut between two fields lacks them.
        if not self.proto.HasField("graph") or not (self.proto.opset_import or 0 < self.proto.ir_version < 3):
            raise self.error("it is no whole ONNX model: it has no graph, or names no opset")

    def error(self, message: str) -> InputError:
        return InputError(
            Diagnostic("error", message, Position(str(self._path), 0, 0) if self._path else None)
        )

    def data_files(self) -> list[Path]:
        external = (t for t in _tensors(self.proto.graph) if t.data_location == t.EXTERNAL)
        by_location = {_external_data(tensor).get("location"): tensor for tensor in external}
        return list(map(self._data_file, by_location.values()))

    def array(self, tensor: onnx.TensorProto | onnx.SparseTensorProto) -> np.ndarray:
        """External data is mapped, not read."""
        is_sparse = isinstance(tensor, onnx.SparseTensorProto)
        try:
            if is_sparse:
                values, indices = self.array(tensor.values), self.array(tensor.indices)
                dense = np.zeros(tensor.dims, values.dtype)
                dense[tuple(indices.T) if indices.ndim == 2 else np.unravel_index(indices, dense.shape)] = (
                    values
                )
                return dense
            dtype = dtype_of(tensor.data_type)
            if min(tensor.dims, default=0) < 0:
                raise ValueError("it has a negative size")
            if tensor.data_location != tensor.EXTERNAL:
                return numpy_helper.to_array(tensor)
            data = self._mapped(tensor)
            if dtype.kind in "biuf" or dtype.name == "bfloat16":
                return data[: math.prod(tensor.dims) * dtype.itemsize].view(dtype).reshape(tensor.dims)
            inline = onnx.TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=data.tobytes())
            return numpy_helper.to_array(inline)
        except (OSError, IndexError, ValueError, TypeError, Unsupported) as error:
            name = tensor.values.name if is_sparse else tensor.name
            raise self.error(f"cannot read the tensor {name!r}: {error}") from None

    def _parse(self, path: Path) -> onnx.ModelProto:
        try:
            data = path.read_bytes()
            return onnx.ModelProto.FromString(data)
        except OSError as error:
            raise self.error(f"cannot read it: {error.strerror}") from None
        except DecodeError:
            if data.startswith(b"version https://git-lfs"):
                raise self.error("it is a Git LFS pointer, not the model; run 'git lfs pull'") from None
            if len(data) >= 2**31:
                raise self.error("an ONNX file can't pass 2 GB; save the model with external data") from None
            raise self.error("it is no ONNX model, or it is cut short or corrupt") from None

    def _mapped(self, tensor: onnx.TensorProto) -> np.ndarray:
        file, fields = self._data_file(tensor), _external_data(tensor)
        size, offset = file.stat().st_size, int(fields.get("offset", 0))
        length = int(fields.get("length", 0)) or max(size - offset, 0)
        if offset + length > size:
            raise ValueError(f"'{file}' is cut short: it has {size} bytes, not {offset + length} or more")
        return np.asarray(np.memmap(file, np.uint8, "r", offset, length)) if length else np.zeros(0, np.uint8)

    def _data_file(self, tensor: onnx.TensorProto) -> Path:
        location = _external_data(tensor).get("location", "")
        subject = f"the tensor {tensor.name!r} has its data in {location!r}"
        if self._path is None:
            raise self.error(f"{subject}; load the model with its external data, or give its path instead")
        file = self._path.parent / location
        # In a model hub's cache, both files are links into one other folder.
        folders = self._path.parent.resolve(), self._path.resolve().parent
        is_relative = not os.path.isabs(location) and "\0" not in location
        if not is_relative or not any(map(Path(os.path.realpath(file)).is_relative_to, folders)):
            raise self.error(f"{subject}, which is outside the model's folder")
        if not os.path.isfile(file):
            raise self.error(f"{subject}, which is missing; it belongs beside the model")
        return file


def _external_data(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: os.fsdecode(entry.value) for entry in tensor.external_data}


def _tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    yield from graph.initializer
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        yield attribute.t
        if attribute.HasField("g"):
            yield from _tensors(attribute.g)
