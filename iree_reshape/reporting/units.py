"""Large numbers, for people."""

_PREFIXES = ("", "k", "M", "G", "T", "P")


def with_prefix(number: float, unit: str = "") -> str:
    """Three digits, such as `1.57 MB`. A step is 1,000."""
    number, step = float(f"{number:.3g}"), 0
    while abs(number) >= 1000 and step + 1 < len(_PREFIXES):
        number, step = number / 1000, step + 1
    return f"{number:.3g} {_PREFIXES[step]}{unit}".rstrip()


def in_bytes(count: float) -> str:
    return with_prefix(count, "B")


def in_milliseconds(seconds: float) -> str:
    """Three digits, without the unit."""
    return f"{float(f'{seconds * 1e3:.3g}'):,g}"
