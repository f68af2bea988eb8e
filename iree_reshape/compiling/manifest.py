"""What a module says about itself: JSON behind its last byte, where IREE's runtime does not look.

    the module | the JSON | its length, in 8 bytes | the CRC-32 of all that, in 4 | _MAGIC

Modules are stored, so every later release must read version 1.
"""

import json
import os
import struct
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from iree_reshape.support.diagnostics import Position
from iree_reshape.support.errors import InputError

_VERSION = 1
_MAGIC = b"iree-reshape"
_LENGTH = struct.Struct("<Q")
_END = struct.Struct(f"<QI{len(_MAGIC)}s")
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    shape: tuple[int | str | None, ...]
    dtype: str
    """NumPy's name. It is `object` for an input that is never read, and may be anything."""
    is_number: bool = False
    """It is passed as such, and not as a tensor of rank 0."""


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    conditions: tuple[str, ...] = ()
    only_reads_inputs: bool = False


@dataclass(frozen=True)
class Dispatch:
    """One place in a function that starts a kernel, which is either generated or IREE's own code."""

    name: str
    function: str
    origins: list[Position]
    """The nodes or lines of the model that it computes. Its root's comes first."""
    operations: str
    bytes: str
    """Both are formulas in the sizes of the function's arguments."""
    schedule: str
    """Empty for IREE's code."""
    products: str
    """The type in which it multiplies."""
    reason: str
    """Why it is IREE's code, or a copy."""


@dataclass(frozen=True)
class Manifest:
    functions: dict[str, Signature]
    cpu_features: list[str] | None = None
    """None if they are not known."""
    warnings: list[str] = field(default_factory=list)
    """Those of its build."""
    dispatches: list[Dispatch] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    """The remarks on the largest copies that no dispatch makes."""


def append_manifest(module: Path, manifest: Manifest) -> None:
    text = json.dumps({"version": _VERSION, **asdict(manifest)}).encode()
    with open(module, "r+b") as file:
        file.seek(0, os.SEEK_END)
        file.write(text + _LENGTH.pack(len(text)))
        file.write(_END.pack(0, _checksum(file, file.tell()), _MAGIC)[_LENGTH.size :])


def read_manifest(file: BinaryIO, name: str) -> Manifest | None:
    """None if the module has none. Raises `InputError` if any byte of it has changed."""
    end = file.seek(0, os.SEEK_END) - _END.size
    file.seek(max(end, 0))
    length, checksum, magic = _END.unpack(file.read().rjust(_END.size))
    if magic != _MAGIC:
        return None
    if end < length or _checksum(file, end + _LENGTH.size) != checksum:
        raise InputError(f"'{name}' is corrupt: its checksum is wrong")
    file.seek(end - length)
    fields = json.loads(file.read(length))
    if fields["version"] > _VERSION:
        raise InputError(f"'{name}' was built by a later release of iree-reshape-opt; upgrade to load it")
    functions = {function: _signature(each) for function, each in fields["functions"].items()}
    dispatches = [
        Dispatch(**each | {"origins": [Position(**origin) for origin in each["origins"]]})
        for each in fields.get("dispatches", ())
    ]
    return Manifest(
        functions, fields["cpu_features"], fields["warnings"], dispatches, fields.get("copies", [])
    )


def _signature(fields: dict[str, Any]) -> Signature:
    inputs, outputs = (
        tuple(Port(**port | {"shape": tuple(port["shape"])}) for port in fields[side])
        for side in ("inputs", "outputs")
    )
    return Signature(inputs, outputs, tuple(fields["conditions"]), fields["only_reads_inputs"])


def _checksum(file: BinaryIO, count: int) -> int:
    file.seek(0)
    checksum = 0
    for start in range(0, count, _CHUNK):
        checksum = zlib.crc32(file.read(min(_CHUNK, count - start)), checksum)
    return checksum
