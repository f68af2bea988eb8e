"""Kernels give the evaluator's values. Vector code is portable, so any CPU can test all kinds."""

from functools import partial
from pathlib import Path

import pytest
from groups import epilogues, rows
from groups.builder import FLOATS
from groups.cases import FAMILIES, Case
from groups.schedules import SCHEDULES, matmul
from groups.trials import Trial

from iree_reshape.targets.vector_units import VECTOR_UNITS

UNITS = [unit.name for unit in VECTOR_UNITS]


@pytest.mark.parametrize("number", range(len(UNITS)), ids=UNITS)
def test_generated_groups(number):
    cases = [Case.generate(family, number) for family in list(FAMILIES)[number :: len(UNITS)]]
    schedules = Trial(UNITS[number], checks_bounds=number % 2 == 1, is_late=number in (3, 4)).check(cases)
    assert sum(case.name in schedules for case in cases) >= len(cases) - 1


@pytest.mark.parametrize("unit", UNITS)
def test_every_kind_of_schedule(unit):
    cases = {remark: Case.build(remark, add_ops) for remark, add_ops in SCHEDULES.items()}
    schedules = Trial(unit, checks_bounds=unit == UNITS[-1]).check(cases.values())
    for remark, case in cases.items():
        assert remark in " ".join(schedules[case.name])


def test_every_op_as_an_epilogue():
    def add_ops(names, builder):
        product = matmul(builder, 3, 5, 19)
        for name in names:
            epilogues.function(builder, product, name)

    starts = range(0, len(epilogues.FUNCTIONS), 9)
    cases = [Case.build(f"ops{x}", partial(add_ops, epilogues.FUNCTIONS[x : x + 9])) for x in starts]
    trial = Trial("AVX-512")
    assert all(len(each) == 1 for each in trial.check(cases).values())
    assert not any("linalg.generic" in str(trial.rewritten(case.text)) for case in cases)


def test_every_combiner():
    def add_ops(combiner, builder):
        builder.dynamic_percent = 100
        elements = FLOATS if combiner.endswith("f") else ("i32", "i8", "i64", "i16")
        element = elements[rows.REDUCTIONS.index(combiner) % len(elements)]
        rows.reduction(builder, builder.argument([builder.free(3), builder.free(37, 70)], element), combiner)

    cases = [Case.build(f"reduce_{x}", partial(add_ops, x)) for x in rows.REDUCTIONS]
    assert len(Trial("AVX2").check(cases)) == len(cases)


def test_edge_cases():
    cases = list(Case.read(Path(__file__).parent.parent / "data" / "kernels" / "edges.mlir"))
    assert len(Trial("AVX2", checks_bounds=True).check(cases)) == len(cases)
