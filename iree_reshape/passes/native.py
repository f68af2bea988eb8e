"""MLIR's own clean-ups. They run only when asked for by name."""

from dataclasses import dataclass

from iree_reshape.mlir.bindings import ir, nested_ops, run_native_pass
from iree_reshape.passes.base import Pass


@dataclass(frozen=True)
class _NativePass(Pass):
    def run(self, module: ir.Module) -> int:
        """MLIR does not say what it changed, so this gives the change in the number of ops."""
        before = len(nested_ops(module.operation))
        run_native_pass(self.name, module)
        return abs(before - len(nested_ops(module.operation)))


@dataclass(frozen=True)
class Cse(_NativePass):
    """Run MLIR's common subexpression elimination."""

    name = "cse"


@dataclass(frozen=True)
class Canonicalize(_NativePass):
    """Run MLIR's canonicalizer."""

    name = "canonicalize"
