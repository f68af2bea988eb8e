"""The text of a profile."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from iree_reshape.profiling.limits import MEMORY
from iree_reshape.profiling.profile import Profile, ProfileRow
from iree_reshape.reporting.units import in_milliseconds
from iree_reshape.support.diagnostics import Position, printable

_LEAST_SHARE, _LEAST_SHARE_EXPLAINED = 0.01, 0.02
_FASTER_THAN_MEMORY = 1.15
_FUSED_LISTED = 8
_COLUMNS = "{:>6} {:>8} {:>6}  {:7} {:>13} {:>8}  {}"
_INDENT = " " * 24


def profile_table(profile: Profile) -> str:
    threads = f"{profile.threads} thread{'s' * (profile.threads > 1)}"
    profiled, plain = map(in_milliseconds, (profile.seconds, profile.unprofiled_seconds))
    limits = (
        f"{_rate(rate, key)} {'from' if key == MEMORY else 'in'} {key}"
        for key, rate in profile.limits.items()
    )
    lines = [
        f"@{profile.function} on {threads}: {profiled} ms, and {plain} ms unprofiled",
        f"this machine's limits: {', '.join(limits)}",
        _COLUMNS.format("share", "ms", "calls", "code", "rate", "of limit", "origin"),
    ]
    shown = [x for x in profile.rows if x.seconds >= _LEAST_SHARE * profile.seconds or x.code == "runtime"]
    for row in shown:
        lines += _lines(row, profile)
    if rest := [row for row in profile.rows if row not in shown]:
        seconds, calls = sum(row.seconds for row in rest), sum(row.calls for row in rest)
        figures = f"{seconds / profile.seconds:.1%}", in_milliseconds(seconds), calls
        lines.append(
            _COLUMNS.format(*figures, "", "", "", f"{len(rest)} more, each below {_LEAST_SHARE:.0%}")
        )
    return "\n".join(map(printable, lines))


def _lines(row: ProfileRow, profile: Profile) -> Iterator[str]:
    share, rate, of_limit = row.seconds / profile.seconds, "", ""
    if row.limited_by and row.share_of_limit is not None:
        rate = _rate(row.share_of_limit * profile.limits[row.limited_by], row.limited_by)
        is_cached = row.limited_by == MEMORY and row.share_of_limit > _FASTER_THAN_MEMORY
        of_limit = "in cache" if is_cached else f"{row.share_of_limit:.0%}"
    origin = str(row.origins[0]) if row.origins else row.name
    origin += f", and {len(row.origins) - 1} like it" * (len(row.origins) > 1)
    calls = "" if row.code == "runtime" else row.calls
    yield _COLUMNS.format(
        f"{share:.1%}", in_milliseconds(row.seconds), calls, row.code, rate, of_limit, origin
    )
    if row.fused:
        names = [
            f"{count} {name}" if count > 1 else name
            for name, count in Counter(map(_short, row.fused)).items()
        ]
        yield f"{_INDENT}fused: {', '.join(names[:_FUSED_LISTED])}" + ", ..." * (len(names) > _FUSED_LISTED)
    if share >= _LEAST_SHARE_EXPLAINED:
        yield from (f"{_INDENT}why: {reason}" for reason in row.reasons)
        yield from [f"{_INDENT}try: {row.advice}"] * bool(row.advice)


def _rate(per_second: float, limit: str) -> str:
    unit = {MEMORY: "GB/s", "i8": "GOP/s"}.get(limit, "GFLOP/s")
    return f"{float(f'{per_second / 1e9:.3g}'):g} {unit}"


def _short(position: Position) -> str:
    """The type of an ONNX node, or a line."""
    if not position.line and (op_type := re.search(r"\((\w+)\)$", position.file)):
        return op_type[1]
    return f"{PurePath(position.file).name}:{position.line}"
