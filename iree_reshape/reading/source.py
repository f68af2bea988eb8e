"""The bytes of an input, and where they came from."""

import codecs
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from iree_reshape.support.diagnostics import Position
from iree_reshape.support.errors import InputError

# What MLIR's locations call text that was parsed from memory.
IN_MEMORY = "-"
STDIN = "<stdin>"
"""What IREE's programs call it."""
SPLIT_MARKER = b"// -----"
_BYTECODE_MAGIC = b"ML\xefR"


def is_outside_comment(match: re.Match[bytes]) -> bool:
    line_start = match.string.rfind(b"\n", 0, match.start()) + 1
    return b"//" not in match.string[line_start : match.start()]


class Source(NamedTuple):
    name: str
    data: bytes
    is_whole_file: bool = False
    """Whether the file `name` holds the input, so that MLIR can read it from there."""

    @staticmethod
    def of(data: bytes, name: str = IN_MEMORY) -> "Source":
        return Source(name, data.removeprefix(codecs.BOM_UTF8))

    @staticmethod
    def read(path: str) -> "Source":
        """Reads a file, or standard input for `-`."""
        if path == "-" and sys.stdin is None:
            raise InputError("cannot read standard input: it is closed")
        try:
            if path == "-":
                return Source.of(sys.stdin.buffer.read(), STDIN)
            data = Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"cannot read '{path}': {error.strerror}") from error
        # A pipe can't be read twice, and the bindings take only names that are valid Unicode.
        if Path(path).is_file() and path.isprintable() and not data.startswith(codecs.BOM_UTF8):
            return Source(path, data, is_whole_file=True)
        return Source.of(data, path)

    @staticmethod
    def of_file(path: Path) -> "Source":
        """For a file of a build's own. Bytecode, which may be large, is left for MLIR to read."""
        with open(path, "rb") as file:
            is_bytecode = file.read(len(_BYTECODE_MAGIC)) == _BYTECODE_MAGIC
        if is_bytecode and str(path).isprintable():
            return Source(str(path), _BYTECODE_MAGIC, is_whole_file=True)
        return Source.read(str(path))

    def check_is_not_empty(self) -> None:
        """MLIR takes it for a module, but it is what a failed program leaves in a pipe or a file."""
        if not self.data or self.data.isspace():
            raise InputError(f"the input is empty: '{self.name}' holds no MLIR")

    def find_outside_comments(self, pattern: bytes) -> Iterator[re.Match[bytes]]:
        found = re.finditer(pattern, self.data)
        return found if self.is_bytecode else filter(is_outside_comment, found)

    @property
    def is_bytecode(self) -> bool:
        return self.data.startswith(_BYTECODE_MAGIC)

    def split(self) -> list["Source"]:
        """The parts between `// -----` lines. Blank lines in front keep each part's line numbers."""
        if self.is_bytecode:
            return [self]
        parts, lines_before = [], 0
        for part in re.split(rb"(?m)^[ \t]*%b[ \t\r]*$" % SPLIT_MARKER, self.data):
            parts.append(Source(self.name, b"\n" * lines_before + part))
            lines_before += part.count(b"\n")
        return parts

    def locate(self, position: Position | None) -> Position | None:
        """`position` with this source's name, where MLIR did not know it."""
        if position and position.file in (IN_MEMORY, STDIN) and not self.is_whole_file:
            return Position(self.name, position.line, position.column)
        return position

    def line(self, number: int) -> bytes:
        """The line `number`, counted from 1; empty if there is none."""
        if self.is_bytecode or number < 1:
            return b""
        match = re.match(rb"(?:.*\n){%d}(.*)" % (number - 1), self.data)
        return match[1].rstrip(b"\r") if match else b""
