"""Which passes run, and what is checked and reported."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from iree_reshape.bridge.workload import GivenShapes


@dataclass(frozen=True, eq=False, repr=False)
class Options:
    """One field for each flag; `cli/command.py` describes them."""

    passes: tuple[str, ...] = ()
    pass_pipeline: str | None = None
    verify_diagnostics: str | None = None
    allow_unregistered_dialect: bool = False
    mlir_print_local_scope: bool = False
    mlir_print_op_generic: bool = False
    mlir_print_debuginfo: bool = False
    mlir_elide_elementsattrs_if_larger: int | None = None
    mlir_elide_resource_strings_if_larger: int | None = None
    mlir_print_ir_after_all: bool = False
    explain: bool = False
    stats: bool = False
    report: str | None = None
    graph: str | None = None
    check: bool = False
    prove: bool = False
    check_against: str | None = None
    function: str | None = None
    arguments: tuple[str, ...] = ()
    seed: int = 0
    given_shapes: "GivenShapes | None" = None
    """In place of those of `arguments`, which also limit what a check covers."""
    has_plugins: bool = True
    """Whether code that is not ours may create ops. Only the command can rule that out."""
    keeps_remarks: bool = False
    """For the caller, which finds them in the `Part`."""

    @property
    def wants_remarks(self) -> bool:
        return bool(self.explain or self.stats or self.report or self.graph or self.keeps_remarks)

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
