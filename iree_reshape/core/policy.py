"""The question that a policy answers: may this reshape cross this op?"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Loop
from iree_reshape.core.refusal import Refusal
from iree_reshape.support.errors import OpFailure


class Move(NamedTuple):
    """A reshape that could soundly cross an op, by splitting or merging one of the op's loops."""

    node: Node
    """The planner's view of the op. Unlike the other members, it may change between releases."""
    loop_number: int
    kind: Literal["split", "merge"]
    direction: Literal["up", "down"]
    """"up" is from a result of the op to its operands."""
    other_users: bool = False
    """It comes up through a result that has users who don't want it."""

    @property
    def loop(self) -> Loop:
        return self.node.loops[self.loop_number]

    @property
    def op(self) -> Any:
        """The `ir.Operation` to be crossed. A policy must not change it."""
        return self.node.op

    @property
    def has_reduction(self) -> bool:
        return self.node.has_reduction


Policy = Callable[[Move], Refusal | None]

_registered: list[Policy] = []


def register_policy(policy: Policy) -> Policy:
    """Adds a veto: every pass that splits or merges loops asks `policy` about each move."""
    _registered.append(policy)
    return policy


def consult(policy: Policy, move: Move) -> Refusal | None:
    """The first refusal of a pass's own policy and the registered ones."""
    for judge in (policy, *_registered):
        try:
            refusal = judge(move)
            if not isinstance(refusal, Refusal | None):
                raise TypeError(f"a policy must return a Refusal or None, not {refusal!r}")
        except Exception as error:
            raise OpFailure(move.op) from error
        if refusal:
            return refusal
    return None
