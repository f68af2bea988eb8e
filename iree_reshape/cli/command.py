"""The flags, and the one place where an error becomes a message and an exit code."""

import atexit
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

import click

from iree_reshape.cli.console import show_error, show_usage_error
from iree_reshape.cli.settings import PROGRAM, Settings
from iree_reshape.cli.spellings import PASS_AS_FLAG, normalize, options_by_name
from iree_reshape.driver.plugins import find_plugins
from iree_reshape.support.errors import UsageError, did_you_mean
from iree_reshape.support.files import check_writable
from iree_reshape.version import __version__

flag = partial(click.option, is_flag=True)
path = partial(click.option, metavar="FILE")
limit = partial(click.option, type=click.IntRange(0, 2**32 - 1), metavar="N")


@click.command(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.argument("input", default="-")
@path("-o", "output", default="-", help="Write here, not to stdout. A failed run leaves it untouched.")
@click.option(
    "--pass", "passes", multiple=True, metavar="PASS", help="Run NAME or 'NAME{OPTION=VALUE ...}'. Repeats."
)
@click.option(
    "--pass-pipeline", "-p", metavar="PIPELINE", help="Run 'builtin.module(any(NAME,NAME{OPTION}))'."
)
@flag("--list-passes", help="Show the passes and their options.")
@path("--load-plugin", "plugins", multiple=True, help="Load passes, policies or ops from Python. Repeats.")
@flag("--explain", help="Say why each reshape and copy was not removed, the largest first.")
@flag("--stats", help="Print what each pass saved, in bytes moved and operations.")
@path("--report", help="Write statistics, remarks, contractions and verdicts as JSON.")
@path("--graph", help="Draw the dataflow before and after, as .dot or .svg.")
@click.option(
    "--around", metavar="PLACE", help="Draw only what is near LINE, FILE:LINE, node:NAME or remark:N."
)
@click.option(
    "--around-depth",
    type=click.IntRange(0),
    default=Settings.around_depth,
    metavar="N",
    help="Draw ops up to N steps away. Default: 3.",
)
@flag("--check", help="Run the program before and after the passes, and compare the results.")
@flag("--prove", help="Show the results equal for all values and sizes, without running the program.")
@path("--check-against", help="Compare the input's results with this file's. With --prove, by a proof.")
@click.option("--function", metavar="NAME", help="Check, prove or draw only this function.")
@click.option(
    "--input",
    "arguments",
    multiple=True,
    metavar="VALUE",
    help="An argument for checks and reports: 2x8xf32, @file.npy or 5. Repeats.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The seed of random arguments.")
@flag("--emit-bytecode", help="Write bytecode, not text.")
@flag("--split-input-file", help="Treat the parts between '// -----' lines as separate inputs.")
@click.option(
    "--verify-diagnostics",
    type=click.Choice(["all", "only-expected", "true", "false"]),
    is_flag=False,
    flag_value="all",
    callback=lambda _context, _option, value: {"true": "all", "false": None}.get(value, value),
    metavar="[=only-expected]",
    help="Compare diagnostics with the input's expected-... comments.",
)
@flag("--verify-each", expose_value=False, help="Verify the IR after each pass, which is always done.")
@flag("--allow-unregistered-dialect", help="Accept ops of dialects that IREE does not know.")
@flag("--mlir-print-local-scope", help="Print maps and attributes in place, without aliases.")
@flag("--mlir-print-op-generic", help="Print ops in the generic form.")
@flag("--mlir-print-debuginfo", help="Print locations.")
@limit("--mlir-elide-elementsattrs-if-larger", help="Leave out constants with more than N elements.")
@limit("--mlir-elide-resource-strings-if-larger", help="Leave out resources with more than N characters.")
@flag("--mlir-disable-threading", help="No effect: MLIR always uses one thread here.", expose_value=False)
@flag("--mlir-print-ir-after-all", help="Print the IR to stderr after each pass.")
@flag("--mlir-timing", help="Print the time of each step.")
@flag("--traceback", help="Show Python's traceback with an error.")
@flag("--version", help="Show our version and IREE's.")
def command(**flags: Any) -> int:
    """Rewrite shapes and layouts in MLIR, so that a model compiled by IREE runs faster.

    INPUT is MLIR text or bytecode; '-' or nothing reads stdin. With no pass it is verified and printed.
    As with iree-opt, a pass may also be given as a flag: --cse, --bubble-up-expand=multi-use.

    \b
      iree-reshape-opt model.mlir --pass=bubble-up-expand --explain -o out.mlir

    Exits with 0 on success, 1 on an error or a difference, and 3 when a check or a proof is undecided.
    """
    settings = Settings(**flags)
    try:
        return _start(settings)
    except (Exception, SystemExit) as error:  # A plugin's sys.exit(0) must not pass for success.
        show_error(error, with_traceback=settings.traceback)
        return 1


def run_command(words: Sequence[str]) -> int:
    try:
        return command.main(normalize(words, command), PROGRAM, standalone_mode=False)
    except (click.ClickException, UsageError) as error:
        show_usage_error(error)
        return 1


def _start(settings: Settings) -> int:
    _check_flags(settings)
    plugins = find_plugins(settings.plugins)
    if not plugins:
        _import_bare_bindings()

    from iree_reshape.cli.driver import run
    from iree_reshape.mlir import bindings

    if settings.version:
        return show_version(PROGRAM)
    bindings.stop_importing_dialect_modules()
    for plugin in plugins:
        plugin.load()
    settings = replace(settings, passes=tuple(map(_known_pass, settings.passes)), has_plugins=bool(plugins))
    if settings.passes and settings.pass_pipeline is not None:
        raise UsageError("give either --pass-pipeline or single passes")
    if settings.list_passes:
        from iree_reshape.reporting.tables import describe_passes

        click.echo(describe_passes())
        return 0
    code = run(settings)
    if not plugins:
        atexit.register(_exit_without_teardown, code)
    return code


def _known_pass(spec: str) -> str:
    """Only now that the plugins are loaded can a misspelt flag be told from a pass."""
    from iree_reshape.driver.iree_passes import counterpart_advice
    from iree_reshape.driver.registry import pass_names

    flag, known = spec.partition("{")[0], [PASS_AS_FLAG + name for name in pass_names()]
    if flag.startswith(PASS_AS_FLAG) and flag not in known:
        advice = counterpart_advice(flag.removeprefix(PASS_AS_FLAG))
        advice = advice or did_you_mean(flag, [*options_by_name(command), *known], otherwise="see --help")
        raise UsageError(f"no such option or pass '{flag}'; {advice}")
    return spec.removeprefix(PASS_AS_FLAG)


def _exit_without_teardown(code: int) -> None:
    """Saves a tenth of a small run. Only a plugin could have left a file open or a handler waiting."""
    for stream in filter(None, [sys.stdout, sys.stderr]):
        stream.flush()
    os._exit(code)


def _import_bare_bindings() -> None:
    """Saves a quarter of a small run. They would import NumPy, for a few attribute builders, and the wrappers
    of iree-compile. A plugin may use those, but no pass of ours does."""
    stand_ins: dict[str, Any] = {"numpy": None, "iree.compiler.tools": ModuleType("tools")}
    if not stand_ins.keys().isdisjoint(sys.modules):
        return
    sys.modules.update(stand_ins)
    try:
        import iree_reshape.mlir.bindings  # noqa: F401
    finally:
        for name in stand_ins:
            del sys.modules[name]


def _check_flags(settings: Settings) -> None:
    if settings.arguments and not (settings.wants_verdicts or settings.wants_remarks):
        raise UsageError("--input needs a flag such as --check or --explain; the input file needs none")
    if settings.function and not (settings.wants_verdicts or settings.graph or settings.arguments):
        raise UsageError("--function needs --check, --check-against, --prove, --graph or --input")
    if settings.check and settings.check_against:
        raise UsageError("give either --check or --check-against")
    if settings.split_input_file and (settings.emit_bytecode or settings.check_against):
        raise UsageError("--split-input-file does not work with --emit-bytecode or --check-against")
    check_graph_flags(settings)
    check_outputs(
        settings, [settings.input, settings.check_against, *settings.plugins], may_replace_input=True
    )


def check_outputs(
    settings: Settings, read: Iterable[str | None], may_replace_input: bool, trace: str | None = None
) -> None:
    """Finds the usual mistakes before a long run, not after it."""
    taken = {os.path.realpath(file) for file in read if file and file != "-"}
    outputs = {
        "-o": settings.output,
        "--report": settings.report,
        "--graph": settings.graph,
        "--trace": trace,
    }
    for flag, file in outputs.items():
        if file is None or (not file and flag != "-o"):
            continue
        check_writable(file)
        path = file if file == "-" else os.path.realpath(file)
        if path in taken and not (flag == "-o" and may_replace_input):
            raise UsageError(f"{flag} would overwrite '{file}', which this run also reads or writes")
        taken.add(path)


def check_graph_flags(settings: Settings) -> None:
    if settings.around and not settings.graph:
        raise UsageError("--around needs --graph")
    if settings.around:
        from iree_reshape.reporting.neighbourhood import read_place

        read_place(settings.around)
    if settings.graph and not settings.graph.endswith((".dot", ".svg")):
        raise UsageError(f"--graph takes a file that ends in .dot or .svg, not '{settings.graph}'")


def show_version(program: str) -> int:
    from iree_reshape.mlir.bindings import iree_version

    release = iree_version()
    click.echo(f"{program} {__version__}\n" + (f"IREE {release}" if release else "stock MLIR, without IREE"))
    return 0
