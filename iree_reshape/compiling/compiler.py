"""Runs the programs that come with IREE's bindings."""

import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from iree_reshape.mlir.packages import HAS_IREE, bindings_module
from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InputError, UsageError

_ERROR = re.compile(r"(?m)^(?:(\S.*?):(\d+):(\d+): |\S.*?: )?error: (.*)")
_STACK_DUMP = re.compile(r"(?mi)^(?:Please (?:report|submit)|Stack dump)")
# It may hold the whole module, weights included.
_CURRENT_OPERATION = re.compile(r"(?m)^.*note: see current operation: ")


class CompilerError(InputError):
    """One of IREE's programs failed. `printed` is its own account of the first error."""

    def __init__(self, summary: str, printed: str, advice: str | None = None) -> None:
        first = Diagnostic("error", summary)
        if found := _ERROR.search(printed):
            file, line, column, message = found.groups()
            first = Diagnostic("error", message, Position(file, int(line), int(column)) if file else None)
        super().__init__(first, *[Diagnostic("note", advice)] if advice else [])
        self.summary, self.printed = summary, printed.rstrip()
        self.unprinted = self.diagnostics[bool(found) :]
        """The diagnostics that `printed` does not hold."""
        self.args = summary, printed, advice

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.printed, *map(str, self.unprinted)]))


def find_tool(name: str) -> str:
    """The one of the bindings' release, since another may not read their bytecode."""
    if not HAS_IREE:
        raise UsageError("IREE's compiler is not installed; run 'pip install iree-base-compiler'")
    # Importing the package would cost a process that only runs models 50 MB.
    package = find_spec("iree.compiler")
    bundled = shutil.which(name, path=Path((package and package.origin) or "").with_name("_mlir_libs"))
    return bundled or bindings_module("tools.binaries").find_tool(name)


def run_tool(name: str, words: Sequence[str], source: Source, output: Path) -> str:
    """Returns what it printed on stderr."""
    file, stdin = (source.name, b"") if source.is_whole_file else ("-", source.data)
    command = [find_tool(name), *words, "-o", str(output), "--", file]
    done = subprocess.run(command, input=stdin, stderr=subprocess.PIPE)
    printed = done.stderr.decode(errors="replace")
    if done.returncode < 0:
        summary = f"{name} died of {signal.Signals(-done.returncode).name}"
        raise CompilerError(summary, _STACK_DUMP.split(printed)[0])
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
