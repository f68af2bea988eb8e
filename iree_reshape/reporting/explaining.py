"""--explain: the remarks of a pass, ranked by the bytes that they cost, with repeated layers grouped."""

from collections.abc import Sequence

from iree_reshape.bridge.workload import KernelCall
from iree_reshape.driver.remarks import Remark
from iree_reshape.driver.results import PassResult
from iree_reshape.reporting.units import in_bytes, with_prefix
from iree_reshape.support.diagnostics import Diagnostic

# With more remarks than this, those on different lines are grouped too.
MAX_UNGROUPED = 5
_LINES_LISTED = 8

Group = list[Remark]


def ranked_groups(remarks: Sequence[Remark]) -> list[Group]:
    """Remarks with one cause and one size form a group. The group that moves the most bytes comes first."""
    groups: dict[object, Group] = {}
    for remark in remarks:
        cause = remark.op, remark.blocker, remark.reason, remark.lifted_by
        size = remark.moved if remark.bytes_moved else None
        place = remark.position if len(remarks) <= MAX_UNGROUPED else None
        groups.setdefault((cause, size, place), []).append(remark)
    return sorted(groups.values(), key=_weight, reverse=True)


def _weight(group: Group) -> tuple[int, bool]:
    """A copy that costs nothing comes even after a remark that is about no copy, such as a slow matmul."""
    return sum(remark.bytes_moved for remark in _one_for_each_op(group)), group[0].moved is None


def explanation(remarks: Sequence[Remark]) -> list[Diagnostic]:
    shown = []
    for first, *others in map(_one_for_each_op, ranked_groups(remarks)):
        shown.append(sized(first, *others))
        if others:
            shown.append(Diagnostic("note", _more_like(first, others, "cause")))
    return shown


def schedules(result: PassResult, grouped: bool = True) -> list[Diagnostic]:
    """One remark for all the layers that share a kernel. The kernel with the most operations comes first."""
    groups: dict[object, list[KernelCall]] = {}
    for number, call in enumerate(result.kernels):
        groups.setdefault(call.name if grouped else number, []).append(call)
    shown = []
    for first, *others in sorted(groups.values(), key=lambda calls: -sum(x.operations for x in calls)):
        count, size = (
            sum(getattr(x, field) for x in (first, *others)) for field in ("operations", "bytes_moved")
        )
        work = f"moves {in_bytes(size)}" if size else f"{with_prefix(count)} operations"
        message = f"kernel @{first.name}: {first.schedule} [{result.name}] ({work})"
        shown.append(Diagnostic("remark", message, first.position))
        if others:
            shown.append(Diagnostic("note", _more_like(first, others, "kernel")))
    return shown


def sized(first: Remark, *others: Remark) -> Diagnostic:
    """Ends like `(moves 1.2 MB: 6 transposes of 128x384xf32)`."""
    if first.moved is None:
        return first.diagnostic
    kind, tensor, size = first.moved
    count = 1 + len(others)
    amount = ("about " if size and "?" in tensor else "") + in_bytes(size * count)
    kinds = f"{count} {kind.replace('copy', 'copie')}s" if others else f"1 {kind}"
    like = "of" if all(other.moved == first.moved for other in others) else "such as"
    return Diagnostic("remark", f"{first.message} (moves {amount}: {kinds} {like} {tensor})", first.position)


def _one_for_each_op(group: Group) -> Group:
    """An op has a remark for each reader that stops it."""
    firsts: dict[int, Remark] = {}
    return [remark for remark in group if firsts.setdefault(remark.op_id, remark) is remark]


def _more_like(first: Remark | KernelCall, others: Sequence[Remark | KernelCall], same: str) -> str:
    file = first.position and first.position.file
    places = sorted({(x.position.file, x.position.line) for x in others if x.position})
    names = [str(line) if name == file else f"{name}:{line}" for name, line in places]
    listed = [*names[:_LINES_LISTED], *["..."] * (len(names) > _LINES_LISTED)]
    where = f" (line{'s' * (len(names) > 1)} {', '.join(listed)})" if names else ""
    if all(other.position == first.position for other in others):
        where = ", on the same line"
    return f"{len(others)} more with the same {same}{where}; --report lists them all"
