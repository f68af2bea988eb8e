"""What the command line asked for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from iree_reshape.compiling.flags import Flags

PROGRAM, COMPILE_PROGRAM = "iree-reshape-opt", "iree-reshape-compile"
SUCCESS, FAILURE, UNDECIDED = 0, 1, 3


@dataclass(frozen=True)
class Settings:
    """One field for each flag; `command.py` describes them."""

    input: str = "-"
    output: str = "-"
    passes: tuple[str, ...] = ()
    pass_pipeline: str | None = None
    list_passes: bool = False
    plugins: tuple[str, ...] = ()
    split_input_file: bool = False
    verify_diagnostics: str | None = None
    allow_unregistered_dialect: bool = False
    emit_bytecode: bool = False
    mlir_print_local_scope: bool = False
    mlir_print_op_generic: bool = False
    mlir_print_debuginfo: bool = False
    mlir_elide_elementsattrs_if_larger: int | None = None
    mlir_elide_resource_strings_if_larger: int | None = None
    mlir_disable_threading: bool = False
    mlir_print_ir_after_all: bool = False
    mlir_timing: bool = False
    explain: bool = False
    stats: bool = False
    report: str | None = None
    graph: str | None = None
    around: str | None = None
    around_depth: int = 3
    check: bool = False
    prove: bool = False
    check_against: str | None = None
    function: str | None = None
    arguments: tuple[str, ...] = ()
    seed: int = 0
    traceback: bool = False
    version: bool = False

    @property
    def wants_remarks(self) -> bool:
        return bool(self.explain or self.stats or self.report or self.graph)

    @property
    def wants_verdicts(self) -> bool:
        return bool(self.check or self.check_against or self.prove)

    @property
    def wants_workloads(self) -> bool:
        return bool(self.stats or self.report)

    @property
    def print_options(self) -> dict[str, Any]:
        return {
            "assume_verified": True,
            "use_local_scope": self.mlir_print_local_scope,
            "print_generic_op_form": self.mlir_print_op_generic,
            "enable_debug_info": self.mlir_print_debuginfo,
            "large_elements_limit": self.mlir_elide_elementsattrs_if_larger,
            "large_resource_limit": self.mlir_elide_resource_strings_if_larger,
        }


@dataclass(frozen=True)
class CompileSettings:
    """`compile_command.py` describes them."""

    rewriting: Settings
    flags: "Flags"
    compare: bool
    parameters: tuple[str, ...]
    device: str | None
