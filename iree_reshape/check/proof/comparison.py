"""Walks two terms side by side. Cases are split, and addresses go to the solver."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.conditions import PADDING, at_least, equal, negation
from iree_reshape.check.proof.facts import Facts, Premises, given
from iree_reshape.check.proof.numbers import are_equal_everywhere
from iree_reshape.check.proof.scalars import COMMUTATIVE
from iree_reshape.check.proof.terms import INDEX_KINDS, Form, Term


@dataclass(frozen=True)
class Mismatch:
    """Two subterms that could not be shown equal where the premises hold."""

    original: Term
    rewritten: Term
    premises: Premises

    def __str__(self) -> str:
        first, second = _describe(self.original), _describe(self.rewritten)
        if first != second:
            return f"one has {first} where the other has {second}"
        if self.original.kind is Form.READ:
            return f"they may read {first} at different places"
        return f"they differ in {first}"


def _describe(term: Term) -> str:
    if term.kind is Form.READ:
        return term.label.source.name
    if term.kind is Form.APPLY:
        return term.label.name
    if term.kind is Form.UNDEFINED:
        return "an uninitialized element"
    return "a constant" if not term.args and not term.unknowns else "an integer"


def pairings(original: Term, rewritten: Term) -> Iterator[Sequence[tuple[Term, Term]]]:
    """The ways to pair the operands of two like scalar ops, the likelier first."""
    orders = (
        [rewritten.args, rewritten.args[::-1]] if original.label.name in COMMUTATIVE else [rewritten.args]
    )
    choices = [list(zip(original.args, order, strict=True)) for order in orders]
    return iter(sorted(choices, key=lambda pairs: sum(_distance(*pair) for pair in pairs)))


def _distance(left: Term, right: Term) -> int:
    return 0 if left is right else 1 + 2 * ((left.sources ^ right.sources) & ~PADDING).bit_count()


class TermComparer:
    def __init__(self, facts: Facts, max_steps: int) -> None:
        self.facts, self._max_steps = facts, max_steps
        self._results: dict[tuple[Term, Term, Premises, bool], Mismatch | None] = {}

    def mismatch(
        self, original: Term, rewritten: Term, premises: Premises, is_output: bool = False
    ) -> Mismatch | None:
        """None if they are equal. In an output, anything may replace an uninitialized element."""
        if original is rewritten or (is_output and original.kind is Form.UNDEFINED):
            return None
        key = (original, rewritten, premises, is_output)
        if key not in self._results:
            if len(self._results) > self._max_steps:
                raise Undecidable(f"the proof needs more than {self._max_steps:,} comparisons")
            self._results[key] = self._compare(*key)
        return self._results[key]

    def _compare(self, left: Term, right: Term, premises: Premises, is_output: bool) -> Mismatch | None:
        # A chain of like cases has too many paths to follow each with its premises.
        if left.kind is right.kind is Form.CASE and left.args[0] is right.args[0]:
            pairs = zip(left.args[1:], right.args[1:], strict=True)
            if not any(self.mismatch(x, y, premises, is_output) for x, y in pairs):
                return None
        if not (left.is_index and right.is_index):
            if left.kind is Form.CASE:
                found = (self.mismatch(x, right, p, is_output) for x, p in self.branches(left, premises))
                return next(filter(None, found), None)
            if right.kind is Form.CASE:
                found = (self.mismatch(left, x, p, is_output) for x, p in self.branches(right, premises))
                return next(filter(None, found), None)
        if left.kind is Form.EITHER or right.kind is Form.EITHER:
            forms = [term.args if term.kind is Form.EITHER else (term,) for term in (left, right)]
            return self._any_of(([(x, y)] for x in forms[0] for y in forms[1]), premises)
        if left.kind is right.kind is Form.APPLY and left.label == right.label:
            return self._any_of(pairings(left, right), premises)
        if left.kind is right.kind is Form.READ and left.label == right.label:
            if not self._any_of(iter([list(zip(left.args, right.args, strict=True))]), premises):
                return None
        elif (left.kind in INDEX_KINDS or right.kind in INDEX_KINDS) and self.facts.show(
            equal(left, right), premises
        ):
            return None
        is_constant = not (left.sources | right.sources) & ~PADDING
        if is_constant and are_equal_everywhere(left, right, premises):
            return None
        return Mismatch(left, right, premises)

    def _any_of(self, choices: Iterator[Sequence[tuple[Term, Term]]], premises: Premises) -> Mismatch | None:
        """None if all pairs of one choice are equal. Otherwise the mismatch in the first choice."""
        first = None
        for pairs in choices:
            found = next(filter(None, (self.mismatch(x, y, premises) for x, y in pairs)), None)
            if found is None:
                return None
            first = first or found
        return first

    def branches(self, term: Term, premises: Premises) -> list[tuple[Term, Premises]]:
        """Those of a case that may be taken, each with what holds there."""
        test, then, otherwise = term.args
        holds = at_least(test, 0)
        if self.facts.show(holds, premises):
            return [(then, premises)]
        if self.facts.show(negation(holds), premises):
            return [(otherwise, premises)]
        return [(then, given(premises, holds)), (otherwise, given(premises, negation(holds)))]
