"""The entry points: compare two modules, or evaluate one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from iree_reshape.check.arguments.given import bind_inputs, convert, parameter_types
from iree_reshape.check.evaluator.machine import Machine
from iree_reshape.check.judging.judge import Judge, Verdict, signature
from iree_reshape.check.judging.subject import Subject
from iree_reshape.check.snapshot.elements import show_shape
from iree_reshape.check.snapshot.program import CALLS, Program, read_program
from iree_reshape.mlir.bindings import ir
from iree_reshape.support.errors import UsageError
from iree_reshape.support.formulas import Shapes
from iree_reshape.support.symbols import symbol_name

_SYNCHRONIZATION = ("hal.fence.", "hal.devices.get", "util.null", "util.status.check_ok", "arith.constant")
_KERNELS = (
    "a module holds generated kernels, which no check can run; judge the run that makes them,"
    " with optimize as its last pass, or make the module with 'optimize{layouts=false}'"
)


class Checker:
    """Compares rewrites of `reference` with it. The module may change once the constructor returns."""

    judge_type = Judge

    def __init__(
        self,
        reference: ir.Module,
        *,
        function: str | None = None,
        inputs: Sequence[str] = (),
        seed: int = 0,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        program = read_program(reference)
        names = program.public_functions() if function is None else [find_function(program, function)]
        if inputs and not names:
            raise UsageError("--input was given, but there is no public function; name one with --function")
        self._judges = []
        for name in names:
            types = parameter_types(program, program.functions[name])
            try:
                given = bind_inputs(name, types, inputs) if inputs else {}
            except UsageError as error:
                if len(names) == 1:
                    raise
                raise UsageError(f"{error} (--function picks one of the {len(names)} functions)") from None
            self._judges.append(self.judge_type(Subject(program, name, types, given, progress), seed))

    def compare(self, candidate: "ir.Module | ir.Operation") -> list[Verdict]:
        if not self._judges:
            return [Verdict("", "undecided", "there is no public function to check")]
        program = read_program(candidate)
        # A function needs no run of its own if, in both programs, a checked one only wraps it.
        wrapped = {
            awaited[0]
            for judge in self._judges
            if (awaited := _awaited_function(judge.program, judge.name))
            and awaited == _awaited_function(program, judge.name)
        }
        judges = [judge for judge in self._judges if judge.name not in wrapped]
        if any(map(_has_kernels, (self._judges[0].program, program))):
            return [Verdict(judge.name, "undecided", _KERNELS) for judge in judges]
        with np.errstate(all="ignore"):
            return [judge.judge(program) for judge in judges]


def evaluate(module: ir.Module, function: str, arguments: Sequence[Any]) -> list[Any]:
    """The results of one call. Fences take no argument. Raises Violation or Undecidable."""
    program = read_program(module)
    name = find_function(program, function)
    types = parameter_types(program, program.functions[name])
    wanted = sum(not type_.is_handle for type_ in types)
    if len(arguments) != wanted:
        raise UsageError(f"@{name} takes {wanted} argument(s), not {len(arguments)}")
    supplied, values = iter(arguments), []
    for position, type_ in enumerate(types):
        try:
            value = None if type_.is_handle else convert(np.asarray(next(supplied)), type_)
            if value is not None and not type_.admits(value.shape):
                raise ValueError(f"it is {show_shape(value.shape)}")
        except ValueError as error:
            raise UsageError(f"argument {position} of @{name} is not a {type_.text}: {error}") from None
        values.append(value)
    return [None if result is None else np.array(result) for result in Machine(program).run(name, values)]


def find_function(program: Program, name: str) -> str:
    name = symbol_name(name)
    if name not in program.functions:
        known = ", ".join(dict.fromkeys(f"@{x.removesuffix('$async')}" for x in program.functions)) or "none"
        raise UsageError(f"there is no function @{name} with a body; the input has {known}")
    return name


def _has_kernels(program: Program) -> bool:
    ops = (op for function in program.functions.values() for op in function.walk())
    return any("iree_reshape.schedule" in op.attributes for op in ops)


def _awaited_function(program: Program, name: str) -> tuple[str, str] | None:
    """The name and signature of `@main$async`, if `name` only calls it with its own arguments and some
    fences, and waits for it."""
    if name not in program.functions:
        return None
    body = program.functions[name].body
    ops = [op for op in body.ops if not op.name.startswith(_SYNCHRONIZATION)]
    if len(ops) != 1 or ops[0].name not in CALLS or body.terminator.successors:
        return None
    call, count = ops[0], len(body.arguments)
    callee, extra = call.attributes["callee"], {program.types[value].text for value in call.operands[count:]}
    forwards = call.operands[:count] == body.arguments and call.results == body.terminator.operands
    is_wrapped = forwards and extra == {"!hal.fence"} and callee in program.public_functions()
    return (callee, signature(program, callee)) if is_wrapped else None


def given_shapes(module: ir.Module, function: str | None, inputs: Sequence[str]) -> dict[str, Shapes]:
    """Those that `--input` gives to `function`, or to each public one. Later arguments may be left out."""
    program, shapes = read_program(module), dict[str, Shapes]()
    names = [find_function(program, function)] if function else program.public_functions()
    for name in ["main"] if "main" in names else names:
        given = bind_inputs(
            name, parameter_types(program, program.functions[name]), inputs, may_be_fewer=True
        )
        shapes[name.removesuffix("$async")] = {number: x.shape for number, x in given.items()}
    return shapes
