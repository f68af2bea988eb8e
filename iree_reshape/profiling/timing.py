"""Times each dispatch of a module with IREE's own tools, since the runtime's bindings can't."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from iree_reshape.running.module import MAX_WORKERS, HostTensor, Value, runtime_tool
from iree_reshape.support.elements import ELEMENTS
from iree_reshape.support.errors import UsageError

_CALLS = range(3, 50)
_SECONDS_TO_TIME = 1
_FLUSH_INTERVALS_IN_MS = (8, 4, 2) * 5
_MLIR_NAMES = {names.hal: name for name, names in ELEMENTS.items()}


class Span(NamedTuple):
    """One run of a dispatch, in seconds from the first."""

    name: str
    start: float
    end: float


class Timeline(NamedTuple):
    """Of the fastest of several calls."""

    seconds: float
    unprofiled_seconds: float
    spans: list[Span]


class TimedFunction(NamedTuple):
    """A function to time."""

    module: Path
    function: str
    threads: int
    parameters: Sequence[str] = ()


def time_dispatches(
    target: TimedFunction, arguments: Sequence[Value | str], seconds: float = _SECONDS_TO_TIME
) -> Timeline:
    """An argument may be spelled as for iree-run-module."""
    if not runtime_tool("iree-profile").is_file():
        raise UsageError(
            "a profile needs IREE 3.12 or later; run 'pip install -U iree-base-compiler iree-base-runtime'"
        )
    with tempfile.TemporaryDirectory(prefix="iree-reshape-") as scratch:
        words = [*_flags(target), *(f"--input={x}" for x in _spelled(arguments, Path(scratch)))]
        plain = _call_times(words, _CALLS.start)
        calls = max(min(int(seconds / min(plain)), _CALLS.stop), _CALLS.start)
        profiled, events = _recorded(words, calls, Path(scratch, "profile"))
        plain += _call_times(words, calls)
    count, rest = divmod(len(events), len(profiled))
    if rest:
        raise UsageError("the model can't be profiled, as its calls on these inputs run different dispatches")
    fastest = events[profiled.index(min(profiled)) * count :][:count]
    spans = [
        Span(x["key"], start / 1e9, (start + x["duration_ns"]) / 1e9)
        for x in fastest
        for start in [x["start_host_time_ns"] - fastest[0]["start_host_time_ns"]]
    ]
    return Timeline(min(profiled), min(plain), spans)


def _recorded(words: Sequence[str], calls: int, file: Path) -> tuple[list[float], list[dict[str, Any]]]:
    """The times of the calls, and their dispatches in order.

    IREE keeps 4,096 events of a call and drops the rest. A thread can save them meanwhile, but at times it
    corrupts the file. So that is tried only if events were lost, and until the file is whole.
    """
    profiler = [
        "--device_profiling_mode=host-execution,executable-metadata",
        f"--device_profiling_output={file}",
    ]
    for interval in (0, *_FLUSH_INTERVALS_IN_MS):
        flush = f"--device_profiling_flush_interval_ms={interval}"
        times = _call_times([*words, *profiler, flush], _CALLS.start if interval else calls)
        with suppress(UsageError):
            printed = _run("iree-profile", "export", "--format=ireeperf-jsonl", str(file))
            records = list(map(json.loads, printed.splitlines()))
            if not any(x.get("dropped_records") for x in records):
                events = (
                    x for x in records if x["record_type"] == "host_execution_event" and x["op"] == "dispatch"
                )
                return times, sorted(events, key=lambda event: event["start_host_time_ns"])
    raise UsageError(
        "the model runs too many dispatches for IREE's profiler; try shorter inputs, or one thread"
    )


def _flags(target: TimedFunction) -> list[str]:
    return [
        f"--module={target.module}",
        f"--function={target.function}",
        f"--device=local-{'sync' if target.threads == 1 else 'task'}",
        f"--task_topology_group_count={min(target.threads, MAX_WORKERS)}",
        "--device_allocator=caching",
        *(f"--parameters={spec}" for spec in target.parameters),
    ]


def _spelled(arguments: Sequence[Value | str], folder: Path) -> Iterator[str]:
    for number, value in enumerate(arguments):
        if isinstance(value, HostTensor):
            value.data.tofile(file := folder / f"{number}.bin")
            type_ = "x".join([*map(str, value.shape), _MLIR_NAMES[value.element]])
            value = f"{type_}=@{file}" if value.data.size else type_
        yield str(value)


def _call_times(words: Sequence[str], calls: int) -> list[float]:
    one_by_one = ["--benchmark_min_time=1x", f"--benchmark_repetitions={calls}"]
    printed = _run("iree-benchmark-module", *words, *one_by_one, "--benchmark_format=json", "--time_unit=ns")
    return [
        run["real_time"] / 1e9 for run in json.loads(printed)["benchmarks"] if run["run_type"] == "iteration"
    ]


def _run(tool: str, *words: str) -> str:
    done = subprocess.run([runtime_tool(tool), *words], capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0] or f"{tool} ended with code {done.returncode}"
        raise UsageError(f"the model can't be profiled on these inputs: {cause}")
    return done.stdout
