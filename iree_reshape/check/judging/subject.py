"""One function of the original program, and how to run it or its rewrite."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from iree_reshape.check.arguments.given import Given
from iree_reshape.check.evaluator.machine import MAX_WORK, Machine
from iree_reshape.check.snapshot.dataflow import Dependencies
from iree_reshape.check.snapshot.elements import ValueType
from iree_reshape.check.snapshot.program import Op, Program

_SECONDS_BETWEEN_REPORTS = 0.25


@dataclass
class Subject:
    program: Program
    name: str
    types: list[ValueType]  # Of the arguments.
    given: dict[int, Given]
    progress: Callable[[str], None] | None
    max_work: int = MAX_WORK  # For one run.

    @property
    def function(self) -> Op:
        return self.program.functions[self.name]

    @cached_property
    def dataflow(self) -> Dependencies:
        return Dependencies(self.program)

    def machine(self, program: Program, garbage: int, activity: str) -> Machine:
        """A machine that reports `activity` while it runs."""
        progress, due = self.progress, time.monotonic() + _SECONDS_BETWEEN_REPORTS
        if progress is None:
            return Machine(program, garbage, self.max_work)

        def tick() -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
                progress(f"@{self.name}: {activity}, {machine.work // 10**6:,} million operations")

        progress(f"@{self.name}: {activity}")
        machine = Machine(program, garbage, self.max_work, tick)
        return machine
