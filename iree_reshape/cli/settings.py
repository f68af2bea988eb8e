"""What the command line asked for."""

from dataclasses import dataclass

PROGRAM = "iree-reshape-opt"


@dataclass(frozen=True)
class Settings:
    """One field for each flag; `command.py` describes them."""

    input: str
    output: str
    passes: tuple[str, ...]
    list_passes: bool
    plugins: tuple[str, ...]
    split_input_file: bool
    verify_diagnostics: bool
    allow_unregistered_dialect: bool
    emit_bytecode: bool
    mlir_print_local_scope: bool
    mlir_print_op_generic: bool
    mlir_print_debuginfo: bool
    mlir_print_ir_after_all: bool
    mlir_timing: bool
    explain: bool
    stats: bool
    report: str | None
    graph: str | None
    check: bool
    prove: bool
    check_against: str | None
    function: str | None
    arguments: tuple[str, ...]
    seed: int
    traceback: bool
    version: bool

    @property
    def wants_remarks(self) -> bool:
        return bool(self.explain or self.stats or self.report or self.graph)

    @property
    def wants_verdicts(self) -> bool:
        return bool(self.check or self.check_against or self.prove)
