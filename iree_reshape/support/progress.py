"""The status line of a terminal."""

import sys

_ERASE_LINE = "\r\x1b[K"
_status = ""


def show_progress(message: str) -> None:
    """Replaces the status line, if stderr is a terminal. An empty message clears it."""
    global _status
    if message != _status and sys.stderr and sys.stderr.isatty():
        _status = message
        print(_ERASE_LINE + message, end="", file=sys.stderr, flush=True)
