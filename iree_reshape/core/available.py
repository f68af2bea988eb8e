"""Where in a block each dynamic size can be had as an SSA value."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from iree_reshape.core.facts import SizeFacts
from iree_reshape.core.refusal import Handle
from iree_reshape.core.size import Shape, Size


class Preference(NamedTuple):
    """Ranks the values that hold one size. IREE's code generation reads assumptions off the one we use."""

    divisor: int = 1
    """What the value is assumed to be a multiple of."""
    assumptions: int = 0
    """How many assumptions it has passed through."""
    exists: bool = False
    """The IR has the value already."""

    @property
    def assumed(self) -> tuple[int, int]:
        return self.divisor, self.assumptions


class SizeSource(NamedTuple):
    """One way to get `size`, for any op whose position is greater than `ready`."""

    size: Size
    ready: int
    how: Handle
    preference: Preference = Preference()


class Sum(NamedTuple):
    """How to get a size that a plan has made up."""

    terms: Shape


class TileCount(NamedTuple):
    """How to get the number of tiles that cover `size`."""

    size: Size
    tile: Size


class AvailableSizes:
    def __init__(self, sources: Iterable[SizeSource] = (), facts: SizeFacts | None = None) -> None:
        self._facts = facts or SizeFacts()
        self._tile_counts: dict[TileCount, Size] = {}
        earliest: dict[tuple[Size, Preference], SizeSource] = {}
        for source in sources:
            key = source.size, source.preference
            if source.size.static is None and (key not in earliest or source.ready < earliest[key].ready):
                earliest[key] = source
        self._by_first_symbol: dict[int, list[SizeSource]] = defaultdict(list)
        best_first = sorted(
            earliest.values(), key=lambda s: (s.preference, -abs(s.size.coefficient)), reverse=True
        )
        for source in best_first:
            self._by_first_symbol[source.size.symbols[0]].append(source)

    def has(self, size: Size, position: int) -> bool:
        return size.static is not None or self.factors(size, position) is not None

    def terms(self, *sizes: Size, minus: Iterable[Size] = ()) -> Shape:
        """A sum in one form for all that equal it: `n + 1` plus 2 minus `n` gives the one term 3."""
        return self._facts.terms([*sizes, *(size.times(Size(-1)) for size in minus)])

    def sum(self, position: int, *sizes: Size, minus: Iterable[Size] = ()) -> Size | None:
        """The same sum as one size; None unless the op at `position` can have it."""
        terms = self.terms(*sizes, minus=minus)
        total = self._facts.sum_of(terms)
        if self.has(total, position):
            return total
        if not all(self.has(term, position) for term in terms):
            return None
        self._by_first_symbol[total.symbols[0]].append(SizeSource(total, position - 1, Sum(terms)))
        return total

    def tile_count(self, position: int, size: Size, tile: Size) -> Size:
        """`size` over the static `tile`, rounded up. The op at `position` must be able to have `size`."""
        if (exact := size.over(tile)) is not None:
            return exact
        if size.static is not None:
            return Size(-(-size.static // tile.coefficient))
        how = TileCount(size, tile)
        if how not in self._tile_counts:
            self._tile_counts[how] = self._facts.new_symbol()
        count = self._tile_counts[how]
        if not self.has(count, position):
            self._by_first_symbol[count.symbols[0]].append(SizeSource(count, position - 1, how))
        return count

    def factors(self, size: Size, position: int) -> list[SizeSource] | None:
        """Sources whose product is the dynamic `size`, up to a constant factor.

        One that holds `size` itself is taken, unless a product keeps more of what is assumed.
        """
        candidates = self._by_first_symbol[size.symbols[0]]
        exact = next((s for s in candidates if s.size == size and s.ready < position), None)
        found = self._factor(size.symbols, position, set())
        if exact and not any(source.preference.assumed > exact.preference.assumed for source in found or ()):
            return [exact]
        return found

    def _factor(
        self, symbols: tuple[int, ...], position: int, failed: set[tuple[int, ...]]
    ) -> list[SizeSource] | None:
        if not symbols:
            return []
        if symbols in failed:
            return None
        for source in self._by_first_symbol[symbols[0]]:
            rest = Size(1, symbols).over(Size(1, source.size.symbols))
            if rest is not None and source.ready < position:
                others = self._factor(rest.symbols, position, failed)
                if others is not None:
                    return [source, *others]
        failed.add(symbols)
        return None
