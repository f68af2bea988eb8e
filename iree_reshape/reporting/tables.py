"""The text of --list-passes, --stats and --mlir-timing."""

import inspect
import textwrap
from collections.abc import Mapping

from iree_reshape.bridge.workload import Workload
from iree_reshape.driver.registry import find_pass, format_value, options_of, pass_names
from iree_reshape.driver.remarks import group_by_cause
from iree_reshape.driver.results import PassResult
from iree_reshape.reporting.units import with_prefix
from iree_reshape.targets.costs import TYPICAL_DYNAMIC_SIZE


def describe_passes() -> str:
    lines = []
    for name in pass_names():
        cls = find_pass(name)
        summary = inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0]
        lines += [name, *textwrap.wrap(summary, 100, initial_indent="    ", subsequent_indent="    ")]
        for key, field in options_of(cls).items():
            setting = f"{key}={format_value(field.default)}"
            lines.append(f"      {setting:22} {field.metadata.get('help', '')}")
    return "\n".join(lines)


def stats_table(result: PassResult, before: Workload, after: Workload) -> str:
    refusals = [remark for remark in result.remarks if not remark.is_general]
    rows = [
        ("reshapes before", result.reshapes_before),
        ("reshapes after", result.reshapes_after),
        ("ops changed", result.ops_changed),
        ("time in ms", round(result.seconds * 1000)),
        ("refusals", len(refusals)),
    ]
    guessed = f", if each dynamic size is {TYPICAL_DYNAMIC_SIZE}" * (before.is_dynamic or after.is_dynamic)
    lines = [
        result.name,
        f"  bytes moved     {_saving(before.bytes_moved, after.bytes_moved, 'B')}{guessed}",
        f"  operations      {_saving(before.operations, after.operations, '')}{guessed}",
        *([_kernels(after) + guessed] if after.kernels else []),
        *(f"  {label:16}{value:7}" for label, value in rows),
    ]
    for group in group_by_cause(refusals):
        first = group[0]
        lift = f"; {first.remedy}" if first.remedy else ""
        lines.append(f"  {len(group):7}  {first.blocker or first.op}: {first.reason}{lift}")
    return "\n".join(lines)


def _kernels(workload: Workload) -> str:
    size = with_prefix(sum(call.bytes for call in workload.kernels), "B")
    return f"  kernel calls    {len(workload.kernels)}, which read and write {size}"


def _saving(before: int, after: int, unit: str) -> str:
    change = f"{'saved' if after <= before else 'added'} {with_prefix(abs(before - after), unit)}"
    return f"{with_prefix(before, unit)} -> {with_prefix(after, unit)}, {change}"


def timing_table(seconds: Mapping[str, float]) -> str:
    total = sum(seconds.values())
    rows = [*seconds.items(), ("Total", total)]
    lines = [f"{value:10.4f} ({value / total:6.1%})  {step}" for step, value in rows]
    return "\n".join(["Execution time report, in seconds", *lines])
