"""Gives the verdict: proved, or else different if a counterexample is confirmed, or else undecided."""

from dataclasses import replace

from iree_reshape.check.checker import Checker
from iree_reshape.check.judge import Judge, Verdict, show_sizes
from iree_reshape.check.program import Program
from iree_reshape.check.proof.prover import prove

# Far less than --check allows, as a failed proof of a large model should not take minutes more.
_MAX_WORK = 2**28


class _ProvingJudge(Judge):
    def compare(self, candidate: Program) -> Verdict:
        subject = replace(self.subject, max_work=_MAX_WORK)
        if subject.progress:
            subject.progress(f"@{self.name}: proving")
        doubt = prove(self.program, candidate, self.name)
        if doubt is None:
            return Verdict(self.name, "proved", "")
        verdict = Judge(replace(subject, given=doubt.arguments), self.seed).compare(candidate)
        # Terms assume that sizes don't overflow, so the evaluator has the last word wherever it can run.
        if doubt.difference and verdict.outcome == "undecided" and "size limit" in verdict.detail:
            given = [doubt.arguments.get(number) for number in range(len(subject.types))]
            arguments = [each if each is None or each.values is None else each.values for each in given]
            return Verdict(self.name, "different", doubt.difference + show_sizes(subject.types, arguments))
        if verdict.outcome != "different" and (doubt.arguments or subject.given):
            verdict = Judge(subject, self.seed).compare(candidate)
        if verdict.outcome == "different":
            return verdict
        return Verdict(self.name, "undecided", doubt.reason)


class Prover(Checker):
    """A Checker that proves. Its `inputs` and `seed` only serve the search for a counterexample."""

    judge_type = _ProvingJudge
