"""Where in a block each dynamic size can be had."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from iree_reshape.core.size import Size


class Provider(NamedTuple):
    """One way to get `size`, for any op whose position is greater than `ready`."""

    size: Size
    ready: int
    recipe: Any
    preference: int = 0
    """Of two providers that are both ready, the higher is used."""


class Supply:
    def __init__(self, providers: Iterable[Provider]) -> None:
        earliest: dict[tuple[Size, int], Provider] = {}
        for provider in providers:
            key = provider.size, provider.preference
            if provider.size.static is None and (key not in earliest or provider.ready < earliest[key].ready):
                earliest[key] = provider
        self._by_first_symbol: dict[int, list[Provider]] = defaultdict(list)
        for provider in sorted(earliest.values(), key=lambda p: (-p.preference, abs(p.size.coefficient))):
            self._by_first_symbol[provider.size.symbols[0]].append(provider)

    def has(self, size: Size, position: int) -> bool:
        return size.static is not None or self.cover(size, position) is not None

    def cover(self, size: Size, position: int) -> list[Provider] | None:
        """Providers whose product is the dynamic `size`, up to a constant factor."""
        for provider in self._by_first_symbol[size.symbols[0]]:
            if provider.size == size and provider.ready < position:
                return [provider]
        return self._cover_symbols(size.symbols, position, set())

    def _cover_symbols(
        self, symbols: tuple[int, ...], position: int, failed: set[tuple[int, ...]]
    ) -> list[Provider] | None:
        if not symbols:
            return []
        if symbols in failed:
            return None
        for provider in self._by_first_symbol[symbols[0]]:
            rest = Size(1, symbols).over(Size(1, provider.size.symbols))
            if rest is not None and provider.ready < position:
                others = self._cover_symbols(rest.symbols, position, failed)
                if others is not None:
                    return [provider, *others]
        failed.add(symbols)
        return None
