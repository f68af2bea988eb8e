"""Finds the cut point of the original that computes what one of the rewrite does.

Which element matches which is guessed from the addresses that both read. Every guess is then checked, so a
bad one can only leave the proof undecided.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from iree_reshape.check.proof.comparison import Mismatch, TermComparer, pairings
from iree_reshape.check.proof.conditions import PADDING, all_of, at_least, choose, equal, not_empty, within
from iree_reshape.check.proof.cuts import Cut, padding_tests
from iree_reshape.check.proof.digits import are_valid, extents, solutions
from iree_reshape.check.proof.facts import Premises, given
from iree_reshape.check.proof.indices import delinearize, linearize
from iree_reshape.check.proof.sources import DataSource, Output, Sources, constant, read
from iree_reshape.check.proof.tensors import substitute
from iree_reshape.check.proof.terms import INDEX_KINDS, Form, Term, integer
from iree_reshape.check.snapshot.elements import ElementType

_MAX_CANDIDATES = 16
_MAX_EQUATIONS = 24
_MAX_PAIRS = 2000
_MAX_GUESSES = 4
_ZERO_IF_ALL_ARE = ("mulf", "muli", "negf", "extf", "extui", "truncf", "trunci", "sitofp", "uitofp")


class TwinChoice(NamedTuple):
    """Where `condition` holds, a cut point's result is that of `source` at `address`."""

    condition: Term
    source: DataSource
    address: Term


class CutResult(NamedTuple):
    """The first choice that applies counts, and the last always does.

    An mmt4d over 20 rows in tiles of 16 has two: the original's matmul where `16 * tile + row < 20`, and
    otherwise a source of its own, for the padding.
    """

    choices: list[TwinChoice]

    def read(self, element: ElementType, key: Any = None, *position: Term) -> Term:
        """`key` picks one of several results, and `position` an element along the series."""
        values = [
            read(Output(source, element, key), address, *position) for _, source, address in self.choices
        ]
        value = values.pop()
        for choice, other in zip(self.choices[-2::-1], reversed(values), strict=True):
            value = choose(choice.condition, other, value, PADDING)
        return value


@dataclass
class Entry:
    """A cut point that is its own source."""

    cut: Cut
    source: DataSource
    is_original: bool
    nearest: "Entry | None" = None
    mismatch: Mismatch | None = None  # With that one. None if their series may differ in length.


class Twins:
    def __init__(self, comparer: TermComparer, sources: Sources) -> None:
        self._comparer, self._facts, self._sources = comparer, comparer.facts, sources
        self.entries: dict[int, Entry] = {}  # By the source's bit.
        self._readers: dict[tuple[Hashable, int], list[Entry]] = defaultdict(list)  # Of a source, by number.

    def result(self, cut: Cut, premises: Premises, scopes: int, is_original: bool) -> CutResult:
        """`scopes` are the bits of the loops around the op, on which its result may depend."""
        is_natural = partial(self._facts.is_natural, premises=premises)
        cut = cut.in_digits(is_natural)
        trimmed, inside = cut.without_padded_tiles()
        trimmed = self._without_zeros(trimmed.in_digits(is_natural), premises)
        choices = self._choices(trimmed, premises, scopes, is_original)
        if inside:
            choices = [choice._replace(condition=all_of([*inside, choice.condition])) for choice in choices]
            choices += self._choices(cut, premises, scopes, is_original)
        return CutResult(choices)

    def _choices(self, cut: Cut, premises: Premises, scopes: int, is_original: bool) -> list[TwinChoice]:
        premises = given(premises, not_empty(extents(cut.indices)))
        entry, choices = Entry(cut, self._sources.new(f"the result of {cut.op.name}"), is_original), []
        for twin in self._candidates(cut):
            outcome = self._match(twin, cut, premises)
            if isinstance(outcome, TwinChoice):
                choices.append(outcome)
                if outcome.condition.number == 1:
                    return choices
            elif twin.is_original and entry.nearest is None:
                entry.nearest, entry.mismatch = twin, outcome
        for term in cut.terms:
            entry.source.scopes |= term.scopes & scopes
        self.entries[entry.source.bit] = entry
        if is_original:
            for number in (0, *_numbers(cut.sources)):
                self._readers[cut.key, number].append(entry)
        address = cut.in_op_indices(linearize(cut.indices, extents(cut.indices)))
        return [*choices, TwinChoice(integer(1), entry.source, address)]

    def _candidates(self, cut: Cut) -> list[Entry]:
        """A rewrite reads no source that the original doesn't, but a slice may make it read fewer."""
        readers = self._readers[cut.key, cut.sources.bit_length()]
        found = [entry for entry in readers if not cut.sources & ~entry.cut.sources]
        found.sort(key=lambda entry: (entry.cut.sources.bit_count(), entry.cut.series != cut.series))
        return found[:_MAX_CANDIDATES]

    def _match(self, twin: Entry, cut: Cut, premises: Premises) -> TwinChoice | Mismatch | None:
        if not self._facts.show(have_equal_lengths(twin.cut, cut), premises):
            return None
        outcome: TwinChoice | Mismatch | None = None
        for old, new in _orders(twin.cut, cut):
            for values in _guesses(old, new):
                values = {index: values.get(index, integer(0)) for index in twin.cut.indices}
                condition = are_valid(values)
                if condition.number == 0:
                    continue
                mismatch = self._mismatch(old, new, values, given(premises, condition))
                if mismatch:
                    outcome = outcome or mismatch
                    continue
                address = cut.in_op_indices(linearize([*values.values()], extents(values)))
                if self._facts.show(condition, premises):
                    return TwinChoice(integer(1), twin.source, address)
                if not isinstance(outcome, TwinChoice):
                    outcome = TwinChoice(cut.in_op_indices(condition), twin.source, address)
        return outcome

    def _mismatch(self, old: Cut, new: Cut, values: dict[Term, Term], premises: Premises) -> Mismatch | None:
        for first, second in zip(old.series, new.series, strict=True):
            if second.length.number == 0:
                continue
            terms = first.substituted({**values, first.step: second.step}).terms
            for pair in zip(terms, second.terms, strict=True):
                if mismatch := self._comparer.mismatch(*pair, given(premises, not_empty([second.length]))):
                    return mismatch
        return None

    def _without_zeros(self, cut: Cut, premises: Premises) -> Cut:
        """Ends a sum where the padding of its last tile starts."""
        if not cut.ignores_zeros:
            return cut
        (series,), step = cut.series, cut.series[0].step
        for test in padding_tests(series.terms):
            length = test + 1 + step
            if length.variables or not self._facts.show(within([length], [series.length + 1]), premises):
                continue
            if self._is_zero(series.terms[0], given(premises, at_least(step, length))):
                return cut.with_first(series.with_length(length))
        return cut

    def _is_zero(self, term: Term, premises: Premises) -> bool:
        if term.kind is Form.CASE:
            return all(self._is_zero(*branch) for branch in self._comparer.branches(term, premises))
        if term.kind is Form.APPLY:
            is_product = term.label.name.removeprefix("arith.") in _ZERO_IF_ALL_ARE
            is_product = is_product and term.label.result.has(0)
            return is_product and all(self._is_zero(arg, premises) for arg in term.args)
        if term.kind in (Form.READ, Form.CONSTANT):
            element = term.label.element if term.kind is Form.READ else term.label[0]
            return element.has(0) and not self._comparer.mismatch(constant(0, element), term, premises)
        return term.number == 0


