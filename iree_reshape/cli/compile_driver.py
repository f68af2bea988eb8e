"""One run of iree-reshape-compile: the build, the comparison, and only then -o."""

import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iree_reshape.cli.console import Console, say, show, show_error
from iree_reshape.cli.driver import write_graph_of
from iree_reshape.cli.settings import FAILURE, SUCCESS, UNDECIDED, CompileSettings
from iree_reshape.compiling.build import Build, Built
from iree_reshape.compiling.compiler import CompilerError
from iree_reshape.compiling.inputs import read_input
from iree_reshape.support.errors import ReshapeError, UsageError
from iree_reshape.support.files import copy_to
from iree_reshape.support.progress import show_progress

if TYPE_CHECKING:
    from iree_reshape.comparing.comparison import Comparison


def run(settings: CompileSettings) -> int:
    """Returns the exit code."""
    rewriting = settings.rewriting
    is_unreadable = rewriting.output == "-" and settings.flags.builds_module and sys.stdout.isatty()
    if is_unreadable and not settings.compare:
        raise UsageError("give -o FILE: a compiled module is not written to a terminal")
    with tempfile.TemporaryDirectory(prefix="iree-reshape-") as scratch:
        show_progress("reading the model")
        model = read_input(rewriting.input, Path(scratch))
        build = Build(model, settings.flags, Path(scratch), replace(rewriting, arguments=()), Console())
        try:
            built, comparison = _build_and_compare(build, settings, Path(scratch))
        except CompilerError as error:
            if error.printed:
                say(error.printed)
            for diagnostic in error.unprinted:
                show(diagnostic)
            return FAILURE
        except ReshapeError as error:
            show_error(error, model.mlir, with_traceback=rewriting.traceback)
            return FAILURE
        finally:
            show_progress("")
        write_graph_of(list(built.parts.values()), rewriting)
        if rewriting.report:
            _write_report(rewriting.report, model.name, built, comparison)
        outcomes = {comparison and comparison.outcome}.union(*(x.outcomes for x in built.parts.values()))
        if built.output is None or "different" in outcomes:
            return FAILURE
        if not is_unreadable:
            copy_to(rewriting.output, built.output)
    return UNDECIDED if "undecided" in outcomes else SUCCESS


def _build_and_compare(
    build: Build, settings: CompileSettings, scratch: Path
) -> tuple[Built, "Comparison | None"]:
    if not settings.compare:
        return build.run(), None
    from iree_reshape.comparing.comparison import Comparer, Side
    from iree_reshape.comparing.table import comparison_table
    from iree_reshape.reading.parse import parse

    given = settings.rewriting
    comparer = Comparer(
        build.model, parse(build.lowered), given.function, given.arguments, settings.parameters, given.seed
    )
    built = build.run()
    if built.output is None:
        return built, None
    show_progress("compiling with IREE alone")
    alone: Side | str
    try:
        module, flags = build.alone()
        alone = Side(module, flags.parameter_files)
    except CompilerError as error:
        alone = error.diagnostics[0].message
    show_progress("running both")
    ours, device = Side(built.output, build.flags.parameter_files), settings.device or built.driver
    comparison = comparer.compare(ours, alone, device or "local-task", scratch)
    say(comparison_table(comparison))
    return built, comparison


def _write_report(path: str, name: str, built: Built, comparison: "Comparison | None") -> None:
    from iree_reshape.reporting.report import write_report

    modules = [part.report | {"input": name, "phase": phase} for phase, part in built.parts.items()]
    more: dict[str, Any] = {"comparison": asdict(comparison)} if comparison else {}
    write_report(path, modules, **more, **({"fallback": built.lost.message} if built.lost else {}))
