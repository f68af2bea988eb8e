"""The call that --compare and --profile make: its function, its arguments and its weights."""

from collections.abc import Sequence
from pathlib import Path

from iree_reshape.check.snapshot.program import read_program
from iree_reshape.comparing.arguments import choose_function, draw_arguments
from iree_reshape.comparing.parameters import draw_parameters, missing_parameters, needed_parameters
from iree_reshape.mlir.bindings import ir
from iree_reshape.running.module import by_scope, shapes_of
from iree_reshape.support.formulas import Shapes


class ExampleCall:
    """Made from the model before any rewrite, so that a wrong argument shows before the long builds."""

    def __init__(
        self,
        lowered: ir.Module,
        function: str | None,
        inputs: Sequence[str],
        parameters: Sequence[str],
        seed: int,
    ) -> None:
        self.program = read_program(lowered)
        self.function = choose_function(self.program, function)
        self.arguments = draw_arguments(self.program, self.function, inputs, seed)
        self.needed_parameters = needed_parameters(self.program)
        self._missing = missing_parameters(self.needed_parameters, by_scope(parameters))
        self._parameters, self._seed = parameters, seed

    @property
    def shapes(self) -> Shapes:
        return shapes_of(self.arguments.values)

    def parameters(self, built_with: Sequence[str], folder: Path) -> tuple[list[str], int]:
        """The files that a module needs besides those of its build, and how many random weights they hold."""
        missing = missing_parameters(self._missing, by_scope(built_with))
        return [*self._parameters, *draw_parameters(missing, self._seed, folder)], len(missing)
