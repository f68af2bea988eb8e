"""The flags of iree-reshape-compile. All that it does not know are iree-compile's."""

import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from typing import Any

import click

from iree_reshape.cli import command as opt
from iree_reshape.cli import console
from iree_reshape.cli.console import show_error, show_usage_error
from iree_reshape.cli.settings import COMPILE_PROGRAM, FAILURE, SUCCESS, CompileSettings, Settings
from iree_reshape.cli.spellings import options_by_name, respell, with_value
from iree_reshape.compiling.compiler import find_tool
from iree_reshape.compiling.flags import expand_response_file, split_inputs
from iree_reshape.driver.plugins import find_plugins
from iree_reshape.mlir.packages import require_runtime
from iree_reshape.support.errors import UsageError, did_you_mean

_AS_FOR_OPT = (
    "-o", "--explain", "--stats", "--report", "--graph", "--around", "--around-depth", "--load-plugin",
    "--traceback", "--version",
)  # fmt: skip
_REMAINING = "--"
# None of the flags of iree-compile is as near as this to one of ours.
_LIKE_OURS = 0.88


@click.command(context_settings=opt.command.context_settings)
@click.argument("words", nargs=-1, metavar="INPUT [FLAGS OF IREE-COMPILE]...")
@opt.flag("--compare", help="Also build without the tool, run both, and compare results, time and memory.")
@opt.flag("--profile", help="Run the module, and show where its time goes. Needs no -o.")
@opt.path("--trace", help="With --profile, write its timeline as JSON that Perfetto opens.")
@click.option(
    "--input",
    "arguments",
    multiple=True,
    metavar="VALUE",
    help="The next argument, for runs and reports: 2x8xf32, @file.npy or 5. Repeats; the rest are random.",
)
@click.option(
    "--parameters",
    multiple=True,
    metavar="[SCOPE=]FILE",
    help="Weights for --compare and --profile. Repeats; the rest are random.",
)
@click.option("--function", metavar="NAME", help="Run, prove or draw only this function.")
@click.option("--device", metavar="URI", help="Run on this device, such as local-sync or cuda://1.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="The seed of random arguments and weights."
)
@opt.flag("--prove", help="Show each rewrite equal to its input, for all values and sizes.")
@click.option(
    "--pass", "passes", multiple=True, metavar="PASS", help="Run this in place of optimize. Repeats."
)
def command(
    words: tuple[str, ...],
    compare: bool,
    profile: bool,
    trace: str | None,
    parameters: tuple[str, ...],
    device: str | None,
    **flags: Any,
) -> int:
    """Compile a model as iree-compile does, and rewrite it on the way so that it runs faster.

    INPUT is an ONNX file, or MLIR. All other flags are those of iree-compile; see its --help. If neither
    they nor the module name a target, the model is built for this machine's CPU.

    \b
      iree-reshape-compile model.onnx -o model.vmfb

    Exits with 0 on success, 1 on an error or a difference, and 3 when a comparison or a proof is undecided.
    """
    settings = Settings(**flags)
    try:
        inputs, iree_flags = split_inputs(words)
        if settings.version:
            return opt.show_version(COMPILE_PROGRAM)
        if len(inputs) != 1:
            return _without_one_input(inputs, words)
        settings = replace(settings, input=inputs[0], passes=settings.passes or ("optimize",))
        return _start(CompileSettings(settings, iree_flags, compare, profile, trace, parameters, device))
    except (Exception, SystemExit) as error:  # A plugin's sys.exit(0) must not pass for success.
        show_error(error, with_traceback=settings.traceback)
        return FAILURE


command.params += [options_by_name(opt.command)[name] for name in _AS_FOR_OPT]


def run_command(words: Sequence[str]) -> int:
    console.program = COMPILE_PROGRAM
    try:
        return command.main(_ours_first(iter(words)), COMPILE_PROGRAM, standalone_mode=False)
    except (click.ClickException, UsageError) as error:
        show_usage_error(error)
        return FAILURE


