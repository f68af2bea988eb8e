"""The ONNX front end. Importing it does not import the `onnx` package."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from iree_reshape.frontends.imported import Imported
from iree_reshape.mlir.packages import is_installed
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import UsageError

if TYPE_CHECKING:
    from onnx import ModelProto

# An op's location is its node's label, as a file with no lines. The op that IREE prints after it is cut off.
_ERROR_AT_NODE = re.compile(r"""(?m)^(node ['"].*\)):0:0: error: (.*?)(?:: (?:%\d|"\w+\.).*)?$""")


def import_onnx(model: "Path | ModelProto", folder: Path) -> Imported:
    """Writes the model into `folder` as MLIR bytecode."""
    _check_installed()
    from iree_reshape.frontends.onnx.translating import translate
    from iree_reshape.frontends.onnx.writing import write_module

    return write_module(translate(model), folder / "model.mlirbc")


def files_of(path: Path) -> list[Path]:
    """The file, and those that hold its external data."""
    _check_installed()
    from iree_reshape.frontends.onnx.loading import ModelFile

    return [path, *ModelFile(path).data_files()]


def explain_failure(printed: str, imported: Imported) -> list[Diagnostic]:
    """What iree-compile printed, in terms of the model's nodes. Empty if it names none."""
    if not (found := _ERROR_AT_NODE.search(printed)):
        return []
    node, cause = found.groups()
    if "'torch.operator'" in cause:
        cause = "it does not take this op with these types, shapes or attributes"
    return [Diagnostic("error", f"IREE can't build {node}: {cause[:300]}")]


def _check_installed() -> None:
    if not is_installed("onnx"):
        raise UsageError("ONNX models need the onnx package; run: pip install 'iree-reshape-opt[onnx]'")
