"""--verify-diagnostics: compares diagnostics with `expected-error @+1 {{text}}` comments."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InputError

_COMMENT = re.compile(
    r"expected-(?P<severity>error|warning|remark|note)(?P<regex>-re)?"
    r" *(?:@(?P<target>[+-]\d+|above|below))? *\{\{(?P<text>.*)\}\}"
)


@dataclass(frozen=True)
class _Expectation:
    comment: Position
    severity: str
    line: int
    text: str
    pattern: re.Pattern[str]

    def matches(self, diagnostic: Diagnostic) -> bool:
        return (
            diagnostic.severity == self.severity
            and diagnostic.position is not None
            and diagnostic.position.line == self.line
            and self.pattern.search(diagnostic.message) is not None
        )


def mismatches(source: Source, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and for each comment that none meets.

    Notes may be expected, but need not be.
    """
    expectations = list(_read(source))
    unexpected = [
        Diagnostic("error", f"unexpected {found.severity}: {found.message}", found.position)
        for found in diagnostics
        if found.severity != "note" and not any(wanted.matches(found) for wanted in expectations)
    ]
    missing = [
        Diagnostic("error", f'expected {wanted.severity} "{wanted.text}" was not produced', wanted.comment)
        for wanted in expectations
        if not any(wanted.matches(found) for found in diagnostics)
    ]
    return unexpected + missing


def _read(source: Source) -> Iterator[_Expectation]:
    lines = source.data.decode(errors="replace").split("\n")
    comments = {n: match for n, line in enumerate(lines, 1) if (match := _COMMENT.search(line))}
    for number, match in comments.items():
        comment = Position(source.name, number, match.start() + 1)
        if step := {"above": -1, "below": 1}.get(match["target"]):
            line = number
            while line in comments:
                line += step
        else:
            line = number + int(match["target"] or 0)
        yield _Expectation(comment, match["severity"], line, match["text"], _pattern(match, comment))


def _pattern(match: re.Match[str], comment: Position) -> re.Pattern[str]:
    """In `expected-error-re`, what stands in inner {{...}} is a regular expression."""
    pieces = re.split(r"\{\{(.*?)\}\}", match["text"]) if match["regex"] else [match["text"]]
    try:
        return re.compile("".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(pieces)))
    except re.error as error:
        raise InputError(Diagnostic("error", f"bad regular expression: {error.msg}", comment)) from None
