"""Errors, warnings and remarks as plain data, which outlives the IR that it is about."""

import os
import re
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "remark", "note"]

_FILE_LOCATION = re.compile(r'"((?:[^"\\]|\\.)*)":(\d+):(\d+)')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|.)")


@dataclass(frozen=True, order=True)
class Position:
    """A place in a file. Lines and columns count from 1; `-` is text that came from no file."""

    file: str
    line: int
    column: int

    @staticmethod
    def of(location: object) -> "Position | None":
        """The first file position inside an MLIR location, however it is named, fused or nested."""
        # The accessors of locations differ between IREE releases; their printed form does not.
        match = _FILE_LOCATION.search(str(location))
        if not match:
            return None
        file = _ESCAPE.sub(_unescape, match[1].encode())
        return Position(os.fsdecode(file), int(match[2]), int(match[3]))

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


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
