"""Why a rewrite was not made."""

from typing import Any, NamedTuple

Handle = Any
"""An MLIR op, value or type. The graph carries it for the bridge, and planning never looks into it."""


class Refusal(NamedTuple):
    """`reason` speaks of the op that refuses ("it has a reduction loop").

    It holds no names or sizes, so that equal causes can be counted together.
    `lifted_by` names the pass option that would allow the rewrite.
    """

    reason: str
    lifted_by: str | None = None


class Stuck(NamedTuple):
    """`op` stayed, because `blocker` refused. Both are `ir.Operation`s, and may be the same one."""

    op: Handle
    blocker: Handle
    refusal: Refusal


UNDESCRIBED = Refusal("no rule describes it")
