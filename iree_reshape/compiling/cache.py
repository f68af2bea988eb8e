"""Compiled modules on disk. A file appears whole or not at all, so writers need no lock."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from iree_reshape.support.errors import InputError, UsageError
from iree_reshape.support.files import DRAFTS, copy_to

_DEFAULT_MEGABYTES = 8000
_ENTRIES = "[0-9a-f]" * 64 + ".vmfb"
_SECONDS_UNTIL_ABANDONED = 600
_PACKAGES = ("iree-base-compiler", "onnx")
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Cache:
    folder: Path
    max_bytes: int

    @staticmethod
    def open(folder: str | os.PathLike[str] | None = None) -> "Cache | None":
        """None if the environment turns it off."""
        megabytes = os.environ.get("IREE_RESHAPE_CACHE_MB") or str(_DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise UsageError(f"IREE_RESHAPE_CACHE_MB must be a whole number, not '{megabytes}'")
        shared = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        folder = folder or os.environ.get("IREE_RESHAPE_CACHE_DIR") or shared / "iree-reshape"
        return Cache(Path(folder), int(megabytes) * 10**6) if int(megabytes) else None

    def find(self, key: str) -> Path | None:
        entry = self.folder / f"{key}.vmfb"
        with suppress(OSError):
            os.utime(entry)
        return entry if os.path.isfile(entry) else None

    def store(self, key: str, module: Path) -> None:
        """Drops what has been unused for longest. A cache that can't be written is only slower."""
        with suppress(OSError, UsageError):
            if module.stat().st_size <= self.max_bytes:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                copy_to(str(self.folder / f"{key}.vmfb"), module)
            self._shrink()

    def _shrink(self) -> None:
        for draft, status in self._files(DRAFTS):
            if status.st_mtime < time.time() - _SECONDS_UNTIL_ABANDONED:
                draft.unlink(missing_ok=True)
        total = 0
        for entry, status in sorted(self._files(_ENTRIES), key=lambda file: -file[1].st_mtime_ns):
            if (total := total + status.st_size) > self.max_bytes:
                entry.unlink(missing_ok=True)

    def _files(self, pattern: str) -> list[tuple[Path, os.stat_result]]:
        found = []
        for file in self.folder.glob(pattern):
            with suppress(FileNotFoundError):  # Another process is at it too.
                found.append((file, file.stat()))
        return found


def key_of(parts: Iterable[Path | bytes | str]) -> str:
    """Of `parts`, where a file counts by its content, and of the code that builds."""
    digest = hashlib.sha256()
    for part in (*parts, *_code()):
        digest.update(_digest(part))
    return digest.hexdigest()


def _digest(part: Path | bytes | str) -> bytes:
    if not isinstance(part, Path):
        return hashlib.sha256(ascii(part).encode() if isinstance(part, str) else part).digest()
    digest = hashlib.sha256()
    try:
        with open(part, "rb") as file:
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
    except OSError as error:
        raise InputError(f"cannot read '{part}': {error.strerror}") from None
    return digest.digest()


def _code() -> list[Path | str]:
    """Our own files count, since two checkouts may have one version number."""
    found: list[Path | str] = [*sorted(Path(__file__).parents[1].rglob("*.py"))]
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found.append(version(package))
    return found
