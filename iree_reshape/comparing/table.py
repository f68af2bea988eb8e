"""The text of --compare."""

from iree_reshape.comparing.comparison import Comparison
from iree_reshape.reporting.units import in_bytes

_ARGUMENTS_LISTED = 6


def comparison_table(comparison: Comparison) -> str:
    lines = [f"@{comparison.function}: {comparison.outcome}: {comparison.detail}"]
    alone, ours = comparison.iree_alone, comparison.with_tool
    if alone or ours:
        lines.append(f"  {'on ' + comparison.device:16}{'run time':>12}{'peak memory':>14}")
    rows = (comparison.source, comparison.source_figures), ("IREE alone", alone), ("with the tool", ours)
    for label, figures in rows:
        if figures:
            milliseconds = f"{float(f'{figures.seconds * 1e3:.3g}'):,g} ms"
            lines.append(f"  {label:16}{milliseconds:>12}{in_bytes(figures.peak_bytes):>14}")
    if alone and ours:
        lines.append(
            f"  {'ratio':16}{ours.seconds / alone.seconds:12.2f}{ours.peak_bytes / alone.peak_bytes:14.2f}"
        )
    if drawn := comparison.drawn_arguments:
        listed = [*drawn[:_ARGUMENTS_LISTED], *["..."] * (len(drawn) > _ARGUMENTS_LISTED)]
        lines.append(f"  drawn arguments: {', '.join(listed)}")
    if comparison.drawn_parameters:
        lines.append(f"  drawn parameters: {comparison.drawn_parameters}")
    return "\n".join(lines)
