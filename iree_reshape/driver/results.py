"""Runs a pass, and records what it changed and what it left."""

from dataclasses import dataclass

from iree_reshape.bridge.workload import GivenShapes, KernelCall, Workload, measure
from iree_reshape.core.refusal import Stuck
from iree_reshape.driver.pipeline import StepRunner, inside, run_pass, run_step
from iree_reshape.driver.remarks import Remark, remark_of
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.ops.families import reshapes
from iree_reshape.passes.base import Pass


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


def run_and_explain(
    pass_: Pass, module: ir.Module, run: StepRunner = run_step, given: GivenShapes | None = None
) -> PassResult:
    """`run_pass`, and the counts and remarks, which take about as long again."""
    before = _count_reshapes(module)
    changed, seconds = run_pass(pass_, module, run)
    with inside(pass_, module):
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
