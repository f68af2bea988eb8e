"""A tensor as a shape and a term. Reading it at an index substitutes that index, and simplifies."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

from iree_reshape.check.proof.conditions import case
from iree_reshape.check.proof.indices import delinearize, floor, join_digits, linearize, mod
from iree_reshape.check.proof.scalars import apply
from iree_reshape.check.proof.sources import read
from iree_reshape.check.proof.terms import Form, Term, bottom_up, integer, make, product, variable
from iree_reshape.check.snapshot.elements import ElementType
from iree_reshape.check.snapshot.program import Op

Shape = tuple[Term, ...]


def indices_of(shape: Sequence[Term], name: Hashable = "d") -> list[Term]:
    """One variable for each dim, named by `name` and its position.

    All tensors and loop nests share these. That is safe, as a tensor's term holds only its own variables, and
    reading it replaces them all at once.
    """
    return [variable((name, position), size) for position, size in enumerate(shape)]


@dataclass(eq=False)
class TermTensor:
    shape: Shape
    element: ElementType
    term: Term  # At `indices_of(shape)`. It means nothing outside the shape.
    op: Op | None = None  # The one that made it, for messages.

    @staticmethod
    def of(shape: Sequence[Term], element: ElementType, at: Callable[[list[Term]], Term]) -> "TermTensor":
        return TermTensor(tuple(shape), element, at(indices_of(shape)))

    @staticmethod
    def flat(shape: Sequence[Term], element: ElementType, at: Callable[[Term], Term]) -> "TermTensor":
        """From its elements by their row-major address."""
        return TermTensor.of(shape, element, lambda indices: at(linearize(indices, shape)))

    @property
    def count(self) -> Term:
        return product(self.shape)

    def at(self, indices: Sequence[Term]) -> Term:
        return substitute(self.term, dict(zip(indices_of(self.shape), indices, strict=True)))

    def at_address(self, address: Term) -> Term:
        return self.at(delinearize(address, self.shape))

    def reshaped(self, shape: Sequence[Term]) -> "TermTensor":
        return self if tuple(shape) == self.shape else TermTensor.flat(shape, self.element, self.at_address)


def as_tensor(value: TermTensor | Term, element: ElementType) -> TermTensor:
    """A scalar gets rank 0."""
    return value if isinstance(value, TermTensor) else TermTensor((), element, value)


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replaces variables or symbols, all at once. The extents of other variables stay."""
    changed = {old: new for old, new in values.items() if old is not new and old in term.unknowns}
    if not changed:
        return term
    return bottom_up(
        term,
        tuple(changed.items()),
        lambda arg: not arg.unknowns.isdisjoint(changed),
        lambda each, done: changed.get(each) or _rebuilt(each, tuple([done.get(x, x) for x in each.args])),
    )


def _rebuilt(term: Term, args: tuple[Term, ...]) -> Term:
    kind = term.kind
    if kind is Form.VARIABLE:
        return term
    if kind is Form.APPLY:
        return apply(term.label, args)
    if kind is Form.READ:
        return read(term.label, *args)
    if kind is Form.CASE:
        return case(args[0], args[1], args[2], term.label)
    if kind is Form.FLOOR or kind is Form.MOD:
        return (floor if kind is Form.FLOOR else mod)(*args)
    if kind is Form.EITHER:
        return make(kind, None, args)
    new, total = dict(zip(term.args, args, strict=True)), integer(0)
    for factors, count in term.products:
        total += product(new[factor] for factor in factors) * count
    return join_digits(total)
