"""One run of iree-reshape-opt: read, rewrite, check, and only then write."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO

from iree_reshape.cli.console import Console, say, show, show_error
from iree_reshape.cli.settings import FAILURE, SUCCESS, UNDECIDED, Settings
from iree_reshape.reading.source import SPLIT_MARKER, Source
from iree_reshape.rewriting.rewriter import Part, Rewriter
from iree_reshape.support.errors import ReshapeError
from iree_reshape.support.files import is_stream, writing

if TYPE_CHECKING:
    from iree_reshape.reporting.dataflow import Timed


def run(settings: Settings) -> int:
    """Returns the exit code."""
    rewriter = Rewriter(settings, Console())
    # The input's bytes are freed here, before printing needs as much memory again.
    parts = [_process(rewriter, source, settings) for source in _read(settings)]
    if not any(part.failed for part in parts):
        write_graph_of(parts, settings)
        if settings.report:
            from iree_reshape.reporting.report import write_report

            write_report(settings.report, [part.report for part in parts if part.report])
    good = sum(part.succeeded for part in parts)
    # A stream gets the parts that succeeded. A file stays as it is, since it may be the input.
    if good == len(parts) or (good and is_stream(settings.output)):
        with rewriter.timed("Output"), writing(settings.output) as file:
            write_modules(parts, settings, file)
    if good < len(parts):
        return FAILURE
    if settings.mlir_timing:
        from iree_reshape.reporting.tables import timing_table

        say(timing_table(rewriter.seconds))
    return UNDECIDED if any("undecided" in part.outcomes for part in parts) else SUCCESS


def _process(rewriter: Rewriter, source: Source, settings: Settings) -> Part:
    """An error fails only its own part."""
    try:
        return rewriter.process(source)
    except ReshapeError as error:
        show_error(error, source, with_traceback=settings.traceback)
        return Part(None, failed=True)


def _read(settings: Settings) -> list[Source]:
    source = Source.read(settings.input)
    source.check_is_not_empty()
    return source.split() if settings.split_input_file else [source]


def write_graph_of(parts: Sequence[Part], settings: Settings, times: Sequence["Timed"] = ()) -> None:
    if not settings.graph:
        return
    from iree_reshape.reporting.dataflow import add_times
    from iree_reshape.reporting.graph import write_graph
    from iree_reshape.reporting.neighbourhood import neighbourhoods

    before = [flow for part in parts for flow in part.before]
    after = [flow for part in parts for flow in part.after]
    for flows in before, after:
        add_times(flows, times)
    if settings.around:
        remarks = [result.remarks for part in parts for result in part.results]
        before, after = neighbourhoods(before, after, settings.around, settings.around_depth, remarks)
    for warning in write_graph(settings.graph, before, after):
        show(warning)


def write_modules(parts: Sequence[Part], settings: Settings, file: BinaryIO) -> None:
    for number, part in enumerate(parts):
        if number:
            file.write(SPLIT_MARKER + b"\n")
        if part.module is None or not part.succeeded:
            continue
        if settings.emit_bytecode:
            part.module.operation.write_bytecode(file)
        elif part.is_small:
            # Streaming calls Python for every token, which takes twice as long but holds no copy.
            file.write(part.module.operation.get_asm(binary=True, **settings.print_options) + b"\n")
        else:
            part.module.operation.print(file=file, binary=True, **settings.print_options)
            file.write(b"\n")
