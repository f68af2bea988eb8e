"""Ties an unexpected exception to the op that it is about."""

from typing import Any


class OpFailure(Exception):
    """Its `__cause__` was raised while `op` was read, planned for or rewritten."""

    def __init__(self, op: Any) -> None:
        super().__init__(op.name)
        self.op_name: str = op.name
        self.location = op.location