def have_equal_lengths(old: Cut, new: Cut) -> Term:
    return all_of(equal(x.length, y.length) for x, y in zip(old.series, new.series, strict=True))


def _numbers(bits: int) -> Iterator[int]:
    while bits:
        yield bits.bit_length()
        bits ^= 1 << bits.bit_length() - 1


def _orders(old: Cut, new: Cut) -> Iterator[tuple[Cut, Cut]]:
    yield old, new
    if new.any_order:
        first, second = old.series[0].in_stride_order(), new.series[0].in_stride_order()
        if (first, second) != (old.series[0], new.series[0]):
            yield old.with_first(first), new.with_first(second)


def _guesses(old: Cut, new: Cut) -> Iterator[dict[Term, Term]]:
    """For the indices of `old`."""
    if old.series == new.series:
        yield {index: index for index in old.indices}
    starts = {series.step: integer(0) for series in (*old.series, *new.series)}
    found = []
    for left, right in islice(_counterparts(old, new), _MAX_EQUATIONS):
        first, second = substitute(left, starts), substitute(right, starts)
        found.append((left - first is not right - second, first, second))
    # Those that go on alike after the first step are the likelier to be true counterparts.
    equations = list(dict.fromkeys(each[1:] for each in sorted(found, key=lambda each: each[0])))
    tried: list[dict[Term, Term]] = []
    # Each equation gets a turn to go first. Last comes the guess that only the shape changed.
    turns = (equations[start:] + equations[:start] for start in range(len(equations)))
    for solved in chain(
        (each for turn in turns if len(tried) < _MAX_GUESSES for each in solutions(turn)), [{}]
    ):
        unsolved = [index for index in old.indices if index not in solved]
        unused = [index for index in new.indices if not any(index in x.unknowns for x in solved.values())]
        rest = delinearize(linearize(unused, extents(unused)), extents(unsolved))
        if (values := solved | dict(zip(unsolved, rest, strict=True))) not in tried:
            tried.append(values)
            yield values


def _counterparts(old: Cut, new: Cut) -> Iterator[tuple[Term, Term]]:
    """Addresses and indices that stand in the same place in both, the nearest first."""
    pairs = list(dict.fromkeys(zip(old.terms, new.terms, strict=True)))
    seen = set(pairs)
    for left, right in islice(pairs, _MAX_PAIRS):
        if (
            left.kind in INDEX_KINDS
            and left.kind is not Form.CASE
            and not left.unknowns.isdisjoint(old.indices)
        ):
            yield left, right
        for pair in _paired_operands(left, right):
            if pair not in seen and pair[0].variables:
                seen.add(pair)
                pairs.append(pair)


def _paired_operands(left: Term, right: Term) -> list[tuple[Term, Term]]:
    if left.kind in (Form.CASE, Form.EITHER):
        return [(branch, right) for branch in left.args[-2:]]
    if right.kind in (Form.CASE, Form.EITHER):
        return [(left, branch) for branch in right.args[-2:]]
    if left.kind is Form.SUM or right.kind is Form.SUM:  # An address that holds data.
        olds, news = (
            [x for x in (term.args if term.kind is Form.SUM else [term]) if not x.is_index]
            for term in (left, right)
        )
        return [(x, y) for x in olds for y in news]
    if left.kind is not right.kind or left.label != right.label:
        return []
    if left.kind is Form.APPLY:
        return [pair for pairs in pairings(left, right) for pair in pairs]
    return list(zip(left.args, right.args, strict=True))
