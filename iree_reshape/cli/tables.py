"""The text of --list-passes, --explain, --stats and --mlir-timing."""

import inspect
import textwrap
from collections.abc import Mapping, Sequence

from iree_reshape.driver.pipeline import PassResult
from iree_reshape.driver.registry import find_pass, format_value, options_of, pass_names
from iree_reshape.driver.remarks import Remark, group_by_cause
from iree_reshape.support.diagnostics import Diagnostic

# A cause with more remarks than this is shown once, with a count.
MAX_UNGROUPED = 5
_LINES_LISTED = 8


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


def grouped_remarks(remarks: Sequence[Remark]) -> list[Diagnostic]:
    """The remarks in program order, with each common cause only at its first place."""
    shown: dict[int, list[Diagnostic]] = {}
    for group in group_by_cause(remarks):
        if len(group) <= MAX_UNGROUPED:
            shown |= {id(remark): [remark.diagnostic] for remark in group}
        else:
            shown[id(group[0])] = [group[0].diagnostic, Diagnostic("note", _more_like(group))]
    return [diagnostic for remark in remarks for diagnostic in shown.get(id(remark), [])]


def _more_like(group: Sequence[Remark]) -> str:
    lines = sorted({remark.position.line for remark in group[1:] if remark.position})
    listed = [*map(str, lines[:_LINES_LISTED]), *(["..."] if len(lines) > _LINES_LISTED else [])]
    places = f" (line{'s' * (len(lines) > 1)} {', '.join(listed)})" if lines else ""
    return f"{len(group) - 1} more with the same cause{places}; --report lists them all"


def stats_table(result: PassResult) -> str:
    rows = [
        ("reshapes before", result.reshapes_before),
        ("reshapes after", result.reshapes_after),
        ("ops changed", result.ops_changed),
        ("time in ms", round(result.seconds * 1000)),
        ("refusals", len(result.remarks)),
    ]
    lines = [result.name, *(f"  {label:16}{value:7}" for label, value in rows)]
    for group in group_by_cause(result.remarks):
        first = group[0]
        lift = f"; {first.remedy}" if first.remedy else ""
        lines.append(f"  {len(group):7}  {first.blocker or first.op}: {first.reason}{lift}")
    return "\n".join(lines)


def timing_table(seconds: Mapping[str, float]) -> str:
    total = sum(seconds.values())
    rows = [*seconds.items(), ("Total", total)]
    lines = [f"{value:10.4f} ({value / total:6.1%})  {step}" for step, value in rows]
    return "\n".join(["Execution time report, in seconds", *lines])
