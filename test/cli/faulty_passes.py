"""A plugin of passes that go wrong, each in its own way."""

import os
import signal
from dataclasses import dataclass

from iree_reshape import Pass, ir, option, register_pass
from iree_reshape.mlir.bindings import nested_ops
from iree_reshape.support.errors import OpFailure

UNBUILDABLE = """util.func @g(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = math.exp %x : tensor<*xf32>
  util.return %y : tensor<*xf32>
}"""


def first(module: ir.Module, name: str) -> ir.Operation:
    return next(op for op in nested_ops(module.operation) if op.name == name)


@register_pass
@dataclass(frozen=True)
class Raise(Pass):
    """Fail on an op."""

    name = "raise"
    op_name: str = option("linalg.generic", "the op to blame")
    status: int = option(0, "the number to report")

    def run(self, module: ir.Module) -> int:
        raise OpFailure(first(module, self.op_name)) from KeyError(self.status)


@register_pass
class Corrupt(Pass):
    name = "corrupt"

    def run(self, module: ir.Module) -> int:
        first(module, "arith.addf").results[0].set_type(ir.F16Type.get())
        return 1


@register_pass
class Miscompile(Pass):
    name = "miscompile"

    def run(self, module: ir.Module) -> int:
        add = first(module, "arith.addf")
        add.operands[1] = add.operands[0]
        return 1


@register_pass
class Unbuildable(Pass):
    """Leave valid IR that IREE can't compile."""

    name = "unbuildable"

    def run(self, module: ir.Module) -> int:
        other = ir.Module.parse(UNBUILDABLE)
        other.body.operations[0].operation.clone(ir.InsertionPoint(module.body))
        return 1


@register_pass
class Interrupt(Pass):
    name = "interrupt"

    def run(self, module: ir.Module) -> int:
        os.kill(os.getpid(), signal.SIGINT)
        return 0
