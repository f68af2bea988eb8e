"""Takes one module through the passes, and tells and keeps what the options ask for."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from iree_reshape.driver.anchors import Anchored, parse_pipeline, selects_module
from iree_reshape.driver.pipeline import StepRunner, run_pass, run_step
from iree_reshape.driver.registry import parse_pass
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.base import Pass
from iree_reshape.reading.frontends import frontend_warnings, may_have_frontend_ops
from iree_reshape.reading.parse import parse
from iree_reshape.reading.source import Source
from iree_reshape.rewriting.judged import Judged
from iree_reshape.rewriting.listener import Listener
from iree_reshape.rewriting.options import Options
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import InputError

if TYPE_CHECKING:
    from iree_reshape.bridge.workload import GivenShapes, Workload
    from iree_reshape.check import Verdict
    from iree_reshape.driver.results import PassResult
    from iree_reshape.reporting.dataflow import Drawing

_SMALL_INPUT_BYTES = 8 << 20


@dataclass(eq=False, repr=False)
class Part:
    """What became of the input, or of one part of a split input."""

    origin: Source | None
    """The file that the positions speak of. It is dropped at the end, as it may be large."""
    module: ir.Module | None = None
    failed: bool = False
    is_small: bool = False
    given_shapes: "GivenShapes | None" = None
    results: list["PassResult"] = field(default_factory=list)
    workloads: list["Workload"] = field(default_factory=list)  # Before the first pass, and after each.
    verdicts: dict[str, list["Verdict"]] = field(default_factory=dict)  # By their field in the report.
    held_for_verifying: dict[Diagnostic, bool] = field(default_factory=dict)  # Whether it must be expected.
    report: dict[str, Any] = field(default_factory=dict)
    before: list["Drawing"] = field(default_factory=list)
    after: list["Drawing"] = field(default_factory=list)

    @property
    def outcomes(self) -> set[str]:
        return {verdict.outcome for each in self.verdicts.values() for verdict in each}

    @property
    def succeeded(self) -> bool:
        return not self.failed and "different" not in self.outcomes


class Rewriter:
    def __init__(self, options: Options, listener: Listener) -> None:
        self.options, self._listener = options, listener
        self.steps = [Anchored(parse_pass(spec)) for spec in options.passes]
        if options.pass_pipeline is not None:
            self.steps = parse_pipeline(options.pass_pipeline)
        self.seconds: dict[str, float] = defaultdict(float)

    def process(self, source: Source, origin: Source | None = None) -> Part:
        """`source` may have been compiled from `origin`."""
        part = Part(origin or source, is_small=len(source.data) < _SMALL_INPUT_BYTES)
        try:
            self._rewrite(source, part)
        except InputError as error:
            if not self.options.verify_diagnostics:
                raise
            self._emit(error.diagnostics, part)
        if mode := self.options.verify_diagnostics:
            from iree_reshape.rewriting.expectations import mismatches

            held = {x: must and mode != "only-expected" for x, must in part.held_for_verifying.items()}
            for problem in mismatches(source, held):
                self._listener.diagnostic(problem, source)
                part.failed = True
        part.origin = None
        return part

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step] += time.perf_counter() - start

    def _rewrite(self, source: Source, part: Part) -> None:
        options = self.options
        with self.timed("Parser"):
            module = self._parse(source)
        self._emit(frontend_warnings(module) if may_have_frontend_ops(source) else (), part)
        passes = [step.pass_ for step in self.steps if self._applies(step, module)]
        if options.graph:
            from iree_reshape.reporting.dataflow import read_dataflow

            part.before = read_dataflow(module, options.function)
        if options.wants_verdicts:
            from iree_reshape.rewriting.checking import checks_for

            with self.timed("Check"):
                checks = checks_for(module, options, self._listener)
        part.given_shapes = options.given_shapes
        if options.arguments and options.wants_remarks:
            from iree_reshape.check.checker import given_shapes

            part.given_shapes = given_shapes(module, options.function, options.arguments)
        if passes:
            self._measure(module, part)

        judged = Judged(module)
        for pass_ in passes:
            self._run_pass(pass_, module, part, judged.run_step if options.wants_verdicts else run_step)

        if options.wants_verdicts:
            with self.timed("Check"):
                for name, check in checks.items():
                    part.verdicts[name] = check.judge(judged, passes, lambda: self._parse(source))
        if options.graph:
            remarks = [remark for result in part.results for remark in result.remarks]
            part.after = read_dataflow(module, options.function, remarks)
        if options.report:
            from iree_reshape.reporting.report import module_report

            part.report = module_report(
                module, part.origin or source, part.results, part.workloads, part.verdicts
            )
        part.module = module

    def _parse(self, source: Source) -> ir.Module:
        every_dialect = self.options.has_plugins or any(x.pass_.needs_every_dialect for x in self.steps)
        return parse(source, self.options.allow_unregistered_dialect, every_dialect)

    def _run_pass(self, pass_: Pass, module: ir.Module, part: Part, run: StepRunner) -> None:
        """The result is worked out only if a flag shows it."""
        options = self.options
        with self.timed(pass_.name):
            if options.wants_remarks:
                from iree_reshape.driver.results import run_and_explain

                part.results.append(run_and_explain(pass_, module, run, part.given_shapes))
            else:
                run_pass(pass_, module, run)
        if options.mlir_print_ir_after_all:
            self._listener.text(f"// -----// IR Dump After {pass_.name} //----- //")
            self._listener.text(module.operation.get_asm(**options.print_options))
        if options.explain:
            from iree_reshape.reporting.explaining import explanation, schedules, sized

            result, grouped = part.results[-1], not options.verify_diagnostics
            self._emit(explanation(result.remarks) if grouped else map(sized, result.remarks), part)
            self._emit(schedules(result, grouped), part)
        self._measure(module, part)
        if options.stats:
            from iree_reshape.reporting.tables import stats_table

            self._listener.text(stats_table(part.results[-1], *part.workloads[-2:]))

    def _measure(self, module: ir.Module, part: Part) -> None:
        if self.options.wants_workloads:
            from iree_reshape.bridge.workload import measure

            part.workloads.append(measure(module, part.given_shapes))

    def _applies(self, step: Anchored, module: ir.Module) -> bool:
        applies = selects_module(step, module)
        if not applies:
            reason = f"its anchor '{step.anchors[-1]}' selects no function"
            self._listener.diagnostic(Diagnostic("warning", f"pass '{step.pass_.name}' is skipped: {reason}"))
        return applies

    def _emit(self, diagnostics: Iterable[Diagnostic], part: Part) -> None:
        for diagnostic in diagnostics:
            if self.options.verify_diagnostics:
                part.held_for_verifying[diagnostic] = diagnostic.severity != "note"
            else:
                self._listener.diagnostic(diagnostic, part.origin)
