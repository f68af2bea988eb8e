"""Schedules for reductions along a row, such as a norm or a softmax."""

from iree_reshape.kernels.choosing import costs
from iree_reshape.kernels.choosing.costs import ceil_div, leaves_first
from iree_reshape.kernels.choosing.schedules import Kernel, RowSchedule
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Role, Variable
from iree_reshape.targets.vector_units import VectorUnit

_VECTORS = 4
_CYCLES_ACROSS_LANES = 15


def row_kernel(group: Group, along: Variable, unit: VectorUnit) -> tuple[float, Kernel]:
    """With its cycles."""
    lanes, reductions = costs.lanes_for(group, along, unit), len(group.find("reduce") + group.find("scan"))
    vectors = ceil_div(group.typical([along]), lanes)
    row = [loop for loop in group.loops_of(Role.REDUCTION) if loop != along]
    each = costs.total_cycles(leaves_first(*group.stores), along, lanes, unit) + reductions
    is_running = bool(group.find("scan")) and along.role is Role.REDUCTION
    each += 2 * lanes.bit_length() * is_running
    in_step = 1 if is_running else min(vectors, _VECTORS)
    if along.role is Role.REDUCTION:
        task = group.typical(row) * vectors * each + _CYCLES_ACROSS_LANES * reductions
        tasks = group.typical(group.loops_of(Role.PARALLEL))
    else:
        task = group.typical(row) * in_step * each
        tasks = group.typical(x for x in group.loops_of(Role.PARALLEL) if x != along) * ceil_div(
            vectors, in_step
        )
    return task * tasks, Kernel(group, RowSchedule(along, lanes, in_step, costs.tasks_per_workgroup(task)))
