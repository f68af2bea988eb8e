"""What a build starts from: MLIR, as the user or a front end gave it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from iree_reshape.frontends.imported import Imported
from iree_reshape.mlir.packages import is_installed
from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import UsageError

if TYPE_CHECKING:
    from onnx import ModelProto

# The tag of an ONNX model's first field. No MLIR starts with it.
_ONNX_START = b"\x08"


@dataclass(frozen=True)
class BuildInput:
    name: str
    """What the user calls it."""
    mlir: Source
    imported: Imported | None = None
    explain_failure: Callable[[str, Imported], list[Diagnostic]] | None = None
    """The front end's account of what iree-compile printed."""
    original: Path | None = None
    """The file that a front end read."""


def is_onnx_file(path: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return path.lower().endswith(".onnx") or file.read(1) == _ONNX_START
    return False


def files_read(path: str) -> list[Path]:
    """`path`, and the files that it refers to."""
    if not is_onnx_file(path):
        return [Path(path)]
    from iree_reshape.frontends.onnx import files_of

    return files_of(Path(path))


def read_input(path: str, folder: Path) -> BuildInput:
    """Reads a file, or standard input for `-`. A front end writes into `folder`."""
    if is_onnx_file(path):
        return onnx_input(Path(path), path, folder)
    if path.lower().endswith(".pt2"):
        if not is_installed("torch"):
            raise UsageError("a PyTorch model needs PyTorch; run 'pip install torch'")
        from iree_reshape.frontends.pytorch.saved import load_program

        return replace(pytorch_input(load_program(path), path, folder), original=Path(path))
    return input_of(Source.read(path), folder)


def input_of(source: Source, folder: Path) -> BuildInput:
    if source.data.startswith(_ONNX_START):
        (copy := folder / "input.onnx").write_bytes(source.data)
        return onnx_input(copy, source.name, folder)
    from iree_reshape.reading.parse import check_is_mlir

    source.check_is_not_empty()
    check_is_mlir(source)
    return BuildInput(source.name, source)


def onnx_input(model: "Path | ModelProto", name: str, folder: Path) -> BuildInput:
    from iree_reshape.frontends.onnx import explain_failure, import_onnx

    imported, original = import_onnx(model, folder), model if isinstance(model, Path) else None
    return BuildInput(name, Source.of_file(imported.path), imported, explain_failure, original)


def pytorch_input(
    model: object, name: str, folder: Path, example_inputs: object = None, dynamic_shapes: object = None
) -> BuildInput:
    from iree_reshape.frontends.pytorch.failures import explain_failure
    from iree_reshape.frontends.pytorch.programs import import_pytorch

    imported = import_pytorch(model, example_inputs, dynamic_shapes, folder)
    return BuildInput(name, Source.of_file(imported.path), imported, explain_failure)
