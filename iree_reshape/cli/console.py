"""Everything that goes to stderr."""

import os
from contextlib import suppress
from functools import cache

import click

from iree_reshape.cli.settings import PROGRAM
from iree_reshape.reading.source import IN_MEMORY, Source
from iree_reshape.rewriting.listener import Listener
from iree_reshape.support.diagnostics import Diagnostic, Position, printable
from iree_reshape.support.errors import InputError, InternalError, ReshapeError
from iree_reshape.support.progress import show_progress

# Bytes shown on each side of the column: one line can hold all of a model's weights.
_REACH = 120


program = PROGRAM
"""Stands before a message that has no position."""


class Console(Listener):
    def progress(self, activity: str) -> None:
        show_progress(activity)

    def diagnostic(self, diagnostic: Diagnostic, source: Source | None = None) -> None:
        show(diagnostic, source)

    def text(self, text: str) -> None:
        say(text)


def say(text: str) -> None:
    show_progress("")
    click.echo(text, err=True)


def show(diagnostic: Diagnostic, source: Source | None = None) -> None:
    """Prints `file:line:col: error: ...`, and the line itself if it is in `source` or in a file at hand."""
    position = source.locate(diagnostic.position) if source else diagnostic.position
    say(f"{position or program}: {diagnostic.severity}: {diagnostic.message}")
    if position and not (source and position.file == source.name):
        source = _file_named(position.file)
    if not source or not position:
        return
    # That note comes with the op's own text, right below an error that showed the line.
    if not diagnostic.message.startswith("see current operation") and (excerpt := _excerpt(source, position)):
        say(excerpt)


def show_error(error: BaseException, source: Source | None = None, *, with_traceback: bool) -> None:
    if with_traceback:
        import traceback

        traceback.print_exception(error)
    if not isinstance(error, ReshapeError):
        error = InternalError(f"{type(error).__name__}: {error}")
    for diagnostic in error.diagnostics:
        show(diagnostic, source)
    if isinstance(error, InternalError) and not with_traceback:
        show(Diagnostic("note", "this is an internal error; run again with --traceback to see where"))


def show_usage_error(error: click.ClickException | ReshapeError) -> None:
    show(
        Diagnostic("error", error.format_message() if isinstance(error, click.ClickException) else str(error))
    )


@cache
def _file_named(name: str) -> Source | None:
    with suppress(InputError):
        return Source.read(name) if name != IN_MEMORY and os.path.isfile(name) else None
    return None


def _excerpt(source: Source, position: Position) -> str:
    line = source.line(position.line)
    if not line:
        return ""
    column = max(position.column - 1, 0)
    start, end = max(column - _REACH, 0), column + _REACH
    before = ("..." if start else "") + _printable(line[start:column])
    after = _printable(line[column:end]) + ("..." if end < len(line) else "")
    # Python's frames have no column.
    return before + after + f"\n{' ' * len(before)}^" * bool(position.column)


def _printable(data: bytes) -> str:
    return printable(data.decode(errors="replace").replace("\t", " "))
