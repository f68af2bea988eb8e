"""A cut point is an op whose result has no closed term: a reduction, a scatter, a sort or a loop.

It is described by the terms that it consumes. Two with equal descriptions give equal results, which later
terms then only read. The changes of variables here bring a cut point and its rewrite closer together.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from iree_reshape.check.proof.conditions import PADDING, at_least
from iree_reshape.check.proof.digits import digits_of, estimate, extents
from iree_reshape.check.proof.indices import IsNatural, delinearize, linearize, strides
from iree_reshape.check.proof.tensors import substitute
from iree_reshape.check.proof.terms import (
    Form,
    Term,
    by_age,
    collect,
    integer,
    product,
    subterms,
    variable,
)
from iree_reshape.check.snapshot.program import Op


class Series(NamedTuple):
    """Some terms for each of `length` steps."""

    length: Term
    terms: tuple[Term, ...]

    @staticmethod
    def over(loops: Sequence[Term], terms: Iterable[Term]) -> "Series":
        """The iterations of `loops`, in row-major order."""
        loops = [loop for loop in loops if loop.kind is Form.VARIABLE]
        empty = Series(product(extents(loops)), ())
        values = dict(zip(loops, delinearize(empty.step, extents(loops)), strict=True))
        return Series(empty.length, tuple(substitute(term, values) for term in terms))

    @property
    def step(self) -> Term:
        return variable(("step", 0), self.length)

    def substituted(self, values: Mapping[Term, Term]) -> "Series":
        return Series(self.length, tuple(substitute(term, values) for term in self.terms))

    def with_length(self, length: Term) -> "Series":
        return Series(length, self.substituted({self.step: Series(length, ()).step}).terms)

    def in_stride_order(self) -> "Series":
        """The same steps, ordered by how they go through the oldest source. A rewrite keeps that order."""
        digits = digits_of(self.step, self.terms) if self.step.variables else []
        if len(digits) < 2:
            return self
        terms = self.substituted({self.step: linearize(digits, extents(digits))}).terms
        reads = [term for term in subterms(terms) if term.kind is Form.READ]
        reads.sort(key=lambda term: (not term.label.source.bit, term.label.source.bit))
        rows = [strides(term.args[0]) for term in reads]
        digits.sort(key=lambda digit: [-abs(estimate(row.get((digit,), integer(0)))) for row in rows])
        return Series.over(digits, terms)


@dataclass(frozen=True)
class Cut:
    key: Hashable  # What it does with its series.
    series: tuple[Series, ...]
    op: Op
    any_order: bool = False  # The order of the first series does not matter.
    ignores_zeros: bool = False  # It sums the first series.
    may_fail: bool = False  # So the rewrite must not have one that the original lacks.
    renamed: tuple[tuple[Term, Term], ...] = ()  # Indices that are not the op's own, in terms of those.

    @cached_property
    def terms(self) -> list[Term]:
        return [term for series in self.series for term in (series.length, *series.terms)]

    @cached_property
    def indices(self) -> list[Term]:
        """The variables that tell the elements of its result apart, in the order of the op's loops."""
        found = {index for term in self.terms for index in term.variables if index.label[0] != "step"}
        return sorted(by_age(found), key=lambda index: _path(index.label))

    @cached_property
    def sources(self) -> int:
        return reduce(or_, (term.sources for term in self.terms), 0)

    def in_op_indices(self, term: Term) -> Term:
        return substitute(term, dict(self.renamed))

    def changed(self, old: Mapping[Term, Term], new: Mapping[Term, Term]) -> "Cut":
        """A change of variables: each side in terms of the other."""
        renamed = (*self.renamed, *((index, self.in_op_indices(value)) for index, value in new.items()))
        return replace(self, series=tuple(each.substituted(old) for each in self.series), renamed=renamed)

    def with_first(self, series: Series) -> "Cut":
        return replace(self, series=(series, *self.series[1:]))

    def in_digits(self, is_natural: IsNatural) -> "Cut":
        cut = self
        for index in self.indices:
            if len(digits := digits_of(index, cut.terms, is_natural)) > 1:
                values = dict(zip(digits, delinearize(index, extents(digits)), strict=True))
                cut = cut.changed({index: linearize(digits, extents(digits))}, values)
        return cut

    def without_padded_tiles(self) -> tuple["Cut", list[Term]]:
        """Joins a tile's two indices into one that stops at the padding. Also returns where that holds."""
        cut, inside = self, []
        while tile := next(
            filter(None, (_tile(test, cut.indices) for test in padding_tests(cut.terms))), None
        ):
            digits, size = tile
            joined, position = variable((digits[0].label, -1), size), linearize(digits, extents(digits))
            inside.append(cut.in_op_indices(at_least(size - 1, position)))
            old = dict(zip(digits, delinearize(joined, extents(digits)), strict=True))
            cut = cut.changed(old, {joined: position} if joined.variables else {})
            if len(inside) > len(self.indices):
                break
        return cut, inside


def _path(name: Hashable) -> tuple[int, ...]:
    """A variable is named by the one that it came from, and a position."""
    return (*_path(name[0]), name[1]) if isinstance(name, tuple) else ()


def padding_tests(terms: Iterable[Term]) -> tuple[Term, ...]:
    return by_age(collect(terms, lambda arg: arg.sources & PADDING, _padding_test))


def _padding_test(term: Term) -> tuple[Term, ...]:
    return term.args[:1] if term.kind is Form.CASE and term.label == PADDING else ()


def _tile(test: Term, indices: Sequence[Term]) -> tuple[list[Term], Term] | None:
    """For a test such as `size - 1 - (i * 16 + j)`, its variables and the size."""
    if not test.variables or not test.variables.issubset(indices):
        return None
    row = strides(test)
    digits = sorted(by_age(test.variables), key=lambda digit: estimate(row.get((digit,), integer(0))))
    size = test + 1 + linearize(digits, extents(digits))
    return None if size.variables else (digits, size)
