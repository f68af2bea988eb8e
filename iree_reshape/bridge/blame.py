"""Ties a refusal to the ops that it is about."""

from dataclasses import dataclass

from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir


@dataclass(frozen=True)
class Stuck:
    """`op` stayed, because `blocker` refused. An op may be its own blocker."""

    op: ir.Operation
    blocker: ir.Operation
    refusal: Refusal
