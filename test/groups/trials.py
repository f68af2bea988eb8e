"""Builds cases with generated kernels, runs them, and compares their results with the evaluator's."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np
from programs.builds import LAST_STOP
from programs.properties import parse
from programs.toolchain import BuildError, compile_phases, execute

from groups.bounds import check_bounds
from groups.cases import module_text
from iree_reshape.check.evaluator.machine import Machine
from iree_reshape.check.snapshot.attributes import External
from iree_reshape.check.snapshot.program import read_program
from iree_reshape.driver.pipeline import run_pass
from iree_reshape.driver.registry import parse_pass
from iree_reshape.mlir.bindings import nested_ops
from iree_reshape.ops.analysis.dispatches import SCHEDULE

_KEEP_F64 = "--iree-input-demote-f64-to-f32=false"
# The checks of bounds take registers, and so stack.
_LARGER_STACK = "--iree-llvmcpu-stack-allocation-limit=1048576"
_COMPUTING = ("linalg.", "iree_linalg_ext.", "tensor.insert_slice", "tensor.concat")
_MOST_DISAGREEMENTS = 4
_COMPILE_SECONDS = 600


@dataclass(frozen=True)
class Trial:
    unit: str | None
    """None for IREE alone."""
    target: str = "host"
    """One of the toolchain's `CPU_TARGETS` or `CPUS`."""
    checks_bounds: bool = False
    is_late: bool = False
    """The kernels are made where a build makes them: after IREE's global optimizations and our reshapes."""

    def rewritten(self, text):
        """The module with its kernels."""
        if self.is_late:
            text = compile_phases(text.encode(), self.target, None, LAST_STOP, [_KEEP_F64]).decode()
        module = parse(text)
        specs = [*["optimize{layouts=false}"] * self.is_late, f"generate-kernels{{unit={self.unit}}}"]
        for spec in specs if self.unit else ():
            run_pass(parse_pass(spec), module)
        return module

    def compiled(self, module, *flags):
        if self.checks_bounds:
            check_bounds(module)
        flags = [_KEEP_F64, *[_LARGER_STACK] * self.checks_bounds, *flags]
        text = module.operation.get_asm(assume_verified=True).encode()
        return compile_phases(
            text, self.target, LAST_STOP if self.is_late else None, None, flags, _COMPILE_SECONDS
        )

    def check(self, cases, run=execute):
        """Raises `BuildError` if one goes wrong. Returns the schedules of each function's kernels."""
        text = module_text(cases)
        module = self.rewritten(text)
        schedules = schedules_of(module)
        # IREE's own kernels take it on trust that sizes agree.
        unguarded = {
            _function_of(op) for op in nested_ops(module.operation) if op.name.startswith(_COMPUTING)
        }
        built, machine = self.compiled(module), Machine(read_program(parse(text)), max_work=1 << 40)
        parameters = _parameters(machine)
        for case in cases:
            calls = [(case.name, arguments) for arguments in case.calls()]
            for (_, given), (results, _) in zip(calls, run(built, calls, parameters), strict=True):
                wanted = machine.run(case.name, list(map(_as_array, given)))
                for number, (have, want) in enumerate(zip(results, wanted, strict=True)):
                    _require_close(f"result {number} of @{case.name}{_shapes(given)}", have, want, case.text)
            is_guarded = self.checks_bounds and case.name not in unguarded
            for given in islice(case.disagreeing_calls(), _MOST_DISAGREEMENTS * is_guarded):
                _require_no_crash(built, case.name, given, parameters)
        return schedules


def schedules_of(module):
    found = {}
    for op in (op for op in nested_ops(module.operation) if SCHEDULE in op.attributes):
        found.setdefault(_function_of(op), []).append(op.attributes[SCHEDULE].value)
    return found


def _function_of(op):
    while op.parent.name != "builtin.module":
        op = op.parent
    return op.attributes["sym_name"].value.lstrip("_") if "sym_name" in op.attributes else ""


def features(schedules):
    """How often each kind of kernel, and each remark on a schedule, comes up. Sizes are left out."""
    parts = (part for each in schedules.values() for text in each for part in text.split(", "))
    return Counter(re.sub(r"\d+", "N", part.partition(" on ")[0]) for part in parts)


def _parameters(machine):
    """The values that the evaluator makes up for them, by their keys."""
    values = ((op.attributes.get("value"), op.attributes["type"]) for op in machine.program.globals.values())
    return {
        re.findall(r"weight\d+", x.name)[0]: machine.constant(x, type_)
        for x, type_ in values
        if isinstance(x, External)
    }


def _as_array(argument):
    return (
        argument[1]
        if isinstance(argument, tuple)
        else np.float32(argument)
        if isinstance(argument, float)
        else np.int64(argument)
    )


def _shapes(arguments):
    return f"({', '.join(str(list(x[1].shape)) if isinstance(x, tuple) else str(x) for x in arguments)})"


def _require_no_crash(built, name, arguments, parameters):
    try:
        execute(built, [(name, arguments)], parameters)
    except BuildError as error:
        if error.kind != "module fails":
            raise BuildError(f"{error.kind} on sizes that disagree", f"@{name}{_shapes(arguments)}") from None


def _require_close(what, have, want, text):
    """NaNs, infinities and integers must be equal. Other floats may differ as the narrowest type allows."""
    if have.shape != want.shape:
        raise BuildError("wrong shape", f"{what} is {list(have.shape)}, not {list(want.shape)}")
    wrong = have != want
    if want.dtype.kind not in "biu":
        have, want = have.astype(np.float64), want.astype(np.float64)
        tolerance = 4e-2 if "bf16" in text else 5e-3 if "f16" in text else 1e-4
        sizes = np.abs(want[np.isfinite(want) & (want != 0)])
        typical = np.quantile(sizes, 0.75) if sizes.size else 0
        wrong = ~np.isclose(have, want, tolerance, tolerance * max(typical, 0.05), equal_nan=True)
    if wrong.any():
        first = tuple(map(int, np.argwhere(wrong)[0]))
        detail = f"{what} at {list(first)} is {have[first]!s}, not {want[first]!s}"
        raise BuildError("wrong values", f"{detail}; {wrong.sum()} of {wrong.size} elements differ")
