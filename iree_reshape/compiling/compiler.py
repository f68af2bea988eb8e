"""Runs the programs that come with IREE's bindings."""

import re
import signal
import subprocess
from collections.abc import Sequence
from functools import cache

from iree_reshape.mlir.packages import HAS_IREE, bindings_module
from iree_reshape.support.errors import InputError, UsageError

_ERROR = re.compile(r"(?m)^(?:\S.*?: )?error: ")
# It may hold the whole module, weights included.
_CURRENT_OPERATION = re.compile(r"(?m)^.*note: see current operation: ")


class CompilerError(InputError):
    """One of IREE's programs failed. `printed` is its own account of the first error."""

    def __init__(self, summary: str, printed: str) -> None:
        super().__init__(summary)
        self.printed = printed


def find_tool(name: str) -> str:
    """The one of the bindings' release, since another may not read their bytecode."""
    if not HAS_IREE:
        raise UsageError("IREE's compiler is not installed; run 'pip install iree-base-compiler'")
    return bindings_module("tools.binaries").find_tool(name)


def run_tool(name: str, words: Sequence[str], stdin: bytes = b"") -> str:
    """Returns what it printed on stderr."""
    done = subprocess.run([find_tool(name), *words], input=stdin, stderr=subprocess.PIPE)
    printed = done.stderr.decode(errors="replace")
    if done.returncode < 0:
        raise CompilerError(f"{name} died of {signal.Signals(-done.returncode).name}", printed)
    if done.returncode:
        raise CompilerError(f"{name} failed", _first_error(printed))
    return printed


def _first_error(printed: str) -> str:
    """Later errors only follow from it."""
    first = _ERROR.search(printed)
    ends = (pattern.search(printed, first.end()) for pattern in (_ERROR, _CURRENT_OPERATION) if first)
    return printed[: min((end.start() for end in ends if end), default=None)]


@cache
def flags_with_values() -> frozenset[str]:
    """The flags of iree-compile that take the next word, if they have no `=`. Without their dashes."""
    listing = subprocess.run(
        [find_tool("iree-compile"), "--help-list-hidden"], capture_output=True, text=True
    )
    return frozenset(re.findall(r"(?m)^  --?([\w-]+)[= ]<", listing.stdout))
