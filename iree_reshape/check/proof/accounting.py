"""Accounts for every operand, attribute and region of an op, so that the prover takes none as harmless.

A meaning gets a `Reading` of its op, which records what it looks at. If anything is left over, the op has no
formula, and is proved only where the original has the same op on equal operands. So a meaning that overlooks
a flag, or a flag that a later MLIR adds, can only make a verdict undecided.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.snapshot.attributes import External
from iree_reshape.check.snapshot.program import Op

# The first only tells the operands apart, and the others are notes of our own passes.
_DERIVED = ("operandSegmentSizes", "iree_reshape.")
_HINTS = ("doc", "nofold", "branch_weights", "lowering_config", "compilation_info", "decomposition_config")


def is_hint(name: str) -> bool:
    """Any pass may drop it. MLIR says so of every attribute whose name has a dialect's prefix."""
    return "." in name or name in _HINTS


def significant(attributes: Mapping[str, Any], modelled: Iterable[str] = ()) -> dict[str, Hashable]:
    names = sorted(attributes.keys() - set(modelled))
    return {name: frozen(attributes[name]) for name in names if not name.startswith(_DERIVED)}


def frozen(value: Any) -> Hashable:
    if isinstance(value, External):
        return external_name(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.shape, (value if any(value.strides) else value.flat[:1]).tobytes()
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def external_name(value: External) -> str:
    if "__elided__" in value.name:
        raise Undecidable("an elided constant can't be told from another")
    return value.name


class _Items(Sequence[Any]):
    """Operands or regions. A slice reads none of them, so that `op.segments` does not."""

    def __init__(self, items: Sequence[Any], positions: range, unread: set[int]) -> None:
        self._items, self._positions, self.unread = items, positions, unread

    @staticmethod
    def of(items: Sequence[Any]) -> "_Items":
        return _Items(items, range(len(items)), set(range(len(items))))

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        position = self._positions[index]
        if isinstance(position, range):
            return _Items(self._items, position, self.unread)
        self.unread.discard(position)
        return self._items[position]

    def __iter__(self) -> Iterator[Any]:
        for position in self._positions:
            self.unread.discard(position)
            yield self._items[position]


class _Attributes(dict[str, Any]):
    def __init__(self, attributes: Mapping[str, Any]) -> None:
        super().__init__(attributes)
        self.unread = {name for name in attributes if not name.startswith(_DERIVED)}

    def __getitem__(self, name: str) -> Any:
        self.unread.discard(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.unread.discard(name)
        return super().get(name, default)


class Reading(Op):
    """One run of `op`, on the operands `values`."""

    attributes: _Attributes

    def __init__(self, op: Op, values: Sequence[Any]) -> None:
        self._values, self._regions = _Items.of(values), _Items.of(op.regions)
        self._regions.unread -= {number for number, region in enumerate(op.regions) if not region}
        self.__dict__.update(vars(op), attributes=_Attributes(op.attributes), regions=self._regions)

    @property
    def values(self) -> Any:
        return self._values

    @property
    def is_complete(self) -> bool:
        """Only hints are left."""
        return not (self._values.unread or self._regions.unread) and all(map(is_hint, self.attributes.unread))

    def hints(self) -> dict[str, Hashable]:
        return {
            name: frozen(self.attributes[name]) for name in sorted(filter(is_hint, self.attributes.unread))
        }


def remaining_attributes(op: Op) -> tuple[tuple[str, Hashable], ...]:
    """Reads those that the meaning has not, hints aside. It must make them part of what is compared."""
    assert isinstance(op, Reading)
    return tuple((x, frozen(op.attributes[x])) for x in sorted(op.attributes.unread) if not is_hint(x))


def passed_over(op: Op, *names: str) -> None:
    """For attributes that the meaning knows of, and has no need for."""
    for name in names:
        op.attributes.get(name)
