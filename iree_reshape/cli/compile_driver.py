"""One run of iree-reshape-compile: the build, the comparison, the profile, and only then -o."""

import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iree_reshape.cli.console import Console, say, show, show_error
from iree_reshape.cli.driver import write_graph_of
from iree_reshape.cli.settings import FAILURE, SUCCESS, UNDECIDED, CompileSettings
from iree_reshape.compiling.build import Build, Built
from iree_reshape.compiling.compiler import CompilerError
from iree_reshape.compiling.inputs import read_input
from iree_reshape.reading.parse import parse
from iree_reshape.support.errors import ReshapeError, UsageError
from iree_reshape.support.files import copy_to
from iree_reshape.support.progress import show_progress

if TYPE_CHECKING:
    from iree_reshape.comparing.comparison import Comparer, Comparison
    from iree_reshape.comparing.example_call import ExampleCall
    from iree_reshape.profiling.profile import Profile


@dataclass
class _Findings:
    built: Built
    comparison: "Comparison | None" = None
    profile: "Profile | None" = None


def run(settings: CompileSettings) -> int:
    """Returns the exit code."""
    rewriting = settings.rewriting
    is_unreadable = rewriting.output == "-" and settings.flags.builds_module and sys.stdout.isatty()
    if is_unreadable and not settings.runs_model:
        raise UsageError("give -o FILE: a compiled module is not written to a terminal")
    with tempfile.TemporaryDirectory(prefix="iree-reshape-") as scratch:
        show_progress("reading the model")
        model = read_input(rewriting.input, Path(scratch))
        build = Build(model, settings.flags, Path(scratch), replace(rewriting, arguments=()), Console())
        try:
            found = _build_and_run(build, settings, Path(scratch))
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
        _write_reports(found, settings, model.name)
        built, comparison = found.built, found.comparison
        outcomes = {comparison and comparison.outcome}.union(*(x.outcomes for x in built.parts.values()))
        if built.output is None or "different" in outcomes:
            return FAILURE
        if not is_unreadable and not (settings.profile and rewriting.output == "-"):
            copy_to(rewriting.output, built.output)
    return UNDECIDED if "undecided" in outcomes else SUCCESS


def _build_and_run(build: Build, settings: CompileSettings, scratch: Path) -> _Findings:
    given = settings.rewriting
    if given.around:
        from iree_reshape.reporting.neighbourhood import check_place

        check_place(parse(build.lowered), given.around)
    if not settings.runs_model:
        if not given.arguments:
            return _Findings(build.run())
        from iree_reshape.check.checker import given_shapes

        return _Findings(build.run(given_shapes(parse(build.lowered), given.function, given.arguments)))
    call, comparer = _prepare_call(build, settings)
    found = _Findings(build.run({call.function: call.shapes}))
    if found.built.output and comparer:
        found.comparison = _compare(build, found.built, comparer, settings, scratch)
    if found.built.output and settings.profile:
        found.profile = _profile(build, found.built, call, settings, scratch)
    return found


def _prepare_call(build: Build, settings: CompileSettings) -> tuple["ExampleCall", "Comparer | None"]:
    from iree_reshape.comparing.comparison import Comparer
    from iree_reshape.comparing.example_call import ExampleCall

    given, lowered = settings.rewriting, parse(build.lowered)
    call = ExampleCall(lowered, given.function, given.arguments, settings.parameters, given.seed)
    return call, Comparer(build.model, lowered, call) if settings.compare else None


def _compare(
    build: Build, built: Built, comparer: "Comparer", settings: CompileSettings, scratch: Path
) -> "Comparison":
    from iree_reshape.comparing.comparison import Side
    from iree_reshape.comparing.table import comparison_table

    assert built.output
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
    return comparison


def _profile(
    build: Build, built: Built, call: "ExampleCall", settings: CompileSettings, scratch: Path
) -> "Profile":
    from iree_reshape.comparing.table import random_inputs
    from iree_reshape.profiling.profile import profile
    from iree_reshape.profiling.timing import TimedFunction
    from iree_reshape.running.cpus import lacking_features
    from iree_reshape.running.module import cores

    assert built.output and built.manifest
    if built.driver and not built.driver.startswith("local"):
        raise UsageError(f"--profile runs on the CPU, and the module is built for {built.driver}")
    show_progress("profiling")
    files, random_parameters = call.parameters(build.flags.parameter_files, scratch)
    files += build.flags.parameter_files
    if lacking := lacking_features(built.manifest.cpu_features or []):
        raise UsageError(f"--profile runs on this machine, which lacks {lacking}; drop the target's flags")
    target = TimedFunction(
        built.output, call.function, 1 if settings.device == "local-sync" else cores(), files
    )
    result = profile(target, built.manifest, call.arguments.values)
    say("\n".join([str(result), *random_inputs(call.arguments.drawn, random_parameters)]))
    return result


def _write_reports(found: _Findings, settings: CompileSettings, name: str) -> None:
    built, profile = found.built, found.profile
    write_graph_of(list(built.parts.values()), settings.rewriting, profile.by_layer() if profile else ())
    if profile and settings.trace:
        profile.write_trace(settings.trace)
    if settings.rewriting.report:
        from iree_reshape.reporting.report import write_report

        modules = [part.report | {"input": name, "phase": phase} for phase, part in built.parts.items()]
        more: dict[str, Any] = {
            "comparison": found.comparison and asdict(found.comparison),
            "profile": profile and {key: x for key, x in asdict(profile).items() if key != "spans"},
            "fallback": built.lost and built.lost.message,
        }
        write_report(settings.rewriting.report, modules, **{key: x for key, x in more.items() if x})
