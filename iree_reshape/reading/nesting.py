"""Refuses text that would overflow the stack of MLIR's recursive parser."""

import re
from collections.abc import Iterable
from itertools import accumulate

from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InputError

MAX_NESTING = 500
MAX_MAP_LENGTH = 2_000  # Each operator of an affine expression nests it, with or without brackets.

_STRING, _COMMENT = rb'"[^"\\\n]*(?:\\.[^"\\\n]*)*"', rb"//[^\r\n]*"
_OPERATORS = (b"->", b"=>", b">=", b"<=")
_STEPS = dict.fromkeys(b"([{<", 1) | dict.fromkeys(b")]}>", -1)
_STEP_OF_BYTE = bytes(_STEPS.get(byte, 0) % 256 for byte in range(256))
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in _STEPS)


def check_nesting(source: Source) -> None:
    if max(accumulate(_steps(source)), default=0) > MAX_NESTING:
        message = f"brackets are nested more than {MAX_NESTING} deep"
        raise InputError(Diagnostic("error", message, _position(source, _first_too_deep(source))))
    if match := re.search(rb"affine_map<[^<>]*>[^>]{%d}" % MAX_MAP_LENGTH, source.data):
        message = f"the results of an affine map are longer than {MAX_MAP_LENGTH:,} characters"
        raise InputError(Diagnostic("error", message, _position(source, match.start())))


def is_left_open(source: Source) -> bool:
    return sum(_steps(source)) > 0


def _steps(source: Source) -> Iterable[int]:
    """+1 for each opening bracket, and -1 for each closing one."""
    # One pattern at a time is several times faster. A quote in a comment hides no more than that line.
    code = re.sub(_COMMENT, b" ", re.sub(_STRING, b" ", source.data))
    for operator in _OPERATORS:
        code = re.sub(operator, b" ", code)
    return memoryview(code.translate(_STEP_OF_BYTE, _OTHER_BYTES)).cast("b")


def _first_too_deep(source: Source) -> int:
    """The same count again, a token at a time: too slow for every run, but it knows the place."""
    depth = 0
    for token in re.finditer(b"|".join([_STRING, _COMMENT, *_OPERATORS, rb"([][(){}<>])"]), source.data):
        depth += _STEPS[token[1][0]] if token[1] else 0
        if depth > MAX_NESTING:
            return token.start()
    return 0


def _position(source: Source, offset: int) -> Position:
    line_start = source.data.rfind(b"\n", 0, offset)
    return Position(source.name, source.data.count(b"\n", 0, offset) + 1, offset - line_start)
