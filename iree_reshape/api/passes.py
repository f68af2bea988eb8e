"""Runs passes from Python, and proves what they did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from iree_reshape.driver.registry import parse_pass
from iree_reshape.driver.remarks import Remark
from iree_reshape.driver.results import PassResult, run_and_explain
from iree_reshape.mlir.bindings import ir, mlir_diagnostics, verify
from iree_reshape.passes.base import Pass
from iree_reshape.reading.frontends import frontend_warnings
from iree_reshape.reading.parse import parse
from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import InputError, UsageError

if TYPE_CHECKING:
    from iree_reshape.check import Verdict

Passes = str | Pass | Sequence[str | Pass]


@dataclass(frozen=True)
class Result:
    """What each pass did, in order, and warnings about the input. It holds no handle to the IR."""

    passes: tuple[PassResult, ...]
    warnings: tuple[Diagnostic, ...]

    @property
    def remarks(self) -> tuple[Remark, ...]:
        """The remarks of all passes. Each pass speaks of the IR as it left it."""
        return tuple(remark for result in self.passes for remark in result.remarks)


@dataclass(frozen=True)
class TextResult(Result):
    """A `Result` with the rewritten module as `text`."""

    text: str


def rewrite_module(module: ir.Module, passes: Passes) -> Result:
    """Runs `passes` on `module`, in place and in its own context.

    A pass is a `Pass`, or its spelling on the command line: `"bubble-up-expand{multi-use=true}"`.
    Afterwards, look ops and values up again: a handle to one that a pass erased must not be used.

    Raises `UsageError` for a wrong pass and `InputError` for a module that does not verify; both leave
    the module as it was. After an `InternalError` it may be partly rewritten.
    """
    pipeline = _resolve(passes)
    if not isinstance(module, ir.Module):
        raise UsageError(f"expected an {ir.__name__}.Module, not {type(module).__name__}")
    return _run(_verified(module), pipeline)


def rewrite_text(
    text: str | bytes, passes: Passes, *, allow_unregistered_dialects: bool = False
) -> TextResult:
    """Parses `text`, which may also be bytecode, runs `passes` as `rewrite_module` does, and prints."""
    pipeline = _resolve(passes)
    module = _parsed(text, allow_unregistered_dialects)
    result = _run(module, pipeline)
    return TextResult(result.passes, result.warnings, module.operation.get_asm(assume_verified=True))


def prove(
    original: ir.Module | str | bytes, rewritten: ir.Module | str | bytes, *, function: str | None = None
) -> tuple["Verdict", ...]:
    """Compares two modules for all values and sizes, as `--prove` does. Neither is changed.

    Each is a module, text or bytecode. There is a verdict for `function`, or for each public function.
    """
    from iree_reshape.check.proof.verdicts import Prover

    old, new = (_verified(x) if isinstance(x, ir.Module) else _parsed(x) for x in (original, rewritten))
    return tuple(Prover(old, function=function).compare(new))


def _verified(module: ir.Module) -> ir.Module:
    try:
        verify(module)
    except ir.MLIRError as error:
        raise InputError(*mlir_diagnostics(error)) from None
    return module


def _parsed(text: str | bytes, allow_unregistered_dialects: bool = False) -> ir.Module:
    if not isinstance(text, str | bytes):
        raise UsageError(f"expected MLIR as str or bytes, not {type(text).__name__}")
    source = Source.of(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
    return parse(source, allow_unregistered_dialects=allow_unregistered_dialects)


def _resolve(passes: Passes) -> list[Pass]:
    listed = passes if isinstance(passes, Sequence) and not isinstance(passes, str) else [passes]
    if wrong := [item for item in listed if not isinstance(item, str | Pass)]:
        raise UsageError(f"expected the name of a pass or an instance of Pass, not {wrong[0]!r}")
    return [parse_pass(item) if isinstance(item, str) else item for item in listed]


def _run(module: ir.Module, pipeline: list[Pass]) -> Result:
    warnings = frontend_warnings(module)
    return Result(tuple(run_and_explain(pass_, module) for pass_ in pipeline), warnings)
