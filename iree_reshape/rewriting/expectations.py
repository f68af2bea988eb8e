"""--verify-diagnostics: compares diagnostics with `expected-error @+1 {{text}}` comments."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InputError

_COMMENT = re.compile(
    r"expected-(?P<severity>error|warning|remark|note)(?P<regex>-re)?"
    r" *(?:@(?P<target>[+-]\d+|above|below|unknown))? *\{\{(?P<text>.*)\}\}"
)


@dataclass(frozen=True)
class _Expectation:
    comment: Position
    severity: str
    line: int | None
    """None for a diagnostic without a position."""
    text: str
    pattern: re.Pattern[str]

    def matches(self, diagnostic: Diagnostic, position: Position | None) -> bool:
        wanted = None if self.line is None else (self.comment.file, self.line)
        return (
            diagnostic.severity == self.severity
            and (position and (position.file, position.line)) == wanted
            and self.pattern.search(diagnostic.message) is not None
        )


def mismatches(source: Source, diagnostics: Mapping[Diagnostic, bool]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and for each comment that none meets.

    `diagnostics` says of each whether it must be expected. As in iree-opt, it meets only the first comment
    that fits it.
    """
    expectations, met, unexpected = list(_read(source)), set(), []
    for found, must_be_expected in diagnostics.items():
        position = source.locate(found.position)
        if first := next((wanted for wanted in expectations if wanted.matches(found, position)), None):
            met.add(first)
        elif must_be_expected:
            unexpected.append(Diagnostic("error", f"unexpected {found.severity}: {found.message}", position))
    return unexpected + [
        Diagnostic("error", f'expected {wanted.severity} "{wanted.text}" was not produced', wanted.comment)
        for wanted in expectations
        if wanted not in met
    ]


def _read(source: Source) -> Iterator[_Expectation]:
    lines = source.data.decode(errors="replace").split("\n")
    comments = {n: match for n, line in enumerate(lines, 1) if (match := _COMMENT.search(line))}
    for number, match in comments.items():
        comment = Position(source.name, number, match.start() + 1)
        line = number
        if step := {"above": -1, "below": 1}.get(match["target"]):
            while line in comments:
                line += step
        elif match["target"] not in (None, "unknown"):
            line += int(match["target"])
        place = None if match["target"] == "unknown" else line
        yield _Expectation(comment, match["severity"], place, match["text"], _pattern(match, comment))


def _pattern(match: re.Match[str], comment: Position) -> re.Pattern[str]:
    """In `expected-error-re`, what stands in inner {{...}} is a regular expression."""
    pieces = re.split(r"\{\{(.*?)\}\}", match["text"]) if match["regex"] else [match["text"]]
    try:
        return re.compile("".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(pieces)))
    except re.error as error:
        raise InputError(Diagnostic("error", f"bad regular expression: {error.msg}", comment)) from None
