"""Searches for argument sets that the original function accepts."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from iree_reshape.check.arguments.indices import Pattern
from iree_reshape.check.arguments.size_chooser import ChosenSizes
from iree_reshape.check.arguments.source import STYLES, ArgumentSource, Style
from iree_reshape.check.evaluator.machine import MAX_WORK
from iree_reshape.check.evaluator.outputs import Run, run_function
from iree_reshape.check.failures import BadData, OverLimit, Undecidable, Violation
from iree_reshape.check.judging import comparison
from iree_reshape.check.judging.subject import Subject
from iree_reshape.check.snapshot.elements import Array

_SIZE_ROUNDS = 16
_DRAWS_PER_ROUND = 20
_WORK_PER_DRAWN_ELEMENT = 8
_WORK_PER_EXTREME = 2**28  # Or four times that of an ordinary set, if that is more.
_WORK_FOR_ALL_EXTREMES = 2**32


@dataclass(eq=False)
class ArgumentSet:
    """Arguments that the original accepts, and what it makes of them."""

    style: Style
    sizes: ChosenSizes
    state: dict[str, Array]
    expected: Run


@dataclass
class ArgumentSets:
    ordinary: list[ArgumentSet]  # One for each style that the original accepts.
    extreme: list[ArgumentSet]
    left_out: int  # The number of extreme sets that were over the size limit.


def find_trials(subject: Subject, seed: int) -> ArgumentSets:
    """Raises Undecidable if it finds none."""
    search = _Search(subject, seed)
    ordinary = sorted(search.ordinary(), key=lambda trial: trial.style.garbage)
    if not ordinary:
        raise Undecidable(f"no valid arguments found ({search.refusal}); supply them with --input")
    extreme = list(search.extreme(max(ordinary, key=_usefulness)))
    return ArgumentSets(ordinary, extreme, search.left_out)


def _usefulness(trial: ArgumentSet) -> tuple[bool, float]:
    """A fault shows best where values are distinct and finite."""
    outputs = [np.asarray(each) for each in trial.expected.outputs.values() if each is not None]
    return not trial.style.coarse, sum(comparison.is_finite(each).mean() for each in outputs if each.size)


class _Search:
    def __init__(self, subject: Subject, seed: int) -> None:
        self.subject = subject
        self.source = ArgumentSource(subject.program, subject.function, subject.types, subject.given, seed)
        self.refusal = "no sizes meet the program's demands"
        self.found = self.left_out = 0
        self.work = self.refused_work = 0

    def ordinary(self) -> Iterator[ArgumentSet]:
        """Tries each style with new sizes. One that the original refuses is tried again after the others."""
        styles = deque(STYLES)
        for round_ in range(_SIZE_ROUNDS):
            if not styles or self.refused_work >= MAX_WORK:
                return
            if (sizes := self.source.chooser.ordinary(round_)) is None:
                return
            style = styles.popleft()
            # Flags are first set and then clear, so that both of their branches run.
            flags = {0: True, 1: False}.get(round_)
            try:
                trial = self._attempt(sizes, replace(style, flags=flags), MAX_WORK)
            except OverLimit:
                if self.found:
                    return  # These sizes are larger than the first ones.
                raise
            if trial:
                yield trial
            elif self.source.is_fixed and not self.found:
                raise Undecidable(f"the original fails on its arguments: {self.refusal}")
            else:
                styles.append(style)

    def extreme(self, base: ArgumentSet) -> Iterator[ArgumentSet]:
        """Variations of `base` that random draws would seldom meet. The original may refuse any of them."""
        self.source.resize(base.sizes)
        work = base.expected.machine.work + self.source.element_count * _WORK_PER_DRAWN_ELEMENT
        limit, end = max(_WORK_PER_EXTREME, 4 * work), self.work + _WORK_FOR_ALL_EXTREMES
        tried = [base.sizes]
        for style, choices in self._extreme_cases(base):
            over_limit = False
            for sizes in choices:
                if style.indices == "random" and sizes in tried:
                    break
                tried.append(sizes)
                try:
                    trial = self._attempt(sizes, style, min(limit, end - self.work))
                except OverLimit:
                    over_limit = True
                    continue
                if trial:
                    over_limit = False
                    yield trial
                    break
            self.left_out += over_limit

    def _extreme_cases(self, base: ArgumentSet) -> Iterator[tuple[Style, Iterator[ChosenSizes]]]:
        """Each case is a style, and sizes to try until one run succeeds."""
        lookups = self.source.learn_tables(base.expected.machine.lookups, self.subject.dataflow)
        patterns: list[Pattern] = ["last", "first"] if lookups else []
        if any(lookup.repeats_matter for lookup in lookups):
            patterns += ["even pairs", "odd pairs", "few"]
        for pattern in patterns:
            yield replace(base.style, mask_density=1.0, indices=pattern), iter([base.sizes])
        for choices in self.source.chooser.extremes(base.sizes):
            yield replace(base.style, mask_density=0.9), choices

    def _attempt(self, sizes: ChosenSizes, style: Style, max_work: int) -> ArgumentSet | None:
        """Draws until the original accepts the arguments, or until a refusal teaches nothing."""
        subject, source = self.subject, self.source
        source.resize(sizes)
        for _ in range(_DRAWS_PER_ROUND):
            machine = subject.machine(
                subject.program, style.garbage, f"original, argument set {self.found + 1}"
            )
            machine.max_work = min(machine.max_work, max_work)
            if source.element_count * _WORK_PER_DRAWN_ELEMENT > max_work and self.found:
                raise OverLimit("the arguments are over the size limit")
            arguments, state = source.draw(style), source.draw_state(style)
            try:
                run = run_function(machine, subject.name, arguments, state)
            except Violation as violation:
                self.refusal = str(violation)
                self.refused_work += machine.work
                learned = isinstance(violation, BadData) and source.learn(
                    violation, subject.dataflow, style.indices
                )
                if not learned or self.refused_work >= MAX_WORK:
                    break
            else:
                self.found += 1
                return ArgumentSet(style, sizes, state, run)
            finally:
                self.work += min(machine.work, max_work) + source.element_count * _WORK_PER_DRAWN_ELEMENT
        source.forget_bounds()  # They led nowhere, so they may be too tight.
        return None
