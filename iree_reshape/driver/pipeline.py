"""Runs a pass, verifies what it leaves, and records what happened."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from iree_reshape.bridge.workload import GivenShapes, KernelCall, Workload, measure
from iree_reshape.core.refusal import Stuck
from iree_reshape.driver.remarks import Remark, remark_of
from iree_reshape.mlir.bindings import ir, mlir_diagnostics, nested_ops, verify
from iree_reshape.ops.families import reshapes
from iree_reshape.passes.base import Pass
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InternalError, OpFailure, ReshapeError, UsageError


@dataclass(frozen=True)
class PassResult:
    """What one pass did. `seconds` is the time of the rewrite alone."""

    name: str
    ops_changed: int
    reshapes_before: int
    reshapes_after: int
    remarks: tuple[Remark, ...]
    seconds: float
    kernels: tuple[KernelCall, ...] = ()


StepRunner = Callable[[Pass, ir.Module], int]


def run_step(step: Pass, module: ir.Module) -> int:
    changed = step.run(module)
    if not isinstance(changed, int):
        raise UsageError(f"pass '{step.name}' must return the number of ops it changed, not {changed!r}")
    return changed


def run_pass(pass_: Pass, module: ir.Module, run: StepRunner = run_step) -> tuple[int, float]:
    """Rewrites and verifies `module`. Returns the ops changed and the seconds that the rewrite took."""
    start = time.perf_counter()
    with _inside(pass_, module):
        changed = sum(run(step, module) for step in pass_.steps(module))
    seconds = time.perf_counter() - start
    try:
        verify(module)
    except ir.MLIRError as error:
        first, *rest = mlir_diagnostics(error)
        message = f"pass '{pass_.name}' left invalid IR: {first.message}"
        raise InternalError(Diagnostic("error", message, first.position), *rest) from error
    return changed, seconds


def run_and_explain(
    pass_: Pass, module: ir.Module, run: StepRunner = run_step, given: GivenShapes | None = None
) -> PassResult:
    """`run_pass`, and the counts and remarks, which take about as long again."""
    before = _count_reshapes(module)
    changed, seconds = run_pass(pass_, module, run)
    with _inside(pass_, module):
        found = [stuck for step in pass_.steps(module) for stuck in step.explain(module)]
        workload = measure(module, given) if found or pass_.explains_every_copy else Workload()
        remarks = _remarks(pass_, found, workload)
    kernels = tuple(workload.kernels) if pass_.explains_every_copy else ()
    return PassResult(pass_.name, changed, before, _count_reshapes(module), remarks, seconds, kernels)


def _remarks(pass_: Pass, found: list[Stuck], workload: Workload) -> tuple[Remark, ...]:
    copies = workload.copies if pass_.explains_every_copy else []
    explained = {id(moved) for stuck in found if (moved := workload.moved_by.get(stuck.op.operation))}
    others = [x for x in copies if id(workload.moved_by[x.op]) not in explained]
    return tuple(
        remark_of(stuck, pass_.name, workload.moved_by.get(stuck.op.operation), is_general=is_general)
        for stucks, is_general in ((found, False), (others, True))
        for stuck in stucks
    )


def _count_reshapes(module: ir.Module) -> int:
    return sum(op.name in reshapes.COUNTED for op in nested_ops(module.operation))


@contextmanager
def _inside(pass_: Pass, module: ir.Module) -> Iterator[None]:
    """Enters the module's context, and blames the pass for whatever it did not raise on purpose."""
    try:
        with module.context, ir.Location.unknown(module.context):
            yield
    except ReshapeError:
        raise
    except OpFailure as failure:
        cause = failure.__cause__ or failure
        if isinstance(cause, ReshapeError):
            raise cause from cause.__cause__
        message = f"pass '{pass_.name}' failed on {failure.op_name}: {type(cause).__name__}: {cause}"
        raise InternalError(Diagnostic("error", message, Position.of(failure.location))) from cause
    except (Exception, SystemExit) as error:
        raise InternalError(f"pass '{pass_.name}' failed: {type(error).__name__}: {error}") from error
