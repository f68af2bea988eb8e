"""Writes a file completely or not at all."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from iree_reshape.support.errors import UsageError

_FATAL_SIGNALS = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGALRM", "SIGUSR1", "SIGUSR2", "SIGXCPU")
_MAX_LINKS = 40
DRAFTS = ".iree-reshape-opt-*.tmp"


def check_writable(name: str) -> None:
    path = Path(name)
    if name == "-":
        if sys.stdout is None:
            raise UsageError("cannot write to standard output: it is closed")
        return
    if _descriptor(name) is not None:
        return  # It is open already, so the file's permissions don't matter.
    if os.path.isdir(path) or name.endswith(os.sep):
        raise UsageError(f"cannot write '{name}': it is a directory")
    if not os.path.isdir(path.parent):
        raise UsageError(f"cannot write '{name}': there is no directory '{path.parent}'")
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        raise UsageError(f"cannot write '{name}': permission denied")


def is_stream(name: str) -> bool:
    """Whether writing to it replaces no file."""
    return _descriptor(name) is not None or (os.path.exists(name) and not os.path.isfile(name))


@contextmanager
def writing(name: str) -> Iterator[BinaryIO]:
    """Opens `name`, or stdout for `-`."""
    try:
        if (descriptor := _descriptor(name)) is not None:
            with open(descriptor, "wb", closefd=False) as file:
                yield file
        elif is_stream(name):
            with open(name, "wb") as file:  # A device or a pipe can't be replaced.
                yield file
        else:
            with _replacing(Path(name).resolve()) as file:
                yield file
    except OSError as error:
        raise UsageError(f"cannot write '{name}': {error.strerror}") from error


def copy_to(name: str, source: Path) -> None:
    import shutil

    with open(source, "rb") as original, writing(name) as file:
        shutil.copyfileobj(original, file)


def _descriptor(name: str) -> int | None:
    """The file descriptor that `-`, /dev/stdout, /dev/fd/3 or a link to one of them stands for."""
    if name == "-":
        return sys.stdout.fileno()
    for _ in range(_MAX_LINKS):
        folder, entry = os.path.split(name)
        if entry.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(entry) if os.path.lexists(name) else None
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(DRAFTS.replace("*", os.urandom(8).hex()))

    def discard_and_die(number: int, _frame: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [n for n in signal.Signals if n.name in _FATAL_SIGNALS and signal.getsignal(n) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        fatal = []  # No other may set a handler.
    for number in fatal:
        signal.signal(number, discard_and_die)
    try:
        with open(draft, "xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
