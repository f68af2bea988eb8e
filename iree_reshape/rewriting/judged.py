"""Keeps the state of a module that `--check` and `--prove` judge."""

from iree_reshape.driver.pipeline import run_step
from iree_reshape.mlir.bindings import ir
from iree_reshape.passes.base import Pass


class Judged:
    """The output, or else the input of the last step, if that writes what no check can run."""

    def __init__(self, module: ir.Module) -> None:
        self.module, self.left_out = module.operation, ""

    def run_step(self, step: Pass, module: ir.Module) -> int:
        before = module.operation.clone().operation if step.not_judged else module.operation
        changed = run_step(step, module)
        self.module, self.left_out = (before, step.left_out(module)) if changed else (module.operation, "")
        return changed
