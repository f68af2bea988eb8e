"""One run of iree-reshape-compile: iree-compile's phases with the passes between them, and only then -o."""

import shutil
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iree_reshape.cli.console import say, show, show_progress
from iree_reshape.cli.driver import write_graph_of
from iree_reshape.cli.files import writing
from iree_reshape.cli.rewriting import Part, Rewriter
from iree_reshape.cli.settings import FAILURE, SUCCESS, UNDECIDED, CompileSettings
from iree_reshape.cli.tables import comparison_table
from iree_reshape.compiling.compiler import CompilerError, run_tool
from iree_reshape.mlir.bindings import iree_version
from iree_reshape.ops.iree.devices import runtime_driver
from iree_reshape.reading.parse import check_is_mlir, parse
from iree_reshape.reading.releases import release_advice
from iree_reshape.reading.source import STDIN, Source
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import UsageError

if TYPE_CHECKING:
    from iree_reshape.compiling.comparison import Comparer, Comparison


class Build:
    def __init__(self, settings: CompileSettings) -> None:
        self._settings, self._flags = settings, settings.flags
        phases, rewriting = self._flags.phases_to_optimize, replace(settings.rewriting, arguments=())
        # What is left after an earlier phase may still go in a later one.
        earlier = replace(rewriting, explain=False, graph=None)
        self._rewriters = {phase: Rewriter(rewriting if phase == phases[-1] else earlier) for phase in phases}
        self._model = Source.read(rewriting.input)
        self._parts: dict[str, Part] = {}
        self._comparer: Comparer | None = None
        self._device = settings.device
        self._printed = ""
        self._step, self._steps = 0, 2 * len(phases) + 1 + 2 * settings.compare

    def run(self) -> int:
        """Returns the exit code."""
        output = self._settings.rewriting.output
        is_unreadable = output == "-" and self._flags.builds_module and sys.stdout.isatty()
        if is_unreadable and not self._settings.compare:
            raise UsageError("give -o FILE: a compiled module is not written to a terminal")
        if not self._rewriters:
            show(Diagnostic("warning", "with these flags nothing is rewritten, so iree-compile runs alone"))
        check_is_mlir(self._model)
        with tempfile.TemporaryDirectory(prefix="iree-reshape-") as scratch:
            try:
                built = self._build(Path(scratch))
                comparison = self._compare(built, Path(scratch)) if built else None
            except CompilerError as error:
                self._show_failure(error)
                return FAILURE
            finally:
                show_progress("")
            if any(part.failed for part in self._parts.values()):
                return FAILURE
            self._write_report(comparison)
            outcomes = {comparison and comparison.outcome}.union(*(x.outcomes for x in self._parts.values()))
            if built is None or "different" in outcomes:
                return FAILURE
            if not is_unreadable:
                with open(built, "rb") as module, writing(output) as file:
                    shutil.copyfileobj(module, file)
        return UNDECIDED if "undecided" in outcomes else SUCCESS

    def _build(self, scratch: Path) -> Path | None:
        """None if a rewrite failed, or changed the results."""
        (reached, last), current, output = self._flags.phases, self._model, scratch / "output"
        for phase in self._rewriters:
            # iree-compile names the files that it dumps after its input.
            file = scratch / phase / f"{Path(self._model.name).stem}.mlirbc"
            file.parent.mkdir()
            self._start_step(f"compiling to {phase}")
            if phase != reached:
                self._run("iree-compile", current, self._flags.between(reached, phase), file)
                current = Source.read(str(file))
            if not self._rewrite(current, phase, file):
                return None
            reached, current = phase, Source(str(file), b"", is_whole_file=True)
        self._start_step(f"compiling to {'a module' if last == 'end' else last}")
        if self._rewriters and reached == last:
            # iree-compile refuses to run no phase at all.
            words = [word for word in self._flags.words if word.lstrip("-").startswith("mlir-")]
            words += ["--emit-bytecode"] * self._flags.is_on("emit-mlir-bytecode")
            self._run("iree-opt", current, words, output)
        else:
            self._run("iree-compile", current, self._flags.between(reached, last), output)
        return output

    def _rewrite(self, source: Source, phase: str, output: Path) -> bool:
        settings = self._settings.rewriting
        self._start_step(f"rewriting after {phase}")
        if self._settings.compare and not self._comparer:
            from iree_reshape.compiling.comparison import Comparer

            parameters = self._settings.parameters
            self._comparer = Comparer(
                parse(source), settings.function, settings.arguments, parameters, settings.seed
            )
        if settings.stats or settings.prove:
            say(f"after {phase}:")
        rewriter = self._rewriters[phase]
        part = self._parts[phase] = rewriter.process(source, self._model)
        if not part.failed:
            write_graph_of([part], rewriter.settings)
        if part.module and part.succeeded:
            self._device = self._settings.device or runtime_driver(part.module)
            # The module may still read its weights from the file that it came from.
            draft = output.with_suffix(".new")
            with open(draft, "wb") as file:
                part.module.operation.write_bytecode(file)
            part.module, part.workloads = None, []
            draft.replace(output)
        return part.succeeded

    def _compare(self, built: Path, scratch: Path) -> "Comparison | None":
        if not self._comparer:
            return None
        from iree_reshape.compiling.comparison import Built

        self._start_step("compiling with IREE alone")
        flags, output = self._flags.for_second_build(scratch), scratch / "alone.vmfb"
        alone: Built | str
        try:
            _run_on("iree-compile", self._model, list(flags.words), output)
            alone = Built(output, flags.parameter_files)
        except CompilerError as error:
            alone = next((line for line in error.printed.splitlines() if "error: " in line), str(error))
        self._start_step("running both")
        ours = Built(built, self._flags.parameter_files)
        comparison = self._comparer.compare(ours, alone, self._device or "", scratch)
        say(comparison_table(comparison))
        return comparison

    def _run(self, tool: str, source: Source, words: list[str], output: Path) -> None:
        printed = _run_on(tool, source, words, output)
        # Each step repeats the warnings about the flags.
        if new := printed.removeprefix(self._printed).rstrip():
            say(new)
        self._printed = self._printed or printed

    def _show_failure(self, error: CompilerError) -> None:
        if printed := error.printed.removeprefix(self._printed).rstrip():
            say(printed.replace(f"{STDIN}:", f"{self._model.name}:"))
        if "error: " not in printed:
            show(error.diagnostics[0])
        if self._parts:
            hint = "the same flags for iree-compile show whether IREE alone fails too"
            show(Diagnostic("note", f"the model had been rewritten after {list(self._parts)[-1]}; {hint}"))
        elif advice := release_advice(self._model.data, printed, iree_version() or ""):
            show(Diagnostic("note", advice))

    def _write_report(self, comparison: "Comparison | None") -> None:
        settings = self._settings.rewriting
        if settings.report:
            from iree_reshape.cli.report import write_report

            modules = [part.report | {"phase": phase} for phase, part in self._parts.items()]
            more: dict[str, Any] = {"comparison": asdict(comparison)} if comparison else {}
            write_report(settings.report, modules, **more)

    def _start_step(self, activity: str) -> None:
        self._step += 1
        show_progress(f"[{self._step}/{self._steps}] {activity}")


def _run_on(tool: str, source: Source, words: list[str], output: Path) -> str:
    if source.is_whole_file:
        return run_tool(tool, [*words, "-o", str(output), "--", source.name])
    return run_tool(tool, [*words, "-o", str(output), "-"], source.data)