def _ours_first(rest: Iterator[str]) -> list[str]:
    """Behind them, click takes every word for an argument."""
    options, ours, theirs = options_by_name(command), [], []
    while (word := next(rest, None)) is not None:
        if word == _REMAINING:
            theirs += [word, *rest]
        elif word.startswith("@"):
            rest = chain(expand_response_file(word), rest)
        elif (spelled := respell(word, options)) is not None:
            ours += with_value(spelled, options, rest)
        elif word.startswith("--") and (
            near := get_close_matches(word.partition("=")[0], options, n=1, cutoff=_LIKE_OURS)
        ):
            raise UsageError(f"no such option '{word}'; did you mean '{near[0]}'?")
        else:
            theirs.append(word)
    return [*ours, *[_REMAINING] * bool(theirs), *theirs]


def _without_one_input(inputs: Sequence[str], words: Sequence[str]) -> int:
    if inputs:
        raise UsageError(f"give one input, not '{inputs[0]}' and '{inputs[1]}'")
    if not any("-list-" in word or "-help-" in word for word in words):
        raise UsageError("give an input file, or '-' for standard input")
    return FAILURE if subprocess.call([find_tool("iree-compile"), *words]) else SUCCESS


def _start(settings: CompileSettings) -> int:
    from iree_reshape.cli.compile_driver import run
    from iree_reshape.driver.registry import parse_pass
    from iree_reshape.mlir.bindings import stop_importing_dialect_modules

    _check_flags(settings)
    stop_importing_dialect_modules()
    for plugin in find_plugins(settings.rewriting.plugins):
        plugin.load()
    for spec in settings.rewriting.passes:
        parse_pass(spec)  # A misspelt one shows before the long steps.
    return run(settings)


def _check_flags(settings: CompileSettings) -> None:
    from iree_reshape.compiling.inputs import files_read

    rewriting, flags = settings.rewriting, settings.flags
    if settings.trace and not settings.profile:
        raise UsageError("--trace needs --profile")
    if rewriting.arguments and not (settings.runs_model or rewriting.wants_remarks):
        raise UsageError("--input is for --compare, --profile or a report; the input file needs no flag")
    if (settings.parameters or settings.device) and not settings.runs_model:
        raise UsageError("--parameters and --device are for --compare and --profile")
    if settings.profile and settings.device not in (None, "local-sync", "local-task"):
        raise UsageError("--profile runs on the CPU, so --device must be local-sync or local-task")
    if not flags.phases_to_optimize and (settings.runs_model or rewriting.prove or rewriting.wants_remarks):
        raise UsageError(
            "with these flags nothing is rewritten, so there is nothing to compare, prove or explain"
        )
    runs = "--compare" if settings.compare else "--profile"
    if settings.runs_model and not flags.builds_module:
        raise UsageError(f"{runs} needs a module to run, so no --compile-to and no other --output-format")
    if rewriting.function and not (
        settings.runs_model or rewriting.prove or rewriting.graph or rewriting.arguments
    ):
        raise UsageError("--function needs --compare, --profile, --prove, --graph or --input")
    if settings.runs_model:
        _check_runtime(runs, settings.device)
    archives = (spec.rpartition("=")[2] for spec in (*settings.parameters, *flags.parameter_files))
    read = [*map(str, files_read(rewriting.input)), *rewriting.plugins, *archives]
    opt.check_outputs(rewriting, read, may_replace_input=False, trace=settings.trace)
    opt.check_graph_flags(rewriting)


def _check_runtime(flag: str, device: str | None) -> None:
    require_runtime(flag)
    from iree_reshape.comparing.runner import drivers

    if device and (driver := device.partition(":")[0]) not in drivers():
        raise UsageError(f"IREE's runtime has no driver '{driver}'; {did_you_mean(driver, drivers())}")
