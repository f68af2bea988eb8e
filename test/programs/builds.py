"""A program that IREE alone builds rightly must also be built rightly with our passes between its phases."""

import re
import shlex
from contextlib import suppress
from functools import cached_property

import numpy as np

from iree_reshape.check.evaluator.machine import Machine
from iree_reshape.check.snapshot.elements import parse_element
from iree_reshape.check.snapshot.program import read_program
from iree_reshape.driver.registry import parse_pass
from iree_reshape.driver.results import run_and_explain
from iree_reshape.support.errors import InternalError
from programs.properties import Violation, parse, printed
from programs.toolchain import CPU_TARGETS, TARGETS, BuildError, compile_phases, execute, phase_flags

LAST_STOP = "global-optimization"


def stops_for(seed):
    """The phases of iree-compile after which the passes run."""
    return {1: ("preprocessing", LAST_STOP), 3: ("input", LAST_STOP)}.get(seed % 4, (LAST_STOP,))


class BuildTrial:
    """Takes one program through iree-compile. Compiling is slow, so nothing is built without need."""

    def __init__(self, program, target, stops=(LAST_STOP,)):
        self._program, self._target, self._stops = program, target, stops

    def check(self, pipeline):
        """Says whether `pipeline` rewrote the program; if not, the build ends there.

        Raises `Violation` if the passes spoil the build, and `BuildError` if it also fails without them.
        """
        history = []
        try:
            text = self._first_half(pipeline, history)
            changed = self._second_half(text) if history else set()
        except BuildError as error:
            if not history:
                raise
            self._second_half(self._first_half((), []))
            raise Violation(error.kind, error.detail, *history) from None
        # IREE overwrites an argument that is an op's destination, so the passes must only not add to those.
        with suppress(BuildError):
            if changed and (lost := changed - self._second_half(self._first_half((), []))):
                position, element = min(lost)
                detail = f"the call changes element {element} of argument {position}"
                raise Violation("argument overwritten", detail, *history)
        return bool(history)

    def command(self, path, pipeline):
        """The same build as a shell pipeline."""
        compiler, tool = ["iree-compile", *TARGETS[self._target]], [f"--pass={spec}" for spec in pipeline]
        steps, source = [], str(path)
        for start, stop in zip((None, *self._stops), self._stops, strict=False):
            steps += [[*compiler, source, *phase_flags(start, stop)], ["iree-reshape-opt", *tool]]
            source = "-"
        steps.append([*compiler, source, *phase_flags(LAST_STOP, None), "-o", "module.vmfb"])
        return " | ".join(shlex.join(step) for step in steps)

    def _first_half(self, pipeline, history):
        """Where the passes change the IR, their input and output are added to `history`."""
        text = self._program.text
        for start, stop in zip((None, *self._stops), self._stops, strict=False):
            text = compile_phases(text.encode(), self._target, start, stop).decode()
            module = parse(text)
            before = printed(module)
            try:
                for spec in pipeline:
                    run_and_explain(parse_pass(spec), module)
            except InternalError as error:
                raise Violation("error", str(error), f"After the {stop} phase:\n{before}") from error
            if (after := printed(module)) != before:
                history += [f"After the {stop} phase:\n{before}", f"After the passes:\n{after}"]
                text = module.operation.get_asm(assume_verified=True)
        return text

    def _second_half(self, text):
        """Returns the elements of arguments that a call changed, each as two positions."""
        module = compile_phases(text.encode(), self._target, LAST_STOP)
        if self._target not in CPU_TARGETS:
            return set()
        changed = set()
        outcomes = zip(self._calls, execute(module, self._calls), self._expected, strict=True)
        for number, ((name, given), (results, arguments), wanted) in enumerate(outcomes, 1):
            call = f"of call {number}, to @{name},"
            for position, (have, want) in enumerate(zip(results, wanted, strict=True)):
                require_close(f"result {position} {call}", have, want)
            for position, result in self._program.overwritten if name == "main" else ():
                require_close(f"argument {position} {call}", arguments[position], wanted[result])
            for position, (old, new) in enumerate(zip(given, arguments, strict=True)):
                if new is not None:
                    changed |= {(position, int(element)) for element in np.flatnonzero(old[1] != new)}
        return changed

    @cached_property
    def _calls(self):
        """With state, a second call starts from what the first one left, and @state shows the end."""
        random, has_state = np.random.default_rng(0), "@state(" in self._program.text
        mains = [
            ("main", [_draw(each, random) for each in self._program.inputs]) for _ in range(1 + has_state)
        ]
        return [*mains, ("state", [])] if has_state else mains

    @cached_property
    def _expected(self):
        machine = Machine(read_program(parse(self._program.text)))
        return [
            [np.array(result) for result in machine.run(name, [_as_array(each) for each in arguments])]
            for name, arguments in self._calls
        ]


def require_close(what, have, want):
    """Floats may differ a little: IREE sums in another order, and approximates sines and exponentials."""
    if have.shape != want.shape:
        raise BuildError("wrong shape", f"{what} is {list(have.shape)}, not {list(want.shape)}")
    wrong = have != want
    if want.dtype.kind in "fc":
        slack = (1e-2 if want.dtype == np.float16 else 1e-4) * float(np.abs(want).max(initial=1))
        wrong = ~np.isclose(have, want, rtol=0, atol=slack)
    if wrong.any():
        first = tuple(map(int, np.argwhere(wrong)[0]))
        raise BuildError(
            "wrong values",
            f"the module computes something else\n{what} at {list(first)} is {have[first]!s},"
            f" not {want[first]!s}; {wrong.sum()} of {wrong.size} elements differ",
        )


def _draw(input_, random):
    """An argument for `execute`, from one of a program's `inputs`."""
    tensor = re.fullmatch(r"((?:\d+x)*)([a-z][^=]*)=?(.*)", input_)
    if not tensor:
        return float(input_) if "." in input_ else int(input_)
    sizes, name, given = tensor.groups()
    element, shape = parse_element(name), tuple(map(int, sizes.split("x")[:-1]))
    if given:
        values = np.array(given.split(), np.int64).reshape(shape)
    elif element.kind == "int":
        values = random.integers(-1000, 1000, shape)
    else:
        values = random.uniform(-1, 1, shape)
        values = values + 1j * random.uniform(-1, 1, shape) if element.kind == "complex" else values
    return name, element.cast(values)


def _as_array(argument):
    if isinstance(argument, tuple):
        return argument[1]
    return np.float32(argument) if isinstance(argument, float) else np.int64(argument)
