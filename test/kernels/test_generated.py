"""Kernels give the evaluator's values. Vector code is portable, so any CPU can test all kinds."""

from functools import partial

import pytest
from groups import rows
from groups.builder import FLOATS
from groups.cases import Case
from groups.schedules import SCHEDULES
from groups.trials import Trial

from iree_reshape.targets.vector_units import VECTOR_UNITS

UNITS = [unit.name for unit in VECTOR_UNITS]


@pytest.mark.parametrize("unit", UNITS)
def test_every_kind_of_schedule(unit):
    cases = {remark: Case.build(remark, add_ops) for remark, add_ops in SCHEDULES.items()}
    schedules = Trial(unit).check(cases.values())
    for remark, case in cases.items():
        assert remark in " ".join(schedules[case.name])


def test_every_combiner():
    def add_ops(combiner, builder):
        builder.dynamic_percent = 100
        elements = FLOATS if combiner.endswith("f") else ("i32", "i8", "i64", "i16")
        element = elements[rows.REDUCTIONS.index(combiner) % len(elements)]
        rows.reduction(builder, builder.argument([builder.free(3), builder.free(37, 70)], element), combiner)

    cases = [Case.build(f"reduce_{x}", partial(add_ops, x)) for x in rows.REDUCTIONS]
    assert len(Trial(UNITS[1]).check(cases)) == len(cases)
