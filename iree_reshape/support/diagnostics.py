"""Errors, warnings and remarks as plain data, which outlives the IR that it is about."""

import os
import re
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "remark", "note"]

_FILE_LOCATION = re.compile(r'"((?:[^"\\]|\\.)*)":(\d+):(\d+)')
# The installed frameworks and exporters, less the models that come with one; PyTorch's sources wherever
# they lie; and generated Python code.
_FRAMEWORK = (
    r"(?:^|-packages[/\\])(?:torch|torch_mlir|torch_xla|iree|shark_turbine|jax|jaxlib|flax|equinox|haiku"
    r"|tensorflow|keras|onnx|onnxscript|einops|transformers(?![/\\]models))[/\\]"
    r"|(?:^|[/\\])(?:torch[/\\](?:_\w+|nn|fx|export|utils)|iree[/\\]turbine)[/\\]|^<(?!stdin>)"
)
_CALL_STACK = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^",])+')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|.)")


@dataclass(frozen=True, order=True)
class Position:
    """A place in a file. Lines and columns count from 1; `-` is text that came from no file."""

    file: str
    line: int
    column: int

    @staticmethod
    def of(location: object) -> "Position | None":
        """The line of the user's model: the innermost frame that is no framework's, or else the first."""
        found = Position.all_in(location)
        return next((x for x in found if not re.search(_FRAMEWORK, x.file)), found[0] if found else None)

    @staticmethod
    def of_each(location: object) -> list["Position"]:
        """The line of the model for each op that a fused location stands for. None comes twice."""
        stacks = _CALL_STACK.findall(str(location))
        return list(dict.fromkeys(filter(None, map(Position.of, stacks))))

    @staticmethod
    def all_in(location: object) -> list["Position"]:
        """However they are named, fused or nested. A callee comes before its caller."""
        # The accessors of locations differ between IREE releases; their printed form does not.
        return [
            Position(unescape(file), int(line), int(column))
            for file, line, column in _FILE_LOCATION.findall(str(location))
        ]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else "\N{REPLACEMENT CHARACTER}" for char in text)


def unescape(text: str) -> str:
    """What stands between the quotes of a string that MLIR has printed."""
    return os.fsdecode(_ESCAPE.sub(_unescape, text.encode()))


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[1].decode()) if len(escape[1]) == 2 else escape[1]


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    message: str
    position: Position | None = None

    def __str__(self) -> str:
        place = f"{self.position}: " if self.position else ""
        return f"{place}{self.severity}: {self.message}"
