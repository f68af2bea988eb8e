"""What the ops of one block assert about sizes.

Each assertion rewrites one symbol in terms of others, so that equal sizes become identical.
One that can't be put that way, such as `a * b == c * d`, is dropped: nothing is ever guessed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, reduce
from math import gcd

from iree_reshape.core.size import EMPTY_SYMBOL, ZERO, Shape, Size, common_factor, product

# A fact that fails may hold once later ones are known. Few rounds keep the work linear.
_ROUNDS = 4
_MAX_TERMS = 16


class SizeFacts:
    def __init__(self) -> None:
        self.contradictory = False
        """The block asserts what can't be true, so running it is undefined."""
        self._symbol_count = EMPTY_SYMBOL + 1
        self._replacements: dict[int, Size] = {}
        self._nonzero: set[int] = set()
        self._undecided: list[Callable[[], bool]] = []
        self._sums: list[tuple[Size, Shape]] = []

    def new_symbol(self) -> Size:
        self._symbol_count += 1
        return Size(1, (self._symbol_count - 1,))

    def resolve(self, size: Size) -> Size:
        """The one form that `size` shares with all sizes known to equal it."""
        replacements = self._replacements
        if replacements.keys().isdisjoint(size.symbols):
            return size
        # A loop, because a chain of replacements can be as long as the block.
        pending = [symbol for symbol in size.symbols if symbol in replacements]
        while pending:
            stale = [s for s in replacements[pending[-1]].symbols if s in replacements]
            deeper = [s for s in stale if not replacements.keys().isdisjoint(replacements[s].symbols)]
            if deeper:
                pending += deeper
            else:
                symbol = pending.pop()
                replacements[symbol] = self._substitute(replacements[symbol])
        return self._substitute(size)

    def resolve_shape(self, shape: Shape) -> Shape:
        return tuple(map(self.resolve, shape))

    def equate(self, first: Size, second: Size) -> None:
        if first != second:
            self._learn(lambda: self._try_equate(first, second))

    def assume_nonzero(self, size: Size) -> None:
        self._nonzero.update(self.resolve(size).symbols)
        self._nonzero.discard(EMPTY_SYMBOL)

    def relate_quotient(self, quotient: Size, dividend: Size, divisor: Size) -> None:
        """`quotient` is a rounded division, which later facts may show to be exact."""

        def attempt() -> bool:
            exact = self.resolve(dividend).over(self.resolve(divisor))
            return exact is not None and exact.coefficient > 0 and self._try_equate(quotient, exact)

        self._undecided.append(attempt)

    def relate_sum(self, total: Size, terms: Shape) -> None:
        """`total` is a sum, which later facts may reduce to an equation between two sizes."""
        self._sums.append((total, terms))
        self._undecided.append(lambda: self._try_sum(self.resolve(total), map(self.resolve, terms)))

    def terms(self, sizes: Iterable[Size]) -> Shape:
        """The terms of a sum of resolved sizes, with the sums among them spelled out. Only once settled."""
        return _spelled_out(sizes, self._terms_of_symbols)

    def sum_of(self, terms: Shape) -> Size:
        """The inverse of `terms`. A sum that the block does not have gets a new symbol."""
        if len(terms) < 2:
            return terms[0] if terms else ZERO
        factor, terms = factor_sum(terms)
        if terms not in self._symbols_of_sums:
            symbol = self._symbols_of_sums[terms] = self.new_symbol()
            self._terms_of_symbols[symbol.symbols[0]] = terms
        return factor.times(self._symbols_of_sums[terms])

    @cached_property
    def _terms_of_symbols(self) -> dict[int, Shape]:
        found: dict[int, Shape] = {}
        used: set[int] = set()
        for total, parts in self._sums:
            total, terms = self.resolve(total), _spelled_out(map(self.resolve, parts), found)
            used.update(symbol for term in terms for symbol in term.symbols)
            # A symbol that is already a term stays one, or two sums could be told in terms of each other.
            is_new_symbol = _is_one_symbol(total) and total.coefficient == 1 and total.symbols[0] not in used
            if is_new_symbol and len(terms) <= _MAX_TERMS:
                found.setdefault(total.symbols[0], terms)
        return found

    @cached_property
    def _symbols_of_sums(self) -> dict[Shape, Size]:
        return {terms: Size(1, (symbol,)) for symbol, terms in self._terms_of_symbols.items()}

    @property
    def is_fragile(self) -> bool:
        """Whether reading the block again after a rewrite may give other facts.

        A dropped fact may have become usable, or the op that made a size constant may have gone.
        """
        return bool(self._undecided) or any(not size.symbols for size in self._replacements.values())

    def settle(self) -> None:
        for _ in range(_ROUNDS):
            before = len(self._undecided)
            self._undecided = [attempt for attempt in self._undecided if not attempt()]
            if len(self._undecided) == before:
                break
            self._undecided.reverse()

    def _learn(self, attempt: Callable[[], bool]) -> None:
        if not attempt():
            self._undecided.append(attempt)

    def _substitute(self, size: Size) -> Size:
        factors = (self._replacements.get(symbol) or Size(1, (symbol,)) for symbol in size.symbols)
        return Size(size.coefficient).times(product(factors))

    def _try_sum(self, total: Size, terms: Iterable[Size]) -> bool:
        """Solves `total == 2 * n + n` and `10 == n + 4`."""
        parts = like_terms(terms)
        if total.static is not None and len(parts) == 2 and not parts[0].symbols:
            total, parts = Size(total.static - parts[0].coefficient), parts[1:]
        is_equation = len(parts) == 1 and min(parts[0].coefficient, total.coefficient) > 0
        return is_equation and self._try_equate(total, parts[0])

    def _try_equate(self, first: Size, second: Size) -> bool:
        first, second = self.resolve(first), self.resolve(second)
        if first == second:
            return True
        if min(first.coefficient, second.coefficient) <= 0:
            self.contradictory = True
            return True
        if first.static is not None and second.static is not None:
            self.contradictory |= first.static != second.static
            return True
        shared = common_factor(first, second)
        # n * p == n * q says nothing about p and q when n may be 0.
        if not self._nonzero.issuperset(shared.symbols):
            return False
        first, second = first.exactly_over(shared), second.exactly_over(shared)
        # Replace the newer symbol, so that sizes are told in what is known earliest.
        sides = sorted([(first, second), (second, first)], key=lambda pair: pair[0].symbols, reverse=True)
        for lone, other in sides:
            if _is_one_symbol(lone) and lone.coefficient == 1:
                self._replace(lone, other)
                return True
        if _is_one_symbol(first) and _is_one_symbol(second):
            # 2 * p == 3 * q, so p == 3 * t and q == 2 * t.
            multiple = self.new_symbol()
            self._replace(first, Size(second.coefficient).times(multiple))
            self._replace(second, Size(first.coefficient).times(multiple))
            return True
        # 6 == 4 * p * q can't hold. 1 == p * q says nothing, since both may be -1.
        self.contradictory |= any(
            not constant.symbols and other.coefficient != 1 for constant, other in sides
        )
        return False

    def _replace(self, lone: Size, replacement: Size) -> None:
        self._replacements[lone.symbols[0]] = replacement
        if lone.symbols[0] in self._nonzero:
            self.assume_nonzero(replacement)


def _is_one_symbol(size: Size) -> bool:
    return len(size.symbols) == 1 and size.static is None


def _spelled_out(sizes: Iterable[Size], sums: Mapping[int, Shape]) -> Shape:
    terms: list[Size] = []
    for size in sizes:
        parts = sums.get(size.symbols[0]) if _is_one_symbol(size) else None
        terms += [size] if parts is None else [part.times(Size(size.coefficient)) for part in parts]
    return like_terms(terms)


def like_terms(terms: Iterable[Size]) -> Shape:
    """The terms of a sum, with like ones added up and zeros left out. A constant comes first."""
    coefficients: Counter[tuple[int, ...]] = Counter()
    for term in terms:
        if term.static != 0:
            coefficients[term.symbols] += term.coefficient
    return tuple(Size(total, symbols) for symbols, total in sorted(coefficients.items()) if total)


def factor_sum(terms: Shape) -> tuple[Size, Shape]:
    """`8 * n + 4` as `4` and `2 * n + 1`, so that divisibility shows."""
    factor = Size(reduce(gcd, (term.coefficient for term in terms), 0)) if terms else ZERO
    return factor, tuple(term.exactly_over(factor) for term in terms)
