"""What a pass left in place, and why, as plain data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from iree_reshape.bridge.workload import Moved
from iree_reshape.core.refusal import Stuck
from iree_reshape.mlir.bindings import ir
from iree_reshape.support.diagnostics import Diagnostic, Position


@dataclass(frozen=True)
class Remark:
    """`op` stayed after the pass, because `blocker` refused for `reason`.

    `blocker` is None when the reason is about `op` itself. `lifted_by` names the option of the pass
    that would allow the rewrite.
    """

    pass_name: str
    op: str
    position: Position | None
    blocker: str | None
    blocker_position: Position | None
    reason: str
    lifted_by: str | None
    # Tells apart the ops that share a position, without keeping a handle that a later pass may free.
    op_id: int = field(default=0, repr=False, compare=False)
    moved: Moved | None = field(default=None, compare=False)
    # No rewrite tried to remove the op, so this only says what it is for.
    is_general: bool = field(default=False, repr=False, compare=False)

    @property
    def bytes_moved(self) -> int:
        """What `op` is expected to copy in each call."""
        return self.moved.bytes if self.moved else 0

    @property
    def verdict(self) -> str:
        """Such as `is stopped by linalg.generic on line 7`."""
        place = self.blocker_position
        if not self.blocker:
            return "is not rewritten"
        if not place:
            return f"is stopped by {self.blocker}"
        same_file = self.position and self.position.file == place.file
        return f"is stopped by {self.blocker} " + (
            f"on line {place.line}" if same_file and place.line else f"at {place}"
        )

    @property
    def remedy(self) -> str:
        return f"{self.lifted_by}=true enables the rewrite" if self.lifted_by else ""

    @property
    def explanation(self) -> str:
        return f"{self.op} {self.verdict}: " + "; ".join(filter(None, [self.reason, self.remedy]))

    @property
    def message(self) -> str:
        return f"{self.explanation} [{self.pass_name}]"

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic("remark", self.message, self.position)

    def __str__(self) -> str:
        return str(self.diagnostic)


def remark_of(stuck: Stuck, pass_name: str, moved: Moved | None, is_general: bool) -> Remark:
    op, blocker = stuck.op.operation, stuck.blocker.operation
    by_other = blocker != op
    return Remark(
        pass_name=pass_name,
        op=op.name,
        position=Position.of(op.location),
        blocker=blocker.name if by_other else None,
        blocker_position=Position.of(blocker.location) if by_other else None,
        reason=stuck.refusal.reason,
        lifted_by=stuck.refusal.lifted_by,
        op_id=hash(op),
        moved=moved,
        is_general=is_general,
    )


def by_op(remarks: Iterable[Remark]) -> Callable[[ir.Operation], Remark | None]:
    """A look-up of the last remark on an op, if it is still the op that the remark was made on."""
    latest = {remark.op_id: remark for remark in remarks}

    def find(op: ir.Operation) -> Remark | None:
        remark = latest.get(hash(op))
        return (
            remark if remark and (remark.op, remark.position) == (op.name, Position.of(op.location)) else None
        )

    return find


def group_by_cause(remarks: Iterable[Remark]) -> list[list[Remark]]:
    """Remarks with the same kind of blocker and the same reason, the commonest cause first."""
    groups: dict[object, list[Remark]] = {}
    for remark in remarks:
        cause = (remark.blocker or remark.op, remark.reason, remark.lifted_by)
        groups.setdefault(cause, []).append(remark)
    return sorted(groups.values(), key=len, reverse=True)
