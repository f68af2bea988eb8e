"""Rough cycles of a core that starts two vector operations and two loads in each."""

from collections.abc import Iterable, Iterator

from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Variable
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, walk
from iree_reshape.targets.vector_units import VectorUnit

LATENCY = 4
"""Of one step of a sum. Fewer than eight sums at a time leave the core idle."""
MAX_SHUFFLED_STRIDE = 4
"""Elements that lie further apart are loaded one by one."""
_WORKGROUP_CYCLES = 30_000
"""Enough that handing a workgroup to a thread costs little."""
_SLOW_OPS = {"divf": 4, "sqrt": 5, "rsqrt": 9, "exp": 6, "erf": 12, "tanh": 12, "powf": 30}
_FREE_OPS = ("constant", "argument", "reduce", "attention")


def leaves_first(*roots: KernelTerm) -> Iterator[KernelTerm]:
    """As `walk`, less the loads inside pads: a pad is one access."""
    found = walk(*roots)
    padded = {term.operands[0] for term in found if term.op == "pad"}
    return (term for term in found if term not in padded and term.op not in _FREE_OPS)


def is_access(term: KernelTerm) -> bool:
    return term.op in ("load", "pad", "store")


def address_of(access: KernelTerm) -> KernelTerm:
    return access.operands[0] if access.op == "pad" else access


def is_masked(access: KernelTerm, along: Variable) -> bool:
    """Some lanes of a vector may lie in the padding."""
    return access.op == "pad" and any(along in index.loops for index in access.indices)


def cycles(term: KernelTerm, along: Variable, lanes: int, unit: VectorUnit) -> float:
    """For one vector of `term`, given its operands."""
    if not is_access(term):
        return _SLOW_OPS.get(term.op, 0.5) * (2 if BITS[term.type] == 64 and along in term.loops else 1)
    if along not in term.loops:
        return 0.5
    stride = address_of(term).indices[0].stride(along).static
    if term.op == "store":
        return 1 if stride == 1 else (8 if evicts_itself(stride or 0, term) else 1.2) * lanes
    has_mask = is_masked(term, along)
    if stride is None or not 0 < stride <= MAX_SHUFFLED_STRIDE or (not unit.has_masks and has_mask):
        return (4 if stride and evicts_itself(stride, term) else 1) * lanes
    return 0.5 + 0.2 * has_mask if stride == 1 else stride


def evicts_itself(stride: int, access: KernelTerm) -> bool:
    """Elements that are a large power of two apart all want the same few places in a cache."""
    return stride * BITS[access.type] % (8 * 2048) == 0


def total_cycles(terms: Iterable[KernelTerm], along: Variable, lanes: int, unit: VectorUnit) -> float:
    return sum(cycles(term, along, lanes, unit) for term in terms)


def lanes_for(group: Group, loop: Variable, unit: VectorUnit) -> int:
    """A short loop gets a short vector."""
    widest = max([32, *(BITS[x.type] for x in group.find("reduce") + group.find("scan"))])
    lanes, size = unit.register_bytes * 8 // widest, group.sizes[loop].static
    while size is not None and lanes >= 2 * size and lanes > 1:
        lanes //= 2
    return lanes


def tasks_per_workgroup(task_cycles: float) -> int:
    return max(1, int(_WORKGROUP_CYCLES / max(task_cycles, 1)))


def ceil_div(size: int, step: int) -> int:
    return -(-size // step)


def even_step(size: int, limit: int, multiple: int = 1) -> int:
    """At most `limit`, and such that the last step is about as long as the others."""
    steps = ceil_div(size, max(limit // multiple, 1) * multiple)
    return ceil_div(size, max(steps, 1) * multiple) * multiple or multiple
