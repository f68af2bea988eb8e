"""Branches, loops, calls, globals and assertions."""

from typing import Any

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, evaluates, splat
from iree_reshape.check.failures import BadData, OverLimit, Undecidable
from iree_reshape.check.snapshot.attributes import parse_assumptions
from iree_reshape.check.snapshot.elements import Array
from iree_reshape.check.snapshot.program import CALLS, Op

MAX_WHILE_STEPS = 10_000  # On drawn arguments it may never end, and the limit on work takes minutes to reach.


def _choose(condition: Array, chosen: list[Array], others: list[Array]) -> list[Array]:
    return [np.where(condition, *pair) for pair in zip(chosen, others, strict=True)]


@evaluates("scf.if")
def _if(machine: Machine, op: Op, operands: list[Array]) -> list[Any]:
    def run(branch: int) -> list[Any]:
        return machine.run_region(op.regions[branch], []) if op.regions[branch] else []

    condition = operands[0]
    if condition.all() or not condition.any():
        return run(0 if condition.all() else 1)
    with machine.only_where(condition):
        chosen = run(0)
    with machine.only_where(~condition):
        return _choose(condition, chosen, run(1))


@evaluates("scf.for")
def _for(machine: Machine, op: Op, operands: list[Any]) -> list[Any]:
    position, stop, step, *carried = operands
    if machine.anywhere(step <= 0):
        raise BadData("the step is not positive", op.operands[2:3], "zero")
    while machine.anywhere(running := position < stop):
        with machine.only_where(running):
            updated = machine.run_block(op.body, [position, *carried])
        carried = updated if running.all() else _choose(running, updated, carried)
        position = np.where(running, position + step, position)
    return carried


@evaluates("scf.while")
def _while(machine: Machine, op: Op, carried: list[Any]) -> list[Any]:
    for _ in range(MAX_WHILE_STEPS):
        condition, *passed = machine.run_region(op.regions[0], carried)
        if not machine.integer(condition):
            return passed
        carried = machine.run_region(op.regions[1], passed)
    raise OverLimit(f"an scf.while is over the size limit of {MAX_WHILE_STEPS:,} steps")


@evaluates("scf.execute_region")
def _execute_region(machine: Machine, op: Op, _: list[Any]) -> list[Any]:
    return machine.run_region(op.regions[0], [])


@evaluates(*CALLS)
def _call(machine: Machine, op: Op, operands: list[Any]) -> list[Any]:
    callee = machine.program.functions.get(op.attributes["callee"])
    if callee is None:
        raise Undecidable(f"unsupported call to @{op.attributes['callee']}, which has no body")
    return machine.call(callee, operands)


@evaluates("util.global.load")
def _load(machine: Machine, op: Op, _: list[Any]) -> list[Any]:
    return [load_global(machine, op.attributes["global"])]


def load_global(machine: Machine, name: str) -> Any:
    if name not in machine.globals:
        attributes = machine.program.globals[name].attributes
        type_ = attributes["type"]
        if "value" in attributes:
            machine.globals[name] = machine.constant(attributes["value"], type_)
        elif type_.is_handle:
            machine.globals[name] = None
        else:
            machine.globals[name] = splat(
                np.zeros((), type_.element.dtype), [x or 0 for x in type_.shape or ()]
            )
    return machine.globals[name]


@evaluates("util.global.store")
def _store(machine: Machine, op: Op, operands: list[Any]) -> list[Any]:
    machine.globals[op.attributes["global"]] = operands[0]
    machine.stored_globals.add(op.attributes["global"])
    return []


@evaluates("cf.assert")
def _assert(machine: Machine, op: Op, operands: list[Array]) -> list[Any]:
    if machine.anywhere(~operands[0]):
        raise BadData(str(op.attributes["msg"]), op.operands)
    return []


@evaluates("util.assume.int")
def _assume(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    assumptions = parse_assumptions(op.attributes["assumptions"])
    for value, operand, alternatives in zip(op.operands, operands, assumptions, strict=True):
        number = machine.element(value).unsigned(operand)
        holds: Array = np.bool_(not alternatives)
        for bounds in alternatives:
            low, high = np.uint64(bounds.get("umin", 0)), np.uint64(bounds.get("umax", 2**64 - 1))
            holds = holds | (low <= number) & (number <= high) & (
                number % np.uint64(bounds.get("udiv", 1)) == 0
            )
        if machine.anywhere(~holds):
            raise BadData(f"{np.extract(~holds, operand)[0]} breaks the assumption", [value])
    return operands
