"""One run: read, rewrite, check, and only then write."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, BinaryIO

from iree_reshape.cli.console import say, show, show_error
from iree_reshape.cli.files import is_stream, writing
from iree_reshape.cli.settings import Settings
from iree_reshape.cli.tables import grouped_remarks, stats_table, timing_table
from iree_reshape.driver.anchors import Anchored, parse_pipeline, selects_module
from iree_reshape.driver.pipeline import PassResult, run_and_explain, run_pass
from iree_reshape.driver.registry import parse_pass
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.base import Pass
from iree_reshape.reading.frontends import frontend_warnings
from iree_reshape.reading.parse import parse
from iree_reshape.reading.source import SPLIT_MARKER, Source
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import InputError, ReshapeError

if TYPE_CHECKING:
    from iree_reshape.check import Verdict
    from iree_reshape.cli.dataflow import Dataflow

SUCCESS, FAILURE, UNDECIDED = 0, 1, 3
_SMALL_INPUT_BYTES = 8 << 20


@dataclass
class _Part:
    """What became of the input, or of one part of a split input."""

    module: ir.Module | None = None
    failed: bool = False
    is_small: bool = False
    verdicts: dict[str, list["Verdict"]] = field(default_factory=dict)  # By their field in the report.
    held_for_verifying: list[Diagnostic] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)
    before: list["Dataflow"] = field(default_factory=list)
    after: list["Dataflow"] = field(default_factory=list)

    @property
    def outcomes(self) -> set[str]:
        return {verdict.outcome for each in self.verdicts.values() for verdict in each}

    @property
    def succeeded(self) -> bool:
        return not self.failed and "different" not in self.outcomes


class Driver:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.steps = [Anchored(parse_pass(spec)) for spec in settings.passes]
        if settings.pass_pipeline is not None:
            self.steps = parse_pipeline(settings.pass_pipeline)
        self.seconds: dict[str, float] = defaultdict(float)

    def run(self) -> int:
        """Returns the exit code."""
        # The input's bytes are freed here, before printing needs as much memory again.
        parts = [self._process(source) for source in self._read()]
        if not any(part.failed for part in parts):
            self._write_report_and_graph(parts)
        good = sum(part.succeeded for part in parts)
        # A stream gets the parts that succeeded. A file stays as it is, since it may be the input.
        if good == len(parts) or (good and is_stream(self.settings.output)):
            with self._timed("Output"), writing(self.settings.output) as file:
                self._write_modules(parts, file)
        if good < len(parts):
            return FAILURE
        if self.settings.mlir_timing:
            say(timing_table(self.seconds))
        return UNDECIDED if any("undecided" in part.outcomes for part in parts) else SUCCESS

    def _read(self) -> list[Source]:
        source = Source.read(self.settings.input)
        return source.split() if self.settings.split_input_file else [source]

    def _process(self, source: Source) -> _Part:
        part = _Part(is_small=len(source.data) < _SMALL_INPUT_BYTES)
        try:
            self._rewrite(source, part)
        except ReshapeError as error:
            if not (self.settings.verify_diagnostics and isinstance(error, InputError)):
                show_error(error, source, with_traceback=self.settings.traceback)
                return _Part(failed=True)
            part.held_for_verifying += error.diagnostics
        if self.settings.verify_diagnostics:
            from iree_reshape.cli.expectations import mismatches

            only_expected = self.settings.verify_diagnostics == "only-expected"
            for problem in mismatches(source, part.held_for_verifying, only_expected):
                show(problem, source)
                part.failed = True
        return part

    def _rewrite(self, source: Source, part: _Part) -> None:
        settings = self.settings
        with self._timed("Parser"):
            module = self._parse(source)
        self._emit(frontend_warnings(module), source, part)
        if settings.graph:
            from iree_reshape.cli.dataflow import read_dataflow

            part.before = read_dataflow(module, settings.function)
        if settings.wants_verdicts:
            from iree_reshape.cli.checking import checks_for

            with self._timed("Check"):
                checks = checks_for(module, settings)

        passes = [step.pass_ for step in self.steps if self._applies(step, module)]
        results = [result for pass_ in passes if (result := self._run_pass(pass_, module, source, part))]

        if settings.wants_verdicts:
            with self._timed("Check"):
                for name, check in checks.items():
                    part.verdicts[name] = check.judge(module, passes, lambda: self._parse(source))
        if settings.graph:
            remarks = [remark for result in results for remark in result.remarks]
            part.after = read_dataflow(module, settings.function, remarks)
        if settings.report:
            from iree_reshape.cli.report import module_report

            part.report = module_report(module, source, results, part.verdicts)
        part.module = module

    def _parse(self, source: Source) -> ir.Module:
        settings = self.settings
        return parse(
            source,
            allow_unregistered_dialects=settings.allow_unregistered_dialect,
            threads=not settings.mlir_disable_threading,
        )

    def _applies(self, step: Anchored, module: ir.Module) -> bool:
        applies = selects_module(step, module)
        if not applies:
            message = (
                f"pass '{step.pass_.name}' is skipped: its anchor '{step.anchors[-1]}' selects no function"
            )
            show(Diagnostic("warning", message))
        return applies

    def _run_pass(self, pass_: Pass, module: ir.Module, source: Source, part: _Part) -> PassResult | None:
        """The result is worked out only if a flag shows it."""
        settings = self.settings
        result = None
        with self._timed(pass_.name):
            if settings.wants_remarks:
                result = run_and_explain(pass_, module)
            else:
                run_pass(pass_, module)
        if settings.mlir_print_ir_after_all:
            say(f"// -----// IR Dump After {pass_.name} //----- //")
            say(module.operation.get_asm(**self._print_options()))
        if result and settings.explain:
            each = [remark.diagnostic for remark in result.remarks]
            self._emit(each if settings.verify_diagnostics else grouped_remarks(result.remarks), source, part)
        if result and settings.stats:
            say(stats_table(result))
        return result

    def _emit(self, diagnostics: Iterable[Diagnostic], source: Source, part: _Part) -> None:
        for diagnostic in diagnostics:
            if self.settings.verify_diagnostics:
                part.held_for_verifying.append(diagnostic)
            else:
                show(diagnostic, source)

    def _write_report_and_graph(self, parts: Sequence[_Part]) -> None:
        if self.settings.graph:
            from iree_reshape.cli.graph import write_graph

            before = [flow for part in parts for flow in part.before]
            write_graph(self.settings.graph, before, [flow for part in parts for flow in part.after])
        if self.settings.report:
            from iree_reshape.cli.report import write_report

            write_report(self.settings.report, [part.report for part in parts if part.report])

    def _write_modules(self, parts: Sequence[_Part], file: BinaryIO) -> None:
        for number, part in enumerate(parts):
            if number:
                file.write(SPLIT_MARKER + b"\n")
            if part.module is None or not part.succeeded:
                continue
            if self.settings.emit_bytecode:
                part.module.operation.write_bytecode(file)
            elif part.is_small:
                # Streaming calls Python for every token, which takes twice as long but holds no copy.
                file.write(part.module.operation.get_asm(binary=True, **self._print_options()) + b"\n")
            else:
                part.module.operation.print(file=file, binary=True, **self._print_options())
                file.write(b"\n")

    def _print_options(self) -> dict[str, Any]:
        return {
            "assume_verified": True,
            "use_local_scope": self.settings.mlir_print_local_scope,
            "print_generic_op_form": self.settings.mlir_print_op_generic,
            "enable_debug_info": self.settings.mlir_print_debuginfo,
            "large_elements_limit": self.settings.mlir_elide_elementsattrs_if_larger,
            "large_resource_limit": self.settings.mlir_elide_resource_strings_if_larger,
        }

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step] += time.perf_counter() - start
