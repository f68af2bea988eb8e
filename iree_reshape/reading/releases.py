"""Recognises IR that only other IREE releases can read."""

import re
from dataclasses import dataclass

from iree_reshape.reading.source import is_outside_comment

SUPPORTED_MINORS = range(10, 15)
_IREE_DIALECT = re.compile(r"[`'\"#!](?:flow|hal|stream|util|iree_\w+)[.`'\"]")


@dataclass(frozen=True)
class _Syntax:
    """`pattern` finds it in text, and `complaint` is what a verifier says of it in any form."""

    description: str
    minors: range
    pattern: bytes
    complaint: str | None = None

    def occurs(self, data: bytes, message: str) -> bool:
        if self.complaint and self.complaint in message:
            return True
        return any(is_outside_comment(match) for match in re.finditer(self.pattern, data))


_NAMED_ELEMENTWISE = (
    rb"linalg\.(?:add|sub|mul|div|div_unsigned|max|min|powf|select|exp|log|abs|ceil|floor|negf|reciprocal"
    rb'|round|sqrt|rsqrt|square|tanh|erf)[\s"]'
)
_SYNTAXES = (
    _Syntax("a named elementwise op such as 'linalg.add'", range(10, 13), _NAMED_ELEMENTWISE),
    _Syntax("'linalg.elementwise kind=...'", range(10, 13), rb"linalg\.elementwise\s+kind\b"),
    _Syntax("'linalg.elementwise <...>'", range(13, 15), rb"linalg\.elementwise\s*<"),
    _Syntax("'map_scatter'", range(10, 11), rb"iree_linalg_ext\.map_scatter\b"),
    _Syntax("'map_store' or 'map_load'", range(11, 15), rb"iree_linalg_ext\.map_(?:store|load)\b"),
    _Syntax(
        "an op such as 'tensor.pack', 'linalg.elemwise_binary' or 'linalg.matmul_transpose_b'",
        range(0),
        rb"(?:tensor\.(?:un)?pack|linalg\.(?:elemwise_(?:un|bin)ary|(?:batch_)?matmul_transpose_[ab]))\b",
    ),
    _Syntax("'attention {indexing_maps = ...}'", range(10, 13), rb"iree_linalg_ext\.attention\s*\{"),
    _Syntax("'attention <indexing_maps = ...>'", range(13, 15), rb"iree_linalg_ext\.attention\s*<"),
    _Syntax(
        "'sort' without 'ins'",
        range(10, 14),
        rb"iree_linalg_ext\.sort\s+dimension\(\d+\)\s*outs",
        "sort' op expected at least one `ins` operand",
    ),
    _Syntax(
        "'sort' with 'ins'",
        range(14, 15),
        rb"iree_linalg_ext\.sort\s+dimension\(\d+\)\s*ins",
        "sort' op does not expect to take any inputs",
    ),
    _Syntax(
        "'scatter' with a mask",
        range(12, 15),
        rb"iree_linalg_ext\.scatter\s[^%]*\bins\((?:\s*%[^\s,]+\s*,){2}",
    ),
)


def release_advice(data: bytes, message: str, installed: str) -> str | None:
    """What to install, if `data`, which failed with `message`, is written for another release."""
    minor = int(installed.split(".")[1])
    found = [syntax for syntax in _SYNTAXES if syntax.occurs(data, message)]
    foreign = next((syntax for syntax in found if minor not in syntax.minors), None)
    if not foreign:
        return None
    if not foreign.minors:
        return (
            f"{foreign.description} is the syntax of another IREE release, older than any that this tool "
            f"runs on. Export the model again with IREE {installed}"
        )
    readers = [m for m in SUPPORTED_MINORS if all(m in syntax.minors for syntax in found)]
    readers = readers or list(foreign.minors)
    span = f"3.{readers[0]}" + (f" to 3.{readers[-1]}" if len(readers) > 1 else "")
    return (
        f"{foreign.description} is the syntax of another IREE release: this input needs {span}, "
        f"and {installed} is installed. Match your compiler, for example: "
        f"pip install iree-base-compiler==3.{readers[-1]}.0"
    )


def stock_advice(message: str) -> str | None:
    """What to install, if a stock build of MLIR failed with `message`."""
    if not _IREE_DIALECT.search(message):
        return None
    return "stock MLIR can't read IREE's dialects; run 'pip install iree-base-compiler'"
