"""One spelling for the name of a function or a global. MLIR allows any bytes in it."""

import re

_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")


def symbol_name(text: object) -> str:
    r"""The name in a printed attribute or in a flag, without `@` and quotes. Only what can't be shown stays
    escaped: `@"caf\C3\A9"` is `café`, and `@"caf\E9"` is `caf\E9`."""
    bare = str(text).removeprefix("@").replace("::@", "::").replace('"', "")
    raw = _ESCAPE.sub(_unescape, bare.encode(errors="surrogateescape"))
    return "".join(map(_shown, raw.decode(errors="surrogateescape")))


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[1].decode()) if len(escape[1]) == 2 else escape[1]


def _shown(char: str) -> str:
    if char.isprintable() and char != '"':
        return char.replace("\\", "\\\\")
    return "".join(f"\\{byte:02X}" for byte in char.encode(errors="surrogateescape"))
