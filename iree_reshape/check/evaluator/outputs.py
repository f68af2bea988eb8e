"""What one run of a function leaves behind: its results, the globals it stored and the buffers it wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from iree_reshape.check.evaluator.machine import Machine
from iree_reshape.check.evaluator.semantics.control import load_global
from iree_reshape.check.failures import Undecidable
from iree_reshape.check.snapshot.dataflow import Node, returned_values


class Place(NamedTuple):
    kind: str
    key: Any  # A number, or the name of a global.

    def __str__(self) -> str:
        return f"global @{self.key}" if self.kind == "global" else f"{self.kind} {self.key}"


@dataclass
class Run:
    machine: Machine
    arguments: Sequence[Any]
    outputs: dict[Place, Any]
    sources: dict[Place, list[Node]]  # Where each output is in the dataflow.

    def at(self, place: Place) -> Any:
        """What is there after the run, written or not. None for a handle, or a global that is gone."""
        if place in self.outputs:
            return self.outputs[place]
        if place.kind == "argument":
            return self.arguments[place.key]
        return load_global(self.machine, place.key) if place.key in self.machine.program.globals else None


def run_function(machine: Machine, name: str, arguments: Sequence[Any], state: dict[str, Any]) -> Run:
    run = Run(machine, arguments, {}, {})
    returns = returned_values(machine.program.functions[name])
    for number, result in enumerate(machine.run(name, arguments, state)):
        type_ = machine.types[returns[0][number]]
        if result is None and type_.text != "!hal.fence":
            raise Undecidable(f"unsupported type {type_.text} in result {number}")
        place = Place("result", number)
        run.outputs[place], run.sources[place] = result, [values[number] for values in returns]
    for stored in sorted(machine.stored_globals):
        place = Place("global", stored)
        run.outputs[place], run.sources[place] = machine.globals[stored], [stored]
    for buffer, value, contents in machine.written_buffers:
        for number, argument in enumerate(arguments):
            if argument is buffer:
                place = Place("argument", number)
                run.outputs[place], run.sources[place] = contents, [value]
    return run
