"""The schedule of an attention that never stores its scores."""

from math import lcm
from typing import NamedTuple

from iree_reshape.core.refusal import Refusal
from iree_reshape.kernels.choosing import costs
from iree_reshape.kernels.choosing.costs import ceil_div, even_step
from iree_reshape.kernels.choosing.schedules import AttentionSchedule, Kernel
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Role, Variable
from iree_reshape.kernels.formula.terms import KernelTerm, apply, find, walk
from iree_reshape.targets.vector_units import VectorUnit

FEW_QUERIES = Refusal("it has too few queries to fill a vector, so its scores are smaller than its keys")
MODERATE = 1e9
"""Queries, keys and values below this can't bring a masked score back, so its block may be skipped."""
_FEW = 4
_MAX_STAGED = 2
_BLOCK_KEYS, _BLOCK_KEYS_IF_MASKED, _FEWEST_BLOCK_KEYS = 96, 48, 16


class Parts(NamedTuple):
    """The terms of `softmax(score) * value`, where the score is made from `dot = sum(query * key)`."""

    attention: KernelTerm
    dot: KernelTerm
    query: KernelTerm
    key: KernelTerm

    @property
    def score(self) -> KernelTerm:
        return self.attention.operands[0]

    @property
    def value(self) -> KernelTerm:
        return self.attention.operands[1]

    def beside_dot(self) -> list[KernelTerm]:
        """What else goes into a score and differs from key to key: masks and biases."""
        path = [term for term in walk(self.score) if self.dot in walk(term) and term is not self.dot]
        others = (x for term in path for x in term.operands if x is not self.dot and x not in path)
        return list(dict.fromkeys(x for x in others if _has_role(x, Role.KEY)))

    def staged(self, queries: Variable) -> list[KernelTerm]:
        """Those that are copied to scratch memory, with the queries along the lanes."""
        return [x for x in self.beside_dot() if queries in x.loops and x.type in ("f32", "i1")][:_MAX_STAGED]

    def value_loops(self, group: Group) -> list[Variable]:
        return [x for x in group.loops_of(Role.PARALLEL) if x not in self.score.loops]

    def query_loops(self, group: Group) -> list[Variable]:
        shared = self.key.loops | self.value.loops
        return [x for x in group.loops_of(Role.PARALLEL) if x in self.score.loops and x not in shared]


def _has_role(term: KernelTerm, role: Role) -> bool:
    return any(loop.role is role for loop in term.loops)


def parts_of(group: Group) -> Parts | None:
    (attention,), dots = group.find("attention"), group.find("reduce")
    if len(dots) != 1 or dots[0].data != "addf" or dots[0].operands[0].op != "mulf":
        return None
    query, key = sorted(dots[0].operands[0].operands, key=lambda x: _has_role(x, Role.KEY))
    is_plain = not _has_role(query, Role.KEY) and not _has_role(attention, Role.REDUCTION)
    is_stored = all(store.loops == set(group.loops_of(Role.PARALLEL)) for store in group.stores)
    return (
        Parts(attention, dots[0], query, key)
        if is_plain and is_stored and dots[0] in walk(attention.operands[0])
        else None
    )


def why_no_attention(group: Group, unit: VectorUnit) -> Refusal | None:
    parts = parts_of(group)
    if parts is None:
        return Refusal("its scores are no product of queries and keys")
    if {parts.dot.type, parts.score.type, parts.value.type} != {"f32"}:
        return Refusal("it does not compute in f32 or a narrower float")
    if max((group.typical([x]) for x in parts.query_loops(group)), default=1) <= _FEW:
        return FEW_QUERIES
    if _head_size(group, parts) is None:
        return Refusal("the size of its heads is dynamic")
    if _block_keys(group, parts, unit, 1, _MAX_STAGED) < _FEWEST_BLOCK_KEYS:
        return Refusal("its heads are too large for the stack")
    return None


def _head_size(group: Group, parts: Parts) -> int | None:
    """Of a query and a value together."""
    return (group.size_of(group.loops_of(Role.REDUCTION)) + group.size_of(parts.value_loops(group))).static


def _block_keys(group: Group, parts: Parts, unit: VectorUnit, vectors: int, staged: int) -> int:
    """How many scores of each query fit beside the queries and their results."""
    lanes = unit.register_bytes // 4
    # Each of the scratch buffers may end in a part of a tile.
    rows = unit.scratch_bytes // (vectors * unit.register_bytes) - (_head_size(group, parts) or 0)
    return (rows - 2 * lanes) // (1 + staged) - 4


def attention_kernel(group: Group, unit: VectorUnit) -> Kernel:
    group = _with_scale_on_query(group)
    parts = parts_of(group)
    assert parts is not None
    queries = max(parts.query_loops(group), key=lambda loop: group.typical([loop]))
    lanes, staged = unit.register_bytes // 4, len(parts.staged(queries))
    most = min(ceil_div(group.typical([queries]), lanes), 2 if unit.registers <= 16 or lanes > 4 else 4)
    fitting = (
        x for x in range(most, 1, -1) if _block_keys(group, parts, unit, x, staged) >= 2 * _FEWEST_BLOCK_KEYS
    )
    vectors, sums = next(fitting, 1), unit.registers * 3 // 4
    skips = bool(parts.beside_dot()) and _masks_win(parts.score, parts.dot)
    limit = _BLOCK_KEYS_IF_MASKED if skips and staged else _BLOCK_KEYS
    limit = min(limit, _block_keys(group, parts, unit, vectors, staged))
    keys = group.size_of(group.loops_of(Role.KEY)[-1:])
    height = min(sums // vectors, 12)
    multiple = lcm(height, lanes) if staged and lcm(height, lanes) <= limit else height
    block = even_step(keys.static or limit // multiple * multiple, limit, multiple)
    task = group.typical(group.loops_of(Role.KEY)) * (_head_size(group, parts) or 1) * vectors / 2
    return Kernel(
        group, AttentionSchedule(queries, lanes, vectors, sums, block, skips, costs.tasks_per_workgroup(task))
    )


def _with_scale_on_query(group: Group) -> Group:
    """PyTorch's exporter scales both factors. A query is read once, and a key again for all queries."""
    parts = parts_of(group)
    assert parts is not None
    factors = sorted(parts.key.operands, key=lambda x: x.op == "constant")
    if parts.key.op != "mulf" or factors[1].op != "constant" or not 1e-3 <= abs(factors[1].data) <= 1:
        return group
    dot = terms.reduce("addf", apply("mulf", apply("mulf", parts.query, factors[1]), factors[0]))
    return group.replacing({parts.dot: dot})


def _masks_win(score: KernelTerm, dot: KernelTerm) -> bool:
    """Whether a score that is hugely negative for a dot product of 0 is so for any moderate one."""
    if score is dot or not find("reduce", score):
        return True
    if score.op == "select":
        return not find("reduce", score.operands[0]) and all(_masks_win(x, dot) for x in score.operands[1:])
    if score.op in ("mulf", "divf"):
        scaled, factor = (
            score.operands
            if score.operands[1].op == "constant" or score.op == "divf"
            else score.operands[::-1]
        )
        return factor.op == "constant" and 1e-3 <= factor.data <= 1e3 and _masks_win(scaled, dot)
    return score.op == "addf" and all(_masks_win(x, dot) for x in score.operands)
