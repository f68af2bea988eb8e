"""Dynamic sizes, followed far enough to tell which of them are equal and which are static after all."""

import itertools
from collections import Counter
from dataclasses import dataclass

_serials = itertools.count()


@dataclass(frozen=True)
class Dynamic:
    """A positive factor times a product of symbols. Arithmetic gives None where the result may be no size."""

    symbols: tuple[str, ...]
    factor: int = 1

    @staticmethod
    def unknown() -> "Dynamic":
        return Dynamic((f"?{next(_serials)}",))

    @staticmethod
    def named(name: str) -> "Dynamic":
        return Dynamic((f"'{name}",))

    @staticmethod
    def function_of(*parts: object) -> "Dynamic":
        """The same size whenever the parts are the same."""
        return Dynamic((f"?{hash(repr(parts))}",))

    @property
    def name(self) -> str | None:
        """The one that the model gave it."""
        return self.symbols[0][1:] if self == Dynamic.named(self.symbols[0][1:]) else None

    def __add__(self, other: "Dim") -> "Dim | None":
        if isinstance(other, int) and other <= 0:
            return self if other == 0 else None
        return Dynamic.function_of("+", sorted(map(repr, (self, other))))

    def __mul__(self, other: "Dim") -> "Dim | None":
        if isinstance(other, Dynamic):
            return Dynamic(tuple(sorted(self.symbols + other.symbols)), self.factor * other.factor)
        return Dynamic(self.symbols, self.factor * other) if other > 0 else None

    def __floordiv__(self, other: "Dim") -> "Dim | None":
        divisor = other if isinstance(other, Dynamic) else Dynamic((), other)
        if divisor.factor <= 0:
            return None
        if self.factor % divisor.factor or Counter(divisor.symbols) - Counter(self.symbols):
            return Dynamic.function_of("/", self, other)
        symbols, factor = Counter(self.symbols) - Counter(divisor.symbols), self.factor // divisor.factor
        return Dynamic(tuple(sorted(symbols.elements())), factor) if symbols else factor

    __radd__, __rmul__ = __add__, __mul__


Dim = int | Dynamic
