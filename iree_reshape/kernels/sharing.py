"""Lets layers that differ only in some numbers, such as their scales, share one kernel, which compiles once.

Before: mulf(sum, 0.02)  and  mulf(sum, 0.03)
After:  mulf(sum, argument), twice
"""

from collections import defaultdict
from collections.abc import Hashable

from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.terms import KernelTerm, rewrite
from iree_reshape.kernels.grouping.groups import Formed

_MAX_ARGUMENTS = 12
"""IREE passes 64 words to a kernel at most, its sizes and the offsets of its buffers included."""


def share_kernels(groups: list[Formed]) -> None:
    """The `data` of such an argument is the constant. An attention's schedule depends on its constants."""
    alike: dict[Hashable, list[tuple[Formed, int]]] = defaultdict(list)
    for formed in groups:
        for number, part in enumerate(formed.parts):
            if part.kind != "attention":
                alike[_skeleton(part)].append((formed, number))
    for places in alike.values():
        constants = [formed.parts[number].find("constant") for formed, number in places]
        varies = [len(set(each)) > 1 for each in zip(*constants, strict=True)]
        if sum(varies) > _MAX_ARGUMENTS:
            continue
        for (formed, number), own in zip(places, constants, strict=True):
            changes = {
                x: KernelTerm("argument", x.type, data=x) for x, y in zip(own, varies, strict=True) if y
            }
            formed.parts[number] = formed.parts[number].replacing(changes)


def _skeleton(group: Group) -> Hashable:
    """With numbers in place of its tensors, scalars and constants."""
    numbers: dict[Hashable, int] = {}

    def change(term: KernelTerm) -> KernelTerm:
        if term.op not in ("load", "store", "argument", "constant"):
            return term
        return term.with_(data=numbers.setdefault(term if term.op == "constant" else term.data, len(numbers)))

    return group.kind, group.loops, rewrite(group.stores, change)
