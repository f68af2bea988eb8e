"""Gives the verdict: proved, or else different if a counterexample is confirmed, or else undecided.

The evaluator also tries a proved rewrite, if that is cheap, so that a fault in either is found.
"""

from dataclasses import replace
from math import prod

from iree_reshape.check.checker import Checker
from iree_reshape.check.evaluator.machine import WORK_PER_OP
from iree_reshape.check.judging.judge import Judge, Verdict, show_sizes
from iree_reshape.check.judging.subject import Subject
from iree_reshape.check.proof.prover import prove
from iree_reshape.check.snapshot.program import Program
from iree_reshape.support.errors import InternalError

# Far less than --check allows, as a failed proof of a large model should not take minutes more.
_MAX_WORK = 2**28
_CHEAP_WORK = 2**21
_TYPICAL_SIZE = 4


class _ProvingJudge(Judge):
    def compare(self, candidate: Program) -> Verdict:
        subject = replace(self.subject, max_work=_MAX_WORK)
        if subject.progress:
            subject.progress(f"@{self.name}: proving")
        doubt = prove(self.program, candidate, self.name)
        if doubt is None:
            self._second_opinion(candidate)
            return Verdict(self.name, "proved", "")
        judge = Judge(replace(subject, given=doubt.arguments), self.seed, holds_to_bits=False)
        verdict = judge.compare(candidate)
        # Terms assume that sizes don't overflow, so the evaluator has the last word wherever it can run.
        if doubt.difference and judge.is_over_limit and verdict.outcome == "undecided":
            given = [doubt.arguments.get(number) for number in range(len(subject.types))]
            arguments = [each if each is None or each.values is None else each.values for each in given]
            return Verdict(self.name, "different", doubt.difference + show_sizes(subject.types, arguments))
        if verdict.outcome != "different" and (doubt.arguments or subject.given):
            verdict = self._evaluated(subject, candidate)
        if verdict.outcome == "different":
            return verdict
        return Verdict(self.name, "undecided", doubt.reason)

    def _evaluated(self, subject: Subject, candidate: Program) -> Verdict:
        return Judge(subject, self.seed, holds_to_bits=False).compare(candidate)

    def _second_opinion(self, candidate: Program) -> None:
        if _estimated_work(self.program) <= _CHEAP_WORK:
            verdict = self._evaluated(replace(self.subject, max_work=4 * _CHEAP_WORK), candidate)
            if verdict.outcome == "different":
                raise InternalError(f"@{self.name} was proved, but the evaluator says: {verdict.detail}")


def _estimated_work(program: Program) -> int:
    ops = sum(1 for function in program.functions.values() for _ in function.walk())
    shapes = (type_.shape for type_ in program.types if type_.shape)
    return ops * WORK_PER_OP + sum(prod(size or _TYPICAL_SIZE for size in shape) for shape in shapes)


class Prover(Checker):
    """A Checker that proves. Its `inputs` and `seed` only serve the search for a counterexample."""

    judge_type = _ProvingJudge
