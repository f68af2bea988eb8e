"""Parses and verifies a source."""

from iree_reshape.mlir.bindings import ir, iree_version, mlir_diagnostics, small_context
from iree_reshape.reading.nesting import check_nesting, is_left_open
from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import InputError


def parse(source: Source, allow_unregistered_dialects: bool = False, every_dialect: bool = True) -> ir.Module:
    """The verified module in `source`, in a context of its own."""
    check_is_mlir(source)
    if not source.is_bytecode:
        check_nesting(source)
    context = ir.Context() if every_dialect else small_context()
    context.allow_unregistered_dialects = allow_unregistered_dialects
    context.enable_multithreading(False)  # Parsing verifies too, and could hang as `verify` says.
    try:
        # Only parseFile puts the file's name into the locations of the ops.
        if source.is_whole_file:
            return ir.Module.parseFile(source.name, context)
        return ir.Module.parse(source.data, context)
    except ir.MLIRError as error:
        diagnostics = mlir_diagnostics(error)
        advice = _advice(source, diagnostics[0])
        raise InputError(*diagnostics, *([Diagnostic("note", advice)] if advice else [])) from None
    except (RuntimeError, UnicodeError):
        # The bindings can't hand over an error that quotes bytes which are not UTF-8.
        raise _not_mlir(source, "it has a name or a string in another encoding") from None


def check_is_mlir(source: Source) -> None:
    # MLIR's lexer takes NUL for a space, so a file of zeros would pass as an empty module.
    if source.is_bytecode or b"\0" not in source.data:
        return
    if source.name.endswith(".onnx"):
        raise _not_mlir(source, "iree-reshape-compile takes it, and with --compile-to=input writes its MLIR")
    if source.name.endswith(".vmfb"):
        raise _not_mlir(source, "it is a compiled module, which iree_reshape.load can call and profile")
    raise _not_mlir(source, "it holds NUL bytes, as binaries and UTF-16 do")


def _not_mlir(source: Source, evidence: str) -> InputError:
    return InputError(f"'{source.name}' is neither MLIR bytecode nor UTF-8 text: {evidence}")


def _advice(source: Source, error: Diagnostic) -> str | None:
    from iree_reshape.reading.releases import release_advice, stock_advice

    release = iree_version()
    if (
        advice := release_advice(source.data, error.message, release)
        if release
        else stock_advice(error.message)
    ):
        return advice
    if source.is_bytecode:
        installed = f"IREE release than {release}" if release else "release of MLIR"
        return f"the bytecode may be cut short, or written by another {installed}"
    # MLIR blames the end of the last whole token, which may be a line above the last.
    near_end = error.position and error.position.line >= source.data.rstrip().count(b"\n")
    if near_end and is_left_open(source):
        return "a bracket is still open at the end of the input; is it cut short?"
    return None
