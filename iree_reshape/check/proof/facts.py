"""What holds whenever the original accepts its arguments, and what follows from that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from iree_reshape.check.proof.conditions import at_least, conjuncts, implication, negation, not_empty
from iree_reshape.check.proof.digits import are_valid, digits_of, extents, solutions
from iree_reshape.check.proof.indices import linearize, never_negative
from iree_reshape.check.proof.solver import Solver
from iree_reshape.check.proof.sources import Output
from iree_reshape.check.proof.tensors import substitute
from iree_reshape.check.proof.terms import Form, Term, by_age, integer, subterms

Premises = frozenset[Term]


def given(premises: Premises, *conditions: Term) -> Premises:
    return premises.union(*map(conjuncts, conditions))


class Facts:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.closed: dict[Term, None] = {}  # Those without variables.
        self._all: set[Term] = set()  # One with variables holds for all their values.
        self._about: dict[Output, list[tuple[Term, Term]]] = defaultdict(list)  # A read, and its fact.
        self._answers: dict[tuple[Term, Premises], int | None] = {}  # For a no, the number of facts then.

    def __contains__(self, condition: Term) -> bool:
        return all(part in self._all for part in conjuncts(condition))

    @property
    def are_all_about_sizes(self) -> bool:
        return all(fact.is_index and not fact.variables and not fact.scopes for fact in self._all)

    def add(self, condition: Term) -> None:
        for fact in conjuncts(condition):
            if fact in self._all:
                continue
            self._all.add(fact)
            indices = by_age(fact.variables)
            if not indices:
                self.closed[fact] = None
            elif fact.is_index:  # What it says about sizes shows at the ends of the ranges.
                for ends in ([integer(0)] * len(indices), [index.extent - 1 for index in indices]):
                    corner = substitute(fact, dict(zip(indices, ends, strict=True)))
                    self.add(implication(not_empty(extents(indices)), corner))
            else:
                self._add_about_data(fact)

    def _add_about_data(self, fact: Term) -> None:
        digits = {index: digits_of(index, [fact]) for index in fact.variables}
        fact = substitute(fact, {index: linearize(new, extents(new)) for index, new in digits.items()})
        for term in subterms([fact]):
            if term.kind is Form.READ:
                self._about[term.label].append((term, fact))

    def show(self, goal: Term, premises: Premises) -> bool:
        """Whether `goal` follows, for all values of the variables. False may mean that it is too hard."""
        if all(part in premises or part in self._all for part in conjuncts(goal)):
            return True
        if (goal.number == 0 and not premises) or negation(goal) in premises:
            return False
        key = (goal, premises)
        if self._answers.get(key, -1) not in (None, len(self._all)):
            follows = self.solver.is_impossible(self.with_relevant([negation(goal), *premises]))
            self._answers[key] = None if follows else len(self._all)
        return self._answers[key] is None

    def is_natural(self, value: Term, premises: Premises) -> bool:
        return never_negative(value) or (value.is_index and self.show(at_least(value, 0), premises))

    def with_relevant(self, conditions: list[Term]) -> set[Term]:
        found = {*conditions, *self._instances(conditions)}
        unknowns: set[Term] = set()
        sources, new = 0, set(found)
        while new:
            for condition in new:
                unknowns |= condition.unknowns
                sources |= condition.sources
            new = {x for x in self.closed if x.sources & sources or x.unknowns & unknowns} - found
            found |= new
        return found

    def _instances(self, conditions: Iterable[Term]) -> Iterator[Term]:
        """The facts about data, at the elements that `conditions` read."""
        for term in subterms(each for each in conditions if not each.is_index):
            for known, fact in self._about.get(term.label, ()) if term.kind is Form.READ else ():
                solved = solutions(list(zip(known.args, term.args, strict=True)))[0]
                values = {index: solved.get(index, integer(0)) for index in by_age(fact.variables)}
                yield implication(are_valid(values), substitute(fact, values))
