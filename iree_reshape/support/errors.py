"""The exceptions that this package raises."""

from collections.abc import Iterable
from typing import Any

from iree_reshape.support.diagnostics import Diagnostic


class ReshapeError(Exception):
    """The base of every error of ours. Its text is ready to show to a user.

    `diagnostics` holds the same as data: each error with its position, followed by its notes.
    """

    def __init__(self, *problems: str | Diagnostic) -> None:
        super().__init__(*problems)
        self.diagnostics = tuple(Diagnostic("error", p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class InputError(ReshapeError):
    """The input can't be read, parsed or verified."""


class UsageError(ReshapeError):
    """A pass, an option, a plugin or an argument is wrong."""


class InternalError(ReshapeError):
    """A pass failed or left invalid IR. The original exception is its `__cause__`."""


class OpFailure(Exception):
    """An unexpected exception, its `__cause__`, was raised while `op` was read, planned for or rewritten."""

    def __init__(self, op: Any) -> None:
        super().__init__(op.name)
        # The op itself may be erased by the time this is reported.
        self.op_name: str = op.name
        self.location = op.location


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """The end of a message about the unknown `word`: the nearest choice, or `otherwise` if none is near."""
    import difflib

    nearest = difflib.get_close_matches(word, list(choices), n=1, cutoff=0.7 if otherwise else 0)
    return f"did you mean '{nearest[0]}'?" if nearest else otherwise or "there are none"
