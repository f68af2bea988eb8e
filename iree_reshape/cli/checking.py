"""--check, --check-against and --prove: gets the verdicts, and finds the pass that caused a difference."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from iree_reshape.check import Checker, Verdict
from iree_reshape.cli.console import say, show_progress
from iree_reshape.cli.settings import Settings
from iree_reshape.driver.pipeline import run_pass
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.base import Pass
from iree_reshape.reading.parse import parse
from iree_reshape.reading.source import Source
from iree_reshape.support.errors import InputError


class Check:
    """Made before the passes run, because it remembers `reference` as it is now."""

    def __init__(self, reference: ir.Module, settings: Settings, checker: type[Checker]) -> None:
        self._other = _parse_other(settings.check_against, settings) if settings.check_against else None
        self._checker = checker(
            reference,
            function=settings.function,
            inputs=settings.arguments,
            seed=settings.seed,
            progress=show_progress,
        )

    def judge(
        self, rewritten: ir.Module, passes: Sequence[Pass], reparse: Callable[[], ir.Module]
    ) -> list[Verdict]:
        """Compares with the other file, or else with what `passes` left, and prints the verdicts."""
        try:
            verdicts = self._checker.compare(self._other or rewritten)
            if not self._other and passes and any(verdict.outcome == "different" for verdict in verdicts):
                verdicts = self._blame(verdicts, passes, reparse())
        finally:
            show_progress("")
        for verdict in verdicts:
            subject = verdict.function and f"@{verdict.function}"
            say(": ".join(filter(None, [subject, verdict.outcome, verdict.detail])))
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


def checks_for(reference: ir.Module, settings: Settings) -> dict[str, Check]:
    """By their fields in the report."""
    checks = {}
    if settings.check or not settings.prove:
        checks["check"] = Check(reference, settings, Checker)
    if settings.prove:
        from iree_reshape.check.proof.verdicts import Prover

        checks["proof"] = Check(reference, settings, Prover)
    return checks


def _parse_other(path: str, settings: Settings) -> ir.Module:
    source = Source.read(path)
    try:
        return parse(source, allow_unregistered_dialects=settings.allow_unregistered_dialect)
    except InputError as error:
        # Named here, or these errors would be taken for the main input's.
        raise InputError(
            *(replace(d, position=source.locate(d.position)) for d in error.diagnostics)
        ) from None
