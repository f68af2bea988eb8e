"""Ties refusals and failures to the ops that they are about."""

from dataclasses import dataclass

from iree_reshape.bindings import ir
from iree_reshape.core.refusal import Refusal


@dataclass(frozen=True)
class Stuck:
    """`op` stayed, because `blocker` refused. An op may be its own blocker."""

    op: ir.Operation
    blocker: ir.Operation
    refusal: Refusal


class OpFailure(Exception):
    """An unexpected exception, its `__cause__`, while `op` was read or rewritten."""

    def __init__(self, op: ir.Operation) -> None:
        super().__init__(op.name)
        self.op_name: str = op.name
        self.location: ir.Location = op.location
