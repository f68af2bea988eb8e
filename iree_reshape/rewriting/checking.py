"""--check, --check-against and --prove: gets the verdicts, and finds the pass that caused a difference."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from iree_reshape.check import Checker, Verdict
from iree_reshape.driver.pipeline import run_pass
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.base import Pass
from iree_reshape.reading.parse import parse
from iree_reshape.reading.source import Source
from iree_reshape.rewriting.judged import Judged
from iree_reshape.rewriting.listener import Listener
from iree_reshape.rewriting.options import Options
from iree_reshape.support.errors import InputError


class Check:
    """Made before the passes run, because it remembers `reference` as it is now."""

    def __init__(
        self, reference: ir.Module, options: Options, checker: type[Checker], listener: Listener
    ) -> None:
        self._listener = listener
        self._other = _parse_other(options.check_against, options) if options.check_against else None
        self._checker = checker(
            reference,
            function=options.function,
            inputs=options.arguments,
            seed=options.seed,
            progress=self._listener.progress,
        )

    def judge(
        self, judged: Judged, passes: Sequence[Pass], reparse: Callable[[], ir.Module]
    ) -> list[Verdict]:
        """Compares with the other file, or else with what `passes` left, and tells the verdicts."""
        try:
            verdicts = self._checker.compare(self._other or judged.module)
            if not self._other and passes and any(verdict.outcome == "different" for verdict in verdicts):
                verdicts = self._blame(verdicts, passes, reparse())
        finally:
            self._listener.progress("")
        if judged.left_out and not self._other:
            verdicts = [_up_to(judged.left_out, verdict) for verdict in verdicts]
        for verdict in verdicts:
            subject = verdict.function and f"@{verdict.function}"
            self._listener.text(": ".join(filter(None, [subject, verdict.outcome, verdict.detail])))
        return verdicts

    def _blame(self, verdicts: list[Verdict], passes: Sequence[Pass], module: ir.Module) -> list[Verdict]:
        """Runs the passes again, to find the first after which each function differs."""
        differing = {verdict.function for verdict in verdicts if verdict.outcome == "different"}
        guilty: dict[str, int] = {}
        for number, pass_ in enumerate(passes[:-1]):
            run_pass(pass_, module)
            for verdict in self._checker.compare(module):
                if verdict.outcome == "different":
                    guilty.setdefault(verdict.function, number)
            if differing <= guilty.keys():
                break

        def blamed(verdict: Verdict) -> Verdict:
            number = guilty.get(verdict.function, len(passes) - 1)
            place = f" ({number + 1} of {len(passes)})" if len(passes) > 1 else ""
            return replace(verdict, detail=f"{verdict.detail}; caused by pass '{passes[number].name}'{place}")

        return [blamed(verdict) if verdict.function in differing else verdict for verdict in verdicts]


def _up_to(left_out: str, verdict: Verdict) -> Verdict:
    detail = "; ".join(filter(None, [verdict.detail, f"up to {left_out}"]))
    return replace(verdict, detail=detail) if verdict.outcome in ("equal", "proved") else verdict


def checks_for(reference: ir.Module, options: Options, listener: Listener) -> dict[str, Check]:
    """By their fields in the report."""
    checks = {}
    if options.check or not options.prove:
        checks["check"] = Check(reference, options, Checker, listener)
    if options.prove:
        from iree_reshape.check.proof.verdicts import Prover

        checks["proof"] = Check(reference, options, Prover, listener)
    return checks


def _parse_other(path: str, options: Options) -> ir.Module:
    source = Source.read(path)
    try:
        return parse(source, allow_unregistered_dialects=options.allow_unregistered_dialect)
    except InputError as error:
        # Named here, or these errors would be taken for the main input's.
        raise InputError(
            *(replace(d, position=source.locate(d.position)) for d in error.diagnostics)
        ) from None
