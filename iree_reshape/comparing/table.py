"""The text of --compare."""

from collections.abc import Iterator, Sequence

from iree_reshape.comparing.comparison import Comparison
from iree_reshape.reporting.units import in_bytes, in_milliseconds

_ARGUMENTS_LISTED = 6


def comparison_table(comparison: Comparison) -> str:
    lines = [f"@{comparison.function}: {comparison.outcome}: {comparison.detail}"]
    alone, ours = comparison.iree_alone, comparison.with_tool
    if alone or ours:
        lines.append(f"  {'on ' + comparison.device:16}{'run time':>12}{'peak memory':>14}")
    rows = (comparison.source, comparison.source_figures), ("IREE alone", alone), ("with the tool", ours)
    for label, figures in rows:
        if figures:
            milliseconds = f"{in_milliseconds(figures.seconds)} ms"
            lines.append(f"  {label:16}{milliseconds:>12}{in_bytes(figures.peak_bytes):>14}")
    if alone and ours:
        lines.append(
            f"  {'ratio':16}{ours.seconds / alone.seconds:12.2f}{ours.peak_bytes / alone.peak_bytes:14.2f}"
        )
    return "\n".join([*lines, *random_inputs(comparison.drawn_arguments, comparison.drawn_parameters)])


def random_inputs(arguments: Sequence[str], parameters: int) -> Iterator[str]:
    if arguments:
        listed = [*arguments[:_ARGUMENTS_LISTED], *["..."] * (len(arguments) > _ARGUMENTS_LISTED)]
        yield f"  random arguments: {', '.join(listed)}"
    if parameters:
        yield f"  random parameters: {parameters}"
