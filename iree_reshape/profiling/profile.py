"""Joins the times of a module's dispatches with what its build has noted about them."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

from iree_reshape.compiling.manifest import Dispatch, Manifest
from iree_reshape.profiling.limits import MEMORY, measure_limits
from iree_reshape.profiling.timing import Span, TimedFunction, time_dispatches
from iree_reshape.reporting.dataflow import Timed
from iree_reshape.running.module import Value, shapes_of
from iree_reshape.support.diagnostics import Position
from iree_reshape.support.files import check_writable, writing
from iree_reshape.support.formulas import Shapes, evaluate

_SECONDS_OF_A_SMALL_DISPATCH = 5e-6
_NEAR_THE_LIMIT = 0.5
_BATCH = "each call does too little to reach the limit; give the model more rows at once"
_AVOID_COPY = (
    "drop the copy from the model, or let it take or give this tensor in the order that it computes in"
)
_RESPELL = "write it with ops that get a kernel, which docs/kernels.md lists"
_FEWER_DISPATCHES = "a larger batch spreads this time over more work"
_ALIGN = "pass fewer arrays; a large one is copied unless it is contiguous and aligned to 64 bytes"
_NOT_NOTED = "the module does not list its dispatches; build it with this release, and with no --mlir- flag"


@dataclass(frozen=True)
class ProfileRow:
    """All runs of one kernel in a call, or the time outside the kernels."""

    name: str
    code: Literal["kernel", "IREE", "runtime"]
    seconds: float
    calls: int
    origins: tuple[Position, ...] = ()
    """The root of each layer that runs it."""
    fused: tuple[Position, ...] = ()
    """What else it computes, in the first of those layers."""
    schedule: str = ""
    operations: int | None = None
    bytes: int | None = None
    """None if a size depends on the inputs' values."""
    limited_by: str | None = None
    """The key of the limit that it comes nearest to."""
    share_of_limit: float | None = None
    reasons: tuple[str, ...] = ()
    advice: str = ""


@dataclass(frozen=True)
class Profile:
    """Printed, it is a table."""

    function: str
    threads: int
    seconds: float
    """Of the fastest call with the profiler on. The rows add up to it."""
    unprofiled_seconds: float
    limits: Mapping[str, float]
    """Bytes a second for `memory`, and operations a second for `f32`, and for `i8` and `bf16` if used."""
    rows: tuple[ProfileRow, ...]
    spans: tuple[Span, ...] = field(repr=False)

    def __str__(self) -> str:
        from iree_reshape.profiling.table import profile_table

        return profile_table(self)

    def by_layer(self) -> list[Timed]:
        """Layers that share a kernel get equal parts of its time."""
        return [
            Timed(row.name if row.code == "kernel" else None, origin, seconds, seconds / self.seconds)
            for row in self.rows
            for origin in row.origins
            for seconds in [row.seconds / len(row.origins)]
        ]

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """In Chrome's format, which Perfetto opens. Dispatches that overlap get a track each."""
        check_writable(os.fspath(path))
        rows, seen = {row.name: row for row in self.rows}, Counter[str]()
        events: list[dict[str, Any]] = []
        tracks: dict[int, float] = {}
        for name, start, end in self.spans:
            row, track = rows[name], next((x for x, until in tracks.items() if until <= start), len(tracks))
            origin = row.origins[seen[name] % len(row.origins)] if row.origins else name
            tracks[track], seen[name] = end, seen[name] + 1
            place = {"ph": "X", "pid": 0, "tid": track, "ts": start * 1e6, "dur": (end - start) * 1e6}
            details = {"dispatch": name, "schedule": row.schedule}
            events.append({"name": str(origin), "cat": row.code, **place, "args": details})
        with writing(os.fspath(path)) as file:
            file.write(json.dumps({"traceEvents": events}).encode())


def profile(
    target: TimedFunction, manifest: Manifest, arguments: Sequence[Value], passing: float = 0
) -> Profile:
    """`passing` is the time that a call from Python spends on its arguments and results."""
    seconds, unprofiled_seconds, spans = time_dispatches(target, arguments)
    sites: dict[str, list[Dispatch]] = defaultdict(list)
    for dispatch in manifest.dispatches:
        sites[dispatch.name].append(dispatch)
    calls, times = Counter(span.name for span in spans), own_seconds(spans)
    limits = measure_limits({"f32", *(x.products for name in calls for x in sites[name])}, target.threads)
    shapes = shapes_of(arguments)
    rows = []
    for name, count in calls.items():
        called = [x for x in sites[name] if x.function == target.function] or sites[name]
        unknown = ProfileRow(name, "IREE", times[name], count, advice=_NOT_NOTED * (not manifest.dispatches))
        rows.append(_row(called, times[name], count, shapes, limits) if called else unknown)
    outside = max(seconds - sum(times.values()), 0)
    advice = _AVOID_COPY if manifest.copies else _FEWER_DISPATCHES
    rows.append(
        ProfileRow("outside dispatches", "runtime", outside, 1, reasons=(*manifest.copies,), advice=advice)
    )
    if passing:
        rows.append(ProfileRow("passing arguments and results", "runtime", passing, 1, advice=_ALIGN))
    rows.sort(key=lambda row: -row.seconds)
    totals = seconds + passing, unprofiled_seconds + passing
    return Profile(target.function, target.threads, *totals, limits, (*rows,), (*spans,))


def own_seconds(spans: Sequence[Span]) -> dict[str, float]:
    """Dispatches that run side by side share that time."""
    edges = sorted(edge for name, start, end in spans for edge in ((start, -1, name), (end, 1, name)))
    seconds, running = dict.fromkeys((span.name for span in spans), 0.0), Counter[str]()
    for (start, change, name), (end, _, _) in pairwise(edges):
        running = running - Counter({name: change})
        for each, count in running.items():
            seconds[each] += (end - start) * count / running.total()
    return seconds


def _row(
    sites: Sequence[Dispatch], seconds: float, calls: int, shapes: Shapes, limits: Mapping[str, float]
) -> ProfileRow:
    def total(formulas: Sequence[str]) -> int | None:
        counts = [evaluate(formula, shapes) for formula in formulas]
        return None if None in counts else sum(filter(None, counts)) * calls // len(counts)

    first = sites[0]
    operations, bytes_ = total([x.operations for x in sites]), total([x.bytes for x in sites])
    work = {first.products: operations, MEMORY: bytes_}
    shares = {key: count / (seconds or 1) / limits[key] for key, count in work.items() if count is not None}
    if shares.get(first.products, 0) > _NEAR_THE_LIMIT:  # Its bytes may well come from a cache.
        shares[MEMORY] = 0
    limited_by = max(shares, key=shares.__getitem__) if bytes_ is not None else None
    is_small, is_copy = seconds / calls < _SECONDS_OF_A_SMALL_DISPATCH, first.operations == "0"
    return ProfileRow(
        first.name,
        "kernel" if first.schedule else "IREE",
        seconds,
        calls,
        tuple(x.origins[0] for x in sites if x.origins),
        tuple(first.origins[1:]),
        first.schedule,
        operations,
        bytes_,
        limited_by,
        shares[limited_by] if limited_by else None,
        (first.reason,) * bool(first.reason),
        (_BATCH if is_small else _AVOID_COPY if is_copy else _RESPELL) * bool(first.reason),
    )
