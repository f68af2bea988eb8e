"""The exceptions that this package raises."""


class ReshapeError(Exception):
    """The base of every error of ours. Its text is ready to show to a user."""


class InputError(ReshapeError):
    """The input can't be read, parsed or verified."""


class UsageError(ReshapeError):
    """A pass, an option, a plugin or an argument is wrong."""


class InternalError(ReshapeError):
    """A pass failed or left invalid IR. The original exception is its `__cause__`."""
