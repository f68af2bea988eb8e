"""All that is taken from MLIR. What few runs need is imported when it is called."""

from typing import TYPE_CHECKING

from iree_reshape.mlir.packages import HAS_IREE, bindings_module, load_ir
from iree_reshape.support.diagnostics import Diagnostic, Position

# IREE's wheel has no stubs for these, so type checkers get ours.
if TYPE_CHECKING:
    from iree_reshape.mlir.stubs import ir
    from iree_reshape.mlir.stubs.native import globals as _mlir_globals
    from iree_reshape.mlir.stubs.native import register_dialect, register_operation
else:
    ir = load_ir()
    _native = bindings_module("_mlir_libs._mlir")
    _mlir_globals = _native.globals
    register_dialect, register_operation = _native.register_dialect, _native.register_operation

__all__ = ["ir", "linalg_indexing_maps", "register_dialect", "register_operation"]

_COMMON_DIALECTS = ["affine", "arith", "linalg", "math", "scf", "tensor", *["flow", "util"] * HAS_IREE]


def linalg_indexing_maps(op: ir.Operation) -> ir.ArrayAttr | None:
    """The indexing maps of any structured linalg op; None for other ops."""
    # The native module alone: the linalg Python package takes 0.1 s to import.
    if TYPE_CHECKING:
        from iree_reshape.mlir.stubs.native import get_indexing_maps
    else:
        get_indexing_maps = bindings_module("_mlir_libs._mlirDialectsLinalg").get_indexing_maps

    return get_indexing_maps(op)


def small_context() -> ir.Context:
    """Loads the common dialects, and others as the parser meets them. To load all takes 10 ms."""
    context = ir.Context(load_on_create_dialects=[])
    for dialect in _COMMON_DIALECTS:
        context.get_dialect_descriptor(dialect)
    return context


def mlir_diagnostics(error: ir.MLIRError) -> list[Diagnostic]:
    """The errors that MLIR reported, each followed by its notes."""
    found = []
    for entry in error.error_diagnostics:
        found.append(Diagnostic("error", entry.message, Position.of(entry.location)))
        found += [Diagnostic("note", note.message, Position.of(note.location)) for note in entry.notes]
    return found or [Diagnostic("error", error.message)]


def verify(module: ir.Module) -> None:
    """On one thread: MLIR's others can hang as they report an error, waiting for Python's lock."""
    had_threads = module.context.get_num_threads() > 1
    module.context.enable_multithreading(False)
    try:
        module.operation.verify()
    finally:
        module.context.enable_multithreading(had_threads)


def nested_ops(root: ir.Operation) -> list[ir.Operation]:
    """`root` and every op inside it, in program order."""
    ops = []
    advance = ir.WalkResult.ADVANCE

    def visit(op: ir.Operation) -> ir.WalkResult:
        ops.append(op)
        return advance

    root.walk(visit, ir.WalkOrder.PRE_ORDER)
    return ops


def run_native_pass(name: str, module: ir.Module) -> None:
    """Runs one of MLIR's own passes. The caller verifies the result."""
    if TYPE_CHECKING:
        from iree_reshape.mlir.stubs.native import PassManager
    else:
        PassManager = bindings_module("passmanager").PassManager

    manager = PassManager.parse(f"builtin.module({name})", module.context)
    manager.enable_verifier(False)
    manager.run(module.operation)


def iree_version() -> str | None:
    """The release of the bindings, such as `3.14.0`. None for a stock build."""
    return bindings_module("version").VERSION.partition("rc")[0] if HAS_IREE else None


def stop_importing_dialect_modules() -> None:
    """Keeps the bindings from importing a dialect's Python classes when they first meet one of its ops.

    That takes 0.3 s on a model, and no pass needs them. It holds for the whole process, so only the
    command calls this. A dialect module that is imported by name still works.
    """
    _mlir_globals.dialect_search_modules = []
