"""Parses and verifies a source."""

from iree_reshape.bindings import ir, mlir_diagnostics
from iree_reshape.errors import InputError
from iree_reshape.reading.nesting import check_nesting
from iree_reshape.reading.source import Source


def new_context(*, allow_unregistered_dialects: bool = False) -> ir.Context:
    context = ir.Context()
    context.allow_unregistered_dialects = allow_unregistered_dialects
    return context


def parse(source: Source, context: ir.Context) -> ir.Module:
    """The verified module in `source`."""
    if not source.is_bytecode:
        check_nesting(source)
    try:
        # Only parseFile puts the file's name into the locations of the ops.
        if source.is_whole_file:
            return ir.Module.parseFile(source.name, context)
        return ir.Module.parse(source.data, context)
    except ir.MLIRError as error:
        raise InputError(*mlir_diagnostics(error)) from None
