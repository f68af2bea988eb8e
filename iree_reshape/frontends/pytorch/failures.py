"""Names the op of PyTorch that IREE could not build."""

import re
from contextlib import suppress

from iree_reshape.frontends.imported import Imported
from iree_reshape.mlir.bindings import ir, nested_ops, run_native_pass
from iree_reshape.support.diagnostics import Diagnostic, Position

_OP = re.compile(r"""['"]torch\.(aten\.[\w.]+)['"]""")
_PLACE = re.compile(r"(?m)^(\S.*?):(\d+):(\d+): (?:error|note): ")


def explain_failure(printed: str, imported: Imported) -> list[Diagnostic]:
    """Empty if the failure is about no such op."""
    if named := _OP.search(printed):
        places = "".join('"{}":{}:{}'.format(*place) for place in _PLACE.findall(printed))
        op, position = named[1], Position.of(places)
    elif "failed to legalize operation 'torch." in printed and (left := _first_not_lowered(imported)):
        op, position = left
    else:
        return []
    return [Diagnostic("error", f"IREE can't build {op} with these arguments and sizes", position)]


def _first_not_lowered(imported: Imported) -> tuple[str, Position | None] | None:
    """IREE blames a constant or a list that the op takes, so this lowers the module again, and looks."""
    module = ir.Module.parseFile(str(imported.path), ir.Context())
    with suppress(ir.MLIRError):
        run_native_pass("torch-to-iree", module)
    left = (op for op in nested_ops(module.operation) if op.name.startswith("torch.aten."))
    return next(((op.name.removeprefix("torch."), Position.of(op.location)) for op in left), None)
