"""Recognises input that has not been lowered to the ops that the passes know."""

import re

from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic, Position

_FRONTENDS = {
    "torch": "Torch",
    "stablehlo": "StableHLO",
    "vhlo": "StableHLO",
    "chlo": "StableHLO",
    "tosa": "TOSA",
}
_PREFIXES = tuple(f"{dialect}." for dialect in _FRONTENDS)


def may_have_frontend_ops(source: Source) -> bool:
    """Far quicker than a walk over the module. PyTorch's weights have names like `tensor_torch.int64`."""
    patterns = (rb"%b\.(?<!_%b\.)" % (name, name) for name in map(str.encode, _FRONTENDS))
    return source.is_bytecode or any(re.search(pattern, source.data) for pattern in patterns)


def frontend_warnings(module: ir.Module) -> tuple[Diagnostic, ...]:
    """One warning, at the first such op, or none."""
    op = next((op for op in nested_ops(module.operation) if op.name.startswith(_PREFIXES)), None)
    if op is None:
        return ()
    message = (
        f"{_FRONTENDS[op.name.partition('.')[0]]} ops such as {op.name} pass through unchanged; "
        "lower them first with 'iree-compile --compile-to=global-optimization' and your target's flags"
    )
    return (Diagnostic("warning", message, Position.of(op.location)),)
