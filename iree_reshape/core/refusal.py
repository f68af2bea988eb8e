"""Why a rewrite was not made."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Refusal:
    """`reason` speaks of the op that refuses ("it has a reduction loop").

    It holds no names or sizes, so that equal causes can be counted together.
    `lifted_by` names the pass option that would allow the rewrite.
    """

    reason: str
    lifted_by: str | None = None


UNDESCRIBED = Refusal("no rule describes it")
