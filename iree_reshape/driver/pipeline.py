"""Runs a pass, and verifies what it leaves."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from iree_reshape.mlir.bindings import ir, mlir_diagnostics, verify
from iree_reshape.passes.base import Pass
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InternalError, OpFailure, ReshapeError, UsageError

StepRunner = Callable[[Pass, ir.Module], int]


def run_step(step: Pass, module: ir.Module) -> int:
    changed = step.run(module)
    if not isinstance(changed, int):
        raise UsageError(f"pass '{step.name}' must return the number of ops it changed, not {changed!r}")
    return changed


def run_pass(pass_: Pass, module: ir.Module, run: StepRunner = run_step) -> tuple[int, float]:
    """Rewrites and verifies `module`. Returns the ops changed and the seconds that the rewrite took."""
    start = time.perf_counter()
    with inside(pass_, module):
        changed = sum(run(step, module) for step in pass_.steps(module))
    seconds = time.perf_counter() - start
    try:
        verify(module)
    except ir.MLIRError as error:
        first, *rest = mlir_diagnostics(error)
        message = f"pass '{pass_.name}' left invalid IR: {first.message}"
        raise InternalError(Diagnostic("error", message, first.position), *rest) from error
    return changed, seconds


@contextmanager
def inside(pass_: Pass, module: ir.Module) -> Iterator[None]:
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
