"""What the command line asked for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from iree_reshape.rewriting.options import Options

if TYPE_CHECKING:
    from iree_reshape.compiling.flags import Flags

PROGRAM, COMPILE_PROGRAM = "iree-reshape-opt", "iree-reshape-compile"
SUCCESS, FAILURE, UNDECIDED = 0, 1, 3


@dataclass(frozen=True, eq=False, repr=False)
class Settings(Options):
    """The flags that only a command has; `command.py` describes them."""

    input: str = "-"
    output: str = "-"
    list_passes: bool = False
    plugins: tuple[str, ...] = ()
    split_input_file: bool = False
    emit_bytecode: bool = False
    mlir_timing: bool = False
    around: str | None = None
    around_depth: int = 3
    traceback: bool = False
    version: bool = False


class CompileSettings(NamedTuple):
    """`compile_command.py` describes them."""

    rewriting: Settings
    flags: "Flags"
    compare: bool
    profile: bool
    trace: str | None
    parameters: tuple[str, ...]
    device: str | None

    @property
    def runs_model(self) -> bool:
        return self.compare or self.profile
