"""Records changes, so that a plan can try something and take it back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")


class Trial:
    kept = False

    def keep(self) -> None:
        self.kept = True


class Journal:
    """Every change to a graph goes through `set` or `append`."""

    def __init__(self) -> None:
        self.is_blank = True
        """No change has been made outside a trial, and no trial has been kept."""
        self._undo: list[Callable[[], object]] = []
        self._open_trials = 0

    def set(self, target: object, **fields: object) -> None:
        for name, value in fields.items():
            if self._open_trials:
                self._undo.append(partial(setattr, target, name, getattr(target, name)))
            setattr(target, name, value)
        self.is_blank &= bool(self._open_trials)

    def append(self, items: list[Item], item: Item) -> None:
        items.append(item)
        if self._open_trials:
            self._undo.append(items.pop)
        self.is_blank &= bool(self._open_trials)

    @contextmanager
    def trial(self) -> Iterator[Trial]:
        """Rolls back the changes made inside, unless the trial is kept. Trials nest."""
        trial, start = Trial(), len(self._undo)
        self._open_trials += 1
        try:
            yield trial
        finally:
            self._open_trials -= 1
            while not trial.kept and len(self._undo) > start:
                self._undo.pop()()
            if not self._open_trials:
                self.is_blank &= not self._undo
                self._undo.clear()
